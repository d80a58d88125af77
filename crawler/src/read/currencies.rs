//! The currencies that a site's Shopify stores have stated, as they are kept among the site's facts:
//! `https://shop.example=DKK https://eu.shop.example=EUR`. Older databases hold one code for the whole site.

use url::Url;

pub fn at<'a>(stored: Option<&'a str>, url: &Url) -> Option<&'a str> {
    let origin = url.origin().ascii_serialization();
    stored?.split(' ').find_map(|entry| match entry.rsplit_once('=') {
        Some((own, code)) => (own == origin).then_some(code),
        None => Some(entry),
    })
}

/// The stored text, with this code for the store at `url`.
pub fn with(stored: Option<&str>, url: &Url, code: &str) -> String {
    let origin = url.origin().ascii_serialization();
    let entries = stored.unwrap_or_default().split(' ');
    let others = entries.filter(|entry| entry.rsplit_once('=').is_some_and(|(own, _)| own != origin));
    others.map(|entry| format!("{entry} ")).chain([format!("{origin}={code}")]).collect()
}
