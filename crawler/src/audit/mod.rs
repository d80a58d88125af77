//! Checks an access log, or our own receipts, against a policy.
//!
//! A breach is reported only when no permitted behaviour could have left the same lines.

mod access_log;
pub mod auditor;
mod gaps;
mod hours;
mod json_log;
pub mod judge;
pub mod lines;
pub mod receipts;
mod refusals;
pub mod request;
mod runs;
mod site;
#[cfg(test)]
mod tests;
