//! `[[alert]]`: what the operator wants to be told of, and where.

use url::Url;

use crate::read::{Pairs, currency};
use crate::values::{Flag, Text};
use crate::{PolicyError, site_of};

const KEYS: [&str; 9] =
    ["webhook", "name", "drop", "under", "back_in_stock", "review", "site", "product", "currency"];

/// One rule. It has at least one condition, and each is told of by itself.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alert {
    /// Where its alerts are posted.
    pub webhook: Url,
    /// The operator's own name for it.
    pub name: Option<String>,
    /// The least percentage by which a price must fall, as a decimal number.
    pub drop: Option<String>,
    /// The decimal number that a price must fall below.
    pub under: Option<String>,
    /// An offer can be bought again.
    pub back_in_stock: bool,
    /// A site needs review.
    pub review: bool,
    /// Only this site.
    pub site: Option<String>,
    /// Only the offers with this GTIN, SKU or id.
    pub product: Option<String>,
    /// Only offers in this currency.
    pub currency: Option<String>,
}

impl Alert {
    pub(crate) fn read(pairs: &Pairs<'_>) -> Result<Self, PolicyError> {
        pairs.refuse_others(&KEYS)?;
        let missing = || PolicyError::new("webhook", "is missing; give each [[alert]] the URL to post to");
        let site =
            |text: &str| site_of(text).ok_or_else(|| r#"must be a site, such as "shop.example""#.into());
        let percent =
            |text: &str| number(text.trim_end_matches(['%', ' ']), 100.0, r#"a percentage, such as "10%""#);
        let alert = Self {
            webhook: parsed(pairs, "webhook", webhook)?.ok_or_else(missing)?,
            name: pairs.get("name", Text)?,
            drop: parsed(pairs, "drop", percent)?,
            under: parsed(pairs, "under", |text| {
                number(text, 1e15, "a price such as 1299.50, without its currency")
            })?,
            back_in_stock: pairs.get("back_in_stock", Flag)?.unwrap_or(false),
            review: pairs.get("review", Flag)?.unwrap_or(false),
            site: parsed(pairs, "site", site)?,
            product: pairs.get("product", Text)?,
            currency: parsed(pairs, "currency", currency)?,
        };
        if !alert.watches_offers() && !alert.review {
            return Err(PolicyError::new("alert", "needs one of drop, under, back_in_stock and review"));
        }
        Ok(alert)
    }

    /// Whether it has a condition on offers.
    pub fn watches_offers(&self) -> bool {
        self.drop.is_some() || self.under.is_some() || self.back_in_stock
    }
}

fn parsed<T>(
    pairs: &Pairs<'_>,
    key: &str,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, PolicyError> {
    let text: Option<String> = pairs.get(key, Text)?;
    text.map(|text| read(&text).map_err(|problem| pairs.locate(PolicyError::new(key, problem)))).transpose()
}

fn webhook(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| r#"must be a URL, such as "https://example.org/hook""#.into())
}

/// Takes a decimal comma too, except before three digits, where it may separate thousands.
fn number(text: &str, most: f64, example: &str) -> Result<String, String> {
    let plain = text.replace(',', ".");
    let is_clear = text.rsplit_once(',').is_none_or(|(_, decimals)| decimals.len() != 3)
        && plain.len() <= 20
        && plain.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_right = is_clear && plain.parse().is_ok_and(|number: f64| number <= most);
    if is_right { Ok(plain) } else { Err(format!("must be {example}")) }
}
