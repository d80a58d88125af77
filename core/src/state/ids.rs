//! The numbers that name permits and rows.

use core::num::NonZeroU32;

use crate::{Url, envelope};

/// The number of a permit or an admission. It wraps around.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Serial(NonZeroU32);

impl Serial {
    pub const FIRST: Self = Self(NonZeroU32::MIN);

    #[inline]
    pub fn next(self) -> Self {
        self.0.checked_add(1).map_or(Self::FIRST, Self)
    }

    #[inline]
    pub fn is_after(self, other: Self) -> bool {
        self.0.get().wrapping_sub(other.0.get()) as i32 > 0
    }
}

/// A checksum that stands for the name of a site or origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(pub NonZeroU32);

impl Tag {
    pub fn of_site(name: &str) -> Self {
        Self(NonZeroU32::MIN | envelope::checksum(0, name.as_bytes()))
    }

    pub fn of_origin(url: &Url<'_>) -> Self {
        let [high, low] = url.port.to_be_bytes();
        let host = envelope::checksum(0, url.host.as_bytes());
        Self(NonZeroU32::MIN | envelope::checksum(host, &[high, low, u8::from(url.https)]))
    }
}

/// A site's id with its birth number, which tells it from a later site under the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SiteHandle {
    pub id: u32,
    pub born: Option<Serial>,
}

/// An origin's id with its tag, which tells it from a later origin under the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OriginHandle {
    pub id: u32,
    pub tag: Tag,
}

/// The id of the next row in a list, or the list's end.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Next(Option<NonZeroU32>);

impl Next {
    pub fn to(id: u32) -> Self {
        Self(NonZeroU32::MIN.checked_add(id))
    }

    #[inline]
    pub fn id(self) -> Option<u32> {
        self.0.map(|link| link.get() - 1)
    }
}
