//! The crawl engine. It chooses addresses and keeps what they hold; the gate decides whether and when.

mod context;
mod feeds;
mod frontier;
mod ingest;
mod link_filter;
mod pass;
mod plan;
mod progress;
mod retention;
pub mod signals;
mod site_run;
mod visit;
mod worker;

pub use context::Crawl;
pub use progress::Progress;
