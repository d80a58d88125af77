//! Where shops keep their feeds.

use mannerly_store::catalog::frontier::{Found, Role};
use url::Url;

use super::frontier::rank;

const SHOPIFY: &str = "/products.json?limit=250&page=1";
const WOOCOMMERCE: &str = "wp-json/wc/store/v1/products?per_page=100&page=1";
/// The same API on a WordPress without pretty permalinks.
const WOOCOMMERCE_PLAIN: &str = "?rest_route=/wc/store/v1/products&per_page=100&page=1";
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
    let robots = String::from_utf8_lossy(robots);
    let in_folder = |folder: &str| {
        // Any other shop would answer the bare form with a page. Without permalinks, WordPress serves no robots.txt.
        let is_likely = folder == "/" && (robots.trim().is_empty() || robots.contains("/wp-"));
        let script = if is_likely { "" } else { "index.php" };
        [format!("{folder}{WOOCOMMERCE}"), format!("{folder}{script}{WOOCOMMERCE_PLAIN}")]
            .map(|path| at(&path))
    };
    urls.extend(at(SHOPIFY));
    let folders = wordpress_folders(start, &robots);
    urls.extend(folders.iter().map(String::as_str).chain(["/"]).flat_map(in_folder).flatten());
    urls.extend(sitemaps.into_iter().take(5));
    urls.extend(USUAL_FEEDS.into_iter().filter_map(at));
    urls.extend(in_folder("/shop/").into_iter().flatten());
    let places = (1..rank::SITEMAP - rank::PROBE).zip(urls);
    places
        .map(|(place, url)| Found { url: url.into(), role: Role::Probe, depth: 0, rank: rank::PROBE + place })
        .collect()
}

/// The folders that may hold a shop's WordPress: the one that the operator gave, and that of `wp-admin`.
fn wordpress_folders(start: &Url, robots: &str) -> Vec<String> {
    let given = Some(start.path().trim_matches('/'));
    let named =
        robots.split_whitespace().find_map(|word| Some(word.split_once("/wp-admin")?.0.trim_matches('/')));
    let is_folder = |name: &&str| !name.is_empty() && !name.contains(['/', '.', '*', ':', '\\']);
    [given, named].into_iter().flatten().filter(is_folder).map(|name| format!("/{name}/")).collect()
}
