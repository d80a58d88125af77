//! Offers as they are stored, each under a key that lasts.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use mannerly_extract::{Offer, Source, links};
use mannerly_std::policy::Goods;
use mannerly_store::catalog::offers::{NewOffer, short_key};
use url::Url;

use super::{Reader, facts};

/// The item ids that one feed has used so far, as hashes so that a long feed costs little memory.
#[derive(Default)]
pub struct FeedIds {
    hasher: RandomState,
    /// Sorted, because a set takes up to three times the room.
    earlier: Vec<u64>,
    recent: HashSet<u64>,
}

impl FeedIds {
    /// Says whether the id is new.
    fn insert(&mut self, id: &str) -> bool {
        if self.recent.len() >= (self.earlier.len() / 10).max(100_000) {
            self.earlier.extend(self.recent.drain());
            self.earlier.sort_unstable();
        }
        let hash = self.hasher.hash_one(id);
        self.earlier.binary_search(&hash).is_err() && self.recent.insert(hash)
    }
}

impl Reader<'_> {
    /// The offers of one page as they are stored. Twins are told apart by their order. Dishes that are twins
    /// are first told apart by their price, or else one would inherit the history of the other.
    pub fn rows(&self, from: &Url, offers: Vec<Offer>) -> serde_json::Result<Vec<NewOffer>> {
        let alone = (offers.len() == 1 && self.job.what == Goods::Products).then(|| links::canonical(from));
        let key = |offer: &Offer| self.key(offer.as_read.as_deref().unwrap_or(offer), alone.as_ref());
        let keys: Vec<String> = offers.iter().map(key).collect();
        let is_menu = self.job.what == Goods::Menus;
        let mut seen = HashSet::new();
        let shared: HashSet<&String> = keys.iter().filter(|key| is_menu && !seen.insert(*key)).collect();
        let mut twins: HashMap<String, u32> = HashMap::new();
        let rows = offers.into_iter().zip(&keys).enumerate().map(|(position, (offer, key))| {
            let mut key = match offer.price.filter(|_| shared.contains(key)) {
                Some(price) => short_key(&[key, "price", &price.normalize().to_string()]),
                None => key.clone(),
            };
            let count = twins.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            if *count > 0 {
                key = short_key(&[&key, &count.to_string()]);
            }
            self.row(key, offer, is_menu.then_some(position))
        });
        rows.collect()
    }

    /// An item of a feed as it is stored. Its id alone names it, unless the feed has used that id before.
    pub fn feed_row(
        &self,
        feed: &str,
        offer: Offer,
        read_at: u64,
        ids: &mut FeedIds,
    ) -> serde_json::Result<NewOffer> {
        let is_api = matches!(offer.source, Some(Source::Shopify | Source::Woocommerce));
        let id = offer.item_id.as_ref().filter(|id| is_api || ids.insert(id));
        let key = id.map_or_else(|| self.key(&offer, None), |id| short_key(&[&self.entry.name, id]));
        let spare_key = id.filter(|_| !is_api).map(|id| short_key(&[feed, id]));
        let reprice_at = facts::reprice_at(&offer, (read_at / 1000).cast_signed());
        Ok(NewOffer { spare_key, reprice_at, ..self.row(key, offer, None)? })
    }

    /// An offer with what is known of its site.
    fn row(&self, key: String, mut offer: Offer, position: Option<usize>) -> serde_json::Result<NewOffer> {
        offer.vat_included = offer.vat_included.or(self.facts.vat_included);
        let condition = || serde_json::from_value(self.facts.condition.clone()?.into()).ok();
        offer.condition = offer.condition.or_else(condition);
        offer.chain = offer.chain.or_else(|| self.entry.chain.clone());
        offer.area = offer.area.or_else(|| self.entry.area.clone());
        if self.job.what != Goods::Products {
            offer.image_url = None;
        }
        Ok(NewOffer {
            key,
            spare_key: None,
            facts: facts::to_json(&offer, position)?,
            terms: facts::terms(&offer),
            reprice_at: None,
            url: offer.url,
            variant_of: offer.variant_of.map(|id| short_key(&[&self.entry.name, &id])),
            name: offer.name,
            gtin: offer.gtin,
        })
    }

    /// Made of what stays the same when the price changes, so that history and corrections follow the offer.
    /// `alone` is the page of which it is the only offer.
    fn key(&self, offer: &Offer, alone: Option<&Url>) -> String {
        let site = self.entry.name.as_str();
        let url = offer.url.as_deref().and_then(|url| Url::parse(url).ok()).map(|url| links::canonical(&url));
        // Some shops give every product the same address, so it counts only if it ends like the page's.
        let alone = alone.map(|page| url.as_ref().filter(|url| ending(url) == ending(page)).unwrap_or(page));
        let url = url.as_ref().map_or("", Url::as_str);
        match (offer.item_id.as_ref().or(offer.sku.as_ref()).or(offer.gtin.as_ref()), alone) {
            (Some(id), _) => short_key(&[site, url, id]),
            (None, Some(page)) => short_key(&[site, page.as_str(), ""]),
            (None, None) => {
                let [name, section, quantity, area] =
                    [&offer.name, &offer.section, &offer.quantity, &offer.area]
                        .map(|text| text.as_deref().unwrap_or_default());
                short_key(&[site, url, name, section, quantity, area])
            }
        }
    }
}

/// The last segment of the path, and the query.
fn ending(url: &Url) -> (Option<&str>, Option<&str>) {
    (url.path().trim_end_matches('/').rsplit('/').next(), url.query())
}
