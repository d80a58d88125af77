//! Every allow, delay and budget decision of a polite crawler.
#![no_std]

pub mod robots;
