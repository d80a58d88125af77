//! Compiles robots.txt while it streams, and matches paths against the result.
