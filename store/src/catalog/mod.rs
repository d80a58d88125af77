//! The queries of the `mannerly` command, as methods on [`Database`](crate::Database). Not public API.

pub mod census;
mod clock;
pub mod copies;
pub mod frontier;
mod identity;
pub mod misses;
pub mod offers;
pub mod operator;
pub mod pruning;
pub mod reports;
pub mod responses;
mod settling;
pub mod sites;
