//! Why a fetch gave no response.

use std::io;
use std::time::Duration;

use mannerly_core::fetch::Failure;
use mannerly_core::{Cause, Delay, Denial};

/// Why a fetch gave no response, or a client could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The gate denied the request, so it was not sent.
    #[error(transparent)]
    Denied(#[from] Denial),
    /// The gate would permit it later than the client is willing to wait.
    #[error("{why}; try again in {:#}", jiff::SignedDuration::from_secs(i64::try_from(wait.as_secs()).unwrap_or(i64::MAX)))]
    #[non_exhaustive]
    NotYet {
        /// The reason.
        why: Delay,
        /// How long from now.
        wait: Duration,
    },
    /// Another worker on the same database has the site.
    #[error("another worker has this site")]
    Elsewhere,
    /// The request failed, or its answer cannot be used.
    #[error("{cause}{}", if detail.is_empty() { String::new() } else { format!(" ({detail})") })]
    #[non_exhaustive]
    Failed {
        /// The gate's verdict.
        cause: Cause,
        /// The status, if a head arrived.
        status: Option<u16>,
        /// The status or the network's error, in words.
        detail: String,
        /// It was robots.txt that failed, so the URL itself was not requested.
        is_robots: bool,
    },
    /// The host's name did not resolve.
    #[error("the host name did not resolve ({0})")]
    Resolve(io::Error),
    /// [`Client::stop`](crate::Client::stop) was called.
    #[error("stopped")]
    Stopped,
    /// The journal or a temporary file could not be read or written.
    #[error(transparent)]
    Storage(#[from] io::Error),
    /// An option cannot be used.
    #[error("{0}")]
    Setup(String),
}

impl Error {
    /// The core's name for it, if the gate had a part in it.
    pub(crate) fn failure(&self) -> Option<Failure> {
        Some(match *self {
            Self::Denied(denial) => Failure::Denied(denial),
            Self::NotYet { why, wait } => Failure::NotYet { why, wait_ms: wait.as_millis() as u64 },
            Self::Failed { cause, is_robots: true, .. } => Failure::Robots(cause),
            Self::Failed { cause, .. } => Failure::Failed(cause),
            Self::Resolve(_) => Failure::Unresolved,
            _ => return None,
        })
    }
}
