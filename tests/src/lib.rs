//! Loopback shops and other helpers for the whole-system tests.
