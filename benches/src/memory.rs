//! The row `memory`: what a site costs, by the growth of the process's resident memory.

use mannerly_core::robots::Rules;
use mannerly_std::HashStore;

use crate::fleet::{Fleet, Visit};
use crate::report::Report;

const SITES: usize = 1_000_000;

/// Must run first, before the allocator has freed memory to hand out again.
pub fn run(report: &mut Report) {
    let Some(before) = resident_bytes() else { return println!("memory: needs Linux's /proc") };
    let fleet = Fleet::new(HashStore::new(), SITES, &[Rules::ALLOW_ALL]);
    let total = resident_bytes().unwrap_or(before) - before;
    drop(std::hint::black_box(fleet));
    let visits = (0..SITES).map(|site| Visit::new(site, "/"));
    let names: usize = visits.map(|visit| visit.site().len() + visit.host().len()).sum();
    let (besides, names) = ((total - names) / SITES, names / SITES);
    report.figure(
        "Memory per site with its origin and block, at a million sites",
        format!("{besides} bytes, besides rules and {names} bytes of site and host name"),
    );
}

fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<usize>().ok()? * 1024)
}
