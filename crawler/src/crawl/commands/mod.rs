//! The commands that fetch or extract.

pub mod crawl;
pub mod extract;
pub mod reextract;
pub mod run;
mod setup;
