//! The layout of one half of the flash. Numbers are little-endian, and each part starts a new cell.
//!
//! ```text
//! bank: label | retired mark | item | item | ... | erased
//! label: "mnl1", generation u32, lost keys u32, CRC-32C of those
//! item: key u64, length u16, !length u16, CRC-32C of those and the value | value | mark
//! ```

use core::ops::Range;

use crc::{CRC_32_ISCSI, Crc, NoTable};
use mannerly_core::RECORD_BYTES;

use super::{Fault, Key, Value};
use crate::Flash;

static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISCSI);
const MAGIC: u32 = u32::from_le_bytes(*b"mnl1");
const ERASED: u8 = 0xff;
const MARK: [u8; 16] = [0; 16];

/// Some flash drivers need a buffer that is aligned to a word.
#[repr(align(4))]
pub(super) struct Cell([u8; 32]);

impl Cell {
    fn words(&self) -> [u32; 4] {
        let words = self.0.as_chunks().0;
        [0, 1, 2, 3].map(|at| u32::from_le_bytes(words[at]))
    }

    fn is_erased(&self) -> bool {
        self.0.iter().all(|byte| *byte == ERASED)
    }
}

/// Flash in whole cells.
pub(super) trait Device {
    const CELL: u32;
    fn bank_bytes(&self) -> u32;
    fn read_cell(&mut self, at: u32) -> Result<Cell, Fault>;
    /// Returns the start of the next cell.
    fn write_cells(&mut self, at: u32, bytes: &[u8]) -> Result<u32, Fault>;
    fn erase_bank(&mut self, start: u32) -> Result<(), Fault>;
}

impl<F: Flash> Device for F {
    const CELL: u32 = {
        assert!(32 % F::READ_SIZE == 0 && 32 % F::WRITE_SIZE == 0, "flash units must divide 32 bytes");
        if F::READ_SIZE == 32 || F::WRITE_SIZE == 32 { 32 } else { 16 }
    };

    fn bank_bytes(&self) -> u32 {
        (self.capacity() / 2 / F::ERASE_SIZE * F::ERASE_SIZE) as u32
    }

    fn read_cell(&mut self, at: u32) -> Result<Cell, Fault> {
        let mut cell = Cell([ERASED; 32]);
        self.read(at, &mut cell.0[..Self::CELL as usize]).map_err(|_| Fault::Device)?;
        Ok(cell)
    }

    fn write_cells(&mut self, mut at: u32, bytes: &[u8]) -> Result<u32, Fault> {
        for chunk in bytes.chunks(Self::CELL as usize) {
            let mut cell = Cell([0; 32]);
            cell.0.iter_mut().zip(chunk).for_each(|(to, from)| *to = *from);
            self.write(at, &cell.0[..Self::CELL as usize]).map_err(|_| Fault::Device)?;
            at += Self::CELL;
        }
        Ok(at)
    }

    fn erase_bank(&mut self, start: u32) -> Result<(), Fault> {
        self.erase(start, start + self.bank_bytes()).map_err(|_| Fault::Device)
    }
}

/// What follows the last good item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    Clean,
    /// A write or a move was cut short, or the log is damaged: move before writing.
    Untidy,
    /// Neither bank has a label.
    Unlabelled,
}

/// The bank in use.
pub(super) struct Bank {
    start: u32,
    generation: u32,
    /// The good items; none if the log is damaged.
    items: Range<u32>,
    pub tail: Tail,
    /// There was damage once, so a key that is missing may have had a value.
    pub lost_keys: bool,
    pub has_key: bool,
}

/// The first cell of an item.
struct Item {
    key: Key,
    length: usize,
    checksum: u32,
    /// The start of the next item.
    next: u32,
}

impl Item {
    /// `None` for a cell that is erased, half written or damaged.
    fn read<D: Device>(flash: &mut D, at: u32) -> Result<Option<Self>, Fault> {
        let [low, high, lengths, checksum] = flash.read_cell(at)?.words();
        let length = (lengths & 0xffff) as usize;
        Ok((lengths == checked_length(length) && length <= RECORD_BYTES).then(|| Self {
            key: Key(u64::from(high) << 32 | u64::from(low)),
            length,
            checksum,
            next: at + item_bytes::<D>(length),
        }))
    }

