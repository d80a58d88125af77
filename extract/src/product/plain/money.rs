//! The prices in a product's JSON object, which platforms wrap in one or more objects of their own.

use rust_decimal::Decimal;
use serde_json::Value;

use super::field;
use crate::Offer;
use crate::price::{self, Notation};
use crate::product::page::Page;
use crate::product::scale::Shown;

/// The keys that lead from a product to what it costs now, best first.
const CURRENT: &str = "saleprice specialprice discountedprice currentprice finalprice sellingprice displayprice \
    pricewithtax priceincltax priceinclvat grossprice calculatedprice priceamount pricecents priceincents price \
    pricev2 prices pricing priceinfo pricedata pricerange";
/// Further keys that do so once inside a price.
const INSIDE: &str = "discounted current sale sales final now gross incltax inclvat withtax centamount \
    calculatedamount amount value unitprice raw minvariantprice minimumprice minprice min start regularprice \
    regular formatted";
const FORMER: &str = "compareatprice compareatpricev2 compareatpricerange wasprice oldprice previousprice \
    originalprice originalamount regularprice displayregularprice listprice priceundiscounted";
const FORMER_INSIDE: &str = "was old previous original regular list compareat";
const MEMBERS: &str = "memberprice membersprice clubprice loyaltyprice";
/// Each of these holds an amount in the currency's smallest unit.
const IN_MINOR_UNITS: [&str; 4] = ["centamount", "pricecents", "priceincents", "pricewithtax"];
const MAX_DEPTH: usize = 6;

#[derive(Default)]
pub(super) struct Money {
    pub price: Option<Decimal>,
    pub was_price: Option<Decimal>,
    pub member_price: Option<Decimal>,
    pub currency: Option<&'static str>,
    /// It is the lower end of a range.
    pub is_lowest: bool,
    /// It is a whole number, and nothing says of which unit.
    pub is_unscaled: bool,
}

/// What the objects on the way to an amount have said about it.
#[derive(Clone, Copy)]
struct Trail {
    currency: Option<&'static str>,
    /// The decimal places that a whole number has lost.
    places: Option<u32>,
    depth: usize,
}

impl Money {
    /// `in_hundredths` says that the platform writes whole numbers so.
    pub fn of(product: &Value, in_hundredths: bool) -> Self {
        let mut money = Self::default();
        let mut passed = Vec::new();
        let start = Trail { currency: None, places: None, depth: 0 };
        let read = |value: &Value, trail: Trail| {
            let places = trail.places.or((in_hundredths && value.is_u64()).then_some(2));
            amount(value, places)
        };
        let Some((value, trail)) = descend(product, start, &mut passed) else { return money };
        money.price = read(value, trail);
        money.currency = trail.currency.or_else(|| price::parse(value.as_str()?)?.currency);
        money.is_unscaled = value.is_u64() && trail.places.is_none() && !in_hundredths;

        let beside = |keys: &'static str, from_depth: usize| {
            let holders = passed.iter().filter(move |(_, trail)| trail.depth > from_depth);
            let values = holders.flat_map(move |&(holder, trail)| {
                keys.split_whitespace().filter_map(move |key| Some((field(holder, &[key])?, trail)))
            });
            values.filter_map(|(value, own)| {
                let (value, own) = descend(value, own, &mut Vec::new())?;
                read(value, Trail { places: own.places.or(trail.places), ..own })
            })
        };
        let higher = |amount: &Decimal| money.price.is_some_and(|price| *amount > price);
        // Beside a sale price, the plain `price` is the former one.
        money.was_price =
            beside(FORMER, 0).chain(beside(FORMER_INSIDE, 1)).chain(beside("price", 0)).find(higher);
        money.member_price = beside(MEMBERS, 0).find(|amount| !higher(amount));
        money.is_lowest =
            beside("maxvariantprice maximumprice maxprice max stop", 1).any(|most| higher(&most));
        money
    }
}

/// Follows the best keys down to an amount, and notes the objects on the way.
fn descend<'a>(
    value: &'a Value,
    mut trail: Trail,
    passed: &mut Vec<(&'a Value, Trail)>,
) -> Option<(&'a Value, Trail)> {
    match value {
        _ if trail.depth > MAX_DEPTH => return None,
        // Several prices are for several countries or customers.
        Value::Array(items) if items.len() == 1 && trail.depth > 0 => {
            return descend(&items[0], trail, passed);
        }
        Value::Object(_) => {}
        _ => return amount(value, None).map(|_| (value, trail)),
    }
    let code = field(value, &["currency", "currencycode", "pricecurrency", "currencyiso"]);
    let code = code.map(|code| field(code, &["code", "isocode"]).unwrap_or(code));
    trail.currency = code.and_then(|code| price::currency(code.as_str()?)).or(trail.currency);
    let places = field(value, &["currencyminorunit", "fractiondigits"]).and_then(Value::as_u64);
    trail.places = places.and_then(|places| u32::try_from(places).ok()).or(trail.places);
    let inside = if trail.depth > 0 { INSIDE } else { "" };
    trail.depth += 1;
    passed.push((value, trail));
    let found = CURRENT.split_whitespace().chain(inside.split_whitespace()).find_map(|key| {
        let inner = field(value, &[key])?;
        let usual = if matches!(trail.currency, Some("JPY" | "KRW" | "CLP" | "ISK" | "VND")) { 0 } else { 2 };
        let places = trail.places.or((IN_MINOR_UNITS.contains(&key) && inner.is_u64()).then_some(usual));
        descend(inner, Trail { places, ..trail }, passed)
    });
    if found.is_none() {
        passed.pop();
    }
    found
}

fn amount(value: &Value, places: Option<u32>) -> Option<Decimal> {
    let amount =
        price::in_markup(&value.as_number().map(ToString::to_string).or(value.as_str().map(String::from))?)?;
    let places = places.filter(|_| amount.scale() == 0).unwrap_or(0);
    let amount =
        Decimal::try_from_i128_with_scale(amount.mantissa(), amount.scale().checked_add(places)?).ok()?;
    Some(amount).filter(|amount| !amount.is_zero())
}

/// Decides whether whole numbers are hundredths, by what the page shows. If it shows neither reading, only a
/// number too small to be a usual price in hundredths is believed.
pub(super) fn settle_scale(offers: &mut Vec<Offer>, shown: &Shown, page: &Page) {
    let prices = || offers.iter().filter_map(|offer| offer.price);
    let hundredth = |amount: Decimal| amount * Decimal::new(1, 2);
    if prices().any(|price| shown.has(price)) {
        return;
    }
    if prices().any(|price| price >= Decimal::ONE_HUNDRED && shown.has(hundredth(price))) {
        for Offer { price, was_price, member_price, .. } in offers {
            [price, was_price, member_price]
                .into_iter()
                .flatten()
                .for_each(|amount| *amount = hundredth(*amount));
        }
        return;
    }
    let currency = offers.first().and_then(|offer| offer.currency.as_deref()).or(page.currency.as_deref());
    let believed = match currency {
        Some("JPY" | "KRW" | "HUF") => Decimal::MAX,
        _ if Notation::of(currency) == Notation::Whole => Decimal::MAX,
        Some("SEK" | "NOK" | "DKK" | "CZK" | "INR" | "RUB" | "UAH" | "TRY") => Decimal::from(10_000),
        _ => Decimal::ONE_THOUSAND,
    };
    if prices().all(|price| price >= believed) {
        offers.clear();
    }
}
