//! Finds the products in schema.org data, whether it came as JSON-LD or as microdata.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use url::Url;

use super::graph::{Graph, Node};
use super::page::Page;
use super::{fill, properties};
use crate::{Error, Offer, Source};

const PRODUCT_TYPES: &[&str] = &[
    "Product",
    "ProductGroup",
    "IndividualProduct",
    "ProductModel",
    "SomeProducts",
    "Vehicle",
    "Car",
    "Motorcycle",
    "Drug",
    "DietarySupplement",
];
/// These are products only when they are for sale.
const WORK_TYPES: &[&str] = &[
    "Book",
    "Audiobook",
    "Movie",
    "MusicAlbum",
    "VideoGame",
    "Game",
    "SoftwareApplication",
    "VisualArtwork",
];
/// The properties that lead from a page to what it offers. Reviews and related products are not among them.
const PATHS: [&str; 9] = [
    "@graph",
    "mainEntity",
    "about",
    "itemListElement",
    "item",
    "hasPart",
    "hasOfferCatalog",
    "object",
    "mainContentOfPage",
];
const MAX_DEPTH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Unstated,
    MainEntity,
    Listed,
}

pub(super) struct Product {
    pub role: Role,
    /// What holds for the product as a whole; no price.
    pub facts: Offer,
    /// Only those with a price.
    pub offers: Vec<Offer>,
    /// The addresses given for it and its offers.
    pub addresses: Vec<Url>,
    /// What names the group that it is a variant of.
    pub group: Option<String>,
}

pub(super) fn products(roots: &[Value], page: &Page, source: Source) -> Result<Vec<Product>, Error> {
    let graph = Graph::new(roots);
    let mut reader = Reader { page, source, seen: HashSet::new(), products: Vec::new() };
    graph.roots(roots).for_each(|root| reader.visit(root, Role::Unstated, 0));
    graph.finish()?;
    Ok(reader.products)
}

struct Reader<'a> {
    page: &'a Page<'a>,
    source: Source,
    seen: HashSet<*const Value>,
    products: Vec<Product>,
}

impl<'a> Reader<'a> {
    fn visit(&mut self, node: Node<'a>, role: Role, depth: usize) {
        if depth > MAX_DEPTH || !node.value.is_object() || !self.seen.insert(node.value) {
            return;
        }
        if node.is_a(PRODUCT_TYPES) || (node.is_a(WORK_TYPES) && node.first("offers").is_some()) {
            return self.add(node, offers_of(node), role);
        }
        if node.is_a(&["Offer", "AggregateOffer"]) {
            return self.add(node.first("itemOffered").unwrap_or(node), vec![node], role);
        }
        for path in PATHS {
            let role = match path {
                "itemListElement" => Role::Listed,
                "mainEntity" if role != Role::Listed => Role::MainEntity,
                _ => role,
            };
            for child in node.all(path) {
                let known = self.products.len();
                self.visit(child, role, depth + 1);
                // A list often gives the address on its entry rather than on the product.
                if let ("item", [product]) = (path, &mut self.products[known..])
                    && product.addresses.is_empty()
                    && let Some(url) = node.address("url").and_then(|url| self.page.resolve(&url))
                {
                    product.offers.iter_mut().for_each(|offer| offer.url = Some(url.to_string()));
                    product.addresses.push(url);
                }
            }
        }
    }

    fn add(&mut self, node: Node<'a>, own_offers: Vec<Node<'a>>, role: Role) {
        if !node.spend_on_offer() {
            return;
        }
        let mut facts = properties::facts(node, self.page);
        let parent = node.first("isVariantOf");
        if let Some(common) = parent.map(|parent| shared(&properties::facts(parent, self.page))) {
            facts.name = variant_name(common.name.as_deref(), facts.name);
            fill(&mut facts, &common);
        }
        let group = node
            .text(&["inProductGroupWithID"])
            .or_else(|| ["productGroupID", "@id"].iter().find_map(|name| parent?.first(name)?.scalar()));
        facts.parent.clone_from(&group);
        let as_parent = node.text(&["productGroupID"]).or(facts.sku.clone());
        let mut offers = Vec::new();
        for variant in
            node.all("hasVariant").chain(node.all("model").filter(|model| model.first("offers").is_some()))
        {
            self.seen.insert(variant.value);
            let mut own = properties::facts(variant, self.page);
            own.name = variant_name(facts.name.as_deref(), own.name);
            fill(&mut own, &Offer { parent: as_parent.clone(), ..shared(&facts) });
            offers.extend(self.priced(&mut own, offers_of(variant)));
        }
        offers.iter_mut().for_each(|offer| offer.is_variant = true);
        if offers.is_empty() {
            offers = self.priced(&mut facts, own_offers);
        }
        // An `@id` is often a bare fragment or a made-up path, so it counts only when it names this page.
        let ids = [node.address("@id"), node.address("mainEntityOfPage")];
        let ids =
            ids.iter().flatten().filter(|id| !id.starts_with('#')).filter_map(|id| self.page.resolve(id));
        let urls = offers.iter().chain([&facts]).filter_map(|offer| Url::parse(offer.url.as_ref()?).ok());
        let addresses = urls.chain(ids.filter(|id| self.page.is_at(id))).collect();
        self.products.push(Product { role, facts, offers, addresses, group });
    }

