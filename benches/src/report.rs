//! Prints results as they come, and the ratios at the end.

use crate::timing::Timing;

/// The rows of one run.
pub struct Report {
    filters: Vec<String>,
    ratios: Vec<(String, f64)>,
}

impl Report {
    /// Arguments select the rows whose names contain them.
    pub fn from_args() -> Self {
        let filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
        Self { filters, ratios: Vec::new() }
    }

    /// Whether the row was asked for.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// Adds a row whose first timing is ours. Its ratio is the fastest peer's time over ours.
    pub fn row(&mut self, name: &str, unit: &str, timings: &[Timing]) {
        print_table(name, unit, timings);
        self.ratio(name, lead(timings));
    }

    /// Adds a ratio that was worked out from several tables.
    pub fn ratio(&mut self, name: &str, value: f64) {
        self.ratios.push((name.to_owned(), value));
    }

    /// Prints one `ratio NAME VALUE` line for each row.
    pub fn finish(self) {
        println!();
        for (name, value) in self.ratios {
            println!("ratio {name} {value:.2}");
        }
    }
}

/// The fastest of the other timings over the first.
pub fn lead(timings: &[Timing]) -> f64 {
    timings[1..].iter().map(|peer| peer.nanos).fold(f64::INFINITY, f64::min) / timings[0].nanos
}

/// Prints each timing beside its multiple of the first.
pub fn print_table(title: &str, unit: &str, timings: &[Timing]) {
    println!("\n{title} (ns per {unit})");
    for Timing { name, nanos } in timings {
        println!("  {name:<24}{nanos:>14.2}{:>10.2}x", nanos / timings[0].nanos);
    }
}
