//! Pure functions from fetched bytes to offers and links, one module per format.
//!
//! This crate is a part of the `mannerly` command and has no stable API of its own.
#![doc(hidden)]

pub mod charset;
mod error;
pub mod feed;
mod flow;
pub mod format;
pub mod gtin;
pub mod gzip;
pub mod html;
mod layout;
pub mod links;
pub mod menu;
mod offer;
mod pattern;
pub mod pdf;
pub mod price;
pub mod product;
mod reading;
mod sale;
pub mod selectors;
pub mod sitemap;
pub mod sites;
mod stock;
mod table;
pub mod terms;
mod variant;
pub mod weekly;
mod words;
mod xml;

pub use error::Error;
pub use offer::{Availability, Condition, Context, Offer, Source};
use pattern::pattern;
pub use reading::Reading;
pub use sale::Sale;
