//! Prints results as they come, and the ratios at the end.

use crate::timing::Timing;

/// The results of one run.
pub struct Report {
    filters: Vec<String>,
    pub(crate) rows: Vec<Row>,
    pub(crate) figures: Vec<(String, String)>,
}

/// Our time beside the fastest peer's.
pub(crate) struct Row {
    pub name: &'static str,
    pub unit: &'static str,
    pub ours: Timing,
    pub peer: Timing,
}

impl Row {
    pub fn ratio(&self) -> f64 {
        self.peer.nanos / self.ours.nanos
    }
}

impl Report {
    /// Arguments select the rows whose names contain them.
    pub fn from_args() -> Self {
        let filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
        Self { filters, rows: Vec::new(), figures: Vec::new() }
    }

    /// Whether the row was asked for.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// Whether every row was asked for.
    pub fn is_whole(&self) -> bool {
        self.filters.is_empty()
    }

    /// Adds a row whose first timing is ours.
    pub fn row(&mut self, name: &'static str, unit: &'static str, timings: &[Timing]) {
        print_table(name, unit, timings);
        let fastest = timings[1..].iter().min_by(|a, b| a.nanos.total_cmp(&b.nanos));
        self.rows.push(Row { name, unit, ours: timings[0], peer: *fastest.expect("a row has peers") });
    }

    /// Adds a result that has no peer.
    pub fn figure(&mut self, what: &str, result: String) {
        println!("{what}: {result}");
        self.figures.push((what.to_owned(), result));
    }

    /// Prints one `ratio NAME VALUE` line for each row: the fastest peer's time over ours.
    pub fn print_ratios(&self) {
        println!();
        for row in &self.rows {
            println!("ratio {} {:.2}", row.name, row.ratio());
        }
    }
}

/// Prints each timing beside its multiple of the first.
pub fn print_table(title: &str, unit: &str, timings: &[Timing]) {
    println!("\n{title} (ns per {unit})");
    for Timing { name, nanos } in timings {
        println!("  {name:<34}{nanos:>14.2}{:>10.2}x", nanos / timings[0].nanos);
    }
}
