//! One module for each command.

pub mod clock;
pub mod compare;
pub mod completions;
pub mod copy;
pub mod correct;
pub mod evidence;
pub mod exclude;
pub mod export;
pub mod init;
pub mod offers;
pub mod opt;
pub mod policy;
pub mod receipts;
pub mod review;
pub mod robots;
pub mod serve;
pub mod status;
