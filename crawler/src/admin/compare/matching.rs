//! Which offers are of the same product.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;

use crate::admin::corrections::{Corrections, SAME_AS, padded_gtin};
use crate::admin::offers::{Entry, OfferFilter, Search};
use crate::admin::search::bare_code;

/// What an offer is matched by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Identity {
    /// Padded to 14 digits.
    Gtin(String),
    /// The brand, and the manufacturer's code.
    Model(String, String),
    /// The id of an offer that the operator linked to.
    Link(String),
}

impl Identity {
    /// The operator's link comes first, because it is made to overrule the shop.
    pub fn of(entry: &Entry) -> Self {
        let link = entry.corrections.text(SAME_AS).map(|id| Self::Link(id.to_owned()));
        link.or_else(|| Self::gtin(entry)).or_else(|| Self::model(entry)).unwrap_or_else(|| Self::id(entry))
    }

    pub fn id(entry: &Entry) -> Self {
        Self::Link(entry.row.key.clone())
    }

    fn gtin(entry: &Entry) -> Option<Self> {
        entry.offer.gtin.as_deref().and_then(padded_gtin).map(Self::Gtin)
    }

    fn model(entry: &Entry) -> Option<Self> {
        let code = |text: &Option<String>| text.as_deref().map(bare_code).filter(|code| !code.is_empty());
        // Shops fill a required field with `n/a` or `none`; a real code has a digit.
        let model = code(&entry.offer.model).filter(|model| model.contains(|c| matches!(c, '1'..='9')));
        Some(Self::Model(code(&entry.offer.brand)?, model?))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Gtin(_) => "gtin",
            Self::Model(..) => "brand_and_model",
            Self::Link(_) => "link",
        }
    }
}

/// Offers by id, with as little of each as matching needs.
#[derive(Default)]
pub struct Products {
    offers: BTreeMap<String, (String, Identity)>,
    /// The GTINs that shops give beside each brand and model.
    gtins: HashMap<Identity, HashSet<Identity>>,
}

impl Products {
    fn add(&mut self, entry: &Entry) {
        if let Some((model, gtin)) = Identity::model(entry).zip(Identity::gtin(entry)) {
            self.gtins.entry(model).or_default().insert(gtin);
        }
        self.offers.insert(entry.row.key.clone(), (entry.row.site.clone(), Identity::of(entry)));
    }

    /// The one identity that all offers of a product lead to.
    pub fn resolve<'a>(&'a self, identity: &'a Identity) -> &'a Identity {
        let (mut identity, mut followed) = (identity, Vec::new());
        while let Identity::Link(id) = identity
            && let Some((_, next)) = self.offers.get(id).filter(|_| !followed.contains(&id))
        {
            followed.push(id);
            identity = next;
        }
        // A model that comes with several GTINs has variants, and an offer without one could be any of them.
        let gtins = self.gtins.get(identity).filter(|gtins| gtins.len() == 1);
        gtins.and_then(|gtins| gtins.iter().next()).unwrap_or(identity)
    }

    /// The site and id of each product's offers.
    pub fn groups(&self) -> BTreeMap<&Identity, Vec<(&str, &str)>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, (site, identity)) in &self.offers {
            groups.entry(self.resolve(identity)).or_default().push((site.as_str(), id.as_str()));
        }
        groups
    }
}

impl OfferFilter<'_> {
    /// The operator's links, each as the id that it leads from and the id that it leads to.
    fn links(&self) -> anyhow::Result<Vec<(String, String)>> {
        let mut links = Vec::new();
        for stored in self.admin.database.corrections()? {
            let target = Corrections::read(Some(&stored))?.text(SAME_AS).map(str::to_owned);
            links.extend(target.map(|target| (stored.key, target)));
        }
        Ok(links)
    }

    /// Every offer that can be matched with another.
    pub fn all_products(&self) -> anyhow::Result<Products> {
        let targets: HashSet<String> = self.links()?.into_iter().map(|(_, target)| target).collect();
        let mut products = Products::default();
        self.visit(&Search { with_past: true, ..Search::default() }, |entry| {
            if Identity::of(&entry) != Identity::id(&entry) || targets.contains(&entry.row.key) {
                products.add(&entry);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(products)
    }

    /// The offers that GTINs, models and links lead to from this identity.
    pub fn products_near(&self, start: &Identity) -> anyhow::Result<Products> {
        let (database, links) = (&self.admin.database, self.links()?);
        let (mut products, mut waiting) = (Products::default(), vec![start.clone()]);
        let mut known = BTreeSet::from([start.clone()]);
        while let Some(identity) = waiting.pop() {
            let mut found = Vec::new();
            match &identity {
                Identity::Gtin(gtin) => {
                    found = database
                        .offers_by_gtin(gtin)?
                        .into_iter()
                        .map(Entry::read)
                        .collect::<Result<_, _>>()?;
                }
                Identity::Link(id) => found.extend(database.offer_by_key(id)?.map(Entry::read).transpose()?),
                Identity::Model(_, words) => {
                    self.visit(&Search { words, with_past: true, ..Search::default() }, |entry| {
                        found.extend(
                            Some(entry).filter(|entry| Identity::model(entry).as_ref() == Some(&identity)),
                        );
                        Ok(ControlFlow::Continue(()))
                    })?;
                }
            }
            for entry in found.iter().filter(|entry| self.why_withheld(entry).is_none()) {
                products.add(entry);
                let linked = links.iter().filter(|(_, target)| *target == entry.row.key);
                let linked = linked.map(|(id, _)| Identity::Link(id.clone()));
                let own = [Some(Identity::of(entry)), Identity::gtin(entry), Identity::model(entry)];
                waiting.extend(
                    own.into_iter().flatten().chain(linked).filter(|next| known.insert(next.clone())),
                );
            }
        }
        Ok(products)
    }
}
