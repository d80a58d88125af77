//! Reads and writes [postcard's wire format](https://postcard.jamesmunns.com/wire-format).
//!
//! A stored type lists its fields once, for both directions, and faults are looked at only in the end.
//! That takes less flash than serde's derived code. Tests compare the two.

use serde::de::value::{Error, U32Deserializer};

use crate::robots::BARE_METAL;

/// Each method writes the field that it is given, or replaces it with what is read.
pub(crate) struct Codec<'a> {
    unread: &'a [u8],
    /// `None` when reading.
    unwritten: Option<core::slice::IterMut<'a, u8>>,
    is_sound: bool,
}

impl<'a> Codec<'a> {
    pub fn reading(bytes: &'a [u8]) -> Self {
        Self { unread: bytes, unwritten: None, is_sound: true }
    }

    pub fn writing(buffer: &'a mut [u8]) -> Self {
        Self { unread: &[], unwritten: Some(buffer.iter_mut()), is_sound: true }
    }

    /// The bytes after those that were read, if all went well.
    pub fn unread(&self) -> Option<&'a [u8]> {
        self.is_sound.then_some(self.unread)
    }

    /// How much of the buffer is still free, if everything fitted.
    pub fn room(&self) -> Option<usize> {
        self.unwritten.as_ref().filter(|_| self.is_sound).map(ExactSizeIterator::len)
    }

    pub fn require(&mut self, holds: bool) {
        self.is_sound &= holds;
    }

    pub fn u8(&mut self, field: &mut u8) {
        if let Some(place) = self.unwritten.as_mut().and_then(Iterator::next) {
            *place = *field;
        } else if let [byte, rest @ ..] = self.unread {
            (*field, self.unread) = (*byte, rest);
        } else {
            self.is_sound = false;
        }
    }

    /// Seven bits to a byte, the lowest first. The high bit says that more follow.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn u64(&mut self, field: &mut u64) {
        if self.unwritten.is_some() {
            return self.write_number(*field);
        }
        match self.unread {
            [byte @ ..0x80, rest @ ..] if !BARE_METAL => (*field, self.unread) = ((*byte).into(), rest),
            _ => *field = self.read_number(),
        }
    }

    #[inline]
    fn write_number(&mut self, mut value: u64) {
        while value > 0x7f {
            self.u8(&mut (value as u8 | 0x80));
            value >>= 7;
        }
        self.u8(&mut (value as u8));
    }

    #[inline]
    fn read_number(&mut self) -> u64 {
        let mut value = 0;
        for (at, byte) in self.unread.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * at);
            // The tenth byte holds only the highest bit.
            if *byte < if at < 9 { 0x80 } else { 2 } {
                self.unread = &self.unread[at + 1..];
                return value;
            }
        }
        self.is_sound = false;
        0
    }

    /// Writes `value`, or reads a number of up to `most`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn number(&mut self, value: u32, most: u32) -> u32 {
        let mut wide = value.into();
        self.u64(&mut wide);
        self.require(wide <= most.into());
        (wide as u32).min(most)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn u32(&mut self, field: &mut u32) {
        *field = self.number(*field, u32::MAX);
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn u16(&mut self, field: &mut u16) {
        *field = self.number((*field).into(), u16::MAX.into()) as u16;
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn bool(&mut self, field: &mut bool) {
        *field = self.number((*field).into(), 1) == 1;
    }

    /// Whether an `Option` holds a value, which then follows.
    pub fn is_some(&mut self, mut is_some: bool) -> bool {
        self.bool(&mut is_some);
        is_some
    }

    /// A variant without data, whose position is `index`.
    pub fn variant<T: serde::Deserialize<'a>>(&mut self, index: u32, field: &mut T) {
        match T::deserialize(U32Deserializer::<Error>::new(self.number(index, u32::MAX))) {
            Ok(variant) => *field = variant,
            Err(_) => self.is_sound = false,
        }
    }

    pub fn bytes(&mut self, field: &mut &'a [u8]) {
        let length = self.number(field.len() as u32, u32::MAX) as usize;
        if self.unwritten.is_some() {
            field.iter().for_each(|byte| self.u8(&mut { *byte }));
        } else if let Some(parts) = self.unread.split_at_checked(length) {
            (*field, self.unread) = parts;
        } else {
            self.is_sound = false;
        }
    }

    /// Reads a string.
    pub fn text(&mut self) -> &'a str {
        let mut bytes = &[][..];
        self.bytes(&mut bytes);
        let text = core::str::from_utf8(bytes);
        self.require(text.is_ok());
        text.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Codec;
    use crate::policy::Limits;
    use crate::state::Version1;

    /// Mostly bytes that any field accepts, so that many inputs are read to their end.
    fn inputs() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            40 => (0..2_u8).prop_map(|byte| [byte].into()),
            2 => (2..17_u8).prop_map(|byte| [byte].into()),
            1 => (any::<u64>(), 0..64).prop_map(|(bits, shift)| postcard::to_slice(&(bits >> shift), &mut [0; 10]).unwrap().to_vec()),
        ];
        prop::collection::vec(piece, 20..60).prop_map(|pieces: Vec<Vec<u8>>| pieces.concat())
    }

    /// Reads `$bytes` both ways, and writes the value again both ways.
    macro_rules! agrees {
        ($type:ty, $bytes:expr) => {
            let (mut ours, mut reader) = (<$type>::default(), Codec::reading(&$bytes));
            ours.pass(&mut reader);
            let theirs = postcard::take_from_bytes::<$type>(&$bytes).ok();
            prop_assert_eq!(reader.unread().map(|rest| (&ours, rest)), theirs.as_ref().map(|(value, rest)| (value, *rest)));
            if let Some((mut value, _)) = theirs {
                let expected = postcard::to_slice(&value, &mut [0; 400]).unwrap().to_vec();
                let (mut exact, mut short) = (std::vec![0; expected.len()], std::vec![0; expected.len() - 1]);
                for (buffer, room) in [(&mut exact, Some(0)), (&mut short, None)] {
                    let mut writer = Codec::writing(buffer);
                    value.pass(&mut writer);
                    prop_assert_eq!(writer.room(), room);
                }
                prop_assert_eq!(exact, expected);
            }
        };
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn limits_and_records_are_read_and_written_as_by_postcard(bytes in inputs()) {
            agrees!(Limits, bytes);
            agrees!(Version1<'_>, bytes);
        }
    }
}
