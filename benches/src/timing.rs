//! Interleaved rounds on the thread's CPU clock, so that a busy machine slows every entrant alike.

use std::hint::black_box;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

const ROUNDS: usize = 7;
/// A pass shorter than this is repeated within its round.
const SHORTEST_ROUND: Duration = Duration::from_millis(40);

/// One contestant in a race.
pub struct Entrant<'a> {
    name: &'static str,
    pass: Box<dyn FnMut() -> usize + 'a>,
}

impl<'a> Entrant<'a> {
    /// `pass` does the whole work once, and returns a number that depends on all of it.
    pub fn new(name: &'static str, pass: impl FnMut() -> usize + 'a) -> Self {
        Self { name, pass: Box::new(pass) }
    }

    /// Nanoseconds for one pass.
    fn time(&mut self, clock: fn() -> Duration, passes: u32) -> f64 {
        let start = clock();
        for _ in 0..passes {
            black_box((self.pass)());
        }
        (clock() - start).as_nanos() as f64 / f64::from(passes)
    }
}

/// An entrant's result.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The entrant.
    pub name: &'static str,
    /// The median time for one operation.
    pub nanos: f64,
}

/// Times each entrant's pass of `operations` operations.
pub fn race(operations: usize, entrants: Vec<Entrant>) -> Vec<Timing> {
    race_by(cpu_time, operations, entrants)
}

/// The same on another clock.
pub fn race_by(clock: fn() -> Duration, operations: usize, mut entrants: Vec<Entrant>) -> Vec<Timing> {
    let passes_to_fill = |once: f64| (SHORTEST_ROUND.as_nanos() as f64 / once.max(1.0)) as u32 + 1;
    let passes: Vec<u32> =
        entrants.iter_mut().map(|entrant| passes_to_fill(entrant.time(clock, 1))).collect();
    let mut samples = vec![Vec::new(); entrants.len()];
    for _ in 0..ROUNDS {
        for ((entrant, &passes), samples) in entrants.iter_mut().zip(&passes).zip(&mut samples) {
            samples.push(entrant.time(clock, passes));
        }
    }
    let timing = |(entrant, mut samples): (&Entrant, Vec<f64>)| {
        samples.sort_by(f64::total_cmp);
        Timing { name: entrant.name, nanos: samples[ROUNDS / 2] / operations as f64 }
    };
    entrants.iter().zip(samples).map(timing).collect()
}

/// The CPU time of this thread.
pub fn cpu_time() -> Duration {
    read(ClockId::ThreadCPUTime)
}

/// The time that passes whether or not a thread runs.
pub fn wall_time() -> Duration {
    read(ClockId::Monotonic)
}

fn read(clock: ClockId) -> Duration {
    let now = clock_gettime(clock);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}
