//! The two loops that the simulation drives: the core's steps themselves, and `Keeper` around them.

mod bare;
mod keeper;

use std::net::IpAddr;

pub(super) use bare::Bare;
pub(super) use keeper::WithKeeper;
use mannerly_core::fetch::Failure;
use mannerly_core::{Command, Flow, Run, Standing};

use super::MINUTE;

/// A worker does not sit through a longer wait.
const PATIENCE: u64 = 10 * MINUTE;

/// What a shop's fetch needs from the world. Times are true ones.
pub(super) enum Action {
    Resolve,
    Sleep { until: u64 },
    Send(Request),
    Done(Result<(), Failure>),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Request {
    pub resource: usize,
    pub address: IpAddr,
    pub is_conditional: bool,
    pub send_by: u64,
    pub deadline: u64,
    pub byte_allowance: u64,
}

/// How a connection ended for the crawler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Complete,
    Broken,
    NoConnection,
}

/// Each shop has one fetch at a time. Numbers are places in the [`World`](super::World). Whether the
/// process died in a call is for the disk to say.
pub(super) trait Driver {
    /// Forgets all that is not on disk, and starts again.
    fn restart(&mut self);
    /// Lets the gate see the clocks.
    fn read_clocks(&mut self);
    fn begin_run(&mut self, shop: usize) -> Result<Run, Failure>;
    /// Says whether the command is on disk.
    fn command(&mut self, site: usize, command: Command) -> bool;
    fn standing(&mut self, site: usize) -> Option<Standing>;
    fn leave(&mut self, shop: usize);

    fn start(&mut self, shop: usize, link: usize);
    /// The site that the shop's fetch asks next, if there is a fetch.
    fn target(&self, shop: usize) -> Option<usize>;
    fn step(&mut self, shop: usize) -> Action;
    fn resolved(&mut self, shop: usize, addresses: &[IpAddr]);
    fn head(&mut self, shop: usize, status: u16, headers: &[(&str, &[u8])]) -> Flow;
    fn body(&mut self, shop: usize, wire: u64, piece: &'static str) -> Flow;
    fn finish(&mut self, shop: usize, end: End, location: Option<usize>);
    /// Drops the fetch, and its permit if it has one. It may do so without telling the gate.
    fn drop_fetch(&mut self, shop: usize, is_silent: bool);
}
