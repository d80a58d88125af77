//! A deterministic simulation of the real gate among misbehaving shops, and a checker of their logs.
//!
//! The crawler is careless on purpose: it asks for every address that a shop has, so only the gate
//! keeps it polite. All times are true Unix milliseconds, unless they are the crawler's readings.

mod checker;
mod computer;
mod crawler;
mod driver;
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
    PolicyFile::parse(&policy_text(preset, settings)).unwrap_or_else(|error| panic!("{error}"))
}

fn policy_text(preset: &str, settings: &[(&str, &str)]) -> String {
    let identity = [
        ("bot.name", r#""ShopBot""#),
        ("bot.url", r#""https://bot.example/""#),
        ("bot.email", r#""bot@bot.example""#),
        ("bot.former_names", r#"["OldBot"]"#),
    ];
    let settings: std::collections::BTreeMap<_, _> = identity.iter().chain(settings).copied().collect();
    let lines: String = settings.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    format!("preset = {preset:?}\n{lines}")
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
    judge(world, Crawler::new(world, followed.policy()), promised)
}

/// The same for a preset, with every fetch made through `Keeper`.
pub fn simulate_keeper(world: &World, preset: &str) -> (Result<Report, Breach>, Mishaps) {
    let promised = policy(preset, &[]);
    judge(world, Crawler::with_keeper(world, promised.policy(), &policy_text(preset, &[])), &promised)
}

/// Runs a crawler, and holds it to a policy.
pub fn judge(
    world: &World,
    mut crawler: Crawler<'_>,
    promised: &PolicyFile,
) -> (Result<Report, Breach>, Mishaps) {
    let mut checker = Checker::new(world, promised);
    let mut verdict = Ok(());
    crawler.run(&mut |at, event| {
        verdict = verdict.clone().and_then(|()| checker.watch(at, event));
        if verdict.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    (verdict.map(|()| checker.report()), crawler.mishaps())
}
