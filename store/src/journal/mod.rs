//! The driver's [`Journal`](mannerly_std::journal::Journal), for one process or for a fleet.

mod alone;
pub(crate) mod fence;
mod fingerprint;
mod grants;
mod leases;
mod membership;
mod statements;
mod work_queue;
mod worker;

pub(crate) use alone::Alone;
pub(crate) use statements::history_key;
pub use work_queue::WorkQueue;
pub(crate) use worker::Worker;
