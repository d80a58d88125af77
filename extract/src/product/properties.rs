//! schema.org properties as the fields of an offer.

use rust_decimal::Decimal;

use super::graph::Node;
use super::page::Page;
use crate::words::local_name;
use crate::{Condition, Offer, gtin, price, sale, stock};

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
        availability: node.text(&["availability"]).as_deref().and_then(stock::read),
        condition: node.text(&["itemCondition"]).as_deref().and_then(Condition::named),
        url: address("url"),
        image_url: address("image"),
        ..Offer::default()
    };
    // Several values are the choice that a product offers, not what one variant has.
    for option in ["size", "color"].into_iter().filter(|option| node.all(option).nth(1).is_none()) {
        facts.set_option(option, &node.text(&[option]).unwrap_or_default());
    }
    for property in node.all("additionalProperty") {
        if let Some((name, value)) = property.text(&["name"]).zip(property.text(&["value"]))
            && !name.trim().contains(' ')
        {
            facts.set_option(&name, &value);
        }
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
        let Some(lowest) = positive(range, "lowPrice").or_else(|| positive(range, "minPrice")) else {
            continue;
        };
        let highest = positive(range, "highPrice").or_else(|| positive(range, "maxPrice"));
        if offer.price.is_none() || (offer.price <= Some(lowest) && highest > Some(lowest)) {
            offer.price = offer.price.or(Some(lowest));
            offer.from_price = (highest != Some(lowest)).then_some(true);
        }
    }
    if node.text(&["businessFunction"]).is_some_and(|function| local_name(&function) == "LeaseOut") {
        offer.price = None;
    }
    if node.first("validForMemberTier").is_some() {
        offer.member_price = offer.price.take();
    }
    offer.was_price = offer.was_price.filter(|&was| offer.price.is_some_and(|price| was > price));
    for details in node.all("shippingDetails").filter(|details| details.flag("doesNotShip") != Some(true)) {
        let rates = details.all("shippingRate").filter(|&rate| {
            rate.currency().is_none_or(|own| offer.currency.as_ref().is_none_or(|code| code == own))
        });
        let rates = rates.filter_map(|rate| rate.amount("value").or_else(|| price::machine(&rate.scalar()?)));
        let Some(rate) = rates.min() else { continue };
        offer.shipping = Some(offer.shipping.map_or(rate, |known| known.min(rate)));
        let countries = details.all("shippingDestination").flat_map(|region| region.all("addressCountry"));
        let codes = countries.filter_map(|country| country.scalar().or_else(|| country.text(&["name"])));
        for code in codes.filter(|code| code.len() == 2) {
            let known = offer.shipping_to.entry(code.to_ascii_uppercase()).or_insert(rate);
            *known = rate.min(*known);
        }
    }
    offer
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
    /// One without a type whose dates do not hold now.
    out_of_date: Option<Decimal>,
    /// What a unit price was worked out from.
    pack: Option<Decimal>,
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
        if let Some((amount, quantity)) = amount.zip(node.first("referenceQuantity"))
            && let Some(measure) = Measure::of(quantity)
        {
            // With a second quantity inside it, the price is that of a pack, to be compared per that quantity.
            let per = quantity.first("valueReference").and_then(Measure::of);
            let unit_price = per.as_ref().map_or(Some(amount), |per| measure.price_of(per, amount));
            self.pack = self.pack.or(per.is_some().then_some(amount));
            (offer.unit_price, offer.unit) =
                unit_price.map(|price| (price, per.unwrap_or(measure).name())).unzip();
            return;
        }
        let vat_included = node.flag("valueAddedTaxIncluded");
        let kind = node.text(&["priceType"]).map(|kind| local_name(&kind).to_ascii_lowercase());
        let [start, end] = ["validFrom", "validThrough"].map(|name| node.text(&[name]).unwrap_or_default());
        let is_out_of_date = sale::holds(&start, &end, page.now) == Some(false);
        match kind.as_deref() {
            None if is_out_of_date && page.now.is_some() => self.out_of_date = amount,
            None => self.plain.extend(amount.map(|amount| (amount, vat_included))),
            Some("saleprice") if is_out_of_date => {}
            Some("saleprice") => self.sale = amount.or(self.sale),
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
        // After a sale the struck-out price is back. A lone price with an old date is still the only one.
        let after_sale = self.out_of_date.map(|reduced| self.comparison.unwrap_or(reduced));
        let usual = usual.or(self.regular).or(after_sale).or(self.pack);
        offer.price = self.sale.or(usual);
        let former = [self.comparison, self.regular, usual];
        offer.was_price =
            former.into_iter().flatten().find(|&was| offer.price.is_some_and(|price| was > price));
        let same = self.plain.iter().find(|(amount, _)| Some(*amount) == usual);
        offer.vat_included = same.and_then(|(_, vat_included)| *vat_included).or(offer.vat_included);
    }
}

/// A weight, volume or length.
struct Measure {
    value: Decimal,
    unit: String,
}

impl Measure {
    /// `None` for pieces, whose price is the ordinary one.
    fn of(quantity: Node) -> Option<Self> {
        let code = quantity.text(&["unitCode", "unitText"])?;
        let unit = match code.as_str() {
            "C62" | "H87" | "EA" => return None,
            "KGM" => "kg",
            "GRM" => "g",
            "LTR" => "l",
            "CLT" => "cl",
            "MLT" => "ml",
            "MTR" => "m",
            "CMT" => "cm",
            "MTK" => "m²",
            other => other,
        };
        Some(Self { value: quantity.amount("value").unwrap_or(Decimal::ONE), unit: unit.to_lowercase() })
    }

    fn name(self) -> String {
        if self.value == Decimal::ONE {
            self.unit
        } else {
            format!("{} {}", self.value.normalize(), self.unit)
        }
    }

    /// What `other` costs if this costs `price`. `None` if they measure different things.
    fn price_of(&self, other: &Self, price: Decimal) -> Option<Decimal> {
        let ((own, own_unit), (wanted, wanted_unit)) = (self.in_small_units()?, other.in_small_units()?);
        let price = price.checked_mul(wanted)?.checked_div(own)?;
        (own_unit == wanted_unit).then(|| price.round_dp(2))
    }

    fn in_small_units(&self) -> Option<(Decimal, &str)> {
        let (factor, unit) = match self.unit.as_str() {
            "kg" => (1000, "g"),
            "l" => (1000, "ml"),
            "cl" => (10, "ml"),
            "m" => (100, "cm"),
            other => (1, other),
        };
        Some((self.value.checked_mul(factor.into())?, unit))
    }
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
