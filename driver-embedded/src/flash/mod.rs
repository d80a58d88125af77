//! A map in flash that tells a write cut short from damage.
//!
//! One half of the flash holds a log of items. When it is full, the latest item of each key moves to
//! the other half. An item counts once its mark is written, so a power cut leaves the earlier value.
//! A marked item that fails its checksum might have been any key's latest, so it puts every key in
//! doubt: skipping it, as general-purpose maps do, could bring back a record from before a stop.
//!
//! Nothing is cached. Each call reads the log, so a failed write leaves no wrong belief in RAM.

mod bank;

use mannerly_core::RECORD_BYTES;

use crate::{Error, Flash};
use bank::{Bank, Tail};

/// The most that a key can hold.
pub type Value = heapless::Vec<u8, RECORD_BYTES>;

/// The 64-bit FNV-1a hash of a site's name or a URL. Should two sites collide, the core's own checksum
/// covers the name, and holds the site.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Key(pub u64);

impl Key {
    /// The key of a name.
    pub fn of(name: &str) -> Self {
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self(name.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }
}

/// Why a call failed. It is smaller than an [`Error`], which saves code at every `?`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The flash could not be read or written.
    Device,
    /// There is no room for one more key.
    Full,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Device => Self::Flash,
            Fault::Full => Self::FlashFull,
        }
    }
}

/// Reads a key's value into `value`. False if it was never saved; true with no bytes if it may be lost.
pub fn load(flash: &mut impl Flash, key: Key, value: &mut Value) -> Result<bool, Error> {
    Ok(read(flash, key, value)?)
}

pub(crate) fn read(flash: &mut impl Flash, key: Key, value: &mut Value) -> Result<bool, Fault> {
    let bank = Bank::find(flash, key, value)?;
    Ok(bank.has_key || bank.lost_keys)
}

/// An error unless the key has a value or can be given one.
pub(crate) fn check_room(flash: &mut impl Flash, key: Key) -> Result<(), Fault> {
    Bank::find(flash, key, &mut Value::new())?.check_room(flash)
}

/// Replaces a key's value, and reads it back.
pub fn save(flash: &mut impl Flash, key: Key, value: &[u8]) -> Result<(), Error> {
    Ok(write(flash, key, value)?)
}

pub(crate) fn write(flash: &mut impl Flash, key: Key, value: &[u8]) -> Result<(), Fault> {
    let mut stored = Value::new();
    let mut bank = Bank::find(flash, key, &mut stored)?;
    bank.check_room(flash)?;
    if bank.has_key && bank.tail == Tail::Clean && stored == value {
        return Ok(());
    }
    if bank.tail != Tail::Clean || !bank.has_room(flash, value.len()) {
        bank.move_over(flash, &mut stored)?;
    }
    bank.append(flash, key, value)?;
    let bank = Bank::find(flash, key, &mut stored)?;
    if bank.has_key && stored == value { Ok(()) } else { Err(Fault::Device) }
}
