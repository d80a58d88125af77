//! Simulates the presets in turn, with a new seed each time, until enough requests have been checked.
//!
//! `cargo run --release -p mannerly-tests --example simulate -- [--keeper] REQUESTS [FIRST_SEED]`
//!
//! With `--keeper`, every fetch goes through the std driver's `Keeper`, which is slower.

use std::process::ExitCode;

use mannerly_std::PolicyFile;
use mannerly_tests::sim::{self, World};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).peekable();
    let with_keeper = arguments.next_if_eq("--keeper").is_some();
    let numbers: Result<Vec<u64>, _> = arguments.map(|word| word.replace('_', "").parse()).collect();
    let (wanted, first_seed) = match numbers.as_deref() {
        Ok(&[wanted]) => (wanted, 0),
        Ok(&[wanted, first_seed]) => (wanted, first_seed),
        _ => {
            eprintln!("usage: simulate [--keeper] REQUESTS [FIRST_SEED]");
            return ExitCode::from(2);
        }
    };
    let (mut requests, mut crashes, mut clock_jumps, mut progress) = (0, 0, 0, vec![]);
    for seed in first_seed.. {
        let preset = PolicyFile::PRESETS[(seed % PolicyFile::PRESETS.len() as u64) as usize];
        let policy = sim::policy(preset, &[]);
        let world = World::new(seed, sim::SHOPS, sim::days_for(&policy), policy.policy());
        let (verdict, mishaps) = if with_keeper {
            sim::simulate_keeper(&world, preset)
        } else {
            sim::simulate(&world, &policy, &policy)
        };
        let report = match verdict {
            Ok(report) => report,
            Err(breach) => {
                eprintln!("seed {seed}, {preset}: {breach}");
                return ExitCode::FAILURE;
            }
        };
        let percent = 100.0 * report.least_progress;
        println!("seed {seed}, {preset}: {} requests, least progress {percent:.1}%", report.requests);
        requests += report.requests;
        crashes += mishaps.crashes;
        clock_jumps += mishaps.clock_jumps;
        progress.push(percent);
        if requests >= wanted {
            break;
        }
    }
    println!("{requests} requests, {crashes} crashes, {clock_jumps} clock jumps: no broken promise");
    let good_seeds = progress.iter().filter(|percent| **percent >= 95.0).count();
    println!(
        "progress was 95% or more in {good_seeds} of {} seeds, and {:.1}% at the least",
        progress.len(),
        progress.iter().copied().fold(f64::INFINITY, f64::min),
    );
    if good_seeds == progress.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
