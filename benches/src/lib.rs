//! Decision throughput beside its peers, in one process and on the same work.

pub mod decide;
pub mod fleet;
pub mod governed;
pub mod keeper;
pub mod memory;
pub mod page;
pub mod peers;
pub mod report;
pub mod robots;
pub mod scaling;
pub mod timing;
pub mod workload;
