//! A deterministic simulation of the real gate among misbehaving shops, and a checker of their logs.
//!
//! The crawler is careless on purpose: it asks for every address that a shop has, so only the gate
//! keeps it polite. All times are true Unix milliseconds, unless they are the crawler's readings.

mod checker;
mod crawler;
mod event;
mod shops;
mod world;

use std::ops::ControlFlow;

pub use checker::{Breach, Checker, Report};
pub use crawler::{Crawler, Mishaps};
pub use event::Event;
use mannerly_std::PolicyFile;
pub use world::World;

const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// The shops of a full simulation.
pub const SHOPS: usize = 200;

/// A preset under a made-up identity, with `settings` as further `(key, TOML value)` pairs. Of two
/// values for a key, the later counts.
pub fn policy(preset: &str, settings: &[(&str, &str)]) -> PolicyFile {
    let identity = [
        ("bot.name", r#""ShopBot""#),
        ("bot.url", r#""https://bot.example/""#),
        ("bot.email", r#""bot@bot.example""#),
        ("bot.former_names", r#"["OldBot"]"#),
    ];
    let settings: std::collections::BTreeMap<_, _> = identity.iter().chain(settings).copied().collect();
    let lines: String = settings.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    PolicyFile::parse(&format!("preset = {preset:?}\n{lines}")).unwrap_or_else(|error| panic!("{error}"))
}

/// How long to simulate a policy: nine weeks, or longer where that would be only a few runs.
pub fn days_for(policy: &PolicyFile) -> u64 {
    let days_between_runs = policy.policy().limits.every_ms / DAY;
    (63 * days_between_runs).clamp(63, 630)
}

/// Lets a crawler that follows one policy loose in `world`, and holds it to another. The simulation
/// ends at the first breach.
pub fn simulate(
    world: &World,
    followed: &PolicyFile,
    promised: &PolicyFile,
) -> (Result<Report, Breach>, Mishaps) {
    let mut checker = Checker::new(world, promised);
    let mut crawler = Crawler::new(world, followed.policy());
    let mut verdict = Ok(());
    crawler.run(&mut |at, event| {
        verdict = verdict.clone().and_then(|()| checker.watch(at, event));
        if verdict.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    (verdict.map(|()| checker.report()), crawler.mishaps())
}
