//! Keeps records, receipts, responses and offers in SQLite or PostgreSQL.
//!
//! Open a [`Database`], and give its [`journal`](Database::journal) to the client of `mannerly-std`.
//! The client then remembers budgets, pauses and refusals across restarts.

#[doc(hidden)]
pub mod catalog;
mod copy;
mod database;
mod error;
mod folder;
mod journal;
mod migrations;
mod sort;
mod sql;

pub use database::Database;
pub use error::Error;
#[doc(hidden)]
pub use journal::WorkQueue;
#[doc(hidden)]
pub use journal::fence::Fence;
