//! `mannerly demo`: the real crawler on sample shops, judged by the shops' own logs.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use mannerly_std::{Options, PolicyFile};
use mannerly_store::Database;

use crate::admin::Admin;
use crate::admin::offers::Search;
use crate::crawl::{Agenda, Crawl, Progress, Repeat};
use crate::demo::server::Server;
use crate::demo::shops::{SHOPS, Shop};
use crate::output::{Format, Rows, note};
use crate::words;

#[derive(clap::Args)]
pub struct Args {}

/// A shop after its crawl.
struct Crawled {
    shop: &'static Shop,
    server: Server,
    policy: PolicyFile,
    database: Database,
    was_stopped: bool,
}

pub fn run(_: Args) -> Result<ExitCode> {
    note(
        "Crawling five sample shops on this machine, one under each published preset. It takes about ten seconds.",
    );
    note("The gaps are the presets' own. Their night and weekday windows are opened for the occasion.");
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let progress = Progress::new();
    let crawled = thread::scope(|scope| {
        let crawls = SHOPS.each_ref().map(|shop| scope.spawn(|| crawl(shop, folder.path(), &progress)));
        crawls
            .into_iter()
            .map(|crawl| crawl.join().map_err(|_| anyhow!("a crawl broke down"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    if crawled.iter().any(|crawled| crawled.was_stopped) {
        return Ok(ExitCode::SUCCESS);
    }
    let mut all_well = true;
    for crawled in crawled {
        all_well &= show(crawled)?;
    }
    note("");
    note("Nothing was kept. To crawl for real, start with `mannerly init --name YourBot --url https://…`.");
    Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn crawl(shop: &'static Shop, folder: &Path, progress: &Progress) -> Result<Crawled> {
    let server =
        Server::start(shop.host, shop.documents).context("cannot start a sample shop on 127.0.0.1")?;
    let mut policy = PolicyFile::parse(&format!(
        r#"preset = "{}"
        bot = {{ name = "DemoBot", url = "https://example.org/bot", email = "bot@example.org" }}
        schedule.windows = []"#,
        shop.preset
    ))?;
    policy.add_url(&format!("{}{}", server.origin, shop.start))?;
    let mut options = Options::default();
    options.allow_private = true;
    options.resolve.push((shop.host.to_owned(), Ipv4Addr::LOCALHOST.into()));
    let database = Database::open_folder(&folder.join(shop.preset))?;
    let crawl = Crawl::new(policy.clone(), database.clone(), options)?;
    crawl.follow(&Agenda::new(crawl.policy().sites(), Repeat::Never), Some(1), progress)?;
    Ok(Crawled { shop, server, policy, database, was_stopped: crawl.is_stopped() })
}

/// Says whether the crawl found prices and kept its promises.
fn show(Crawled { shop, server, policy, database, .. }: Crawled) -> Result<bool> {
    let log = server.log();
    let promised = Duration::from_millis(policy.policy().limits.interval_ms);
    let gaps = log.windows(2).map(|pair| pair[1].arrived.saturating_duration_since(pair[0].answered));
    let shortest = gaps.min().unwrap_or_default();
    let (path, why) = shop.off_limits;
    let checks = [
        (
            shortest >= promised,
            format!(
                "a gap of {} s: the shortest in the shop's log of {} was {:.3} s",
                promised.as_secs_f32(),
                words::count(log.len() as u64, "request"),
                shortest.as_secs_f32()
            ),
        ),
        (log.first().is_some_and(|first| first.path == "/robots.txt"), "robots.txt comes first".into()),
        (log.iter().all(|request| request.path != path), format!("no request for {path}, which is {why}")),
    ];
    writeln!(io::stdout(), "\n{}, under the {} preset: {}", shop.host, shop.preset, shop.about)?;
    for (kept, promise) in &checks {
        writeln!(io::stdout(), "  {}  {promise}", if *kept { "kept" } else { "BROKEN" })?;
    }
    writeln!(io::stdout())?;
    let columns = ["name", "quantity", "price", "currency", "was_price", "availability", "source"];
    let mut rows = Rows::new(Format::Table, &columns);
    let admin = Admin { database, policy: Some(policy) };
    let filter = admin.offer_filter()?;
    filter.visit(&Search::default(), |entry| {
        rows.push(filter.fields(&entry)?)?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(rows.finish()? > 0 && checks.iter().all(|(kept, _)| *kept))
}
