//! Gaps between requests whose times are known only roughly.

use super::request::{Breach, Place, Promise, Request, millis};
use crate::words::duration;

/// Gives each request the earliest time that its stamp and the gaps before it allow. Then a bot that is
/// only a little too fast runs out of time after a few lines, though no two stamps alone prove it.
#[derive(Default)]
pub struct Pace(Option<Chain>);

struct Chain {
    /// The earliest time from which the next gap counts.
    from: i64,
    first: Place,
    first_time: i64,
    gaps: u64,
}

impl Pace {
    /// The next gap counts from `ended` if that is known. `whose` completes "the promised gap".
    pub fn check(
        &mut self,
        request: &Request,
        ended: Option<i64>,
        gap_ms: u64,
        whose: &str,
    ) -> Option<Breach> {
        let fresh = |from| Chain { from, first: request.place, first_time: from, gaps: 0 };
        let mut next = fresh(ended.unwrap_or(request.time).max(request.time));
        let mut breach = None;
        if let Some(chain) = self.0.take().filter(|_| gap_ms > 0 || ended.is_some()) {
            let earliest = chain.from + millis(gap_ms);
            if earliest >= request.time + request.resolution() {
                breach = Some(Breach::new(Promise::Gap, chain.describe(request, gap_ms, whose)));
            } else if earliest > next.from {
                next = Chain { from: earliest, gaps: chain.gaps + 1, ..chain };
            }
        }
        // nginx may notice late that a client has given up, so such a stamp says nothing.
        self.0 = Some(next).filter(|_| !matches!(request.status, Some(408 | 499)));
        breach
    }
}

impl Chain {
    fn describe(&self, request: &Request, gap_ms: u64, whose: &str) -> String {
        let Self { first, gaps, .. } = self;
        let passed = request.time - self.first_time;
        let most = duration((passed + request.resolution()).unsigned_abs());
        let seen = match gaps {
            0 if passed < 0 => format!("before {first} had ended"),
            0 if request.receipt.is_some() => format!("{} after {first}", duration(passed.unsigned_abs())),
            0 => format!("under {most} after {first}"),
            _ => format!("{} requests in under {most}, from {first} on", gaps + 2),
        };
        format!("{seen}; the promised gap{whose} is {}", duration(gap_ms))
    }
}
