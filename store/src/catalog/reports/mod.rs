//! What the operator reads. Long results come a page at a time, so no read blocks a crawl for long.

mod offers;
mod requests;
mod sites;

pub(super) use offers::{OF_CHANGES, offers_where};
pub use offers::{OfferRow, PriceRow};
pub use requests::{FeedFailure, Receipt, RequestTotal, ResponseRow, Spent};
pub use sites::{RobotsChange, SiteRow};

/// The most rows in one page of a result.
const PAGE: u32 = 500;
