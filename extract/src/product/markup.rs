//! What a page's markup says of its product: JSON-LD, else microdata, else Open Graph.

use scraper::Html;
use serde_json::Value;

use super::page::Page;
use super::{choose, fill, microdata, open_graph, schema};
use crate::{Error, Offer, Source, html};

pub(super) struct Markup {
    /// The product's offers that have a price.
    pub offers: Vec<Offer>,
    /// The entries of a list, each with an address of its own.
    pub listed: Vec<Offer>,
    /// What holds for the product as a whole.
    pub facts: Offer,
    pub open_graph: Offer,
    /// It gives the product a code, a stock or a currency, even if no price.
    pub is_identified: bool,
    pub is_product: bool,
}

impl Markup {
    /// `scripted` gives the JSON-LD that the page's scripts would add. A tree that is built on the way is left
    /// in `document`.
    pub fn read(
        page: &Page,
        scripted: Option<&impl Fn() -> Vec<Value>>,
        document: &mut Option<Html>,
    ) -> Result<Self, Error> {
        let read = |blocks: &[Value], source| {
            Ok::<_, Error>(choose::read(schema::products(blocks, page, source)?, page))
        };
        let mut reading = read(&page.json_ld.values, Source::JsonLd)?;
        let mentions = |words: &[&str]| words.iter().any(|word| page.text.contains(word));
        if let Some(scripted) = scripted.filter(|_| reading.offers.is_empty() && mentions(&["@context"])) {
            reading.add(read(&scripted(), Source::JsonLd)?);
        }
        if reading.offers.is_empty() && mentions(&["itemtype", "itemType", "ITEMTYPE"]) {
            let items = microdata::items(document.insert(html::parse_text(page.text)?))?;
            reading.add(read(&items, Source::Microdata)?);
        }
        let choose::Reading { facts, mut offers, listed } = reading;
        let is_identified = facts.as_ref().is_some_and(identifies_a_product);
        let is_product = is_identified || page.calls_itself_a_product();
        let (facts, open_graph) = (facts.unwrap_or_default(), open_graph::read(page));
        if offers.is_empty() && open_graph.price.is_some() && (is_product || listed.is_empty()) {
            offers.push(Offer { name: facts.name.clone(), ..open_graph.clone() });
        }
        Ok(Self { offers, listed, facts, open_graph, is_identified, is_product })
    }

    pub fn is_list(&self) -> bool {
        self.offers.is_empty() && !self.is_product && !self.listed.is_empty()
    }

    /// Fills in what the markup says of the product, whichever source gave its price.
    pub fn complete(&self, offers: &mut [Offer]) {
        let is_single = offers.len() == 1;
        for offer in offers {
            for other in [&self.facts, &self.open_graph] {
                if is_single && (other.price.is_none() || other.price == offer.price) {
                    fill(offer, other);
                } else {
                    let Offer { name, brand, image_url, url, .. } = other.clone();
                    fill(offer, &Offer { name, brand, image_url, url, ..Offer::default() });
                }
            }
        }
    }
}

/// Shops also call themselves a `Product`, to show their stars in search results.
fn identifies_a_product(facts: &Offer) -> bool {
    facts.sku.is_some() || facts.gtin.is_some() || facts.availability.is_some() || facts.currency.is_some()
}
