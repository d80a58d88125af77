//! The full-text index of offers. It follows the change log, so that a crawl need not write it.

use std::collections::BTreeSet;

use super::reports::{OF_CHANGES, OfferRow, offers_where};
use crate::Database;
use crate::sql::{Result, Sql, ToValue, Value, params};

/// Changes in one transaction. Between two, others may write.
const BATCH: u64 = 4000;
/// Offers that one statement fetches.
pub const HITS_AT_ONCE: usize = 100;
/// More would narrow a search no further.
const MOST_TRIGRAMS: usize = 40;

/// An offer's name, its codes and its address, spelt as they are searched.
pub type Texts = [String; 3];

/// An offer that a search found.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub site: String,
    pub key: String,
    id: u64,
}

/// Notes that an offer has changed without a row in the log.
pub(super) fn enqueue(sql: &mut Sql<'_>, site: &str, key: &str) -> Result<()> {
    sql.execute("INSERT INTO search_queue VALUES ($1, $2) ON CONFLICT DO NOTHING", params![site, key])
        .map(drop)
}

/// The last change that the index holds, and the last that there is.
fn progress(sql: &mut Sql<'_>) -> Result<(u64, u64)> {
    let text = "SELECT last_change, COALESCE((SELECT last FROM counters WHERE name = 'changes'), 0) FROM search_progress";
    Ok(sql.query_one(text, params![], |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
}

#[doc(hidden)]
impl Database {
    /// How many changes the index has yet to take in.
    pub fn search_backlog(&self) -> Result<u64> {
        self.read(|sql| {
            let (done, latest) = progress(sql)?;
            let queued = sql.query_one("SELECT COUNT(*) FROM search_queue", params![], |row| row.get(0))?;
            Ok(latest.saturating_sub(done) + queued.unwrap_or(0))
        })
    }

    /// Takes the next few changes into the index, and gives their number.
    pub fn update_search(&self, texts: impl Fn(OfferRow) -> Option<Texts>) -> Result<u64> {
        const QUEUED: &str = "SELECT site, key FROM search_queue ORDER BY site, key LIMIT $1";
        // No other write may come between reading an offer and noting it as done.
        self.write_synced(|sql| {
            let (done, latest) = progress(sql)?;
            let last = latest.min(done + BATCH);
            let (offers, count) = if done < last {
                sql.execute("UPDATE search_progress SET last_change = $1", params![last])?;
                (offers_where(sql, OF_CHANGES, params![done + 1, last])?, last - done)
            } else {
                let offers = offers_where(sql, &format!("(o.site, o.key) IN ({QUEUED})"), params![BATCH])?;
                (
                    offers,
                    sql.execute(
                        &format!("DELETE FROM search_queue WHERE (site, key) IN ({QUEUED})"),
                        params![BATCH],
                    )?,
                )
            };
            let offers =
                offers.into_iter().filter_map(|row| Some((row.site.clone(), row.key.clone(), texts(row)?)));
            self.index(sql, offers).map(|()| count)
        })
    }

    fn index(&self, sql: &mut Sql<'_>, offers: impl Iterator<Item = (String, String, Texts)>) -> Result<()> {
        let mut fresh = Vec::new();
        for (site, key, [name, codes, address]) in offers {
            let words = format!(" {name} {codes} {address}");
            let text = "SELECT words FROM search_texts WHERE site = $1 AND key = $2";
            match sql.query_one(text, params![site, key], |row| row.get::<String>(0))? {
                Some(stored) if stored == words => continue,
                Some(_) => {
                    sql.execute("DELETE FROM search_texts WHERE site = $1 AND key = $2", params![site, key])?
                }
                None => 0,
            };
            let name_end = 1 + name.chars().count() as u64;
            fresh.push((site, key, words, name_end, name_end + 1 + codes.chars().count() as u64));
        }
        let last = sql
            .query_one("SELECT COALESCE(MAX(id), 0) FROM search_texts", params![], |row| row.get::<u64>(0))?;
        for (site, key, words, name_end, codes_end) in fresh {
            let text = "INSERT INTO search_texts (site, key, words, name_end, codes_end) VALUES ($1, $2, $3, $4, $5)";
            sql.execute(text, params![site, key, words, name_end, codes_end])?;
        }
        if self.is_folder() {
            // In one statement, because FTS5 writes a new segment of its index for each.
            let text =
                "INSERT INTO search_index (rowid, words) SELECT id, words FROM search_texts WHERE id > $1";
            sql.execute(text, params![last])?;
        }
        Ok(())
    }

    /// The offers whose texts hold all these words, best first. A word counts for most in the name, then in the
    /// codes, then in the address, and for more where it begins a word. Among equals, short names come first.
    pub fn search(&self, site: Option<&str>, words: &[String]) -> Result<Vec<Hit>> {
        let (place, indexed, quote, and) = match self.is_folder() {
            true => ("instr", "id IN (SELECT rowid FROM search_index WHERE search_index MATCH $1)", '"', " "),
            false => ("strpos", "trigrams(words) @@ CAST($1 AS tsquery)", '\'', " & "),
        };
        let trigrams =
            trigrams(words).into_iter().take(MOST_TRIGRAMS).map(|trigram| format!("{quote}{trigram}{quote}"));
        let (query, site) = (trigrams.collect::<Vec<_>>().join(and), site.unwrap_or_default());
        let mut condition =
            format!("$2 IN (site, '') AND {}", if query.is_empty() { "$1 = ''" } else { indexed });
        let mut rank = String::from("name_end");
        for number in (3..).take(words.len()) {
            let (anywhere, at_start) =
                (format!("{place}(words, ${number})"), format!("{place}(words, ' ' || ${number})"));
            condition += &format!(" AND {anywhere} > 0");
            rank += &format!(
                " + 10000 * CASE WHEN {at_start} BETWEEN 1 AND name_end THEN 0 WHEN {anywhere} <= name_end THEN 1
                    WHEN {anywhere} <= codes_end THEN 10 ELSE 100 END"
            );
        }
        let text =
            format!("SELECT site, key, id FROM search_texts WHERE {condition} ORDER BY {rank}, site, key");
        let values: Vec<_> = [query.to_value(), site.to_value()]
            .into_iter()
            .chain(words.iter().map(ToValue::to_value))
            .collect();
        self.read(|sql| {
            sql.query(&text, &values, |row| Ok(Hit { site: row.get(0)?, key: row.get(1)?, id: row.get(2)? }))
        })
    }

    /// The offers of at most [`HITS_AT_ONCE`] hits, in their order.
    pub fn offers_of_hits(&self, hits: &[Hit]) -> Result<Vec<OfferRow>> {
        let slots: Vec<_> = (1..=HITS_AT_ONCE).map(|number| format!("${number}")).collect();
        let condition = format!(
            "(o.site, o.key) IN (SELECT site, key FROM search_texts WHERE id IN ({}))",
            slots.join(",")
        );
        let ids = hits.iter().map(|hit| hit.id.to_value()).chain(std::iter::repeat(Value::Integer(0)));
        let ids: Vec<_> = ids.take(HITS_AT_ONCE).collect();
        let mut offers = self.read(|sql| offers_where(sql, &condition, &ids))?;
        let take = |hit: &Hit| {
            Some(
                offers.swap_remove(offers.iter().position(|row| row.key == hit.key && row.site == hit.site)?),
            )
        };
        Ok(hits.iter().filter_map(take).collect())
    }
}

/// The runs of three characters, but for those that would need escaping in a query.
fn trigrams(words: &[String]) -> BTreeSet<String> {
    let is_plain = |letter: &char| !letter.is_control() && !matches!(letter, '"' | '\'' | '\\');
    let words: Vec<Vec<char>> = words.iter().map(|word| word.chars().collect()).collect();
    words
        .iter()
        .flat_map(|word| word.windows(3))
        .filter(|run| run.iter().all(is_plain))
        .map(String::from_iter)
        .collect()
}
