//! Finding offers by words, whatever their case and accents, or by a link.

use std::ops::ControlFlow;
use std::time::Duration;

use mannerly_extract::Offer;
use mannerly_store::Database;
use mannerly_store::catalog::search::{HITS_AT_ONCE, Hit, Texts};
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::Admin;
use super::link::Link;
use super::offers::{Entry, Search, Visit};
use crate::output::note;
use crate::usage::Usage;

const MOST_WORDS: usize = 50;
/// Indexing more changes than this takes long enough to be worth a word.
const LONG_BACKLOG: u64 = 50_000;

/// Text in the one spelling in which it is searched: `Crème` becomes `creme`, and `Größe` becomes `grosse`.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        match letter {
            // Accents and the soft hyphen. The marks of other scripts are parts of their letters.
            '\u{300}'..='\u{36f}' | '\u{ad}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            '’' => folded.push('\''),
            letter => folded.push(letter),
        }
    }
    folded
}

/// A brand or a manufacturer's code without the spaces and dashes that shops differ in.
pub fn bare_code(text: &str) -> String {
    fold(text).replace(|c: char| !c.is_alphanumeric() && c != '+', "")
}

/// What an entry is found by: its name, its brand and codes, and its address.
fn texts(entry: &Entry) -> Texts {
    let Offer { name, brand, sku, gtin, item_id, model, .. } = &entry.offer;
    let bare_model = model.as_deref().map(bare_code);
    let codes = [brand, sku, gtin, item_id, model, &bare_model].into_iter().flatten().chain([&entry.row.key]);
    let address = entry.offer.url.as_ref().unwrap_or(&entry.row.page);
    let address = percent_decode_str(address).decode_utf8_lossy();
    [name.as_deref().unwrap_or_default(), &codes.map(String::as_str).collect::<Vec<_>>().join(" "), &address]
        .map(fold)
}

/// Takes in the changes so far, with a pause after each batch in which a crawl can write.
pub fn update_index(database: &Database, pause: Duration) -> anyhow::Result<()> {
    let mut backlog = database.search_backlog()?;
    if backlog > LONG_BACKLOG {
        note(format_args!("Adding {backlog} changes to the search index. Later searches are quick."));
    }
    while backlog > 0 {
        let done = database.update_search(|row| Entry::read(row).ok().as_ref().map(texts))?;
        backlog = if done == 0 { 0 } else { backlog.saturating_sub(done) };
        std::thread::sleep(if backlog > 0 { pause } else { Duration::ZERO });
    }
    Ok(())
}

impl Admin {
    /// Visits the offers that hold the search's words, or that it is a link to.
    pub(super) fn find(&self, search: &Search<'_>, visit: Visit<'_>) -> anyhow::Result<()> {
        let words: Vec<_> = fold(search.words).split_whitespace().map(str::to_owned).collect();
        if words.len() > MOST_WORDS {
            return Err(Usage(format!("a search can have at most {MOST_WORDS} words")).into());
        }
        update_index(&self.database, Duration::from_millis(20))?;
        let mut hits = self.database.search(search.site, &words)?;
        if let Some(link) = Link::parse(search.words).filter(|_| words.len() == 1) {
            let leads = |entry: &Entry| link.leads_to(entry.offer.url.as_deref(), &entry.row.page);
            let path = fold(&percent_decode_str(link.path()).decode_utf8_lossy());
            let site = mannerly_std::site_of(search.words.trim());
            if let Some(site) = site.filter(|site| search.site.is_none_or(|wanted| wanted == site)) {
                let mut linked = Vec::new();
                for hits in self.database.search(Some(&site), &[path])?.chunks(HITS_AT_ONCE) {
                    for row in self.database.offers_of_hits(hits)? {
                        let entry = Entry::read(row)?;
                        linked.extend(
                            hits.iter().find(|hit| hit.key == entry.row.key && leads(&entry)).cloned(),
                        );
                    }
                }
                if hits.is_empty() && linked.is_empty() {
                    // The index does not know which list or feed an offer was read from.
                    let mut visit =
                        |entry| if leads(&entry) { visit(entry) } else { Ok(ControlFlow::Continue(())) };
                    return self.scan(Some(&site), search.after.unwrap_or_default(), &mut visit);
                }
                linked.sort();
                hits.retain(|hit| linked.binary_search(hit).is_err());
                hits.splice(..0, linked);
            }
        }
        if let Some(after) = search.after {
            hits.retain(|hit| (hit.site.as_str(), hit.key.as_str()) > after);
            hits.sort();
        }
        self.visit_hits(&hits, visit)
    }

    fn visit_hits(&self, hits: &[Hit], visit: Visit<'_>) -> anyhow::Result<()> {
        for hits in hits.chunks(HITS_AT_ONCE) {
            for row in self.database.offers_of_hits(hits)? {
                if visit(Entry::read(row)?)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Keeps the index up to date until the process ends, so that no search has to wait for it.
pub fn keep_index_fresh(database: Database) -> std::io::Result<()> {
    let work = move || {
        loop {
            // The next search tries again, and shows the error.
            let _ = update_index(&database, Duration::from_millis(200));
            std::thread::sleep(Duration::from_mins(1));
        }
    };
    std::thread::Builder::new().spawn(work).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_agree() {
        let pairs = [
            ("Crème Brûlée", "creme brulee"),
            ("Cre\u{300}me", "CRÈME"),
            ("Größe", "GRÖSSE"),
            ("ΟΔΌΣ", "οδος"),
        ];
        for (one, other) in pairs {
            assert_eq!(fold(one), fold(other));
        }
        assert_ne!(fold("ガ"), fold("カ"));
    }
}
