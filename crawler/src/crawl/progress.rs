//! What a crawl tells its operator: a live line per site on a terminal, and a summary.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::clock::{millis, now};
use crate::output;
use crate::words;

const MOST_LIVE_LINES: usize = 16;
/// Further problems of one site are only counted.
const MOST_PROBLEMS_SHOWN: u64 = 10;

#[derive(Default)]
pub struct Tally {
    pub fetched: u64,
    pub bytes: u64,
    pub unchanged: u64,
    pub gone: u64,
    pub offers: u64,
    problems: u64,
    skipped: BTreeMap<String, u64>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.fetched += other.fetched;
        self.bytes += other.bytes;
        self.unchanged += other.unchanged;
        self.gone += other.gone;
        self.offers += other.offers;
        self.problems += other.problems;
        for (reason, count) in other.skipped {
            *self.skipped.entry(reason).or_default() += count;
        }
    }
}

impl Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} read, {} fetched ({})",
            words::count(self.offers, "offer"),
            self.fetched,
            words::size(self.bytes)
        )?;
        let skipped = self.skipped.values().sum();
        let rest = [
            (self.unchanged, "unchanged"),
            (self.gone, "not found"),
            (self.problems, "failed"),
            (skipped, "skipped"),
        ];
        rest.iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(out, ", {count} {what}"))
    }
}

pub fn when(wait: Duration) -> String {
    let time = now().saturating_add(millis(wait));
    if wait.as_secs() == 0 {
        "now".into()
    } else {
        format!("{} ({})", words::date(time), words::relative(time))
    }
}

#[derive(Default)]
struct Totals {
    tally: Tally,
    visited: u64,
    passed_over: u64,
    live_lines: usize,
}

pub struct Progress {
    lines: Option<MultiProgress>,
    /// Says nothing of sites that are not due.
    is_terse: bool,
    started: Instant,
    totals: Mutex<Totals>,
}

impl Progress {
    pub fn new() -> Self {
        Self { lines: io::stderr().is_terminal().then(MultiProgress::new), is_terse: false, ..Self::terse() }
    }

    /// Plain lines about the sites that were visited, as suits a log.
    pub fn terse() -> Self {
        Self { lines: None, is_terse: true, started: Instant::now(), totals: Mutex::default() }
    }

    pub fn of_site<'a>(&'a self, site: &'a str) -> SiteProgress<'a> {
        SiteProgress { progress: self, site, tally: Tally::default(), line: None }
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn say(&self, message: impl Display) {
        match &self.lines {
            Some(lines) => lines.suspend(|| output::note(message)),
            // The test harness does not capture it, and a simulated year has thousands of lines.
            None if cfg!(test) => {}
            None => output::note(message),
        }
    }

    /// For a crawl that visits its sites again and again.
    pub fn summarise_visits(&self) {
        let Totals { tally, visited, .. } = &*self.totals();
        if *visited > 0 {
            self.say(format_args!("Made {}: {tally}.", words::count(*visited, "visit")));
        }
    }

    pub fn summarise(&self) {
        let Totals { tally, visited, passed_over, .. } = &*self.totals();
        let (sites, seconds) =
            (words::count(visited + passed_over, "site"), self.started.elapsed().as_secs_f32());
        self.say(format_args!("Visited {visited} of {sites} in {seconds:.1} s: {tally}."));
        for (reason, count) in &tally.skipped {
            self.say(format_args!("  {count} skipped: {reason}"));
        }
    }
}

/// One site's part of the progress.
pub struct SiteProgress<'a> {
    progress: &'a Progress,
    site: &'a str,
    pub tally: Tally,
    line: Option<ProgressBar>,
}

impl SiteProgress<'_> {
    pub fn asking(&mut self, url: &str) {
        let Some(lines) = &self.progress.lines else { return };
        if self.line.is_none()
            && let mut totals = self.progress.totals()
            && totals.live_lines < MOST_LIVE_LINES
        {
            totals.live_lines += 1;
            let style = ProgressStyle::with_template("{spinner} {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            self.line = Some(lines.add(ProgressBar::new_spinner().with_style(style)));
        }
        if let Some(line) = &self.line {
            line.set_message(
                output::plain(&format!("{}: {}; next {url}", self.site, self.tally)).into_owned(),
            );
            line.tick();
        }
    }

    pub fn skipped(&mut self, reason: impl Display) {
        *self.tally.skipped.entry(reason.to_string()).or_default() += 1;
    }

    pub fn problem(&mut self, url: &str, problem: impl Display) {
        self.tally.problems += 1;
        if self.tally.problems <= MOST_PROBLEMS_SHOWN {
            self.progress.say(format_args!("{url}: {problem}"));
        }
    }

    pub fn finish(&mut self, visited: bool, remarks: &str) {
        self.line.iter().for_each(ProgressBar::finish_and_clear);
        let Self { progress, site, tally, .. } = self;
        if visited {
            progress
                .say(format_args!("{site}: {tally}{}{remarks}", if remarks.is_empty() { "" } else { "; " }));
        } else if !progress.is_terse {
            progress.say(format_args!("{site}: {remarks}"));
        }
        let mut totals = progress.totals();
        *if visited { &mut totals.visited } else { &mut totals.passed_over } += 1;
    }
}

impl Drop for SiteProgress<'_> {
    fn drop(&mut self) {
        let mut totals = self.progress.totals();
        totals.tally.add(std::mem::take(&mut self.tally));
        if let Some((line, lines)) = self.line.take().zip(self.progress.lines.as_ref()) {
            line.finish_and_clear();
            lines.remove(&line);
            totals.live_lines -= 1;
        }
    }
}
