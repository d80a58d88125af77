//! Finds the few rules that could match a path.
//!
//! A rule is filed under a hash of its literal prefix, cut down to one of a few key lengths, and a path
//! looks up each length in use. Rules with no prefix to speak of (`/*?sort=`) share bucket 0. An entry also
//! names byte pairs that a wildcard rule needs, so most are dismissed without reading them.
//!
//! Layout: a mask of the key lengths in use, log2 of the bucket count, each bucket's first entry and the
//! entry count (`u16`), then the entries.

use super::record::records;

const KEY_LENGTHS: [usize; 8] = [2, 4, 8, 12, 16, 24, 32, 48];
const HEADER: usize = 2;

/// A check byte (of the key's hash; in bucket 0, a byte pair), a byte pair, and the record's 24-bit offset.
type Entry = [u8; 5];

/// While the index is built, each entry waits in free space behind its bucket's number.
const STAGED_SIZE: usize = 2 + size_of::<Entry>();

/// Stands for the byte pair of a rule that needs none.
const ANY_PAIR: u8 = 0;

/// The dimensions of an index that is yet to be written.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    rules: usize,
    bucket_bits: u8,
    longest_key: usize,
}

impl Plan {
    /// The best index that can be built in `room` bytes.
    pub(super) fn new(rules: usize, room: usize) -> Option<Self> {
        let most_bits = u16::try_from(rules).ok()?.checked_ilog2()? as u8;
        let most_bits = (most_bits + 1).min(15);
        // Each key length costs a look-up, which only pays among many rules.
        let longest_key = match rules {
            0..=24 => 4,
            25..=96 => 8,
            97..=384 => 16,
            _ => 48,
        };
        (0..=most_bits)
            .rev()
            .map(|bucket_bits| Self { rules, bucket_bits, longest_key })
            .find(|plan| plan.size() + rules * STAGED_SIZE <= room)
    }

    pub(super) fn size(&self) -> usize {
        HEADER + starts_size(self.bucket_bits) + self.rules * size_of::<Entry>()
    }

    /// Sorts the rules of `list` into buckets by counting.
    pub(super) fn write(&self, index: &mut [u8], list: &[u8], scratch: &mut [u8]) -> Option<()> {
        let (header, rest) = index.split_first_chunk_mut::<HEADER>()?;
        let (starts, entries) = rest.split_at_mut_checked(starts_size(self.bucket_bits))?;
        starts.fill(0);
        let (starts, entries) = (starts.as_chunks_mut().0, entries.as_chunks_mut().0);

        let staged = scratch.as_chunks_mut::<STAGED_SIZE>().0.get_mut(..self.rules)?;
        let mut lengths_in_use = 0;
        for ((offset, record), slot) in records(list).zip(staged.iter_mut()) {
            let (prefix, tail) = record.split_at_operator();
            let (length_bit, bucket, check) = self.place(prefix);
            let (first_pair, last_pair) = needed_pairs(tail);
            let check = if bucket == 0 { first_pair } else { check };
            let [low, middle, high, ..] = offset.to_le_bytes();
            *slot = [bucket as u8, (bucket >> 8) as u8, check, last_pair, low, middle, high];
            lengths_in_use |= length_bit;
            count(starts.get_mut(bucket + 1)?);
        }
        *header = [lengths_in_use, self.bucket_bits];
        // Each slot first holds the start of the bucket before it, and filling that moves it to its own.
        let mut total = 0u16;
        for slot in starts.iter_mut() {
            total += u16::from_le_bytes(core::mem::replace(slot, total.to_le_bytes()));
        }
        for &[low, high, ref entry @ ..] in &*staged {
            let bucket = usize::from(u16::from_le_bytes([low, high]));
            *entries.get_mut(usize::from(count(starts.get_mut(bucket + 1)?)))? = *entry;
        }
        Some(())
    }

    /// A rule's key length as a bit, its bucket and its check byte.
    #[inline]
    fn place(&self, prefix: &[u8]) -> (u8, usize, u8) {
        let level = match prefix.len().min(self.longest_key) {
            0..2 => return (0, 0, 0),
            len => usize::from(LEVEL_BY_LENGTH.get(len).copied().unwrap_or(0)),
        };
        let (bucket, check) = locate(prefix, level, self.bucket_bits).unwrap_or_default();
        (1 << level, bucket, check)
    }
}

/// The position in `KEY_LENGTHS` of the longest key that a prefix can supply.
const LEVEL_BY_LENGTH: [u8; 49] = {
    let mut levels = [0; 49];
    let mut len = 1;
    while len < levels.len() {
        let level = levels[len - 1];
        levels[len] = level + (len == KEY_LENGTHS[level as usize + 1]) as u8;
        len += 1;
    }
    levels
};

/// Raises a counter and returns its old value.
fn count(counter: &mut [u8; 2]) -> u16 {
    let old = u16::from_le_bytes(*counter);
    *counter = old.wrapping_add(1).to_le_bytes();
    old
}

