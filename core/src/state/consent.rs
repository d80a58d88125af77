//! Whether a site has asked to be left alone.

use super::Version1;
use super::saved::Bit;
use crate::time::UnixSeconds;
use crate::{Command, Denial};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Consent {
    #[default]
    Given,
    /// Someone asked to opt the site out, and that awaits review.
    Suspended,
    /// A suspension is kept, because it holds again after an opt-in.
    OptedOut { since: Option<UnixSeconds>, is_suspended: bool },
}

impl Consent {
    #[inline]
    pub fn check(self) -> Result<(), Denial> {
        match self {
            Self::Given => Ok(()),
            Self::Suspended => Err(Denial::Suspended),
            Self::OptedOut { .. } => Err(Denial::OptedOut),
        }
    }

    pub fn after(self, command: Command, today: Option<UnixSeconds>) -> Self {
        match (self, command) {
            (Self::OptedOut { is_suspended, .. }, Command::OptIn) => Self::opted_in(is_suspended),
            (Self::OptedOut { since, .. }, Command::Suspend | Command::Resume) => {
                Self::OptedOut { since, is_suspended: command == Command::Suspend }
            }
            (Self::OptedOut { .. }, _) => self,
            (_, Command::OptOut) => Self::OptedOut { since: today, is_suspended: self == Self::Suspended },
            (_, Command::Suspend | Command::Resume) => Self::opted_in(command == Command::Suspend),
            _ => self,
        }
    }

    /// In Unix seconds, with 0 for a time that was not known.
    pub fn opted_out_since(self) -> Option<u32> {
        let Self::OptedOut { since, .. } = self else { return None };
        Some(since.map_or(0, UnixSeconds::get))
    }

    fn opted_in(is_suspended: bool) -> Self {
        if is_suspended { Self::Suspended } else { Self::Given }
    }

    pub(super) fn write(self, record: &mut Version1<'_>) {
        record.set(Bit::Suspended, self.after(Command::OptIn, None) == Self::Suspended);
        record.set(Bit::OptedOut, self.opted_out_since().is_some());
        record.opted_out_since = self.opted_out_since().unwrap_or(0);
    }

    pub(super) fn read(record: &Version1<'_>) -> Self {
        let (since, is_suspended) = (UnixSeconds::new(record.opted_out_since), record.has(Bit::Suspended));
        if record.has(Bit::OptedOut) {
            Self::OptedOut { since, is_suspended }
        } else {
            Self::opted_in(is_suspended)
        }
    }
}
