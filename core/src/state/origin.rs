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

/// That robots.txt allows a path, which holds until the file is read again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowed {
    /// The permit that read the file, and when.
    pub reading: (Serial, Instant),
    pub by_rule: bool,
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
