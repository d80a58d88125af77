//! `mannerly read-pdf`, the hidden command that reads one PDF in a child process.

pub use crate::read::pdf::{Args, run};
