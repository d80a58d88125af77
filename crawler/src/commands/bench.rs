//! `mannerly bench`: how many decisions this machine makes in a second. Nothing is sent or saved.

use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use mannerly_core::policy::Terms;
use mannerly_core::robots::Agent;
use mannerly_core::{Decision, Denial, Ending, Gate, Head, Now, Outcome, Policy, Request, Url};
use mannerly_std::HashStore;
use serde_json::{Map, Value};

use super::args::FormatArgs;
use crate::output::{self, Rows};
use crate::robots::Compiled;

/// A small shop's file, of the median size.
const ROBOTS_TXT: &str = "User-agent: *
Disallow: /admin/
Disallow: /search
Disallow: /compare/
Disallow: /feeds/private
Disallow: /*?sort=
Disallow: /*&filter=
Disallow: /collections/*/print
Disallow: /*.json$
Disallow: /policies/
Allow: /policies/shipping
";
const ALLOWED: [&str; 3] = ["/products/wool-socks-red", "/collections/tea?page=2", "/policies/shipping"];
const DISALLOWED: [&str; 3] = ["/search?q=tea", "/collections/tea?sort=price", "/products/wool-socks.json"];

/// Simulated time between two requests; longer than any gap.
const STEP_MS: u64 = 3000;
/// A prime above the most sites, so that stepping by it visits them all, out of order.
const STRIDE: u64 = 2_654_435_761;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly bench
  mannerly bench --sites 1000000 --format jsonl")]
pub struct Args {
    /// How many sites to keep in memory
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=4_000_000))]
    sites: u32,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if cfg!(debug_assertions) {
        output::note("this is a debug build, which is many times slower; build with --release");
    }
    let mut shops = Shops::new(args.sites)?;
    let granted = shops.rate(|shops, shop, turn| shops.fetch(shop, ALLOWED[turn % 3], Ending::Complete))?;
    let denied = shops.rate(|shops, shop, turn| {
        matches!(shops.ask(shop, DISALLOWED[turn % 3]), Decision::Deny(Denial::Robots))
    })?;
    shops.start_every_gap();
    let waits =
        shops.rate(|shops, shop, turn| matches!(shops.ask(shop, ALLOWED[turn % 3]), Decision::Wait(_)))?;

    let columns = ["decision", "sites", "per_second", "nanoseconds"];
    let mut rows = Rows::new(args.format.format, &columns);
    for (decision, rate) in [("grant", granted), ("deny", denied), ("wait", waits)] {
        let values: [Value; 4] =
            [decision.into(), args.sites.into(), (rate as u64).into(), ((1e9 / rate) as u64).into()];
        rows.push(columns.map(String::from).into_iter().zip(values).collect::<Map<_, _>>())?;
    }
    rows.finish()?;
    Ok(ExitCode::SUCCESS)
}

/// A gate on a simulated clock, whose sites have their robots.txt in force and a block each.
struct Shops {
    gate: Gate<HashStore>,
    /// In the order in which they are asked about, which is not the order of their rows.
    hosts: Vec<String>,
    monotonic_ms: u64,
}

impl Shops {
    fn new(count: u32) -> anyhow::Result<Self> {
        let mut policy = Policy::new("BenchBot", "BenchBot")?;
        policy.block_interval_ms = policy.limits.interval_ms;
        // These are checked and charged as ever, but outlast the measurement.
        policy.limits.requests = u32::MAX;
        (policy.limits.every_ms, policy.limits.robots_max_age_ms) = (1 << 50, 1 << 50);
        let compiled = Compiled::new(Agent::new("BenchBot"), ROBOTS_TXT.as_bytes());
        let rules = compiled.rules();

        let mut gate = Gate::new(Now::new(0), policy, HashStore::new())?;
        gate.danger_without_saving();
        let hosts = (0..count).map(|shop| format!("shop{shop}.example")).collect();
        let mut shops = Self { gate, hosts, monotonic_ms: 0 };
        for shop in (0..u64::from(count)).map(|nth| (nth * STRIDE % u64::from(count)) as usize) {
            let admitted =
                shops.gate.admit(Now::new(shops.monotonic_ms), &shops.hosts[shop], None, &Terms::default());
            if admitted.is_err() || !shops.fetch(shop, "/", Ending::Robots(rules)) {
                bail!("there is not enough memory for {count} sites; give --sites a smaller number");
            }
        }
        Ok(shops)
    }

    fn ask(&mut self, shop: usize, path: &str) -> Decision {
        let host = &self.hosts[shop];
        // The gate takes only public addresses. None is dialled.
        let address = IpAddr::V4(Ipv4Addr::from_bits((11 << 24) + ((shop as u32) << 8)));
        let request = Request::new(host, Url::new(true, host, 443, path)).address(address);
        self.gate.ask(Now::new(self.monotonic_ms), &request)
    }

    /// Lets the gaps pass, asks, and answers with 200. Says whether all of that went well.
    fn fetch(&mut self, shop: usize, path: &str, ending: Ending<'_>) -> bool {
        self.monotonic_ms += STEP_MS;
        let (Decision::Go(mut permit) | Decision::Robots(mut permit)) = self.ask(shop, path) else {
            return false;
        };
        let now = Now::new(self.monotonic_ms);
        let _ = self.gate.head(now, &mut permit, &Head::new(200));
        self.gate.finish(now, permit, ending) == Outcome::Usable
    }

    fn start_every_gap(&mut self) {
        for shop in 0..self.hosts.len() {
            if let Decision::Go(permit) = self.ask(shop, "/") {
                self.gate.finish(Now::new(self.monotonic_ms), permit, Ending::Cancelled);
            }
        }
    }

    /// Decisions per second, over half a second. `decide` says whether the answer was the expected one.
    fn rate(&mut self, decide: impl Fn(&mut Self, usize, usize) -> bool) -> anyhow::Result<f64> {
        const BATCH: usize = 1000;
        let (start, mut turns) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_millis(500) {
            let as_expected = (turns..turns + BATCH).all(|turn| decide(self, turn % self.hosts.len(), turn));
            ensure!(as_expected, "the gate gave an unexpected answer; please report this");
            turns += BATCH;
        }
        Ok(turns as f64 / start.elapsed().as_secs_f64())
    }
}
