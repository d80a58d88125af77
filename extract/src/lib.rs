//! Pure functions from fetched bytes to offers and links, one module per format.
//!
//! This crate is a part of the `mannerly` command and has no stable API of its own.
#![doc(hidden)]

mod error;
pub mod gtin;
pub mod html;
mod offer;
pub mod price;

pub use error::Error;
pub use offer::{Availability, Condition, Context, Offer, Source};
