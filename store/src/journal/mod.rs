//! The driver's [`Journal`](mannerly_std::journal::Journal), for one process or for a fleet.

mod alone;
mod statements;

pub(crate) use alone::Alone;
