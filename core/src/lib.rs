//! Every allow, delay and budget decision of a polite crawler, as a pure state machine.
//!
//! The crate has no `std`, no allocator and no unsafe code. It reads no clock and does no I/O: a
//! *driver* does those, as a [`Gate`] tells it at each step of a [`fetch`]. [`guide`] shows a whole driver.
//!
//! - A **site** is a registrable domain or an IP address. Pace, budgets and stops belong to it.
//! - An **origin** is a scheme, host and port. robots.txt rules belong to it.
//! - A **block** is the IPv4 /24 or IPv6 /48 of the address that is dialled.
//! - A **run** is one pass over a site, under one budget.
//! - A request's **owner** is the site whose run pays for it, and its **target** is the site that
//!   receives it. They differ for a feed or image on a shared CDN.
#![no_std]

mod address;
mod answer;
mod codec;
mod decision;
mod envelope;
mod exclusions;
pub mod fetch;
mod gate;
pub mod guide;
mod history;
mod permit;
#[doc(hidden)]
pub mod planning;
pub mod policy;
mod record;
mod request;
pub mod robots;
mod state;
pub mod store;
mod time;

pub use address::block_of;
pub use answer::Head;
pub use decision::{Cause, Decision, Delay, Denial, Flow, Outcome, Refusal, Wait};
pub use gate::{Command, Gate, Standing};
pub use history::History;
pub use permit::{Ending, Hop, Permit};
pub use policy::Policy;
pub use record::{RECORD_BYTES, Record, Ticket};
pub use request::{Kind, Request, Url};
pub use state::{Run, Stop};
pub use time::Now;
