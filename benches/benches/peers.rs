//! `cargo bench -p mannerly-benches --bench peers [-- ROW... | --write-docs]`

use std::error::Error;
use std::path::Path;

use mannerly_benches::report::Report;
use mannerly_benches::robots::Field;
use mannerly_benches::workload::Workload;
use mannerly_benches::{decide, keeper, memory, page, robots, scaling};

fn main() -> Result<(), Box<dyn Error>> {
    let mut report = Report::from_args();
    let writes_docs = std::env::args().any(|argument| argument == "--write-docs");
    if writes_docs && !report.is_whole() {
        return Err("--write-docs needs every row; name none".into());
    }
    if report.wants("memory") {
        memory::run(&mut report);
    }
    let workload = Workload::load(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-robots"))?;
    println!("workload: {}", workload.source);
    if robots::ROWS.iter().chain(&decide::ROWS).chain(&keeper::ROWS).any(|row| report.wants(row)) {
        let field = Field::compile(&workload.sites);
        if keeper::ROWS.iter().any(|row| report.wants(row)) {
            keeper::run(&field, &mut report)?;
        }
        robots::run(&field, &mut report);
        decide::run(&field, &mut report);
    }
    scaling::run(&mut report);
    report.print_ratios();
    if writes_docs {
        page::write(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs"), &report, workload.source)?;
    }
    Ok(())
}