fn starts_size(bucket_bits: u8) -> usize {
    2 * ((1 << (bucket_bits & 15)) + 2)
}

/// The bucket and check byte for the start of `text`, unless it is shorter than the key.
#[inline]
fn locate(text: &[u8], level: usize, bucket_bits: u8) -> Option<(usize, u8)> {
    const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
    let key = text.get(..*KEY_LENGTHS.get(level)?)?;
    let word = match key.first_chunk() {
        Some(first) => {
            let middle = u64::from_le_bytes(*key.get(key.len() / 2 - 4..)?.first_chunk()?);
            let ends = u64::from_le_bytes(*first) ^ u64::from_le_bytes(*key.last_chunk()?).rotate_left(29);
            ends ^ middle.wrapping_mul(MIX).rotate_left(32)
        }
        None => {
            u64::from(u16::from_le_bytes(*key.first_chunk()?)) << 16
                | u64::from(u16::from_le_bytes(*key.last_chunk()?))
        }
    };
    let hash = (word.wrapping_mul(MIX) >> 32) as u32;
    Some((1 + (hash >> 16 >> (16 - (bucket_bits & 15))) as usize, (hash >> 8) as u8))
}

#[inline]
fn pair_hash(first: u8, second: u8) -> u8 {
    first.wrapping_mul(37).wrapping_add(second)
}

/// The first and last byte pair after a star. Ends hold the telling punctuation: `?s` and `t=` of `?sort=`.
#[inline]
fn needed_pairs(tail: &[u8]) -> (u8, u8) {
    let mut pairs = tail
        .array_windows()
        .filter(|[a, b]| *a != b'*' && !matches!(b, b'*' | b'$'))
        .map(|&[a, b]| pair_hash(a, b));
    let first = pairs.next().unwrap_or(ANY_PAIR);
    (first, pairs.next_back().unwrap_or(first))
}

/// The byte pairs of a path, collected when a rule first asks.
struct Pairs<'p> {
    path: &'p [u8],
    present: Option<[bool; 256]>,
}

impl Pairs<'_> {
    #[inline]
    fn may_hold(&mut self, first: u8, second: u8) -> bool {
        if self.present.is_none() {
            if second == ANY_PAIR {
                return true;
            }
            self.collect();
        }
        self.present.as_ref().is_none_or(|present| present[usize::from(first)] & present[usize::from(second)])
    }

    #[inline(never)]
    fn collect(&mut self) {
        let present = self.present.insert([false; 256]);
        present[usize::from(ANY_PAIR)] = true;
        for &[first, second] in self.path.array_windows() {
            present[usize::from(pair_hash(first, second))] = true;
        }
    }
}

pub(super) struct Index<'a> {
    lengths_in_use: u8,
    bucket_bits: u8,
    starts: &'a [[u8; 2]],
    entries: &'a [Entry],
}

impl<'a> Index<'a> {
    /// The index at the start of `bytes`, and the records that follow it.
    #[inline]
    pub(super) fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&[lengths_in_use, bucket_bits], rest) = bytes.split_first_chunk()?;
        let (starts, rest) = rest.split_at_checked(starts_size(bucket_bits))?;
        let rules = usize::from(u16::from_le_bytes(*starts.last_chunk()?));
        let (entries, list) = rest.split_at_checked(rules * size_of::<Entry>())?;
        Some((
            Self {
                lengths_in_use,
                bucket_bits,
                starts: starts.as_chunks().0,
                entries: entries.as_chunks().0,
            },
            list,
        ))
    }

    /// Calls `visit` with the offset of every record that matches a normal `path`, and of a few others.
    #[inline]
    pub(super) fn candidates(&self, path: &[u8], mut visit: impl FnMut(usize)) {
        let mut pairs = Pairs { path, present: None };
        let offset = |&[_, _, low, middle, high]: &Entry| u32::from_le_bytes([low, middle, high, 0]) as usize;
        let mut lengths = self.lengths_in_use;
        while let Some((bucket, check)) = locate(path, lengths.trailing_zeros() as usize, self.bucket_bits) {
            lengths &= lengths - 1;
            for entry in self.bucket(bucket) {
                if entry[0] == check && pairs.may_hold(ANY_PAIR, entry[1]) {
                    visit(offset(entry));
                }
            }
        }
        for entry in self.bucket(0) {
            if pairs.may_hold(entry[0], entry[1]) {
                visit(offset(entry));
            }
        }
    }

    #[inline]
    fn bucket(&self, bucket: usize) -> &'a [Entry] {
        let Some([start, end, ..]) = self.starts.get(bucket..) else { return &[] };
        self.entries
            .get(usize::from(u16::from_le_bytes(*start))..usize::from(u16::from_le_bytes(*end)))
            .unwrap_or_default()
    }
}
