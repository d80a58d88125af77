//! The gate's tables on the heap. `mannerly-std` uses and re-exports them.

mod flat;
mod hosts;
mod keys;
mod pool;
mod table;

use std::fmt;
use std::mem::{replace, take};

use mannerly_core::Url;
use mannerly_core::store::{Block, Full, Origin, Part, Site, Store};

use self::flat::{Flat, Slot};
use self::hosts::{Hosts, OriginRow, SiteRow};
use self::pool::Name;
use self::table::Index;

/// A [`Store`] that grows with its sites.
///
/// Equal rules, terms and long names are kept once, so shops of one platform share them. The rows
/// of removed sites are used again, so memory levels off at the most sites that were held at once.
#[derive(Default)]
pub struct HashStore {
    hosts: Hosts,
    sites: Index,
    origins: Index,
    blocks: Flat<BlockSlot>,
    /// What the last `prefetch` found by hash alone. It spares a decision from hashing the host twice.
    likely_origin: Option<u32>,
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct BlockSlot {
    /// The key with its bits inverted. No address has a key of all ones.
    not_key: u64,
    block: Block,
}

impl Slot for BlockSlot {
    fn is_vacant(&self) -> bool {
        self.not_key == 0
    }
}

impl HashStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

impl fmt::Debug for HashStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HashStore").field("sites", &self.sites.0.len).finish_non_exhaustive()
    }
}

impl Store for HashStore {
    #[inline]
    fn find_site(&self, name: &str) -> Option<u32> {
        let name = name.as_bytes();
        self.sites.find(self.hosts.keys.hash(name) as u32, |id| self.hosts.site_name(id) == name)
    }

    fn add_site(&mut self, name: &str) -> Result<u32, Full> {
        self.hosts.sites.make_room()?;
        self.sites.make_room()?;
        let seat = OriginRow { host: Name::new(name, &mut self.hosts.pool)?, ..OriginRow::default() };
        let id = self.hosts.sites.add(SiteRow { seat, ..SiteRow::default() });
        self.sites.insert(self.hosts.site_hash(id), id);
        Ok(id)
    }

    fn remove_site(&mut self, id: u32) {
        if self.sites.remove(self.hosts.site_hash(id), id) {
            let row = self.hosts.sites.remove(id);
            self.hosts.pool.release(row.seat.host.pooled());
            row.parts.into_iter().flat_map(|parts| *parts).for_each(|part| self.hosts.pool.release(part));
        }
    }

    #[inline]
    fn site_ids(&self) -> u32 {
        self.hosts.sites.ids()
    }

    fn site_name(&self, id: u32) -> &str {
        str::from_utf8(self.hosts.site_name(id)).unwrap_or_default()
    }

    #[inline]
    fn site(&self, id: u32) -> &Site {
        &self.hosts.sites[id].site
    }

    #[inline]
    fn site_mut(&mut self, id: u32) -> &mut Site {
        &mut self.hosts.sites[id].site
    }

    #[inline]
    fn part(&self, site: u32, part: Part) -> &[u8] {
        self.hosts.sites[site].parts.as_ref().map_or(&[], |parts| self.hosts.pool.get(parts[part.index()]))
    }

    fn set_part(&mut self, site: u32, part: Part, bytes: &[u8]) -> Result<(), Full> {
        let (parts, pool) = (&mut self.hosts.sites[site].parts, &mut self.hosts.pool);
        if parts.is_some() || !bytes.is_empty() {
            let old = replace(&mut parts.get_or_insert_default()[part.index()], pool.hold(bytes)?);
            pool.release(old);
        }
        Ok(())
    }

    #[inline]
    fn find_origin(&self, url: &Url<'_>) -> Option<u32> {
        let is_wanted = |id: u32| {
            let row = self.hosts.origin(id);
            self.hosts.pool.prefetch(row.rules);
            (row.port, row.https) == (url.port(), Some(url.is_https()))
                && row.host.get(&self.hosts.pool) == url.host().as_bytes()
        };
        let hash = || self.hosts.keys.origin(url.is_https(), url.host().as_bytes(), url.port());
        self.likely_origin.filter(|id| is_wanted(*id)).or_else(|| self.origins.find(hash(), is_wanted))
    }

    fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Full> {
        let hosts = &mut self.hosts;
        hosts.others.make_room()?;
        self.origins.make_room()?;
        let host = Name::new(url.host(), &mut hosts.pool)?;
        let row = OriginRow { host, port: url.port(), https: Some(url.is_https()), ..OriginRow::default() };
        let id = match hosts.seat_for(site, url.host()) {
            Some(site_start) => {
                let vacant = replace(&mut hosts.sites[site].seat, OriginRow { site_start, ..row });
                hosts.pool.release(vacant.host.pooled());
                2 * site
            }
            None => 2 * hosts.others.add(row) + 1,
        };
        self.origins.insert(hosts.origin_hash(id), id);
        Ok(id)
    }

    fn remove_origin(&mut self, id: u32) {
        let hosts = &mut self.hosts;
        if self.origins.remove(hosts.origin_hash(id), id) {
            let row = hosts.origin_mut(id);
            (row.origin, row.https) = (Origin::default(), None);
            let rules = take(&mut row.rules);
            hosts.pool.release(rules);
            if !id.is_multiple_of(2) {
                hosts.pool.release(hosts.others.remove(id / 2).host.pooled());
            }
        }
    }

    #[inline]
    fn origin(&self, id: u32) -> &Origin {
        &self.hosts.origin(id).origin
    }

    #[inline]
    fn origin_mut(&mut self, id: u32) -> &mut Origin {
        &mut self.hosts.origin_mut(id).origin
    }

    #[inline]
    fn rules(&self, origin: u32) -> &[u8] {
        self.hosts.pool.get(self.hosts.origin(origin).rules)
    }

    fn set_rules(&mut self, origin: u32, bytes: &[u8]) -> Result<(), Full> {
        let new = self.hosts.pool.hold(bytes)?;
        let old = replace(&mut self.hosts.origin_mut(origin).rules, new);
        self.hosts.pool.release(old);
        Ok(())
    }

    #[inline]
    fn block(&mut self, key: u64) -> Result<&mut Block, Full> {
        let (hash, not_key) = (self.hosts.keys.block(key), !key);
        let at = match self.blocks.find(hash, |slot| { slot.not_key } == not_key) {
            Ok(at) => at,
            Err(_) if not_key == 0 => return Err(Full),
            Err(_) => {
                self.blocks.make_room(|slot| self.hosts.keys.block(!slot.not_key))?;
                self.blocks.insert(hash, BlockSlot { not_key, block: Block::default() })
            }
        };
        Ok(&mut self.blocks.slots[at].block)
    }

    fn retain_blocks(&mut self, keep: &mut dyn FnMut(&Block) -> bool) {
        self.blocks.retain(|slot| keep(&slot.block), |slot| self.hosts.keys.block(!slot.not_key));
    }

    #[inline]
    fn prefetch(&mut self, url: &Url<'_>, block: Option<u64>) {
        let hash = self.hosts.keys.origin(url.is_https(), url.host().as_bytes(), url.port());
        self.origins.0.prefetch(hash);
        block.inspect(|key| self.blocks.prefetch(self.hosts.keys.block(*key)));
        self.likely_origin = self.origins.find(hash, |_| true);
        if let Some(seat) = self.likely_origin.filter(|id| id.is_multiple_of(2)) {
            self.hosts.sites[seat / 2].prefetch();
        }
    }
}
