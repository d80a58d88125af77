//! Why a call gave no result.

use core::fmt;

use mannerly_core::fetch::Failure;
use mannerly_core::{Cause, Delay, Denial, policy};

/// Why a call gave no result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// Sleep or do other work, and then make the same call again.
    #[non_exhaustive]
    NotYet {
        /// How long nothing can be sent for this call.
        sleep_ms: u64,
        /// The reason.
        why: Delay,
    },
    /// The gate does not permit it.
    Denied(Denial),
    /// The request failed, or its response cannot be used.
    Failed(Cause),
    /// The URL or redirect is malformed, or longer than 320 bytes after percent-encoding.
    BadUrl,
    /// The exported policy has no such site.
    UnknownSite,
    /// The URL is https, and the connector has no TLS.
    NoTls,
    /// The connector found no address.
    Unresolved,
    /// The flash failed. Nothing is sent until the write succeeds.
    Flash,
    /// The flash has no room for one more site or URL.
    FlashFull,
    /// The exported policy cannot be used.
    Policy(policy::Error),
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Denied(denial) => Self::Denied(denial),
            Failure::NotYet { why, wait_ms } => Self::NotYet { sleep_ms: wait_ms, why },
            Failure::Failed(cause) => Self::Failed(cause),
            Failure::Robots(_) => Self::Denied(Denial::RobotsUnreadable),
            Failure::Unresolved => Self::Unresolved,
        }
    }
}

impl From<policy::Error> for Error {
    fn from(error: policy::Error) -> Self {
        Self::Policy(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotYet { sleep_ms, why } => write!(out, "not for {sleep_ms} ms: {why}"),
            Self::Denied(denial) => denial.fmt(out),
            Self::Failed(cause) => cause.fmt(out),
            Self::BadUrl => out.write_str("the address is malformed or too long"),
            Self::UnknownSite => {
                out.write_str("the policy has no such site: add a [[site]] and export it again")
            }
            Self::NoTls => out.write_str("the address is https, and the connector has no TLS"),
            Self::Unresolved => out.write_str("the host has no address"),
            Self::Flash => out.write_str("the flash could not be read or written"),
            Self::FlashFull => out.write_str("the flash has no room for one more site or address"),
            Self::Policy(error) => error.fmt(out),
        }
    }
}

impl core::error::Error for Error {}
