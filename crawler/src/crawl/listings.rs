//! Paging through a shop's API, and telling whether its list was complete.

use std::collections::HashMap;

use anyhow::Result;
use mannerly_extract::feed::Summary;
use mannerly_extract::{Offer, Source};
use mannerly_std::Response;
use mannerly_store::Database;
use mannerly_store::catalog::frontier::{Found, Role};
use mannerly_store::catalog::offers::short_key;
use url::Url;

use super::frontier::rank;

/// Shopify answers 400 once the page number times the page size exceeds this.
const SHOPIFY_CEILING: usize = 25_000;

/// What this run has read of each list. A page that answered 304, or came before a restart, is not in it.
#[derive(Default)]
pub struct Listings(HashMap<Name, Listing>);

/// A list's address without its paging, and whether it lists WooCommerce's variations.
type Name = (Url, bool);

#[derive(Default)]
struct Listing {
    /// Each item's id, with its brand if variations may need that.
    items: HashMap<String, Option<String>>,
    /// How many items there were before the page that is being read.
    items_before: usize,
    /// The pages up to this one have all been read.
    read_to: usize,
    is_complete: bool,
}

/// What follows from a page.
#[derive(Default)]
pub struct Turn {
    pub next: Vec<Found>,
    /// Why the list cannot be read to its end.
    pub fault: Option<String>,
}

/// The address of a feed, which may turn out to be a page of an API.
pub struct Place {
    url: Url,
    name: Name,
}

impl Place {
    pub fn new(url: Url) -> Self {
        let is_variations = url.query_pairs().any(|(key, value)| key == "type" && value == "variation");
        Self { name: (with(&url, &[("per_page", ""), ("type", ""), ("page", "")]), is_variations), url }
    }

    fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.parameter(name)?.parse().ok()
    }
}

impl Listings {
    /// Notes an API's offer, and gives a variation its parent's brand. WooCommerce goes on listing the
    /// variations of a product that is no longer published, and those give `None`.
    pub fn admit(
        &mut self,
        place: &Place,
        mut offer: Offer,
        database: &Database,
        site: &str,
    ) -> Result<Option<Offer>> {
        let Some(id) = offer.item_id.clone().filter(|_| offer.source.is_some_and(is_api)) else {
            return Ok(Some(offer));
        };
        let brand = offer.brand.clone().filter(|_| offer.source == Some(Source::Woocommerce));
        self.0.entry(place.name.clone()).or_default().items.insert(id, brand);
        let Some(parent) = &offer.variant_of else { return Ok(Some(offer)) };
        let products = self.0.get(&(place.name.0.clone(), false));
        let brand = match products.and_then(|products| products.items.get(parent)) {
            Some(brand) => brand.clone(),
            None if offer.cannot_be_bought || products.is_some_and(|products| products.is_complete) => {
                return Ok(None);
            }
            None => {
                let stored = database.offer_by_key(&short_key(&[site, parent]))?;
                stored.and_then(|row| serde_json::from_str::<Offer>(&row.facts).ok()?.brand)
            }
        };
        offer.brand = offer.brand.or(brand);
        Ok(Some(offer))
    }

    /// To be called once a page's offers have been admitted.
    pub fn turn(&mut self, place: &Place, summary: &Summary, response: &Response) -> Turn {
        if !is_api(summary.source) {
            return Turn::default();
        }
        let (page, items) = (place.number("page").unwrap_or(1), summary.items);
        let listing = self.0.entry(place.name.clone()).or_default();
        let known = listing.items.len();
        let is_repeat =
            std::mem::replace(&mut listing.items_before, known) == known && known > 0 && items > 0;
        if page == listing.read_to + 1 {
            listing.read_to = page;
        }
        let next = page.saturating_add(1);
        let repeats =
            || Some(format!("page {page} repeats an earlier page, so the rest of the list cannot be read"));
        let (has_more, fault) = if summary.source == Source::Shopify {
            let size = place.number("limit").unwrap_or(30).min(250);
            match () {
                // A server that ignores the page number has nothing more if its one page is not full.
                () if is_repeat => (false, repeats().filter(|_| items >= size)),
                () if items > 0 && next.saturating_mul(size) > SHOPIFY_CEILING => {
                    let advice = "give the site a product feed to get the rest";
                    (false, Some(format!("Shopify lists no more than 25,000 products; {advice}")))
                }
                // Hidden products are taken out after paging, so only an empty page is the last.
                () => (items > 0, None),
            }
        } else {
            let header = |name| response.header(name).and_then(|value| value.trim().parse::<usize>().ok());
            let (total, size) = (header("x-wp-total"), place.number("per_page").unwrap_or(10));
            let pages = header("x-wp-totalpages").or(total.map(|total| total.div_ceil(size.max(1))));
            let has_more = items > 0 && pages.map_or(items >= size, |pages| page < pages);
            match total {
                _ if is_repeat => (false, repeats()),
                Some(total) if page > 1 && page.saturating_mul(items) > total => (false, repeats()),
                Some(total) if !has_more && listing.read_to == page && known < total => (
                    false,
                    Some(format!("the list ended after {known} products, but X-WP-Total says {total}")),
                ),
                _ => (has_more, None),
            }
        };
        listing.is_complete = !has_more && fault.is_none() && listing.read_to == page;

        let found = |url: Url, rank| Found { url: url.into(), role: Role::Feed, depth: 0, rank };
        let own_rank = if place.name.1 { rank::VARIATIONS } else { rank::FEED };
        let mut turn = Turn { next: Vec::new(), fault };
        turn.next.extend(has_more.then(|| found(with(&place.url, &[("page", &next.to_string())]), own_rank)));
        if summary.has_variations && place.parameter("type").is_none() {
            let first = with(&place.url, &[("per_page", "100"), ("type", "variation"), ("page", "1")]);
            turn.next.push(found(first, rank::VARIATIONS));
        }
        turn
    }
}

fn is_api(source: Source) -> bool {
    matches!(source, Source::Shopify | Source::Woocommerce)
}

/// Sets parameters, and leaves the others as they are written.
fn with(url: &Url, parameters: &[(&str, &str)]) -> Url {
    let is_set = |pair: &str| parameters.iter().any(|(name, _)| pair.split('=').next() == Some(name));
    let kept = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty() && !is_set(pair));
    let set = parameters.iter().map(|(name, value)| format!("{name}={value}"));
    let mut url = url.clone();
    url.set_query(Some(&kept.map(str::to_owned).chain(set).collect::<Vec<_>>().join("&")));
    url
}
