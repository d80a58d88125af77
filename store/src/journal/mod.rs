//! The driver's [`Journal`](mannerly_std::journal::Journal), for one process or for a fleet.

mod alone;
mod fingerprint;
mod leases;
mod membership;
mod statements;
mod worker;

pub(crate) use alone::Alone;
pub(crate) use worker::Worker;
