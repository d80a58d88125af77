//! Compiled rules: a flags byte, the index if there was room, the records, and the Crawl-delay if any.

use core::time::Duration;

use super::index::{Index, Plan};
use super::normal::{Normalised, is_normal};
use super::record::{FIRST_LAYER, Record, SECOND_LAYER, WILD, records, shift};
use super::{BARE_METAL, Verdict, glob};

const INDEXED: u8 = 1;
/// The last eight bytes are the Crawl-delay in milliseconds.
const HAS_DELAY: u8 = 2;
/// The last byte is the Crawl-delay's logarithm, rounded up.
const HAS_COARSE_DELAY: u8 = 4;
const OVERFLOWED: u8 = 8;
const DENIES_EVERYTHING: u8 = 16;
const NOTHING_FITS: u8 = 32;
const UNREADABLE: u8 = 64;
const GAVE_UP: u8 = OVERFLOWED | DENIES_EVERYTHING | NOTHING_FITS;

/// The bytes that the records must leave free.
pub(super) const OVERHEAD: usize = 1 + size_of::<u64>();

/// Somewhere to point when the buffer cannot even hold the Crawl-delay.
static COARSE_DELAYS: [[u8; 2]; 65] = {
    let mut all = [[GAVE_UP | HAS_COARSE_DELAY, 0]; 65];
    let mut bits = 0;
    while bits < all.len() {
        all[bits][1] = bits as u8;
        bits += 1;
    }
    all
};

const ROBOTS_TXT: &[u8] = b"/robots.txt";

/// How much of a file's rules the buffer held.
pub(super) enum Fit {
    Whole,
    Tightened,
    Nothing,
}

/// What one robots.txt asks of one bot: a view of compiled bytes.
#[derive(Clone, Copy, Debug)]
pub struct Rules<'a> {
    bytes: &'a [u8],
    /// The exact Crawl-delay, where the bytes hold only a coarse one.
    delay_millis: Option<u32>,
}

impl<'a> Rules<'a> {
    /// No rules, as for a robots.txt that does not exist.
    pub const ALLOW_ALL: Self = Self::from_bytes(&[]);
    /// `Disallow: /`.
    pub const DENY_ALL: Self = Self::from_bytes(&[DENIES_EVERYTHING, FIRST_LAYER, 1, b'/']);

    pub(super) const UNREADABLE: Self =
        Self::from_bytes(&[UNREADABLE | DENIES_EVERYTHING, FIRST_LAYER, 1, b'/']);

    /// Views what [`as_bytes`](Self::as_bytes) returned. Other bytes give arbitrary verdicts, never a panic.
    #[inline]
    pub const fn from_bytes(bytes: &'a [u8]) -> Self {
        Self { bytes, delay_millis: None }
    }

