//! A store of fixed size, for a machine without an allocator.

use heapless::Vec;

use super::{Block, Full, Origin, Part, Site, Store};
use crate::Url;

const SITE_NAME: usize = 0;
const SITE_STRINGS: usize = 1 + Part::ALL.len();
const HOST: usize = 0;
const RULES: usize = 1;

/// A store for up to `SITES` sites, as many blocks, and `ORIGINS` origins.
///
/// Names, terms and compiled rules share `BYTES` bytes, so a site with few rules leaves room for one
/// with many. Lookups compare each name in turn, which suits a few dozen sites.
#[derive(Debug)]
pub struct FixedStore<const SITES: usize, const ORIGINS: usize, const BYTES: usize> {
    sites: Vec<(Site, [Span; SITE_STRINGS]), SITES>,
    origins: Vec<OriginRow, ORIGINS>,
    blocks: Vec<(u64, Block), SITES>,
    bytes: Vec<u8, BYTES>,
}

#[derive(Debug, Default)]
struct OriginRow {
    origin: Origin,
    strings: [Span; 2],
    port: u16,
    https: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl<const SITES: usize, const ORIGINS: usize, const BYTES: usize> Default
    for FixedStore<SITES, ORIGINS, BYTES>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<const SITES: usize, const ORIGINS: usize, const BYTES: usize> FixedStore<SITES, ORIGINS, BYTES> {
    /// An empty store. It can be a `static`, and the gate can borrow it, so it need not cross the stack.
    pub const fn new() -> Self {
        Self { sites: Vec::new(), origins: Vec::new(), blocks: Vec::new(), bytes: Vec::new() }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn get(&self, span: Span) -> &[u8] {
        self.bytes.get(span.start as usize..(span.start + span.length) as usize).unwrap_or_default()
    }

    /// Closes the hole that `old` leaves, and appends `new`.
    fn replace(&mut self, old: Span, new: &[u8]) -> Result<Span, Full> {
        let kept = self.bytes.len() - old.length as usize;
        if new.len() > BYTES - kept {
            return Err(Full);
        }
        self.bytes.copy_within((old.start + old.length) as usize.., old.start as usize);
        self.bytes.truncate(kept);
        let close_up = |spans: &mut [Span]| {
            spans.iter_mut().filter(|span| span.start > old.start).for_each(|span| span.start -= old.length);
        };
        self.sites.iter_mut().for_each(|(_, strings)| close_up(strings));
        self.origins.iter_mut().for_each(|row| close_up(&mut row.strings));
        self.bytes.extend_from_slice(new).map_err(|_| Full)?;
        Ok(if new.is_empty() {
            Span::default()
        } else {
            Span { start: kept as u32, length: new.len() as u32 }
        })
    }

    fn set_site_string(&mut self, id: usize, index: usize, bytes: &[u8]) -> Result<(), Full> {
        self.sites[id].1[index] = self.replace(self.sites[id].1[index], bytes)?;
        Ok(())
    }

    fn set_origin_string(&mut self, id: usize, index: usize, bytes: &[u8]) -> Result<(), Full> {
        self.origins[id].strings[index] = self.replace(self.origins[id].strings[index], bytes)?;
        Ok(())
    }
}

/// The first row that is wanted, or else a new one.
fn find_or_add<T: Default, const N: usize>(
    rows: &mut Vec<T, N>,
    is_wanted: impl Fn(&T) -> bool,
) -> Result<usize, Full> {
    match rows.iter().position(is_wanted) {
        Some(id) => Ok(id),
        None => rows.push(T::default()).map(|()| rows.len() - 1).map_err(|_| Full),
    }
}

impl<const SITES: usize, const ORIGINS: usize, const BYTES: usize> Store
    for FixedStore<SITES, ORIGINS, BYTES>
{
    fn find_site(&self, name: &str) -> Option<u32> {
        let found =
            self.sites.iter().position(|(_, strings)| self.get(strings[SITE_NAME]) == name.as_bytes());
        found.filter(|_| !name.is_empty()).map(|id| id as u32)
    }

    fn add_site(&mut self, name: &str) -> Result<u32, Full> {
        let id = find_or_add(&mut self.sites, |(_, strings)| strings[SITE_NAME].length == 0)?;
        self.set_site_string(id, SITE_NAME, name.as_bytes()).map(|()| id as u32)
    }

    fn remove_site(&mut self, id: u32) {
        for index in 0..SITE_STRINGS {
            // Nothing always fits.
            let _ = self.set_site_string(id as usize, index, &[]);
        }
        *self.site_mut(id) = Site::default();
    }

    fn site_ids(&self) -> u32 {
        self.sites.len() as u32
    }

    fn site_name(&self, id: u32) -> &str {
        core::str::from_utf8(self.get(self.sites[id as usize].1[SITE_NAME])).unwrap_or_default()
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn site(&self, id: u32) -> &Site {
        &self.sites[id as usize].0
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn site_mut(&mut self, id: u32) -> &mut Site {
        &mut self.sites[id as usize].0
    }

    fn part(&self, site: u32, part: Part) -> &[u8] {
        self.get(self.sites[site as usize].1[1 + part.index()])
    }

    fn set_part(&mut self, site: u32, part: Part, bytes: &[u8]) -> Result<(), Full> {
        self.set_site_string(site as usize, 1 + part.index(), bytes)
    }

    fn find_origin(&self, url: &Url<'_>) -> Option<u32> {
        let same = |row: &OriginRow| {
            (row.port, row.https) == (url.port, url.https)
                && self.get(row.strings[HOST]) == url.host.as_bytes()
        };
        self.origins.iter().position(same).filter(|_| !url.host.is_empty()).map(|id| id as u32)
    }

    fn add_origin(&mut self, url: &Url<'_>, _site: u32) -> Result<u32, Full> {
        let id = find_or_add(&mut self.origins, |row| row.strings[HOST].length == 0)?;
        self.set_origin_string(id, HOST, url.host.as_bytes())?;
        (self.origins[id].port, self.origins[id].https) = (url.port, url.https);
        Ok(id as u32)
    }

    fn remove_origin(&mut self, id: u32) {
        for index in [HOST, RULES] {
            // Nothing always fits.
            let _ = self.set_origin_string(id as usize, index, &[]);
        }
        *self.origin_mut(id) = Origin::default();
    }

    fn origin(&self, id: u32) -> &Origin {
        &self.origins[id as usize].origin
    }

    fn origin_mut(&mut self, id: u32) -> &mut Origin {
        &mut self.origins[id as usize].origin
    }

    fn rules(&self, origin: u32) -> &[u8] {
        self.get(self.origins[origin as usize].strings[RULES])
    }

    fn set_rules(&mut self, origin: u32, bytes: &[u8]) -> Result<(), Full> {
        self.set_origin_string(origin as usize, RULES, bytes)
    }

    fn block(&mut self, key: u64) -> Result<&mut Block, Full> {
        let at = find_or_add(&mut self.blocks, |(known, _)| *known == key)?;
        let row = &mut self.blocks[at];
        row.0 = key;
        Ok(&mut row.1)
    }

    fn retain_blocks(&mut self, keep: &mut dyn FnMut(&Block) -> bool) {
        for at in (0..self.blocks.len()).rev() {
            if !keep(&self.blocks[at].1) {
                self.blocks.swap_remove(at);
            }
        }
    }
}
