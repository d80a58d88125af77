//! schema.org Menu, in JSON-LD and microdata.

use std::collections::HashSet;

use scraper::Html;
use serde_json::Value;

use crate::product::graph::{Graph, Node};
use crate::product::microdata;
use crate::{Context, Error, Offer, Source, html};

const MAX_DEPTH: usize = 64;

/// Nothing unless some dish has a price.
pub(super) fn offers(source: &str, page: &Html, context: &Context) -> Result<Vec<Offer>, Error> {
    let found = read(&html::json_ld(source), context)?;
    if found.is_empty() { read(&microdata::items(page)?, context) } else { Ok(found) }
}

fn read(blocks: &[Value], context: &Context) -> Result<Vec<Offer>, Error> {
    let graph = Graph::new(blocks);
    let mut reader = Reader { context, visited: HashSet::new(), offers: Vec::new() };
    // Sections first, so that a dish which is defined apart from its section still gets it.
    for sections_only in [true, false] {
        reader.visited.retain(|&(_, is_dish)| is_dish);
        graph.roots(blocks).for_each(|root| reader.walk(root, None, sections_only, 0));
    }
    graph.finish()?;
    let has_prices = reader.offers.iter().any(|offer| offer.price.is_some());
    Ok(if has_prices { reader.offers } else { Vec::new() })
}

struct Reader<'a> {
    context: &'a Context,
    /// Each node, and whether it is a dish.
    visited: HashSet<(*const Value, bool)>,
    offers: Vec<Offer>,
}

impl Reader<'_> {
    fn walk(&mut self, node: Node, section: Option<&str>, sections_only: bool, depth: usize) {
        let is_dish = node.is_a(&["MenuItem"]);
        let must_wait = is_dish && sections_only && section.is_none();
        if depth > MAX_DEPTH
            || !node.value.is_object()
            || must_wait
            || !self.visited.insert((node.value, is_dish))
        {
            return;
        }
        if is_dish {
            self.dish(node, section);
        }
        let own = node.is_a(&["MenuSection"]).then(|| node.text(&["name"])).flatten();
        for child in node.children() {
            self.walk(child, own.as_deref().or(section), sections_only, depth + 1);
        }
    }

    fn dish(&mut self, item: Node, section: Option<&str>) {
        let Some(name) = item.text(&["name"]).filter(|_| item.spend_on_offer()) else { return };
        let dish = Offer {
            name: Some(name),
            section: section.map(str::to_owned),
            url: self.context.url.as_ref().map(ToString::to_string),
            source: Some(Source::MenuMarkup),
            ..Offer::default()
        };
        let before = self.offers.len();
        for offer in item.all("offers").take_while(|offer| offer.spend_on_offer()).chain([item]) {
            let holders = || [offer].into_iter().chain(offer.first("priceSpecification"));
            let amount = |name| holders().find_map(|holder| holder.amount(name));
            let Some(price) = amount("price").or_else(|| amount("lowPrice")) else { continue };
            let currency = holders().find_map(Node::currency).or(self.context.currency.as_deref());
            self.offers.push(Offer {
                price: Some(price).filter(|price| !price.is_zero()),
                currency: currency.map(str::to_owned),
                from_price: amount("price").is_none().then_some(true),
                quantity: offer.text(&["name"]).filter(|label| Some(label) != dish.name.as_ref()),
                ..dish.clone()
            });
        }
        if self.offers.len() == before {
            self.offers.push(dish);
        }
    }
}
