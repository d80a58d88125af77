//! What a client needs besides the policy.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::journal::Journal;

/// What a client needs besides the policy. Start from [`Options::default`].
#[non_exhaustive]
pub struct Options {
    /// Permits loopback, private and link-local addresses.
    pub allow_private: bool,
    /// Addresses to dial for these hosts, in place of a DNS lookup. A host may be named more than once.
    pub resolve: Vec<(String, IpAddr)>,
    /// A PEM file of certificate authorities to trust in place of Mozilla's.
    pub ca_file: Option<PathBuf>,
    /// Where large bodies are kept while they are in use; the system's temporary folder by default.
    pub spool_dir: Option<PathBuf>,
    /// The longest wait that a fetch sleeps through; five minutes by default.
    pub patience: Duration,
    /// Where state and receipts are kept. Without one, stops and budgets end with the process.
    pub journal: Option<Box<dyn Journal>>,
    /// Stands in for the system's clocks in a simulation.
    #[doc(hidden)]
    pub simulated_clock: Option<fn() -> mannerly_core::Now>,
}

impl Default for Options {
    fn default() -> Self {
        let (resolve, ca_file, spool_dir, journal, simulated_clock) = Default::default();
        let patience = Duration::from_mins(5);
        Self { allow_private: false, resolve, ca_file, spool_dir, patience, journal, simulated_clock }
    }
}
