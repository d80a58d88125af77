//! Where the gate keeps its three tables: sites, origins and blocks.
//!
//! [`FixedStore`] needs no allocator, and `mannerly-std` has one that grows. A store never drops a row
//! by itself. When it has no room, the gate answers [`Denial::StoreFull`](crate::Denial::StoreFull).

mod fixed;

#[doc(hidden)]
pub use crate::state::{Block, Origin, Site};
pub use fixed::FixedStore;

use crate::Url;

/// There is no room. What was stored before is unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub struct Full;

/// A byte string that belongs to a site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub struct Part(pub(crate) u8);

impl Part {
    pub(crate) const LIMITS: Self = Self(0);
    pub(crate) const CHAIN: Self = Self(1);
    pub(crate) const LISTED: Self = Self(2);
    pub(crate) const EXCLUDED: Self = Self(3);
    pub(crate) const NOTES: Self = Self(4);

    /// Every part that a site can have.
    pub const ALL: &[Self] = &[Self::LIMITS, Self::CHAIN, Self::LISTED, Self::EXCLUDED, Self::NOTES];

    /// Its place in [`ALL`](Self::ALL).
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Tables in memory. Only mannerly's own crates implement this: its methods may change in any release.
// A row's id is an index that stays the same until the row is removed, and may then be used again.
// The gate passes only ids that the store gave out. A new or removed row holds its type's default.
pub trait Store {
    /// Finds a site by name.
    #[doc(hidden)]
    fn find_site(&self, name: &str) -> Option<u32>;
    /// Adds a site that is not yet there.
    #[doc(hidden)]
    fn add_site(&mut self, name: &str) -> Result<u32, Full>;
    /// Removes a site with its parts. Its origins have been removed.
    #[doc(hidden)]
    fn remove_site(&mut self, id: u32);
    /// One more than the highest site id ever given out.
    #[doc(hidden)]
    fn site_ids(&self) -> u32;
    /// A site's name.
    #[doc(hidden)]
    fn site_name(&self, id: u32) -> &str;
    /// A site's row.
    #[doc(hidden)]
    fn site(&self, id: u32) -> &Site;
    /// A site's row.
    #[doc(hidden)]
    fn site_mut(&mut self, id: u32) -> &mut Site;
    /// A part of a site; empty until it is set.
    #[doc(hidden)]
    fn part(&self, site: u32, part: Part) -> &[u8];
    /// Replaces a part of a site.
    #[doc(hidden)]
    fn set_part(&mut self, site: u32, part: Part, bytes: &[u8]) -> Result<(), Full>;

    /// Finds the origin of a URL, by scheme, host and port.
    #[doc(hidden)]
    fn find_origin(&self, url: &Url<'_>) -> Option<u32>;
    /// Adds an origin that is not yet there. It belongs to `site`, which a store may use to keep the two
    /// close together.
    #[doc(hidden)]
    fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Full>;
    /// Removes an origin with its rules.
    #[doc(hidden)]
    fn remove_origin(&mut self, id: u32);
    /// An origin's row.
    #[doc(hidden)]
    fn origin(&self, id: u32) -> &Origin;
    /// An origin's row.
    #[doc(hidden)]
    fn origin_mut(&mut self, id: u32) -> &mut Origin;
    /// An origin's compiled rules; empty until they are set.
    #[doc(hidden)]
    fn rules(&self, origin: u32) -> &[u8];
    /// Replaces an origin's compiled rules.
    #[doc(hidden)]
    fn set_rules(&mut self, origin: u32, bytes: &[u8]) -> Result<(), Full>;

    /// A block's row, which is added if it is not there.
    #[doc(hidden)]
    fn block(&mut self, key: u64) -> Result<&mut Block, Full>;
    /// Removes the blocks that `keep` rejects.
    #[doc(hidden)]
    fn retain_blocks(&mut self, keep: &mut dyn FnMut(&Block) -> bool);

    /// Says which rows are wanted next, so that a large store can start to fetch them from memory.
    #[doc(hidden)]
    fn prefetch(&mut self, _url: &Url<'_>, _block: Option<u64>) {}
}

/// Forwards each method to the store that is borrowed.
macro_rules! forward {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) -> $result:ty;)*) => {
        $(#[inline] fn $name(&self $(, $argument: $type)*) -> $result { (**self).$name($($argument),*) })*
    };
    ($(fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) -> $result:ty;)*) => {
        $(#[inline] fn $name(&mut self $(, $argument: $type)*) -> $result { (**self).$name($($argument),*) })*
    };
}

impl<S: Store + ?Sized> Store for &mut S {
    forward! {
        fn find_site(&self, name: &str) -> Option<u32>;
        fn site_ids(&self) -> u32;
        fn site_name(&self, id: u32) -> &str;
        fn site(&self, id: u32) -> &Site;
        fn part(&self, site: u32, part: Part) -> &[u8];
        fn find_origin(&self, url: &Url<'_>) -> Option<u32>;
        fn origin(&self, id: u32) -> &Origin;
        fn rules(&self, origin: u32) -> &[u8];
    }
    forward! {
        fn add_site(&mut self, name: &str) -> Result<u32, Full>;
        fn remove_site(&mut self, id: u32) -> ();
        fn site_mut(&mut self, id: u32) -> &mut Site;
        fn set_part(&mut self, site: u32, part: Part, bytes: &[u8]) -> Result<(), Full>;
        fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Full>;
        fn remove_origin(&mut self, id: u32) -> ();
        fn origin_mut(&mut self, id: u32) -> &mut Origin;
        fn set_rules(&mut self, origin: u32, bytes: &[u8]) -> Result<(), Full>;
        fn block(&mut self, key: u64) -> Result<&mut Block, Full>;
        fn retain_blocks(&mut self, keep: &mut dyn FnMut(&Block) -> bool) -> ();
        fn prefetch(&mut self, url: &Url<'_>, block: Option<u64>) -> ();
    }
}
