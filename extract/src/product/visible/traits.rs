//! What an element's tag, class and id say about what it holds.

use scraper::ElementRef;

use crate::words::{identifier_words, mentions};

const PRICE: [&str; 13] = [
    "price", "preis", "prix", "precio", "prezzo", "preco", "prijs", "pris", "cena", "hinta", "fiyat",
    "kaina", "pret",
];
const CURRENT: &str = "current*|sale|sales|saleprice|final*|special*|now|our*|actual*|new|main|selling|sell|offer|discounted|promo*";
const FORMER: &str = "old*|was|wasprice|rrp|msrp|uvp|compare*|original*|before|previous|prev|strike*|crossed*|list price|listprice|price list price|retail|standard|market|barre|lowest|omnibus";
const NOT_THE_PRICE: &str = "shipping*|delivery*|versand*|livraison|frakt*|saving*|save|yousave|instal*|financ*|monthly|klarna|per unit|unit price|price unit|unitprice|base price per|grundpreis|coupon*|voucher*|points|warranty|deposit|tier*|subtotal";
const RECOMMENDATIONS: &str = "related*|upsell*|up sell*|crosssell*|cross sell*|xsell|recommend*|similar*|recently*|also|accessor*|suggest*|bestsellers|sponsored";
const AROUND_THE_PAGE: &str = "minicart|mini cart|minibasket|mini basket|cart drawer|header cart|footer|menu|megamenu|navbar|navigation|filter*|facet*|newsletter|cookie*|review*|comment*|modal|popup|banner";
const MEMBERS: &str = "member*|club*|klub*|loyalty*|medlem*";
const STOCK: &str =
    "stock*|instock|outofstock|availab*|inventory|lager*|verfuegbar*|disponib*|voorraad|dostupn*";
const OPTIONS: &str = "swatch*|option|options|size|sizes|dropdown|tooltip";
const OWN_PRODUCT: &str = "info|detail*|main|summary|single|essential|overview|page";
const SKU: &str = "sku|product code|productcode|product number|product reference|article number|item number|item code|artnr|art nr";
const BUY: &str = "add to cart|addtocart|add cart|add2cart|add to basket|addtobasket|add to bag|addtobag|button cart|buy button|btn buy|buy now|tocart";

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::product) struct Traits {
    pub price: bool,
    pub price_property: bool,
    pub current: bool,
    pub former: bool,
    pub struck: bool,
    /// Delivery, a saving, an instalment or the like.
    pub other_amount: bool,
    /// Menus, baskets and other products.
    pub aside: bool,
    pub emphasised: bool,
    /// By a class, which often applies to some screen sizes only.
    pub perhaps_hidden: bool,
    pub members: bool,
    pub stock: bool,
    /// One size or colour among several.
    pub option: bool,
    pub sku: bool,
    pub buy: bool,
    /// It may be one entry in a list of products.
    pub tile: bool,
    pub title: bool,
    /// A brand, a seller or a rating, whose link leads to no product.
    pub brand: bool,
}

impl Traits {
    pub fn of(element: ElementRef) -> Self {
        let (words, tag) = (words(element), element.value().name());
        Traits {
            price: Self::names_price(element),
            price_property: [element.attr("itemprop"), element.attr("property")]
                .iter()
                .flatten()
                .any(|name| name.ends_with("price")),
            current: tag == "ins" || mentions(&words, CURRENT),
            former: mentions(&words, FORMER) || mentions(&words, "regular*"),
            struck: Self::is_struck(element),
            other_amount: mentions(&words, NOT_THE_PRICE),
            aside: matches!(tag, "nav" | "footer" | "dialog")
                || mentions(&words, RECOMMENDATIONS)
                || mentions(&words, AROUND_THE_PAGE),
            emphasised: matches!(tag, "h1" | "h2" | "h3" | "h4" | "strong" | "b" | "big")
                || mentions(&words, "bold|big|large|xl")
                || element.attr("style").is_some_and(|style| style.contains("bold")),
            perhaps_hidden: element
                .value()
                .classes()
                .any(|class| matches!(class, "hidden" | "hide" | "d-none")),
            members: mentions(&words, MEMBERS) && !mentions(&words, "non|nonmember*"),
            stock: mentions(&words, STOCK),
            option: mentions(&words, OPTIONS) && matches!(tag, "li" | "label" | "a" | "button" | "span"),
            sku: mentions(&words, SKU),
            buy: mentions(&words, BUY),
            tile: (matches!(tag, "li" | "tr" | "article" | "a")
                || mentions(&words, "product*|item|card|tile|thumb*|teaser"))
                && !mentions(&words, OWN_PRODUCT),
            title: mentions(&words, "title|name"),
            brand: mentions(
                &words,
                "brand*|manufacturer*|vendor*|seller*|logo|rating*|review*|categor*|breadcrumb*",
            ),
        }
    }

    pub fn names_title(element: ElementRef) -> bool {
        names(element)
            .map(str::to_ascii_lowercase)
            .any(|name| name.contains("title") || name.contains("name"))
    }

    pub fn is_button(element: ElementRef) -> bool {
        match element.value().name() {
            "button" | "a" => true,
            "input" => matches!(element.attr("type"), Some("submit" | "button" | "image")),
            _ => {
                element.attr("role") == Some("button")
                    || element.attr("onclick").is_some()
                    || element
                        .attr("class")
                        .is_some_and(|class| class.contains("btn") || class.contains("button"))
            }
        }
    }

    pub fn is_disabled(element: ElementRef) -> bool {
        element.attr("disabled").is_some()
            || element.attr("aria-disabled") == Some("true")
            || element.value().classes().any(|class| class.ends_with("disabled"))
    }

    pub fn names_price(element: ElementRef) -> bool {
        names(element).map(str::to_ascii_lowercase).any(|name| PRICE.iter().any(|word| name.contains(word)))
    }

    pub fn names_recommendations(element: ElementRef) -> bool {
        mentions(&words(element), RECOMMENDATIONS)
    }

    pub fn is_struck(element: ElementRef) -> bool {
        matches!(element.value().name(), "del" | "s" | "strike")
            || [element.attr("style"), element.attr("class")]
                .iter()
                .flatten()
                .any(|value| value.contains("line-through"))
    }
}

fn names(element: ElementRef<'_>) -> impl Iterator<Item = &str> {
    let is_name = |key: &str| {
        matches!(key, "class" | "id" | "itemprop")
            || key.starts_with("data-test")
            || key == "data-qa"
            || key == "data-price-type"
    };
    element.value().attrs().filter(move |(key, _)| is_name(key)).map(|(_, value)| value)
}

fn words(element: ElementRef) -> String {
    names(element).map(identifier_words).collect::<Vec<_>>().join(" ")
}
