//! `cargo bench -p mannerly-benches --bench peers [-- ROW...]`

use std::error::Error;
use std::path::Path;

use mannerly_benches::report::Report;
use mannerly_benches::workload::Workload;
use mannerly_benches::{robots, scaling};

fn main() -> Result<(), Box<dyn Error>> {
    let workload = Workload::load(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-robots"))?;
    println!("workload: {}", workload.source);
    let mut report = Report::from_args();
    robots::run(&workload.sites, &mut report);
    scaling::run(&mut report);
    report.finish();
    Ok(())
}
