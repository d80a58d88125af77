//! Where shops keep their feeds, and how their APIs are paged.

use mannerly_extract::Source;
use mannerly_extract::feed::Summary;
use mannerly_store::catalog::frontier::{Found, Role};
use url::Url;

use super::frontier::rank;

const SHOPIFY: &str = "/products.json?limit=250&page=1";
const WOOCOMMERCE: &str = "/wp-json/wc/store/v1/products?per_page=100&page=1";
/// The same API on a WordPress without pretty permalinks. Any other shop would send its front page.
const WOOCOMMERCE_PLAIN: &str = "/?rest_route=/wc/store/v1/products&per_page=100&page=1";
const USUAL_FEEDS: [&str; 10] = [
    "/feed.xml",
    "/products.xml",
    "/product-feed.xml",
    "/google-shopping.xml",
    "/google.xml",
    "/feed/google.xml",
    "/feeds/google.xml",
    "/google-merchant.xml",
    "/facebook-catalog.xml",
    "/catalog.csv",
];

/// Whether an address ends like a feed's file. No product page does.
pub fn is_feed_file(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension);
    matches!(extension, Some("xml" | "csv" | "tsv" | "txt" | "json" | "rss" | "atom"))
        && !url.path().to_ascii_lowercase().contains("sitemap")
}

/// Whether an operator who gives this address means a feed.
pub fn is_given_as_feed(url: &Url) -> bool {
    let name = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    is_feed_file(url) || name == "feed" || url.as_str().contains("/wc/store/")
}

/// The places to try, most likely first.
pub fn probes(start: &Url, robots: &[u8], sitemaps: Vec<Url>) -> Vec<Found> {
    let at = |path: &str| start.join(path).ok();
    let (mut urls, sitemaps): (Vec<Url>, Vec<Url>) = sitemaps.into_iter().partition(is_feed_file);
    urls.extend([SHOPIFY, WOOCOMMERCE].into_iter().filter_map(at));
    urls.extend(at(WOOCOMMERCE_PLAIN).filter(|_| String::from_utf8_lossy(robots).contains("/wp-")));
    urls.extend(sitemaps.into_iter().take(5));
    urls.extend(USUAL_FEEDS.into_iter().filter_map(at));
    let places = (1..rank::SITEMAP - rank::PROBE).zip(urls);
    places
        .map(|(place, url)| Found { url: url.into(), role: Role::Probe, depth: 0, rank: rank::PROBE + place })
        .collect()
}

/// Shopify's product list states no currency; this document beside it does.
pub fn currency_document(url: &Url, start_of_body: &[u8]) -> Option<Url> {
    let is_shopify = url.path().ends_with("/products.json")
        && String::from_utf8_lossy(&start_of_body[..start_of_body.len().min(64)]).contains("\"products\"");
    url.join("/meta.json").ok().filter(|_| is_shopify)
}

pub fn is_api(summary: &Summary) -> bool {
    matches!(summary.source, Source::Shopify | Source::Woocommerce)
}

/// The API pages that follow from this one. `total_pages` is WooCommerce's header.
pub fn further_pages(url: &Url, summary: &Summary, total_pages: Option<&str>) -> Vec<Found> {
    let parameter = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value);
    let number = |name: &str| parameter(name).and_then(|value| value.parse::<usize>().ok());
    let size = match summary.source {
        Source::Shopify => number("limit").unwrap_or(30).min(250),
        Source::Woocommerce => number("per_page").unwrap_or(10),
        _ => return Vec::new(),
    };
    let page = number("page").unwrap_or(1);
    let has_more = match total_pages.and_then(|total| total.trim().parse::<usize>().ok()) {
        Some(total) => page < total,
        None => summary.items >= size,
    };
    let mut urls = Vec::new();
    if has_more && summary.items > 0 {
        urls.push(with(url, &[("page", &page.saturating_add(1).to_string())]));
    }
    if summary.has_variations && parameter("type").is_none() {
        urls.push(with(url, &[("per_page", "100"), ("type", "variation"), ("page", "1")]));
    }
    urls.into_iter()
        .map(|url| Found { url: url.into(), role: Role::Feed, depth: 0, rank: rank::FEED })
        .collect()
}

/// Sets parameters, and leaves the others as they are written.
fn with(url: &Url, parameters: &[(&str, &str)]) -> Url {
    let is_set = |pair: &str| parameters.iter().any(|(name, _)| pair.split('=').next() == Some(name));
    let kept = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty() && !is_set(pair));
    let set = parameters.iter().map(|(name, value)| format!("{name}={value}"));
    let mut url = url.clone();
    url.set_query(Some(&kept.map(str::to_owned).chain(set).collect::<Vec<_>>().join("&")));
    url
}
