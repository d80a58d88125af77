//! One module for each command.

pub mod completions;
pub mod offers;
pub mod robots;
