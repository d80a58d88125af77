//! Writes rules into the lent buffer, and makes them stricter when it is full.

use super::normal::{Spelling, split_plain};
use super::record::{
    ALLOW, FIRST_LAYER, LONG_HEADER, MAX_SHORT_LEN, Record, SECOND_LAYER, SHORT_HEADER, WILD, copy_prefix,
    header, records, shift,
};
use super::rules::{self, Rules};
use super::syntax::{ends_content, is_blank};

/// Allows are kept until Disallows would be cut shorter than this, which tends to cost more pages.
const KEEP_ALLOWS_DOWN_TO: usize = 16;
/// How far into the list a shortened rule looks for its twin. The bound keeps compiling linear.
const TWIN_SEARCH_BYTES: usize = 2048;
/// Shortening adds to the header, so it has to save more than that.
const SHORTENING_COST: usize = LONG_HEADER - SHORT_HEADER;
/// Kept free for the open rule's longest header and for `Rules`' own fields.
const RESERVED: usize = rules::OVERHEAD + SHORTENING_COST;
const QUICK_COPY: usize = 64;
const UNLIMITED: usize = usize::MAX / 2;

/// Records lie end to end from the buffer's start. The rule being read follows them.
#[derive(Debug)]
pub(super) struct RuleList<'a> {
    buffer: &'a mut [u8],
    end: usize,
    /// Where the last record starts.
    last: usize,
    /// Longer Disallows are shortened to this. At zero the list has given up and denies everything.
    length_limit: usize,
    overflowed: bool,
    rule: OpenRule,
}

#[derive(Debug, Default)]
struct OpenRule {
    /// Zero when no rule is open.
    flags: u8,
    /// The length so far, in normal spelling.
    len: usize,
    /// How much of that is in the buffer.
    stored: usize,
    /// How much of it is trailing blanks.
    blanks: usize,
    /// The last two bytes read, which may turn out to start an escape.
    previous: [u8; 2],
    ends_in_dollar: bool,
    in_query: bool,
}

