//! Storing a feed of any size. Only the offers that differ from the stored ones are written, in key order.
//!
//! An offer that stays the same follows its feed: it counts as seen whenever the feed was read. Once a
//! reading lacks it, it is detached, and keeps the time and receipt of the last reading that held it.

use std::hash::{BuildHasher, RandomState};

use super::changes::logged;
use super::frontier::RunId;
use super::identity::{Known, identify};
use super::offers::{NewOffer, Sighting};
use super::pending::hold_price;
use super::publishing::{Update, index_gtin, publish};
use super::sites::has_opted_out;
use crate::Database;
use crate::sort::Sorter;
use crate::sql::{Result, Sql, Value, params};

/// Rows in one transaction of a bulk write. Between two, others may write and the crawl may stop.
pub(super) const BATCH: usize = 2000;

/// Offers as `o`, and as `f` the feed that each follows. `COALESCE(f.seen_at, o.seen_at)` is when an offer was
/// last seen, and likewise for `seen_run` and `receipt`.
pub(super) const WITH_FEED: &str = "offers o LEFT JOIN feeds f
    ON o.follows_feed = 1 AND f.site = o.site AND f.page = o.page AND f.receipt >= o.receipt";

/// Says whether to stop. Once it has said so, it must go on saying so.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// What a reading has shown of a stored offer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    Nothing,
    Same,
    Changed,
}

/// One reading of a feed, or of a page of an API. Nothing is written before [`save`](Self::save).
pub struct FeedUpdate<'a> {
    database: &'a Database,
    seen: Sighting<'a>,
    stop: Stop<'a>,
    stored: Digests,
    changed: Sorter<NewOffer>,
    gtins: Sorter<String>,
}

/// The offers that follow a feed, at nine bytes each.
#[derive(Default)]
struct Digests {
    hasher: RandomState,
    sorted: Vec<u64>,
    shown: Vec<Shown>,
}

impl Digests {
    fn of(&self, key: &str, facts: &str, variant_of: &Option<String>) -> u64 {
        self.hasher.hash_one((key, facts, variant_of))
    }

    fn shown(&mut self, digest: u64) -> Option<&mut Shown> {
        self.sorted.binary_search(&digest).ok().map(|at| &mut self.shown[at])
    }
}

#[doc(hidden)]
impl Database {
    /// Begins to store a feed.
    pub fn update_feed<'a>(&'a self, seen: Sighting<'a>, stop: Stop<'a>) -> Result<FeedUpdate<'a>> {
        let (mut stored, mut after) = (Digests::default(), String::new());
        while !stop() {
            let mut batch = self.read(|sql| followers(sql, seen, &after, &stored))?;
            stored.sorted.extend(batch.iter().map(|(_, digest)| digest));
            match batch.pop() {
                Some((key, _)) if batch.len() + 1 == BATCH => after = key,
                _ => break,
            }
        }
        stored.sorted.sort_unstable();
        stored.shown = vec![Shown::Nothing; stored.sorted.len()];
        Ok(FeedUpdate {
            database: self,
            seen,
            stop,
            stored,
            changed: Sorter::default(),
            gtins: Sorter::default(),
        })
    }
}

impl FeedUpdate<'_> {
    /// Takes the feed's next offer.
    pub fn push(&mut self, offer: &NewOffer) -> Result<()> {
        for key in [&offer.key].into_iter().chain(&offer.spare_key) {
            if let Some(shown) = self.stored.shown(self.stored.of(key, &offer.facts, &offer.variant_of)) {
                *shown = Shown::Same;
                return Ok(());
            }
        }
        if let Some(gtin) = offer.padded_gtin() {
            self.gtins.push(&gtin, &offer.key)?;
        }
        Ok(self.changed.push(&offer.key, offer)?)
    }

    /// Writes the differences, and says whether it got to the end. If it was stopped, the offers that it has
    /// not written stay as the previous reading left them. A price that moves by `price_factor` is held back.
    pub fn save(self, price_factor: u32) -> Result<bool> {
        let Self { database, seen, stop, mut stored, changed, gtins } = self;
        let Sighting { at: RunId { site, run }, page, receipt, now } = seen;

        let mut gtins = gtins.finish()?;
        while let batch @ [_, ..] = &gtins.take(BATCH)?[..]
            && !stop()
        {
            database.write_unless_opted_out(site, |sql| {
                batch.iter().try_for_each(|(gtin, key)| index_gtin(sql, gtin, site, key))
            })?;
        }

        let mut changed = changed.finish()?;
        while let batch @ [_, ..] = &changed.take(BATCH)?[..]
            && !stop()
        {
            database.write_unless_opted_out(site, |sql| {
                write_changed(sql, seen, batch, price_factor, &mut stored)
            })?;
        }

        let mut after = stored.shown.contains(&Shown::Nothing).then(String::new);
        while let Some(key) = after.take().filter(|_| !stop()) {
            after = database.write(|sql| detach_missing(sql, seen, &key, &mut stored))?;
        }

        if stop() {
            return Ok(false);
        }
        database.write_unless_opted_out(site, |sql| {
            let text = "INSERT INTO feeds VALUES ($1, $2, $3, $4, $5)
                ON CONFLICT (site, page) DO UPDATE SET seen_at = $3, seen_run = $4, receipt = $5";
            sql.execute(text, params![site, page.url, now, run, receipt]).map(drop)
        })?;
        Ok(true)
    }
}

