//! The sample shops of `mannerly demo`.

pub mod server;
pub mod shops;
