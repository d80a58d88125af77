//! The rows of sites and origins.
//!
//! Most sites have one origin, and a decision reads both. So a site's row has a seat for one origin, and
//! one name serves the two: `www.shop.example` holds `shop.example`. That saves a trip to memory.

use mannerly_core::store::{Origin, Part, Site};
use prefetch_index::prefetch_index;

use super::keys::Keys;
use super::pool::{Name, Pool, Pooled};
use super::table::Rows;

#[derive(Default)]
#[repr(C)]
pub(crate) struct SiteRow {
    pub seat: OriginRow,
    pub site: Site,
    /// Most sites have none.
    pub parts: Option<Box<[Pooled; Part::ALL.len()]>>,
}

impl SiteRow {
    #[inline]
    pub fn prefetch(&self) {
        // The first 192 bytes, in steps of one cache line.
        (0..3).for_each(|line| prefetch_index(std::slice::from_ref(&self.seat), line));
    }
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct OriginRow {
    pub host: Name,
    pub port: u16,
    /// Whether the scheme is https; `None` for a vacant row.
    pub https: Option<bool>,
    /// In a seat, where the site's name starts in `host`. That name stays when the origin leaves.
    pub site_start: u8,
    pub rules: Pooled,
    pub origin: Origin,
}

/// An even origin id names the seat of a site, and an odd one a row of `others`.
#[derive(Default)]
pub(crate) struct Hosts {
    pub sites: Rows<SiteRow>,
    pub others: Rows<OriginRow>,
    pub pool: Pool,
    pub keys: Keys,
}

impl Hosts {
    #[inline]
    pub fn origin(&self, id: u32) -> &OriginRow {
        if id.is_multiple_of(2) { &self.sites[id / 2].seat } else { &self.others[id / 2] }
    }

    #[inline]
    pub fn origin_mut(&mut self, id: u32) -> &mut OriginRow {
        if id.is_multiple_of(2) { &mut self.sites[id / 2].seat } else { &mut self.others[id / 2] }
    }

    #[inline]
    pub fn site_name(&self, id: u32) -> &[u8] {
        let seat = &self.sites[id].seat;
        &seat.host.get(&self.pool)[usize::from(seat.site_start)..]
    }

    pub fn site_hash(&self, id: u32) -> u32 {
        self.keys.hash(self.site_name(id)) as u32
    }

    pub fn origin_hash(&self, id: u32) -> u32 {
        let row = self.origin(id);
        self.keys.origin(row.https == Some(true), row.host.get(&self.pool), row.port)
    }

    /// Where the site's name starts in `host`, if that host can have the site's seat.
    pub fn seat_for(&self, site: u32, host: &str) -> Option<u8> {
        let subdomain = host.as_bytes().strip_suffix(self.site_name(site))?;
        subdomain.len().try_into().ok().filter(|_| self.sites[site].seat.https.is_none())
    }
}
