//! The crawl engine. It chooses addresses and keeps what they hold; the gate decides whether and when.

mod agenda;
mod context;
mod copies;
pub mod diagnosis;
mod feeds;
mod frontier;
mod ingest;
pub mod judging;
mod link_filter;
mod listings;
mod plan;
mod progress;
mod retention;
mod sampling;
mod schedule;
pub mod signals;
mod site_run;
mod stopping;
pub mod stored;
mod visit;
#[cfg(test)]
mod year;

pub use agenda::{Agenda, Repeat};
pub use context::Crawl;
pub use plan::Plan;
pub use progress::Progress;
pub use retention::Retention;
pub use sampling::MOST_SAMPLE_REQUESTS;
