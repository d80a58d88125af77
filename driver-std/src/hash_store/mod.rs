//! The gate's tables on the heap.

mod keys;
mod pool;
mod table;

use std::fmt;

use hashbrown::HashTable;
use mannerly_core::Url;
use mannerly_core::store::{Block, Full, Origin, Part, Site, Store};

use self::keys::Keys;
use self::pool::{Name, Pool, Pooled};
use self::table::Table;

/// A [`Store`] that grows with its sites.
///
/// Equal rules, terms and long names are kept once, so shops of one platform share them. The rows
/// of removed sites are used again, so memory levels off at the most sites that were held at once.
#[derive(Default)]
pub struct HashStore {
    keys: Keys,
    sites: Table<SiteRow>,
    origins: Table<OriginRow>,
    blocks: HashTable<BlockRow>,
    pool: Pool,
}

#[derive(Default)]
struct SiteRow {
    site: Site,
    name: Name<23>,
    /// Most sites have none.
    parts: Option<Box<[Pooled; Part::ALL.len()]>>,
}

/// One cache line, which is all that finding an origin reads besides the index.
#[derive(Default)]
#[repr(align(64))]
struct OriginRow {
    origin: Origin,
    rules: Pooled,
    host: Name<28>,
    port: u16,
    https: bool,
}

#[repr(C, packed(4))]
struct BlockRow {
    key: u64,
    block: Block,
}

impl SiteRow {
    fn hash(&self, keys: &Keys, pool: &Pool) -> u64 {
        keys.hash(0, self.name.get(pool))
    }
}

impl OriginRow {
    fn hash(&self, keys: &Keys, pool: &Pool) -> u64 {
        keys.hash(self.port.into(), self.host.get(pool))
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
        formatter
            .debug_struct("HashStore")
            .field("sites", &self.sites.len())
            .field("origins", &self.origins.len())
            .field("blocks", &self.blocks.len())
            .field("strings", &self.pool.len())
            .finish()
    }
}

impl Store for HashStore {
    #[inline]
    fn find_site(&self, name: &str) -> Option<u32> {
        let name = name.as_bytes();
        self.sites.find(self.keys.hash(0, name), |row| row.name.get(&self.pool) == name)
    }

    fn add_site(&mut self, name: &str) -> Result<u32, Full> {
        self.sites.make_room(|row| row.hash(&self.keys, &self.pool))?;
        let row = SiteRow { name: Name::new(name, &mut self.pool)?, ..SiteRow::default() };
        Ok(self.sites.add(row, |row| row.hash(&self.keys, &self.pool)))
    }

    fn remove_site(&mut self, id: u32) {
        if let Some(row) = self.sites.remove(id, |row| row.hash(&self.keys, &self.pool)) {
            self.pool.release(row.name.pooled());
            row.parts.into_iter().flat_map(|parts| *parts).for_each(|part| self.pool.release(part));
        }
    }

    #[inline]
    fn site_ids(&self) -> u32 {
        self.sites.ids()
    }

    fn site_name(&self, id: u32) -> &str {
        str::from_utf8(self.sites[id].name.get(&self.pool)).unwrap_or_default()
    }

    #[inline]
    fn site(&self, id: u32) -> &Site {
        &self.sites[id].site
    }

    #[inline]
    fn site_mut(&mut self, id: u32) -> &mut Site {
        &mut self.sites[id].site
    }

    #[inline]
    fn part(&self, site: u32, part: Part) -> &[u8] {
        self.sites[site].parts.as_ref().map_or(&[], |parts| self.pool.get(parts[part.index()]))
    }

    fn set_part(&mut self, site: u32, part: Part, bytes: &[u8]) -> Result<(), Full> {
        match &mut self.sites[site].parts {
            None if bytes.is_empty() => Ok(()),
            parts => self.pool.replace(&mut parts.get_or_insert_default()[part.index()], bytes),
        }
    }

    #[inline]
    fn find_origin(&self, url: &Url<'_>) -> Option<u32> {
        let host = url.host().as_bytes();
        self.origins.find(self.keys.hash(url.port().into(), host), |row| {
            (row.port, row.https) == (url.port(), url.is_https()) && row.host.get(&self.pool) == host
        })
    }

    fn add_origin(&mut self, url: &Url<'_>) -> Result<u32, Full> {
        self.origins.make_room(|row| row.hash(&self.keys, &self.pool))?;
        let host = Name::new(url.host(), &mut self.pool)?;
        let row = OriginRow { host, port: url.port(), https: url.is_https(), ..OriginRow::default() };
        Ok(self.origins.add(row, |row| row.hash(&self.keys, &self.pool)))
    }

    fn remove_origin(&mut self, id: u32) {
        if let Some(row) = self.origins.remove(id, |row| row.hash(&self.keys, &self.pool)) {
            self.pool.release(row.host.pooled());
            self.pool.release(row.rules);
        }
    }

    #[inline]
    fn origin(&self, id: u32) -> &Origin {
        &self.origins[id].origin
    }

    #[inline]
    fn origin_mut(&mut self, id: u32) -> &mut Origin {
        &mut self.origins[id].origin
    }

    #[inline]
    fn rules(&self, origin: u32) -> &[u8] {
        self.pool.get(self.origins[origin].rules)
    }

    fn set_rules(&mut self, origin: u32, bytes: &[u8]) -> Result<(), Full> {
        self.pool.replace(&mut self.origins[origin].rules, bytes)
    }

    #[inline]
    fn block(&mut self, key: u64) -> Result<&mut Block, Full> {
        let hash = self.keys.hash_number(key);
        let row = match self.blocks.find_entry(hash, |row| { row.key } == key) {
            Ok(found) => found.into_mut(),
            Err(absent) => {
                let (blocks, rehash) = (absent.into_table(), |row: &BlockRow| self.keys.hash_number(row.key));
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
