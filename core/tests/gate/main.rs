//! Timed transcripts of the gate, on a fixed store and a simulated clock.

mod budgets;
mod challenges;
mod crawler;
mod fetches;
mod formats;
mod pace;
mod policies;
mod refusals;
mod revisits;
mod robots;
mod saving;
mod schedule;
mod scope;
mod sharing;
mod tightening;
