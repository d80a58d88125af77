//! Whole-system tests: the real client and command against shops on loopback.

mod audit;
mod client;
mod fleet;
mod operator;
mod stores;
