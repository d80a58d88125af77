//! Choices about a run as a whole, which the `mannerly` command asks about. Each only fetches less or
//! later than the gate would permit.

use crate::Standing;
use crate::policy::Limits;
use crate::time::{DAY, MINUTE};

/// How long a site where probing found nothing is left alone.
const PROBE_AGAIN: u64 = 30 * DAY;
const LONGEST_EARLY_WAIT: u64 = 5 * MINUTE;

/// Whether to look for a site's feed, given when that last found nothing. Both are Unix times.
pub fn probe_is_due(fruitless_at: Option<u64>, unix_ms: u64) -> bool {
    fruitless_at.is_none_or(|at| unix_ms.saturating_sub(at) >= PROBE_AGAIN)
}

/// Whether to sleep until a run is due. A crawl that cron starts a little early would otherwise skip
/// every other run.
pub fn waits_for_run(wait_ms: u64, limits: &Limits) -> bool {
    wait_ms <= LONGEST_EARLY_WAIT.min(limits.every_ms / 100)
}

/// Whether sitemaps have used no more than half of what the run had left before the first of them. An
/// index of thousands must not keep every page from being read.
pub fn has_room_for_sitemap(before: &Standing, now: &Standing) -> bool {
    now.requests_left >= before.requests_left / 2 && now.bytes_left >= before.bytes_left / 2
}
