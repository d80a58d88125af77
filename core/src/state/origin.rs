//! One origin's row.

use super::{Next, Reachability, Serial, Tag};
use crate::time::Instant;

/// One origin's state.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub(crate) robots: RobotsState,
    pub(crate) site: u32,
    /// Its site keeps notes under this; `None` for a vacant row.
    pub(crate) tag: Option<Tag>,
    /// The site's next origin.
    pub(crate) next: Next,
    pub(crate) reachability: Reachability,
}

/// What is known of an origin's robots.txt, and which permit found that out.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum RobotsState {
    #[default]
    Unknown,
    /// A redirect is being followed. After `until` the file is read again, or else counts as unreadable.
    Following {
        permit: Serial,
        until: Instant,
        may_reread: bool,
    },
    Read {
        permit: Serial,
        at: Instant,
    },
    Unreadable {
        permit: Serial,
        at: Instant,
    },
}
