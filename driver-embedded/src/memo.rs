//! What is kept of one URL. The stored form is its history, the ETag's length, the ETag and the date.

use heapless::Vec;
use mannerly_core::History;

use crate::flash::{self, Key, Value};
use crate::{Error, Flash};

#[derive(Debug, Default)]
pub(crate) struct Memo {
    pub history: History,
    pub validators: Validators,
}

/// Each is empty if the server sent none, or one too long to keep.
#[derive(Debug, Default)]
pub(crate) struct Validators {
    pub etag: Vec<u8, 96>,
    pub last_modified: Vec<u8, 36>,
}

impl Validators {
    pub fn is_empty(&self) -> bool {
        self.etag.is_empty() && self.last_modified.is_empty()
    }
}

impl Memo {
    #[inline(never)]
    pub fn load(flash: &mut impl Flash, key: Key) -> Result<Self, Error> {
        let mut value = Value::new();
        flash::load(flash, key, &mut value)?;
        Ok(Self::decode(&value).unwrap_or_default())
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (history, [length, rest @ ..]) = bytes.split_first_chunk()? else { return None };
        let (etag, date) = rest.split_at_checked(usize::from(*length))?;
        let validators = Validators { etag: etag.try_into().ok()?, last_modified: date.try_into().ok()? };
        Some(Self { history: History::from_bytes(*history), validators })
    }

    pub fn save(&self, flash: &mut impl Flash, key: Key) -> Result<(), Error> {
        let Validators { etag, last_modified } = &self.validators;
        let mut value = Value::new();
        for part in [&self.history.to_bytes()[..], &[etag.len() as u8], etag, last_modified] {
            value.extend_from_slice(part).map_err(|_| Error::FlashFull)?;
        }
        flash::save(flash, key, &value)
    }
}
