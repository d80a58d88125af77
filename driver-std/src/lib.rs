//! A polite HTTP client.

mod hash_store;
pub mod journal;
mod site;

pub use hash_store::HashStore;
pub use site::site_of;