    /// Says whether the checksum holds.
    fn read_value<D: Device>(&self, flash: &mut D, mut at: u32, value: &mut Value) -> Result<bool, Fault> {
        value.clear();
        while value.len() < self.length {
            at += D::CELL;
            let count = (self.length - value.len()).min(D::CELL as usize);
            value.extend_from_slice(&flash.read_cell(at)?.0[..count]).map_err(|_| Fault::Device)?;
        }
        Ok(item_head(self.key, value)[3] == self.checksum.to_le_bytes())
    }
}

impl Bank {
    /// Finds and checks the bank in use, and reads the value of `key` if it has one.
    pub fn find<D: Device>(flash: &mut D, key: Key, value: &mut Value) -> Result<Self, Fault> {
        let half = flash.bank_bytes();
        if half < 2 * D::CELL {
            return Err(Fault::Full);
        }
        let mut bank = match (Self::labelled(flash, 0)?, Self::labelled(flash, half)?) {
            (Some(bank), None) | (None, Some(bank)) => bank,
            (Some(first), Some(second)) => Self {
                tail: Tail::Untidy,
                ..if first.generation > second.generation { first } else { second }
            },
            (None, None) => {
                // A bank that holds anything is the evidence of loss, so the move must not erase it.
                let start = if is_erased(flash, D::CELL..half)? { half } else { 0 };
                let lost_keys = !is_erased(flash, start + D::CELL..start + half)?;
                value.clear();
                return Ok(Self { tail: Tail::Unlabelled, ..Self::empty::<D>(start, 0, lost_keys) });
            }
        };
        let mut latest = None;
        if !bank.scan(flash, key, value, &mut latest)? {
            (bank.items.end, bank.tail, bank.lost_keys, latest) =
                (bank.items.start, Tail::Untidy, true, None);
        }
        value.clear();
        if let Some((at, item)) = latest {
            bank.has_key = item.read_value(flash, at, value)?.then_some(true).ok_or(Fault::Device)?;
        }
        Ok(bank)
    }

    fn empty<D: Device>(start: u32, generation: u32, lost_keys: bool) -> Self {
        let first = start + 2 * D::CELL;
        Self { start, generation, items: first..first, tail: Tail::Clean, lost_keys, has_key: false }
    }

    fn labelled<D: Device>(flash: &mut D, start: u32) -> Result<Option<Self>, Fault> {
        let [magic, generation, lost_keys, checksum] = flash.read_cell(start)?.words();
        let in_use = magic == MAGIC
            && seal([magic, generation, lost_keys], &[])[3] == checksum.to_le_bytes()
            && is_erased(flash, start + D::CELL..start + 2 * D::CELL)?;
        Ok(in_use.then(|| Self::empty::<D>(start, generation, lost_keys != 0)))
    }

    /// Finds the end of the items and the latest of `key`. False if the log is damaged.
    fn scan<D: Device>(
        &mut self,
        flash: &mut D,
        key: Key,
        scratch: &mut Value,
        latest: &mut Option<(u32, Item)>,
    ) -> Result<bool, Fault> {
        let end = self.start + flash.bank_bytes();
        while self.items.end < end {
            let at = self.items.end;
            let item = Item::read(flash, at)?.filter(|item| item.next <= end);
            let after = item.as_ref().map_or(at + D::CELL, |item| item.next);
            match item {
                Some(item) if !is_erased(flash, after - D::CELL..after)? => {
                    if !item.read_value(flash, at, scratch)? {
                        return Ok(false);
                    }
                    if flash.read_cell(after - D::CELL)?.words() != [0; 4] {
                        // A mark that is half written may not last.
                        self.tail = Tail::Untidy;
                    }
                    self.items.end = after;
                    if item.key == key {
                        *latest = Some((at, item));
                    }
                }
                // Nothing is ever written after an unfinished item.
                _ => {
                    if !is_erased(flash, at..at + D::CELL)? {
                        self.tail = Tail::Untidy;
                    }
                    return is_erased(flash, after..end);
                }
            }
        }
        Ok(true)
    }

