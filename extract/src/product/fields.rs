//! schema.org properties as the fields of an offer.

use rust_decimal::Decimal;

use super::graph::Node;
use super::page::Page;
use crate::words::local_name;
use crate::{Availability, Condition, Offer, gtin, price, sale};

const GTIN_PROPERTIES: [&str; 8] =
    ["gtin", "gtin13", "gtin14", "gtin12", "gtin8", "ean", "isbn", "productID"];
/// The unit codes of a rent or subscription.
const PERIODS: [&str; 4] = ["DAY", "WEE", "MON", "ANN"];

/// What a product or an offer says apart from money.
pub(super) fn facts(node: Node, page: &Page) -> Offer {
    let address = |name| {
        node.address(name)
            .filter(|url| !url.starts_with('#'))
            .and_then(|url| page.resolve(&url))
            .map(String::from)
    };
    let product_id = node.text(&["productID"]);
    // A bare product number passes the check one time in ten, so it must at least have an EAN's length.
    let gtin = GTIN_PROPERTIES.iter().find_map(|&name| {
        node.all(name)
            .find_map(|code| gtin::parse(&code.scalar()?))
            .filter(|code| name != "productID" || code.len() == 13)
    });
    let mut facts = Offer {
        name: node.text(&["name"]),
        sku: node.text(&["sku"]).or_else(|| Some(product_id.as_ref()?.strip_prefix("sku:")?.trim().into())),
        item_id: product_id.filter(|id| !id.contains(':')),
        gtin,
        brand: node.text(&["brand", "manufacturer"]),
        model: node.text(&["mpn", "model"]),
        availability: node.text(&["availability"]).as_deref().and_then(Availability::named),
        condition: node.text(&["itemCondition"]).as_deref().and_then(Condition::named),
        url: address("url"),
        image_url: address("image"),
        ..Offer::default()
    };
    // Several values are the choice that a product offers, not what one variant has.
    for option in ["size", "color"].into_iter().filter(|option| node.all(option).nth(1).is_none()) {
        facts.set_option(option, &node.text(&[option]).unwrap_or_default());
    }
    facts
}

pub(super) fn offer(node: Node, page: &Page) -> Offer {
    let mut offer = Offer {
        price: positive(node, "price"),
        currency: node.currency().map(String::from),
        vat_included: node.flag("valueAddedTaxIncluded"),
        valid_from: date(node, "validFrom"),
        valid_to: date(node, "priceValidUntil").or_else(|| date(node, "validThrough")),
        ..facts(node, page)
    };
    let mut specified = Specified::default();
    for specification in node.all("priceSpecification") {
        specified.add(specification, &mut offer, page);
    }
    specified.settle(&mut offer);
    for range in [node].into_iter().chain(node.first("priceSpecification")) {
        if offer.price.is_none()
            && let Some(lowest) = positive(range, "lowPrice").or_else(|| positive(range, "minPrice"))
        {
            let highest = positive(range, "highPrice").or_else(|| positive(range, "maxPrice"));
            (offer.price, offer.from_price) = (Some(lowest), (highest != Some(lowest)).then_some(true));
        }
    }
    if node.text(&["businessFunction"]).is_some_and(|function| local_name(&function) == "LeaseOut") {
        offer.price = None;
    }
    if node.first("validForMemberTier").is_some() {
        offer.member_price = offer.price.take();
    }
    offer.was_price = offer.was_price.filter(|&was| offer.price.is_some_and(|price| was > price));
    let rates = node.all("shippingDetails").flat_map(|details| details.all("shippingRate"));
    let rates = rates.filter(|&rate| {
        rate.currency().is_none_or(|own| offer.currency.as_ref().is_none_or(|code| code == own))
    });
    let shipping =
        rates.filter_map(|rate| rate.amount("value").or_else(|| price::machine(&rate.scalar()?))).min();
    Offer { shipping, ..offer }
}

/// How many must be bought.
pub(super) fn least_quantity(node: Node) -> Decimal {
    let stated = node.first("eligibleQuantity").and_then(|quantity| quantity.amount("minValue"));
    stated.unwrap_or(Decimal::ONE).max(Decimal::ONE)
}

/// An offer's price specifications, which come in any order.
#[derive(Default)]
struct Specified {
    sale: Option<Decimal>,
    /// Those without a type, and whether each includes VAT.
    plain: Vec<(Decimal, Option<bool>)>,
    regular: Option<Decimal>,
    comparison: Option<Decimal>,
}

