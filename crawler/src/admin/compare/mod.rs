//! One product's offers, in the order in which a buyer would want them.

mod matching;
mod rates;

use std::collections::HashSet;

use mannerly_extract::{Availability, Condition, Offer, price};
pub use matching::Identity;
pub use rates::Rates;
use rust_decimal::Decimal;

use super::offers::{Entry, OfferFilter, Status};
use crate::usage::Usage;

/// What the buyer pays for, and in what.
pub struct Terms {
    /// Where the goods go. Shipping counts only if this is known.
    pub country: Option<String>,
    pub rates: Option<Rates>,
    /// What the rates convert to.
    pub currency: &'static str,
}

impl Terms {
    pub fn new(country: Option<&str>, rates: Option<Rates>, currency: Option<&str>) -> Result<Self, Usage> {
        let country = country
            .map(|code| code.trim().to_uppercase())
            .map(|code| if code == "UK" { "GB".into() } else { code });
        if let Some(code) = country
            .as_ref()
            .filter(|code| code.len() != 2 || !code.bytes().all(|byte| byte.is_ascii_uppercase()))
        {
            return Err(Usage(format!("{code:?} is not a country; write its two-letter code, such as DE")));
        }
        let typed = currency.unwrap_or("EUR");
        let has_rate =
            |code: &&str| rates.as_ref().is_none_or(|rates| rates.currencies().any(|known| known == *code));
        let currency = price::currency(typed).filter(has_rate);
        let currency = currency.ok_or_else(|| Usage(format!("the rates file has no rate for {typed:?}")))?;
        Ok(Self { country, rates, currency })
    }
}

pub struct Compared {
    pub entry: Entry,
    /// Among the shops with a total in this currency. Only a shop's best offer has one.
    pub rank: Option<usize>,
    pub is_shops_best: bool,
    pub shipping: Option<Decimal>,
    /// The price with any shipping that counts, converted if there is a rate. `None` if shipping should count
    /// but is unknown.
    pub total: Option<Decimal>,
    pub currency: Option<String>,
    pub is_converted: bool,
    /// Why it ranks below cheaper offers, gravest first.
    pub drawbacks: Vec<Drawback>,
    /// The total, or else the price in its currency.
    amount: Decimal,
}

/// The mildest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drawback {
    FromPrice,
    WithoutVat,
    UnknownShipping,
    NotNew,
    NotYetInStock,
    OutOfStock,
}

impl Compared {
    /// `None` without a price.
    fn new(entry: Entry, terms: &Terms) -> Option<Self> {
        let offer = &entry.offer;
        let shipping =
            terms.country.as_ref().map_or(offer.shipping, |country| offer.shipping_to.get(country).copied());
        let is_whole = terms.country.is_none() || shipping.is_some();
        let amount = offer.price?.checked_add(terms.country.as_ref().and(shipping).unwrap_or_default())?;
        let foreign = offer.currency.as_deref().filter(|own| *own != terms.currency);
        let converted = terms
            .rates
            .as_ref()
            .zip(foreign)
            .and_then(|(rates, own)| rates.convert(amount, own, terms.currency));
        let amount = converted.unwrap_or(amount);
        Some(Self {
            rank: None,
            is_shops_best: false,
            shipping,
            total: is_whole.then_some(amount),
            currency: converted.map(|_| terms.currency.to_owned()).or_else(|| offer.currency.clone()),
            is_converted: converted.is_some(),
            drawbacks: drawbacks(offer, is_whole),
            amount,
            entry,
        })
    }

    fn merit(&self) -> (&[Drawback], Decimal) {
        (&self.drawbacks, self.amount)
    }

    /// The drawbacks in words.
    pub fn note(&self) -> Option<String> {
        let words = self.drawbacks.iter().map(|drawback| match drawback {
            Drawback::FromPrice => "lowest of a range",
            Drawback::WithoutVat => "without VAT",
            Drawback::UnknownShipping => "shipping unknown",
            Drawback::NotNew => "not new",
            Drawback::NotYetInStock => "not yet in stock",
            Drawback::OutOfStock => "out of stock",
        });
        Some(words.collect::<Vec<_>>().join(", ")).filter(|note| !note.is_empty())
    }
}

/// What a shop does not state is not held against it.
fn drawbacks(offer: &Offer, has_total: bool) -> Vec<Drawback> {
    let all = [
        (Drawback::OutOfStock, offer.availability == Some(Availability::OutOfStock)),
        (
            Drawback::NotYetInStock,
            matches!(offer.availability, Some(Availability::Preorder | Availability::Backorder)),
        ),
        (Drawback::NotNew, offer.condition.is_some_and(|condition| condition != Condition::New)),
        (Drawback::UnknownShipping, !has_total),
        (Drawback::WithoutVat, offer.vat_included == Some(false)),
        (Drawback::FromPrice, offer.from_price == Some(true)),
    ];
    all.into_iter().filter_map(|(drawback, applies)| applies.then_some(drawback)).collect()
}

impl OfferFilter<'_> {
    /// The current, priced offers of the product with this identity.
    pub fn compare(&self, identity: &Identity, terms: &Terms) -> anyhow::Result<Vec<Compared>> {
        let products = self.products_near(identity)?;
        self.rank(&products.groups().remove(products.resolve(identity)).unwrap_or_default(), terms)
    }

    /// Ranks those of these offers, given by site and id, that are current and have a price.
    pub fn rank(&self, offers: &[(&str, &str)], terms: &Terms) -> anyhow::Result<Vec<Compared>> {
        let mut all = Vec::new();
        for (site, id) in offers {
            let entry = self.admin.database.offer(site, id)?.map(Entry::read).transpose()?;
            let current = entry.filter(|entry| self.status(entry) == Status::Current);
            all.extend(current.and_then(|entry| Compared::new(entry, terms)));
        }
        let group = |one: &Compared| {
            let lacks_rate = terms.rates.is_some() && one.currency.as_deref() != Some(terms.currency);
            (one.currency.is_none(), lacks_rate, one.currency.clone())
        };
        all.sort_by(|a, b| {
            (group(a), a.merit(), &a.entry.row.site).cmp(&(group(b), b.merit(), &b.entry.row.site))
        });
        for offers in all.chunk_by_mut(|a, b| a.currency == b.currency) {
            let (mut shops, mut rank) = (HashSet::new(), 0);
            let mut previous = None;
            for one in offers {
                one.is_shops_best = shops.insert(one.entry.row.site.clone());
                if one.is_shops_best && one.currency.is_some() {
                    let merit = Some((one.drawbacks.clone(), one.amount));
                    if merit != previous {
                        (rank, previous) = (shops.len(), merit);
                    }
                    one.rank = Some(rank);
                }
            }
        }
        Ok(all)
    }
}
