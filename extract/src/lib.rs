//! Pure functions from fetched bytes to offers and links, one module per format.
//!
//! This crate is a part of the `mannerly` command and has no stable API of its own.
#![doc(hidden)]

mod error;
pub mod feed;
pub mod format;
pub mod gtin;
pub mod gzip;
pub mod html;
pub mod links;
mod offer;
pub mod price;
pub mod product;
pub mod sitemap;
pub mod sites;
pub mod terms;
mod xml;

pub use error::Error;
pub use offer::{Availability, Condition, Context, Offer, Source};