impl Specified {
    fn add(&mut self, node: Node, offer: &mut Offer, page: &Page) {
        let own_currency = node.currency().map(String::from);
        let is_foreign = own_currency.is_some() && offer.currency.is_some() && own_currency != offer.currency;
        let is_extra = node.is_a(&["DeliveryChargeSpecification", "PaymentChargeSpecification"])
            || ["billingDuration", "priceComponentType"].iter().any(|name| node.first(name).is_some())
            || node.text(&["unitCode"]).is_some_and(|unit| PERIODS.contains(&unit.as_str()));
        if is_foreign || is_extra || least_quantity(node) > Decimal::ONE {
            return;
        }
        let amount = positive(node, "price");
        if node.first("validForMemberTier").is_some() {
            offer.member_price = offer.member_price.into_iter().chain(amount).min();
            return;
        }
        if let Some(unit) = node.first("referenceQuantity").and_then(unit) {
            (offer.unit_price, offer.unit) = (amount, amount.and(Some(unit)));
            return;
        }
        let vat_included = node.flag("valueAddedTaxIncluded");
        let kind = node.text(&["priceType"]).map(|kind| local_name(&kind).to_ascii_lowercase());
        match kind.as_deref() {
            None => self.plain.extend(amount.map(|amount| (amount, vat_included))),
            Some("saleprice") => {
                let [start, end] =
                    ["validFrom", "validThrough"].map(|name| node.text(&[name]).unwrap_or_default());
                if sale::holds(&start, &end, page.now) != Some(false) {
                    self.sale = amount.or(self.sale);
                }
            }
            Some("regularprice") => self.regular = self.regular.or(amount),
            Some("strikethroughprice") => self.comparison = amount.or(self.comparison),
            Some("listprice" | "msrp" | "srp") => self.comparison = self.comparison.or(amount),
            Some(_) => return,
        }
        offer.currency = offer.currency.take().or(own_currency);
        if amount.is_none() || kind.is_some() {
            offer.vat_included = offer.vat_included.or(vat_included);
        }
    }

    fn settle(self, offer: &mut Offer) {
        // Of a net and a gross price, buyers pay the gross. Any other two leave doubt.
        let has_gross = self.plain.iter().any(|(_, vat_included)| *vat_included == Some(true));
        let mut paid =
            self.plain.iter().filter(|(_, vat_included)| !has_gross || *vat_included != Some(false));
        let plain =
            paid.next().map(|(amount, _)| *amount).filter(|first| paid.all(|(other, _)| other == first));
        let usual = match offer.price {
            // The offer's own price may repeat the list price.
            stated if stated == self.comparison => plain.or(stated),
            stated => stated.or(plain),
        };
        let usual = usual.or(self.regular);
        offer.price = self.sale.or(usual);
        let former = [self.comparison, self.regular, usual];
        offer.was_price =
            former.into_iter().flatten().find(|&was| offer.price.is_some_and(|price| was > price));
        let same = self.plain.iter().find(|(amount, _)| Some(*amount) == usual);
        offer.vat_included = same.and_then(|(_, vat_included)| *vat_included).or(offer.vat_included);
    }
}

/// What a unit price buys; `None` for one piece, whose price is the ordinary one.
fn unit(quantity: Node) -> Option<String> {
    let quantity = quantity.first("valueReference").unwrap_or(quantity);
    let code = quantity.text(&["unitCode", "unitText"])?;
    let name = match code.as_str() {
        "C62" | "H87" | "EA" => return None,
        "KGM" => "kg",
        "GRM" => "g",
        "LTR" => "l",
        "MLT" => "ml",
        "MTR" => "m",
        "MTK" => "m²",
        other => other,
    };
    Some(match quantity.amount("value").filter(|&value| value != Decimal::ONE) {
        Some(value) => format!("{} {name}", value.normalize()),
        None => name.into(),
    })
}

/// Shops write zero for "ask us".
fn positive(node: Node, name: &str) -> Option<Decimal> {
    node.amount(name).filter(|amount| !amount.is_zero())
}

fn date(node: Node, name: &str) -> Option<String> {
    let text = node.text(&[name])?;
    let day = text.get(..10)?;
    day.bytes()
        .enumerate()
        .all(|(at, byte)| if matches!(at, 4 | 7) { byte == b'-' } else { byte.is_ascii_digit() })
        .then(|| day.into())
}
