//! The driver's [`Journal`](mannerly_std::journal::Journal), for one process or for a fleet.

mod alone;
mod fingerprint;
mod leases;
mod membership;
mod rota;
mod statements;
mod worker;

pub(crate) use alone::Alone;
pub use rota::Rota;
pub(crate) use worker::Worker;
