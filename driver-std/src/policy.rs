//! Policy files: a preset, the settings that override it, and the sites to crawl.

#[doc(hidden)]
pub use mannerly_policy::{Bot, Goods, Job, Keep, Links, Lookup, url_matches};
pub use mannerly_policy::{PolicyError, PolicyFile, SiteEntry, SiteTerms};
