//! What every extractor takes and gives.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::words::{keyword, local_name};

/// What is known about a document apart from its bytes.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// Where it was fetched; relative links resolve against this.
    pub url: Option<Url>,
    /// The `Content-Type` header, for its character set.
    pub content_type: Option<String>,
    /// The site's ISO 4217 currency, used only where the document states none.
    pub currency: Option<String>,
    /// The time of the fetch in Unix seconds, for sale periods and dates without a year.
    pub fetched_at: Option<i64>,
    /// The body ended only because the connection closed.
    pub may_be_cut: bool,
    /// The operator's rules for a feed: an offer's field, and the column or element that holds it.
    pub columns: Vec<(String, String)>,
}

/// One thing for sale at one price. The field names are the command's output and the stored form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    pub name: Option<String>,
    pub price: Option<Decimal>,
    /// ISO 4217.
    pub currency: Option<String>,
    pub was_price: Option<Decimal>,
    pub sku: Option<String>,
    /// Digits only, with a valid check digit, as long as the shop wrote it.
    pub gtin: Option<String>,
    pub brand: Option<String>,
    pub availability: Option<Availability>,
    pub url: Option<String>,
    pub source: Option<Source>,
    /// The shop's own identifier for the item or variant, where it is not the SKU.
    pub item_id: Option<String>,
    /// The maker's model or part number.
    pub model: Option<String>,
    pub condition: Option<Condition>,
    pub vat_included: Option<bool>,
    /// The cheapest delivery, in the offer's currency.
    pub shipping: Option<Decimal>,
    pub image_url: Option<String>,
    /// The price is the lowest of a range.
    pub from_price: Option<bool>,
    /// A pack size, portion or customer group, as printed: `10x330 ml`, `media ración`.
    pub quantity: Option<String>,
    pub unit_price: Option<Decimal>,
    /// What `unit_price` buys: `kg`, `l`, `stk`.
    pub unit: Option<String>,
    /// `3 for 2`, or `3 for 100.00` when the second figure is a total.
    pub multi_buy: Option<String>,
    pub percent_off: Option<Decimal>,
    pub member_price: Option<Decimal>,
    /// A deposit is added to the price; `deposit` has the amount if it is printed.
    pub plus_deposit: Option<bool>,
    pub deposit: Option<Decimal>,
    /// `YYYY-MM-DD`.
    pub valid_from: Option<String>,
    /// `YYYY-MM-DD`, inclusive.
    pub valid_to: Option<String>,
    pub chain: Option<String>,
    pub area: Option<String>,
    /// The seller's own small print, such as limited stock.
    pub reservations: Option<String>,
    /// The menu's heading above a dish.
    pub section: Option<String>,
    /// A variant's size, as the shop writes it.
    pub size: Option<String>,
    /// A variant's colour, as the shop writes it.
    pub colour: Option<String>,
    /// What the variants of one product share: the shop's code for that product, else its address.
    pub parent: Option<String>,
    /// The cheapest delivery to each country, by ISO 3166 code. It is stored, but is no column of the output.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shipping_to: BTreeMap<String, Decimal>,
    /// A sale with dates. It is stored beside the other facts, but is no part of the output.
    #[serde(skip_serializing)]
    pub sale: Option<crate::Sale>,
    /// The offer before the site's own rules changed it. Its id is made from that, so a rule keeps the id.
    #[serde(skip)]
    pub as_read: Option<Box<Offer>>,
    /// It is one of a product's variants, and so no entry in a list of products.
    #[serde(skip)]
    pub is_variant: bool,
    /// The `item_id` of the product that this is a variant of, where an API lists both.
    #[serde(skip)]
    pub variant_of: Option<String>,
    /// WooCommerce says so of a variation whose product is unpublished, and of all in a shop without a cart.
    #[serde(skip)]
    pub cannot_be_bought: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Availability {
    InStock,
    OutOfStock,
    Preorder,
    Backorder,
}

impl Availability {
    /// Reads schema.org's, Google's or Meta's term.
    pub(crate) fn named(term: &str) -> Option<Self> {
        Some(match keyword(local_name(term)).as_str() {
            "instock" | "limitedavailability" | "onlineonly" | "instoreonly" | "available" | "lowstock" => {
                Self::InStock
            }
            "outofstock" | "oos" | "soldout" | "discontinued" | "reserved" | "unavailable" => {
                Self::OutOfStock
            }
            "preorder" | "presale" => Self::Preorder,
            "backorder" | "onbackorder" | "madetoorder" | "availablefororder" => Self::Backorder,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    New,
    Used,
    Refurbished,
    Damaged,
}

impl Condition {
    /// Reads schema.org's, Google's, Meta's or the Czech feeds' term.
    pub(crate) fn named(term: &str) -> Option<Self> {
        Some(match keyword(local_name(term)).trim_end_matches("condition") {
            "new" => Self::New,
            "refurbished" => Self::Refurbished,
            "damaged" => Self::Damaged,
            "openbox" | "bazar" => Self::Used,
            other if other.starts_with("used") => Self::Used,
            _ => return None,
        })
    }
}

/// The format that an offer's price was read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    JsonLd,
    Microdata,
    OpenGraph,
    Visible,
    Selectors,
    Fields,
    PageData,
    EmbeddedJson,
    Merchant,
    MetaCatalog,
    Heureka,
    Zbozi,
    Ceneo,
    Yml,
    Skroutz,
    Idealo,
    Awin,
    /// A shop's own feed.
    Feed,
    Shopify,
    Woocommerce,
    MenuMarkup,
    MenuHtml,
    MenuPdf,
    OfferPage,
    Leaflet,
}