impl<'a> RuleList<'a> {
    pub(super) fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            buffer,
            end: 0,
            last: 0,
            length_limit: UNLIMITED,
            overflowed: false,
            rule: OpenRule::default(),
        }
    }

    /// Adds a rule in one step if it needs no normalising, fits, and ends within `text`. Returns the next line.
    #[inline]
    pub(super) fn add_plain_rule<'c>(&mut self, mut flags: u8, text: &'c [u8]) -> Option<&'c [u8]> {
        let mut rest = split_plain(text).1;
        while let [b'*', after @ ..] = rest {
            flags |= WILD;
            rest = split_plain(after).1;
        }
        if let [b'$', after @ ..] = rest {
            flags |= WILD;
            rest = after;
        }
        let ([b'\r', b'\n', next_line @ ..] | [b'\n', next_line @ ..]) = rest else { return None };
        let pattern = text.get(..text.len() - rest.len())?;
        let len = u8::try_from(pattern.len()).ok().filter(|_| self.length_limit == UNLIMITED)?;
        let end = self.end + SHORT_HEADER + pattern.len();
        let free = self.buffer.get_mut(self.end..).filter(|free| self.end + free.len() >= end + RESERVED)?;
        let (header, body) = free.split_first_chunk_mut()?;
        *header = [flags, len];
        // A copy of fixed size is quicker, and the excess lands in free space.
        match (body.first_chunk_mut::<QUICK_COPY>(), text.first_chunk()) {
            (Some(to), Some(from)) if pattern.len() <= QUICK_COPY => *to = *from,
            _ => _ = copy_prefix(body, pattern),
        }
        (self.last, self.end) = (self.end, end);
        Some(next_line)
    }

    #[inline]
    pub(super) fn begin_rule(&mut self, flags: u8) {
        self.rule = OpenRule { flags, ..OpenRule::default() };
    }

    pub(super) fn abandon_rule(&mut self) {
        self.rule.flags = 0;
    }

    /// Reads a pattern up to its end or the chunk's, and returns the rest of the chunk.
    #[inline]
    pub(super) fn extend_rule<'c>(&mut self, mut rest: &'c [u8], with_blanks: bool) -> &'c [u8] {
        loop {
            if !self.rule.previous.contains(&b'%') {
                let plain;
                (plain, rest) = split_plain(rest);
                if !plain.is_empty() {
                    self.write(plain);
                    (self.rule.blanks, self.rule.ends_in_dollar) = (0, false);
                }
            }
            match rest {
                [byte, after @ ..] if !ends_content(*byte) && (with_blanks || !is_blank(*byte)) => {
                    self.write_special(*byte);
                    rest = after;
                }
                _ => return rest,
            }
        }
    }

    /// Writes a byte as if it were the last, and takes earlier ones back once their meaning is known.
    #[inline(never)]
    fn write_special(&mut self, byte: u8) {
        let [before, last] = self.rule.previous;
        self.rule.previous = [last, byte];
        if before == b'%'
            && let Some(spelling) = Spelling::of_escape(last, byte, self.rule.in_query)
        {
            self.take_back(2);
            self.write(spelling.bytes());
        } else if byte == b'*' {
            self.rule.flags |= WILD;
            self.write(b"*");
        } else {
            self.write(Spelling::of_bare(byte).bytes());
        }
        if is_blank(byte) {
            self.rule.blanks += "%20".len();
        } else {
            (self.rule.blanks, self.rule.ends_in_dollar) = (0, byte == b'$');
        }
    }

    fn take_back(&mut self, len: usize) {
        self.rule.len = self.rule.len.saturating_sub(len);
        self.rule.stored = self.rule.stored.min(self.rule.len);
    }

    /// The free bytes after the open rule.
    #[inline]
    fn room(&mut self) -> &mut [u8] {
        let limit = self.buffer.len().saturating_sub(RESERVED);
        self.buffer.get_mut(self.end + SHORT_HEADER + self.rule.stored..limit).unwrap_or_default()
    }

    #[inline]
    fn write(&mut self, mut bytes: &[u8]) {
        let is_whole = self.rule.stored == self.rule.len;
        self.rule.len += bytes.len();
        self.rule.in_query |= bytes.contains(&b'?');
        if !is_whole {
            return;
        }
        loop {
            let copied = copy_prefix(self.room(), bytes);
            self.rule.stored += copied;
            bytes = bytes.get(copied..).unwrap_or_default();
            if bytes.is_empty() || !self.make_room() {
                return;
            }
        }
    }

    #[inline]
    pub(super) fn end_rule(&mut self) {
        if self.rule.flags == 0 {
            return;
        }
        self.take_back(self.rule.blanks);
        if self.rule.ends_in_dollar {
            self.take_back("%24".len());
            self.rule.flags |= WILD;
            self.write(b"$");
        }
        let OpenRule { flags, len, stored, .. } = core::mem::take(&mut self.rule);
        let text = self.end + SHORT_HEADER;
        if self.length_limit == UNLIMITED && stored == len {
            self.append(flags, text, len, len);
        } else {
            self.append_within_limit(flags, text, stored, len);
        }
    }

    /// Adds the record whose pattern lies at `text`, past the end of the list.
    #[inline]
    fn append(&mut self, flags: u8, text: usize, len: usize, weight: usize) {
        let (header, header_len) = header(flags, len, weight);
        if text != self.end + header_len {
            shift(self.buffer, text, self.end + header_len, len);
        }
        let slots = self.buffer.iter_mut().skip(self.end).take(header_len);
        slots.zip(header).for_each(|(slot, byte)| *slot = byte);
        self.last = self.end;
        self.end += header_len + len;
    }

    #[cold]
    fn append_within_limit(&mut self, flags: u8, text: usize, stored: usize, weight: usize) {
        let limit = self.length_limit;
        if flags & ALLOW != 0 {
            if stored == weight && limit >= KEEP_ALLOWS_DOWN_TO {
                self.append(flags, text, stored, weight);
            } else {
                self.overflowed = true;
            }
        } else if limit == 0 {
            // Everything is denied already.
        } else if stored == weight && stored <= limit + SHORTENING_COST {
            self.append(flags, text, stored, weight);
        } else {
            // The start of a pattern matches all that the whole does.
            self.overflowed = true;
            let len = stored.min(limit);
            if self.merge_with_twin(flags, text, len, weight).is_none() {
                self.append(flags, text, len, weight);
            }
        }
    }

    /// Lets an earlier rule that was shortened to the same text carry this one's weight too.
    fn merge_with_twin(&mut self, flags: u8, text: usize, len: usize, weight: usize) -> Option<()> {
        let pattern = self.buffer.get(text..text + len)?;
        let list = self.buffer.get(..self.end)?;
        let is_twin = |record: &Record| {
            (record.flags ^ flags) & (FIRST_LAYER | SECOND_LAYER) == 0
                && record.weight > len
                && record.pattern.len() == len
                && record.pattern == pattern
        };
        let (offset, twin) = match Record::split_first(list.get(self.last..)?) {
            Some((last, _)) if is_twin(&last) => (self.last, last),
            _ => {
                records(list.get(..TWIN_SEARCH_BYTES).unwrap_or(list)).find(|(_, record)| is_twin(record))?
            }
        };
        let (header, _) = header(twin.flags, len, weight.max(twin.weight));
        copy_prefix(self.buffer.get_mut(offset..)?, &header);
        Some(())
    }

    /// Tightens the list by one step, if the open rule is a Disallow that needs more room.
    #[cold]
    fn make_room(&mut self) -> bool {
        let has_enough = self.rule.stored > self.length_limit + SHORTENING_COST;
        if self.rule.flags & ALLOW != 0 || has_enough || self.length_limit == 0 {
            return false;
        }
        // The limit falls geometrically, so a file causes at most a few dozen passes.
        self.length_limit = (self.length_limit.min(MAX_SHORT_LEN) * 7) / 8;
        self.overflowed |= self.length_limit == 0;
        let text = self.end + SHORT_HEADER;
        self.rewrite(0);
        shift(self.buffer, text, self.end + SHORT_HEADER, self.rule.stored);
        true
    }

    /// Applies the length limit to every record, and takes them all out of `dropped_layer`.
    fn rewrite(&mut self, dropped_layer: u8) {
        let old_end = core::mem::take(&mut self.end);
        self.last = 0;
        let mut next = 0;
        while let Some((record, rest)) = self.buffer.get(next..old_end).and_then(Record::split_first) {
            let (flags, len) = (record.flags & !dropped_layer, record.pattern.len());
            next = old_end - rest.len();
            if flags & (FIRST_LAYER | SECOND_LAYER) != 0 {
                self.append_within_limit(flags, next - len, len, record.weight);
            }
        }
    }

    /// Forgets the rules of a group that a more specific one has superseded.
    pub(super) fn drop_first_layer(&mut self, has_second_layer: bool) {
        if has_second_layer {
            self.rewrite(FIRST_LAYER);
        } else {
            *self = Self::new(core::mem::take(&mut self.buffer));
        }
    }

    pub(super) fn finish(self, delay_millis: Option<u64>) -> Rules<'a> {
        let fit = match (self.length_limit, self.overflowed) {
            (0, _) => rules::Fit::Nothing,
            (_, true) => rules::Fit::Tightened,
            (_, false) => rules::Fit::Whole,
        };
        Rules::assemble(self.buffer, self.end, fit, delay_millis)
    }
}
