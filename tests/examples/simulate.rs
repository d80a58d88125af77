//! Simulates the presets in turn, with a new seed each time, until enough requests have been checked.
//!
//! `cargo run --release -p mannerly-tests --example simulate -- REQUESTS [FIRST_SEED]`

use std::process::ExitCode;

use mannerly_std::PolicyFile;
use mannerly_tests::sim::{self, World};

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> =
        std::env::args().skip(1).map(|word| word.replace('_', "").parse()).collect();
    let (wanted, first_seed) = match numbers.as_deref() {
        Ok(&[wanted]) => (wanted, 0),
        Ok(&[wanted, first_seed]) => (wanted, first_seed),
        _ => {
            eprintln!("usage: simulate REQUESTS [FIRST_SEED]");
            return ExitCode::from(2);
        }
    };
    let (mut requests, mut crashes, mut clock_jumps, mut least_progress) = (0, 0, 0, 1.0_f64);
    for seed in first_seed.. {
        let preset = PolicyFile::PRESETS[(seed % PolicyFile::PRESETS.len() as u64) as usize];
        let policy = sim::policy(preset, &[]);
        let world = World::new(seed, sim::SHOPS, sim::days_for(&policy), policy.policy());
        let (verdict, mishaps) = sim::simulate(&world, &policy, &policy);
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
        least_progress = least_progress.min(report.least_progress);
        if requests >= wanted {
            break;
        }
    }
    println!(
        "{requests} requests, {crashes} crashes, {clock_jumps} clock jumps: no broken promise, least progress {:.1}%",
        100.0 * least_progress
    );
    if least_progress >= 0.95 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