    /// The compiled form, which may be copied anywhere. Equal inputs give equal bytes.
    ///
    /// Do not save it: the format changes between versions. From a buffer of under nine bytes, it carries
    /// the Crawl-delay rounded up, to at most double.
    #[inline]
    pub const fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Judges the path and query that will be sent, in any spelling and of any length.
    #[inline]
    pub fn check(&self, path_and_query: &str) -> Verdict<'a> {
        let path = path_and_query.as_bytes();
        if self.bytes.is_empty() {
            Verdict::NO_RULE
        } else if !BARE_METAL && path.starts_with(b"/") && is_normal(path) {
            self.check_normal(path)
        } else {
            self.check_unusual(path)
        }
    }

    /// The longest Crawl-delay that applies. An absurd one saturates at `u64::MAX` milliseconds.
    pub fn crawl_delay(&self) -> Option<Duration> {
        let millis = if let Some(exact) = self.delay_millis {
            u64::from(exact)
        } else if self.has(HAS_DELAY) {
            u64::from_le_bytes(*self.bytes.last_chunk()?)
        } else if self.has(HAS_COARSE_DELAY) {
            !u64::MAX.unbounded_shl(u32::from(*self.bytes.last()?))
        } else {
            return None;
        };
        Some(Duration::from_millis(millis))
    }

    /// Whether the buffer was too small, so that these rules may be stricter than the file.
    pub fn overflowed(&self) -> bool {
        self.has(OVERFLOWED)
    }

    /// Whether the file was not text, but compressed or UTF-16, for example. Such rules deny everything.
    pub fn is_unreadable(&self) -> bool {
        self.has(UNREADABLE)
    }

    /// Whether a Disallow covers every path but `/robots.txt`, and no Allow outranks it.
    #[doc(hidden)]
    pub fn denies_everything(&self) -> bool {
        self.has(DENIES_EVERYTHING)
    }

    /// The Allow patterns, in file order. They may hold `*` and `$`, and another rule may outrank them.
    #[doc(hidden)]
    pub fn allowed_paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let allows = records(self.list()).filter(|(_, record)| record.allows());
        allows.filter_map(|(_, record)| core::str::from_utf8(record.pattern).ok())
    }

    #[inline]
    fn has(&self, flag: u8) -> bool {
        self.bytes.first().is_some_and(|flags| flags & flag != 0)
    }

    #[inline]
    fn is_indexed(&self) -> bool {
        !BARE_METAL && self.has(INDEXED)
    }

    fn list(&self) -> &'a [u8] {
        let end = self.bytes.len().saturating_sub(if self.has(HAS_DELAY) { size_of::<u64>() } else { 0 });
        let body = self.bytes.get(1..end).unwrap_or_default();
        if self.is_indexed() { Index::split(body).map_or(&[], |(_, list)| list) } else { body }
    }

    fn check_normal(&self, path: &[u8]) -> Verdict<'a> {
        if path == ROBOTS_TXT {
            return Verdict::NO_RULE;
        }
        let matches = |record: &Record| {
            if record.flags & WILD == 0 {
                path.starts_with(record.pattern)
            } else {
                glob::matches(record.pattern, path)
            }
        };
        let indexed = self.bytes.get(1..).filter(|_| self.is_indexed()).and_then(Index::split);
        let Some((index, list)) = indexed else { return self.scan(&matches) };
        let mut best = Best::default();
        index.candidates(path, |offset| best.consider(list, offset, matches));
        best.verdict(list)
    }

    /// Normalises into a stack buffer where that is affordable, and otherwise once for each rule.
    #[inline(never)]
    fn check_unusual(&self, path: &[u8]) -> Verdict<'a> {
        let has_query = path.contains(&b'?');
        let path = Normalised::path(path);
        let decoded = path.decoding_query();
        let has_two_spellings = has_query && !path.eq(decoded);
        if !BARE_METAL
            && !has_two_spellings
            && let Some(verdict) =
                self.check_buffered::<192>(path).or_else(|| self.check_buffered::<8192>(path))
        {
            return verdict;
        }
        if path.eq(Normalised::new(ROBOTS_TXT, true)) {
            return Verdict::NO_RULE;
        }
        self.scan(&|record| {
            // Only in a pattern that has a query of its own were the same escapes decoded.
            let path = if has_two_spellings && record.pattern.contains(&b'?') { decoded } else { path };
            glob::matches_stream(record.pattern, true, path)
        })
    }

    #[inline(never)]
    fn check_buffered<const SIZE: usize>(&self, path: Normalised) -> Option<Verdict<'a>> {
        path.collect_into(&mut [0; SIZE]).map(|path| self.check_normal(path))
    }

    fn scan(&self, matches: &dyn Fn(&Record) -> bool) -> Verdict<'a> {
        if self.has(NOTHING_FITS) { Verdict::DID_NOT_FIT } else { scan(self.list(), matches) }
    }

    /// Builds the compiled form around the `list_len` bytes of records that start `buffer`.
    pub(super) fn assemble(
        buffer: &'a mut [u8],
        list_len: usize,
        fit: Fit,
        delay_millis: Option<u64>,
    ) -> Self {
        let (mut flags, bare): (u8, &[u8]) = match fit {
            Fit::Whole => (0, &[]),
            Fit::Tightened => (OVERFLOWED, &[OVERFLOWED]),
            Fit::Nothing => (GAVE_UP, &[GAVE_UP]),
        };
        if list_len == 0 && delay_millis.is_none() {
            return Self::from_bytes(bare);
        }
        let Some(room) = buffer.len().checked_sub(list_len + OVERHEAD) else {
            let millis = delay_millis.unwrap_or(0);
            let bytes = &COARSE_DELAYS[(u64::BITS - millis.leading_zeros()) as usize];
            return Self { bytes, delay_millis: millis.try_into().ok() };
        };

        let (rule_count, denies_everything) = survey(buffer.get(..list_len).unwrap_or_default());
        if denies_everything {
            flags |= DENIES_EVERYTHING;
        }
        let plan = if BARE_METAL { None } else { Plan::new(rule_count, room) };
        let list_start = 1 + plan.map_or(0, |plan| plan.size());
        let mut end = list_start + list_len;
        shift(buffer, 0, list_start, list_len);
        if let Some(plan) = plan
            && let Some((used, free)) = buffer.split_at_mut_checked(end)
            && let Some(([_, index @ ..], list)) = used.split_at_mut_checked(list_start)
            && plan.write(index, list, free).is_some()
        {
            flags |= INDEXED;
        }
        if let Some(millis) = delay_millis
            && let Some(slot) = buffer.get_mut(end..).and_then(|rest| rest.first_chunk_mut())
        {
            *slot = millis.to_le_bytes();
            end += slot.len();
            flags |= HAS_DELAY;
        }
        if let Some(first) = buffer.first_mut() {
            *first = flags;
        }
        Self::from_bytes(buffer.get(..end).unwrap_or(&[GAVE_UP]))
    }
}