    /// One product's offers that have a price. What a lone offer without one says is added to `facts`.
    fn priced(&mut self, facts: &mut Offer, nodes: Vec<Node<'a>>) -> Vec<Offer> {
        let nodes = without_bulk_tiers(nodes);
        let mut offers = Vec::new();
        let mut ranges = Vec::new();
        for &node in &nodes {
            let whole = self.offer(node);
            let known = offers.len();
            for part in without_bulk_tiers(node.all("offers").collect()) {
                let mut part = self.offer(part);
                let terms = Offer {
                    currency: whole.currency.clone(),
                    availability: whole.availability,
                    condition: whole.condition,
                    ..Offer::default()
                };
                fill(&mut part, &terms);
                offers.extend(part.price.is_some().then_some(part));
            }
            match whole.price {
                None if nodes.len() == 1 && offers.is_empty() => {
                    fill(facts, &Offer { source: None, ..whole })
                }
                None => {}
                Some(_) if offers.len() > known || node.is_a(&["AggregateOffer"]) => ranges.push(whole),
                Some(_) => offers.push(whole),
            }
        }
        // A page with a range shows its lowest price first.
        match ranges.first() {
            Some(range) if !offers.is_empty() => offers.sort_by_key(|offer| offer.price != range.price),
            _ => offers.append(&mut ranges),
        }
        let is_single = offers.iter().all(|offer| {
            (&offer.sku, &offer.gtin, &offer.name, &offer.url)
                == (&offers[0].sku, &offers[0].gtin, &offers[0].name, &offers[0].url)
        });
        // Unnamed prices within a range are other sellers', or for larger quantities.
        if let [lowest, .., highest] = &mut offers[..]
            && is_single
            && !ranges.is_empty()
            && lowest.price < highest.price
        {
            lowest.from_price = Some(true);
        }
        for offer in &mut offers {
            offer.name = if is_single {
                facts.name.clone().or(offer.name.take())
            } else {
                variant_name(facts.name.as_deref(), offer.name.take())
            };
            // A product's own codes are often those of its first variant, so the others must not take them.
            if is_single || (offer.sku.is_some() && offer.sku == facts.sku) {
                fill(offer, facts);
            } else {
                fill(offer, &Offer { sku: facts.sku.clone(), ..shared(facts) });
            }
        }
        offers
    }

    fn offer(&mut self, node: Node<'a>) -> Offer {
        self.seen.insert(node.value);
        if !node.spend_on_offer() {
            return Offer::default();
        }
        let mut offer = properties::offer(node, self.page);
        if let Some(item) = node.first("itemOffered") {
            fill(&mut offer, &properties::facts(item, self.page));
        }
        Offer { source: Some(self.source), ..offer }
    }
}

/// A product's offers, or the product itself where the price is written straight on it.
fn offers_of(product: Node) -> Vec<Node> {
    let offers: Vec<Node> = ["offers", "offer", "offerDetails"]
        .iter()
        .flat_map(|name| product.all(name))
        .filter(|offer| offer.value.is_object())
        .collect();
    if offers.is_empty() { vec![product] } else { offers }
}

/// Of one item's prices for several quantities, only that for the least is kept.
fn without_bulk_tiers(offers: Vec<Node>) -> Vec<Node> {
    let tiers: Vec<_> =
        offers.iter().map(|&offer| (offer.text(&["sku"]), properties::least_quantity(offer))).collect();
    let mut least = HashMap::new();
    for (sku, quantity) in &tiers {
        least.entry(sku).and_modify(|least| *least = quantity.min(*least)).or_insert(quantity);
    }
    offers
        .into_iter()
        .zip(&tiers)
        .filter(|(_, (sku, quantity))| least[sku] == quantity)
        .map(|(offer, _)| offer)
        .collect()
}

/// What variants have in common.
pub(super) fn shared(facts: &Offer) -> Offer {
    Offer { sku: None, gtin: None, item_id: None, model: None, size: None, ..facts.clone() }
}

/// Variants are often named by their option alone.
pub(super) fn variant_name(product: Option<&str>, variant: Option<String>) -> Option<String> {
    match (product, variant.filter(|name| name != "Default Title")) {
        (Some(product), Some(variant))
            if !variant.contains(product) && variant.len() < product.len().max(24) =>
        {
            Some(format!("{product} - {variant}"))
        }
        (product, variant) => variant.or(product.map(String::from)),
    }
}
