//! The queries of the `mannerly` command, as methods on [`Database`](crate::Database). Not public API.

mod clock;
pub mod operator;
pub mod reports;
