//! Choices about a run as a whole, which the `mannerly` command asks about. Each only fetches less or
//! later than the gate would permit.

use crate::Standing;
use crate::policy::Limits;
use crate::time::{DAY, MINUTE};

/// How long a site where probing found nothing is left alone.
const PROBE_AGAIN: u64 = 30 * DAY;
/// Two addresses that showed one product may come to differ, as two sizes do when one is reduced.
const CHECK_COPY_AGAIN: u64 = 30 * DAY;
const RUNS_OF_DOUBT: u32 = 5;
const LONGEST_EARLY_WAIT: u64 = 5 * MINUTE;

/// Whether to look for a site's feed, given when that last found nothing. Both are Unix times.
pub fn probe_is_due(fruitless_at: Option<u64>, unix_ms: u64) -> bool {
    fruitless_at.is_none_or(|at| unix_ms.saturating_sub(at) >= PROBE_AGAIN)
}

/// Whether probing that found no feed shows that there is none. A shop that never says "not found" may be
/// showing a maintenance page, so it gets a few more runs, and more if its feed was read lately.
/// Both times are Unix times.
pub fn probing_is_conclusive(
    heard_not_found: bool,
    run: u32,
    feed_read_at: Option<u64>,
    unix_ms: u64,
) -> bool {
    heard_not_found || run >= RUNS_OF_DOUBT && probe_is_due(feed_read_at, unix_ms)
}

/// Whether to read a page again that was found to repeat another. One that was never read, as a translation
/// is not, has `fetched_at` 0. Both are Unix times.
pub fn copy_check_is_due(fetched_at: u64, unix_ms: u64) -> bool {
    fetched_at != 0 && unix_ms.saturating_sub(fetched_at) >= CHECK_COPY_AGAIN
}

/// Whether a site's links can be left alone, given how many of its listed pages hold offers or are gone, and
/// how many pages outside its sitemaps hold offers.
pub fn sitemaps_suffice(listed_products: u64, listed_gone: u64, unlisted_products: u64) -> bool {
    listed_products > 0 && listed_products >= listed_gone && unlisted_products == 0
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