/// Counts the rules, and finds whether either layer denies everything.
fn survey(list: &[u8]) -> (usize, bool) {
    let (mut count, mut any_matches_every_path) = (0, false);
    for (_, record) in records(list) {
        count += 1;
        any_matches_every_path |= matches_every_path(record.pattern);
    }
    (count, any_matches_every_path && denies_everything(list))
}

fn denies_everything(list: &[u8]) -> bool {
    let competes = |record: &Record| {
        if record.allows() { record.pattern != b"/robots.txt$" } else { matches_every_path(record.pattern) }
    };
    !scan(list, &competes).allowed()
}

#[inline(never)]
fn scan<'a>(list: &'a [u8], matches: &dyn Fn(&Record) -> bool) -> Verdict<'a> {
    let mut best = Best::default();
    records(list).for_each(|(offset, _)| best.consider(list, offset, matches));
    best.verdict(list)
}

#[inline]
fn matches_every_path(pattern: &[u8]) -> bool {
    // The third byte dismisses nearly every pattern, with a branch that is easy to predict.
    if pattern.get(2).is_some_and(|&byte| byte > b'/') {
        return false;
    }
    let body = pattern.strip_suffix(b"*$").unwrap_or(pattern);
    let mut literals = body.iter().filter(|&&byte| byte != b'*');
    matches!((literals.next(), literals.next()), (None | Some(b'/'), None))
}

/// The rank and offset of each layer's best match so far.
#[derive(Default)]
struct Best([(usize, usize); 2]);

impl Best {
    #[inline]
    fn consider(&mut self, list: &[u8], offset: usize, matches: impl Fn(&Record) -> bool) {
        let Some((record, _)) = list.get(offset..).and_then(Record::split_first) else { return };
        let [first, second] = &mut self.0;
        let wins_first = record.flags & FIRST_LAYER != 0 && record.rank() > first.0;
        let wins_second = record.flags & SECOND_LAYER != 0 && record.rank() > second.0;
        if (wins_first || wins_second) && matches(&record) {
            if wins_first {
                *first = (record.rank(), offset);
            }
            if wins_second {
                *second = (record.rank(), offset);
            }
        }
    }

    /// A denial in either layer decides; otherwise the first layer's rule is the one to cite.
    #[inline]
    fn verdict<'a>(&self, list: &'a [u8]) -> Verdict<'a> {
        let [first, second] = self.0;
        let denies = |rank: usize| rank != 0 && rank.is_multiple_of(2);
        let (rank, offset) =
            if first.0 == 0 || (denies(second.0) && !denies(first.0)) { second } else { first };
        let record = list.get(offset..).filter(|_| rank != 0).and_then(Record::split_first);
        record.map_or(Verdict::NO_RULE, |(record, _)| Verdict::by(record))
    }
}
