//! The `mannerly` command.

fn main() {}
