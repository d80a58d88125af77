//! The queries of the `mannerly` command, as methods on [`Database`](crate::Database). Not public API.

pub mod census;
pub mod changes;
mod clock;
pub mod copies;
mod delisting;
pub mod feeds;
pub mod frontier;
mod identity;
pub mod judging;
pub mod misses;
pub mod offers;
pub mod operator;
pub mod page_list;
mod pending;
pub mod pruning;
mod publishing;
mod released;
pub mod reports;
pub mod responses;
pub mod sales;
pub mod search;
mod settling;
pub mod sites;
mod validators;
pub mod webhooks;
mod withholding;
