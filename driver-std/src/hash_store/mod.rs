//! The gate's tables on the heap.

mod hosts;
mod keys;
mod pool;
mod table;

use std::fmt;
use std::hint::black_box;
use std::mem::{replace, take};

use hashbrown::HashTable;
use mannerly_core::Url;
use mannerly_core::store::{Block, Full, Origin, Part, Site, Store};

use self::hosts::{Hosts, OriginRow, SiteRow};
use self::pool::Name;
use self::table::{Index, likeliest};

/// A [`Store`] that grows with its sites.
///
/// Equal rules, terms and long names are kept once, so shops of one platform share them. The rows
/// of removed sites are used again, so memory levels off at the most sites that were held at once.
#[derive(Default)]
pub struct HashStore {
    hosts: Hosts,
    sites: Index,
    origins: Index,
    blocks: HashTable<BlockRow>,
}

#[repr(C, packed(4))]
struct BlockRow {
    key: u64,
    block: Block,
}

impl HashStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

impl fmt::Debug for HashStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HashStore")
            .field("sites", &self.sites.len())
            .field("origins", &self.origins.len())
            .field("blocks", &self.blocks.len())
            .field("strings", &self.hosts.pool.len())
            .finish()
    }
}

impl Store for HashStore {
    #[inline]
    fn find_site(&self, name: &str) -> Option<u32> {
        let name = name.as_bytes();
        self.sites.find(self.hosts.keys.hash(0, name), |id| self.hosts.site_name(id) == name)
    }

    fn add_site(&mut self, name: &str) -> Result<u32, Full> {
        self.hosts.sites.make_room()?;
        self.sites.make_room(|id| self.hosts.site_hash(id))?;
        let seat = OriginRow { host: Name::new(name, &mut self.hosts.pool)?, ..OriginRow::default() };
        let id = self.hosts.sites.add(SiteRow { seat, ..SiteRow::default() });
        self.sites.insert(id, |id| self.hosts.site_hash(id));
        Ok(id)
    }

    fn remove_site(&mut self, id: u32) {
        if self.sites.remove(id, self.hosts.site_hash(id)) {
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
        let host = url.host().as_bytes();
        self.origins.find(self.hosts.keys.hash(url.port().into(), host), |id| {
            if id.is_multiple_of(2) {
                // The site is read next, so fetch it from memory together with its seat.
                black_box(self.site(id / 2).clone());
            }
            let row = self.hosts.origin(id);
            (row.port, row.https) == (url.port(), Some(url.is_https()))
                && row.host.get(&self.hosts.pool) == host
        })
    }

    fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Full> {
        let hosts = &mut self.hosts;
        hosts.others.make_room()?;
        self.origins.make_room(|id| hosts.origin_hash(id))?;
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
        self.origins.insert(id, |id| hosts.origin_hash(id));
        Ok(id)
    }

    fn remove_origin(&mut self, id: u32) {
        let hosts = &mut self.hosts;
        if self.origins.remove(id, hosts.origin_hash(id)) {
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
    fn prefetch_block(&self, key: u64) {
        black_box(likeliest(&self.blocks, self.hosts.keys.hash_number(key)).map(|row| row.key));
    }

    #[inline]
    fn block(&mut self, key: u64) -> Result<&mut Block, Full> {
        let hash = self.hosts.keys.hash_number(key);
        let row = match self.blocks.find_entry(hash, |row| { row.key } == key) {
            Ok(found) => found.into_mut(),
            Err(absent) => {
                let (blocks, rehash) =
                    (absent.into_table(), |row: &BlockRow| self.hosts.keys.hash_number(row.key));
                blocks.try_reserve(1, rehash).map_err(|_| Full)?;
                blocks.insert_unique(hash, BlockRow { key, block: Block::default() }, rehash).into_mut()
            }
        };
        Ok(&mut row.block)
    }

    fn retain_blocks(&mut self, keep: &mut dyn FnMut(&Block) -> bool) {
        self.blocks.retain(|row| keep(&row.block));
    }
}
