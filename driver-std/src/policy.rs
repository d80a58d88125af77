//! Policy files: a preset, the settings that override it, and the sites to crawl.

#[doc(hidden)]
pub use mannerly_policy::{Bot, FieldRule, Goods, Job, Keep, Links, Lookup, start_url, url_matches};
pub use mannerly_policy::{PolicyError, PolicyFile, SiteEntry, SiteTerms};
