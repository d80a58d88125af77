//! The watched products, and what was found for each so far.

use crate::{Error, Found, MAX_ID_BYTES, MAX_WATCHED, gtin};

/// Some of the watched products, one bit for each.
pub type Matches = u64;

pub struct Watched<'a> {
    ids: &'a [&'a str],
    /// Zero where the id is no GTIN.
    gtins: [u64; MAX_WATCHED],
    found: [Found; MAX_WATCHED],
}

impl<'a> Watched<'a> {
    pub fn new(ids: &'a [&'a str]) -> Result<Self, Error> {
        if ids.len() > MAX_WATCHED || ids.iter().any(|id| id.is_empty() || id.len() > MAX_ID_BYTES) {
            return Err(Error::BadWatchList);
        }
        let gtins =
            core::array::from_fn(|at| ids.get(at).and_then(|id| gtin::parse(id.as_bytes())).unwrap_or(0));
        Ok(Self { ids, gtins, found: [Found::NotListed; MAX_WATCHED] })
    }

    pub fn matches(&self, id: Option<&str>, gtin: Option<u64>) -> Matches {
        let is_match = |&at: &usize| Some(self.ids[at]) == id || Some(self.gtins[at]) == gtin;
        (0..self.ids.len()).filter(is_match).fold(0, |matches, at| matches | 1 << at)
    }

    pub fn note(&mut self, matches: Matches, new: Found) {
        for (_, found) in self.found.iter_mut().enumerate().filter(|(at, _)| matches >> at & 1 == 1) {
            *found = if *found == Found::NotListed || *found == new { new } else { Found::NoPrice };
        }
    }

    pub fn found(&self) -> &[Found] {
        &self.found[..self.ids.len()]
    }
}
