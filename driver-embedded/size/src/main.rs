//! Polls the feeds of an exported policy and takes the operator's commands, on a board that does not exist.
//!
//! This image is linked and measured by `.ci/gate-size`, and never run. It has no allocator, so that it
//! links is the proof that the core and the driver need none.
#![no_std]
#![no_main]

mod board;

use mannerly_core::policy::Export;
use mannerly_core::store::FixedStore;
use mannerly_core::{Command, Kind};
use mannerly_embedded::{Body, Error, Fetch, Fetched, Memory};
use {cortex_m as _, defmt_semihosting as _};

use board::Board;

const SITES: usize = 16;
const RULE_BYTES: usize = 2048;

type Store = FixedStore<SITES, SITES, { SITES * (RULE_BYTES + 64) }>;
type Client = mannerly_embedded::Client<'static, Board, Board, &'static mut Store>;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut STORE: Store = Store::new();
    static mut MEMORY: Memory<RULE_BYTES> = Memory::new();

    let export = Export::parse(board::policy()).unwrap_or_else(|error| board::halt(error.key, error.problem));
    let Ok(client) = &mut Client::new(export, Board, Board, STORE, MEMORY) else {
        board::halt("the policy", "cannot be used")
    };
    loop {
        for site in export.sites().filter(|site| !site.feed.is_empty()) {
            let result = visit(client, site.name, site.feed);
            report(site.name, result);
        }
        if let Some((site, command)) = board::command() {
            report(site, client.command(site, command).map(|()| "done"));
        }
    }
}

fn visit(client: &mut Client, site: &'static str, feed: &str) -> Result<&'static str, Error> {
    let mut fetch = Fetch::new(feed)?.owner(site).kind(Kind::Feed).conditional();
    client.begin_run(site)?;
    let mut on_body = |body: Body<'_>| board::take(body);
    let fetched = loop {
        match client.fetch(&mut Board, &mut fetch, &mut on_body) {
            Err(Error::NotYet { sleep_ms, .. }) => board::sleep(sleep_ms),
            result => break result,
        }
    };
    client.command(site, Command::EndRun)?;
    Ok(match fetched? {
        Fetched::Body => "changed",
        Fetched::Unchanged => "unchanged",
        Fetched::Gone => "gone",
    })
}

fn report(site: &str, result: Result<&str, Error>) {
    match result {
        Ok(news) => board::print(site, news),
        Err(Error::NotYet { sleep_ms, .. }) => board::sleep(sleep_ms),
        Err(Error::Denied(denial)) => board::print(site, denial.name()),
        Err(Error::Failed(cause)) => board::print(site, cause.name()),
        Err(error) => defmt::error!("{=str}: {}", site, error),
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::halt("panic", "")
}