    /// The first item from `at` on that no later one replaces.
    fn next_live<D: Device>(&self, flash: &mut D, mut at: u32) -> Result<Option<(u32, Item)>, Fault> {
        'items: while at < self.items.end {
            let item = Item::read(flash, at)?.ok_or(Fault::Device)?;
            let mut later = item.next;
            while later < self.items.end {
                let other = Item::read(flash, later)?.ok_or(Fault::Device)?;
                if other.key == item.key {
                    at = item.next;
                    continue 'items;
                }
                later = other.next;
            }
            return Ok(Some((at, item)));
        }
        Ok(None)
    }

    /// A new key must leave room for every key at its largest, and one write besides. A stop can then
    /// always be saved.
    pub fn check_room<D: Device>(&self, flash: &mut D) -> Result<(), Fault> {
        if self.has_key {
            return Ok(());
        }
        let (mut keys, mut at) = (1, self.items.start);
        while let Some((_, item)) = self.next_live(flash, at)? {
            (keys, at) = (keys + 1, item.next);
        }
        let needed = 2 * D::CELL + (keys + 1) * item_bytes::<D>(RECORD_BYTES);
        if needed <= flash.bank_bytes() { Ok(()) } else { Err(Fault::Full) }
    }

    pub fn has_room<D: Device>(&self, flash: &D, length: usize) -> bool {
        self.items.end + item_bytes::<D>(length) <= self.start + flash.bank_bytes()
    }

    pub fn append<D: Device>(&mut self, flash: &mut D, key: Key, value: &[u8]) -> Result<(), Fault> {
        if !self.has_room(flash, value.len()) {
            return Err(Fault::Full);
        }
        for part in [item_head(key, value).as_flattened(), value, &MARK] {
            self.items.end = flash.write_cells(self.items.end, part)?;
        }
        Ok(())
    }

    /// Copies the live items to the other bank, labels it, and retires this one. The banks hold the
    /// same values until then, so either may be found after a power cut.
    pub fn move_over<D: Device>(&mut self, flash: &mut D, scratch: &mut Value) -> Result<(), Fault> {
        let mut other =
            Self::empty::<D>(flash.bank_bytes() - self.start, self.generation + 1, self.lost_keys);
        flash.erase_bank(other.start)?;
        let mut from = self.items.start;
        while let Some((at, item)) = self.next_live(flash, from)? {
            item.read_value(flash, at, scratch)?.then_some(()).ok_or(Fault::Device)?;
            other.append(flash, item.key, scratch)?;
            from = item.next;
        }
        let label = seal([MAGIC, other.generation, other.lost_keys.into()], &[]);
        flash.write_cells(other.start, label.as_flattened())?;
        if self.tail != Tail::Unlabelled {
            flash.write_cells(self.start + D::CELL, &MARK)?;
        }
        *self = other;
        Ok(())
    }
}

fn item_bytes<D: Device>(length: usize) -> u32 {
    ((length as u32).div_ceil(D::CELL) + 2) * D::CELL
}

fn checked_length(length: usize) -> u32 {
    length as u32 | !(length as u32) << 16
}

fn item_head(key: Key, value: &[u8]) -> [[u8; 4]; 4] {
    seal([key.0 as u32, (key.0 >> 32) as u32, checked_length(value.len())], value)
}

/// Three words, and the checksum of them and `value`.
fn seal(words: [u32; 3], value: &[u8]) -> [[u8; 4]; 4] {
    let words = words.map(u32::to_le_bytes);
    let mut digest = CRC.digest();
    digest.update(words.as_flattened());
    digest.update(value);
    [words[0], words[1], words[2], digest.finalize().to_le_bytes()]
}

fn is_erased<D: Device>(flash: &mut D, mut cells: Range<u32>) -> Result<bool, Fault> {
    while cells.start < cells.end && flash.read_cell(cells.start)?.is_erased() {
        cells.start += D::CELL;
    }
    Ok(cells.is_empty())
}
