//! Writes a run's figures into `docs/performance.md`, and its chart beside it.

use std::error::Error;
use std::path::Path;

use crate::report::{Report, Row};

const START: &str = "<!-- The benchmark writes from here. -->\n";
const END: &str = "<!-- The benchmark writes up to here. -->\n";

/// Replaces the text between the page's two marks.
pub fn write(docs: &Path, report: &Report, workload: &str) -> Result<(), Box<dyn Error>> {
    let path = docs.join("performance.md");
    let page = std::fs::read_to_string(&path)?.replace("\r\n", "\n");
    let (before, rest) = page.split_once(START).ok_or("performance.md has lost its first mark")?;
    let (_, after) = rest.split_once(END).ok_or("performance.md has lost its second mark")?;
    std::fs::write(path, format!("{before}{START}\n{}\n{END}{after}", tables(report, workload)))?;
    Ok(std::fs::write(docs.join("performance.svg"), chart(&report.rows))?)
}

fn tables(report: &Report, workload: &str) -> String {
    let mut text = format!("Measured on {}. Workload: {workload}.\n\n", machine());
    text += "| Row | Time per | mannerly | Fastest peer | Its time | Ratio |\n|---|---|--:|---|--:|--:|\n";
    for row @ Row { name, unit, ours, peer } in &report.rows {
        let (our_time, its_time) = (time(ours.nanos), time(peer.nanos));
        text +=
            &format!("| {name} | {unit} | {our_time} | {} | {its_time} | {:.1} |\n", peer.name, row.ratio());
    }
    text += "\n| Also measured | Result |\n|---|---|\n";
    text.extend(report.figures.iter().map(|(what, result)| format!("| {what} | {result} |\n")));
    text
}

fn machine() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or("an unnamed processor", |(_, name)| name.trim());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let rustc = std::process::Command::new("rustc").arg("--version").output().map(|output| output.stdout);
    let rustc = String::from_utf8_lossy(rustc.as_deref().unwrap_or_default()).into_owned();
    let version = rustc.split(' ').nth(1).unwrap_or("of an unknown version");
    format!(
        "{cores} cores of {model} ({}, {}), with Rust {version}",
        std::env::consts::ARCH,
        std::env::consts::OS
    )
}

fn time(nanos: f64) -> String {
    match nanos {
        ..10.0 => format!("{nanos:.2} ns"),
        ..100_000.0 => format!("{nanos:.0} ns"),
        _ => format!("{:.2} ms", nanos / 1e6),
    }
}

/// A pair of bars for each row, scaled to the longer of the two.
fn chart(rows: &[Row]) -> String {
    const LONGEST_BAR: f64 = 380.0;
    let height = 48 + 52 * rows.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 {height}' width='800' \
         font-family='sans-serif' font-size='13' fill='#222'>\n\
         <rect width='800' height='{height}' fill='#fff'/>\n\
         <text x='12' y='24' font-size='15'>Time for the same work. Shorter is better; each row has its own scale.</text>\n"
    );
    for (at, row) in rows.iter().enumerate() {
        let top = 44 + 52 * at;
        svg += &format!("<text x='12' y='{}' font-weight='bold'>{}</text>\n", top + 24, row.name);
        for (timing, y, colour) in [(row.ours, top, "#1a7f64"), (row.peer, top + 20, "#aab")] {
            let width = LONGEST_BAR * timing.nanos / row.ours.nanos.max(row.peer.nanos);
            svg += &format!("<rect x='140' y='{y}' width='{width:.0}' height='18' fill='{colour}'/>\n");
            let label = format!("{} {}", time(timing.nanos), timing.name);
            svg += &format!("<text x='{:.0}' y='{}'>{label}</text>\n", 146.0 + width, y + 14);
        }
    }
    svg + "</svg>\n"
}