#[doc(hidden)]
impl Database {
    fn write_unless_opted_out(
        &self,
        site: &str,
        mut work: impl FnMut(&mut Sql<'_>) -> Result<()>,
    ) -> Result<()> {
        self.write(|sql| if has_opted_out(sql, site)? { Ok(()) } else { work(sql) })
    }
}

fn write_changed(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    batch: &[(String, NewOffer)],
    price_factor: u32,
    stored: &mut Digests,
) -> Result<()> {
    forget_validators(sql, seen)?;
    let ([(first, _), .., (last, _)] | [(first @ last, _)]) = batch else { return Ok(()) };
    let text = "SELECT 1 FROM offers WHERE site = $1 AND key BETWEEN $2 AND $3 LIMIT 1";
    // On a first reading, this one question answers for the whole batch.
    let are_new = sql.query_one(text, params![seen.at.site, first, last], |_| Ok(()))?.is_none();
    logged(sql, |sql, log| {
        // Of several items with one key the last counts, unless another of them is what is stored.
        for (_, offer) in batch.chunk_by(|one, next| one.0 == next.0).filter_map(<[_]>::last) {
            let (key, before) =
                if are_new { (offer.key.clone(), None) } else { identify(sql, seen, offer, false)? };
            let digest = |known: &Known| stored.of(&known.key, &known.facts, &known.variant_of);
            match before.as_ref().map(digest).and_then(|digest| stored.shown(digest)) {
                Some(Shown::Same) => continue,
                Some(shown) => *shown = Shown::Changed,
                None => {}
            }
            let update = Update { key: &key, offer, before: before.as_ref(), is_of_feed: true };
            if !hold_price(sql, seen, update, price_factor)? {
                publish(sql, log, seen.into(), update)?;
            }
        }
        Ok(())
    })
}

/// Goes through the next batch of followers, and gives the key to continue after.
fn detach_missing(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    after: &str,
    stored: &mut Digests,
) -> Result<Option<String>> {
    forget_validators(sql, seen)?;
    let mut batch = followers(sql, seen, after, stored)?;
    for (key, digest) in &batch {
        if stored.shown(*digest).is_some_and(|shown| *shown == Shown::Nothing) {
            detach(sql, "key = $2", params![seen.at.site, key])?;
        }
    }
    Ok(batch.pop().map(|(key, _)| key))
}

/// Until this reading is saved whole, a 304 would vouch for a mixture of two.
fn forget_validators(sql: &mut Sql<'_>, seen: Sighting<'_>) -> Result<()> {
    let text = "UPDATE pages SET etag = NULL, last_modified = NULL
        WHERE site = $1 AND url = $2 AND COALESCE(etag, last_modified) IS NOT NULL";
    sql.execute(text, params![seen.at.site, seen.page.url]).map(drop)
}

/// The key and digest of the next offers that follow the feed.
fn followers(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    after: &str,
    digests: &Digests,
) -> Result<Vec<(String, u64)>> {
    let text = "SELECT key, facts, variant_of FROM offers
        WHERE site = $1 AND page = $2 AND key > $3 AND follows_feed = 1 ORDER BY key LIMIT $4";
    sql.query(text, params![seen.at.site, seen.page.url, after, BATCH as u64], |row| {
        let key: String = row.get(0)?;
        let digest = digests.of(&key, &row.get::<String>(1)?, &row.get(2)?);
        Ok((key, digest))
    })
}

/// Makes the offers of the site `$1` that meet a condition keep what their feed says of them now. Do this before
/// an offer leaves its page.
pub(super) fn detach(sql: &mut Sql<'_>, condition: &str, params: &[Value<'_>]) -> Result<()> {
    let inherit = |column: &str| {
        format!(
            "{column} = COALESCE((SELECT f.{column} FROM feeds f
                WHERE f.site = $1 AND f.page = offers.page AND f.receipt >= offers.receipt), {column})"
        )
    };
    let columns = ["seen_at", "seen_run", "receipt"].map(inherit).join(", ");
    let text = format!(
        "UPDATE offers SET follows_feed = 0, {columns} WHERE site = $1 AND follows_feed = 1 AND {condition}"
    );
    sql.execute(&text, params).map(drop)
}
