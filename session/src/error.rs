//! Why a fetch gave no response.

use std::io;
use std::time::Duration;

use mannerly_core::Denial;
use mannerly_std::Error as Fault;

/// Why a fetch gave no response, or a session could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The policy, robots.txt or the shop's earlier answers do not permit the request now.
    #[error("{message}{}", retry_after.map(try_again).unwrap_or_default())]
    #[non_exhaustive]
    Denied {
        /// A name that later releases keep, such as `robots` or `paused`.
        reason: &'static str,
        /// The reason in words.
        message: String,
        /// How long until it is worth asking again; `None` if waiting does not help.
        retry_after: Option<Duration>,
    },
    /// The shop gave no answer, or one that must not pass for the page, such as a challenge.
    #[error("{message}")]
    #[non_exhaustive]
    Failed {
        /// A name that later releases keep, such as `no_answer` or `too_large`.
        reason: &'static str,
        /// The reason in words.
        message: String,
        /// The status, if a head arrived.
        status: Option<u16>,
    },
    /// The policy or an option cannot be used.
    #[error("{0}")]
    Setup(String),
    /// The data folder or database cannot be read or written.
    #[error(transparent)]
    Storage(#[from] io::Error),
    /// The session, or the runtime under it, is shutting down.
    #[error("the session is closed")]
    Closed,
}

impl Error {
    /// `retry_after` says when a denial ends.
    #[doc(hidden)]
    pub fn new(fault: Fault, retry_after: impl FnOnce(Denial) -> Option<Duration>) -> Self {
        let message = fault.to_string();
        let denied = |denial: Denial, message| Self::Denied {
            reason: denial.name(),
            message,
            retry_after: retry_after(denial),
        };
        match fault {
            Fault::Denied(denial) => denied(denial, message),
            Fault::Failed { is_robots: true, .. } => denied(Denial::RobotsUnreadable, message),
            Fault::NotYet { why, wait, .. } => {
                Self::Denied { reason: why.name(), message: why.to_string(), retry_after: Some(wait) }
            }
            Fault::Elsewhere => Self::Denied { reason: "elsewhere", message, retry_after: Some(LEASE_RETRY) },
            Fault::Failed { cause, status, .. } => Self::Failed { reason: cause.name(), message, status },
            Fault::Resolve(_) => Self::Failed { reason: "unresolved", message, status: None },
            Fault::Storage(error) => Self::Storage(error),
            Fault::Stopped => Self::Closed,
            _ => Self::Setup(message),
        }
    }
}

/// Nobody knows when another worker will be done with a site.
const LEASE_RETRY: Duration = Duration::from_mins(1);

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::new(fault, |_| None)
    }
}

impl From<mannerly_store::Error> for Error {
    fn from(error: mannerly_store::Error) -> Self {
        Self::Storage(error.into())
    }
}

fn try_again(wait: Duration) -> String {
    let seconds = i64::try_from(wait.as_millis().div_ceil(1000)).unwrap_or(i64::MAX);
    format!("; try again in {:#}", jiff::SignedDuration::from_secs(seconds))
}
