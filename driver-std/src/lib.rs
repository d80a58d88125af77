//! A polite HTTP client.

pub mod journal;
mod site;

pub use site::site_of;
