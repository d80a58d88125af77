//! How the addresses of one product differ: by category, by language, or by a page below it.

use std::collections::BTreeSet;

use url::Url;

use super::query::names_product;
use crate::pattern;
use crate::words::{Trigrams, identifier_words, mentions};

/// A parameter with one of these words may change the price.
const VARIANTS: &str =
    "variant*|variation*|option*|attribute*|sku|size*|colo*|currency|pack*|qty|quantity|seller*|offer*";
const LANGUAGE_KEYS: [&str; 7] = ["lang", "language", "locale", "hl", "lng", "id_lang", "___store"];
/// Stands for further segments at the start of a path, among the names of parameters.
const PATH_PREFIX: &str = "/";

fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|segment| !segment.is_empty()).collect()
}

fn pairs(url: &Url) -> BTreeSet<(String, String)> {
    url.query_pairs().into_owned().collect()
}

/// The last segment of the path, with the parameters that name a product.
pub fn slug(url: &Url) -> String {
    let ids = pairs(url).into_iter().filter(|(name, _)| names_product(name));
    ids.fold(segments(url).pop().unwrap_or_default().to_owned(), |slug, (name, value)| {
        format!("{slug}&{name}={value}")
    })
}

/// The parameters in which an address differs from a product's own, and `/` if its path has more in front.
/// `None` if it differs in any other way, or may choose a variant.
pub fn differences(url: &Url, own: &Url) -> Option<Vec<String>> {
    let host =
        |url: &Url| (url.host_str().map(|host| host.trim_start_matches("www.").to_owned()), url.port());
    let (path, own_path) = (segments(url), segments(own));
    if host(url) != host(own) || slug(url) != slug(own) || !path.ends_with(&own_path) {
        return None;
    }
    let mut names: Vec<String> =
        pairs(url).symmetric_difference(&pairs(own)).map(|(name, _)| name.clone()).collect();
    if names.iter().any(|name| mentions(&identifier_words(name), VARIANTS)) {
        return None;
    }
    names.extend((path != own_path).then(|| PATH_PREFIX.into()));
    Some(names)
}

/// Whether two pages that show the same name and price are likely to show one product.
pub fn are_related(one: &Url, other: &Url) -> bool {
    let (path, other_path, query, other_query) = (segments(one), segments(other), pairs(one), pairs(other));
    let is_nested = path != other_path && (path.starts_with(&other_path) || other_path.starts_with(&path));
    let has_id = query.iter().any(|(name, _)| names_product(name));
    let numbers = |path: &[&str]| {
        path.iter()
            .filter(|segment| segment.parse::<u64>().is_ok())
            .map(|segment| segment.to_string())
            .collect::<Vec<_>>()
    };
    let agree = has_id
        || ((query.is_subset(&other_query) || other_query.is_subset(&query))
            && numbers(&path) == numbers(&other_path));
    is_nested || (slug(one) == slug(other) && agree)
}

/// The code of the language that an address names in its host, its first segment or a parameter.
pub fn language(url: &Url) -> Option<String> {
    let parameter = url.query_pairs().find(|(name, _)| LANGUAGE_KEYS.contains(&name.as_ref()));
    let parts = [url.domain().and_then(|host| host.split('.').next()), segments(url).first().copied()];
    let part =
        parts.into_iter().flatten().find(|part| pattern!(r"^[a-z]{2}([-_][a-zA-Z]{2})?$").is_match(part));
    parameter.map(|(_, code)| code.into_owned()).or(part.map(String::from))
}

/// Whether a canonical link can be believed. Some templates give every product its category's address.
pub fn is_products_own(canonical: &Url, page: &Url, name: &str) -> bool {
    let last = segments(canonical).pop().unwrap_or_default();
    let words: String = url::form_urlencoded::parse(last.as_bytes()).map(|(words, _)| words).collect();
    let drops_only_extras =
        slug(canonical) == slug(page) && (canonical.query().is_some() || !last.contains(".php"));
    drops_only_extras || Trigrams::new(name).share_in(&Trigrams::new(&words)) >= 0.7
}
