//! Workloads and timing shared by the benchmarks.
