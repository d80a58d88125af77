//! A polite HTTP client.

mod hash_store;
pub mod journal;
pub mod policy;
mod site;

pub use hash_store::HashStore;
pub use policy::{PolicyError, PolicyFile};
pub use site::site_of;
