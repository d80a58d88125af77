//! What an address's query does.

use std::collections::BTreeSet;

use url::Url;

const TRACKING_PREFIXES: [&str; 6] = ["utm_", "mtm_", "pk_", "hsa_", "gad_", "matomo_"];
const TRACKING: &str = "gclid gclsrc gbraid wbraid dclid fbclid msclkid yclid ttclid twclid igshid srsltid mc_cid mc_eid _ga _gl _hsenc _hsmi mkt_tok epik irclickid awc tduid _pos _sid _ss _psq _fid pr_prod_strat pr_rec_id pr_rec_pid pr_ref_pid pr_seq";
/// Shops put these in their links for a client without cookies, with a new value on every page.
const SESSIONS: &str =
    "phpsessid jsessionid oscsid zenid modsid xtcsid sid force_sid sessid sessionid session_id";
/// A shorter `sid` may name a store.
const SHORTEST_SESSION: usize = 16;
const FILTER_PREFIXES: [&str; 10] =
    ["sort", "orderby", "order_by", "prefn", "prefv", "product_list_", "query_type_", "pf_", "f[", "f_"];
const FILTER_WORDS: [&str; 3] = ["filter", "facet", "refine"];
const FILTERS: &str = "order dir direction srule view mode display layout limit per_page perpage pagesize page_size resultsperpage price min_price max_price minprice maxprice price_min price_max price_from price_to pmin pmax min-price max-price color colour size brand brands manufacturer material rating instock in_stock availability properties farbe groesse marke hersteller farve farge färg storlek størrelse barva velikost razeni talla marca orden";
const PAGE_NUMBERS: &str =
    "page p pg paged pagenumber page_no pageno product-page seite pagina strana side sida start offset";
/// With one of these, a colour or size picks a product's variant rather than narrowing a list.
const PRODUCT_IDS: &str =
    "product_id products_id productid id_product product pid sku variant variation_id item itemid";

/// The address without its fragment, session and tracking parameters. The rest of the query keeps its bytes and
/// order, because a server may care about both.
pub fn canonical(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    if let Some((path, _)) = url.path().rsplit_once(';').filter(|(_, pair)| is_tracking(pair)) {
        let path = path.to_owned();
        url.set_path(&path);
    }
    if let Some(query) = url.query() {
        let kept: Vec<&str> = query.split('&').filter(|pair| !is_tracking(pair)).collect();
        let kept = kept.join("&");
        url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    }
    url
}

fn is_tracking(pair: &str) -> bool {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    let name = name.to_ascii_lowercase();
    is_among(&name, TRACKING, &TRACKING_PREFIXES)
        || value.len() >= SHORTEST_SESSION && is_among(&name, SESSIONS, &[])
}

/// Whether the query filters or sorts a list, as opposed to paging through it or naming a product.
pub fn is_filter_variant(url: &Url) -> bool {
    let names: Vec<String> = url.query_pairs().map(|(name, _)| name.to_lowercase()).collect();
    names.iter().any(|name| is_filter(name)) && !names.iter().any(|name| is_among(name, PRODUCT_IDS, &[]))
}

fn is_filter(name: &str) -> bool {
    is_among(name.split('[').next().unwrap_or(name), FILTERS, &[])
        || is_among(name, "", &FILTER_PREFIXES)
        || FILTER_WORDS.iter().any(|word| name.contains(word))
}

fn is_page_number(name: &str) -> bool {
    is_among(name, PAGE_NUMBERS, &[])
}

pub(super) fn names_product(name: &str) -> bool {
    is_among(&name.to_lowercase(), PRODUCT_IDS, &[]) || matches!(name, "id" | "p")
}

pub fn has_page_number(url: &Url) -> bool {
    url.query_pairs().any(|(name, _)| is_page_number(&name.to_lowercase()))
}

pub fn are_pages_of_one_list(one: &Url, other: &Url) -> bool {
    agree_but_for(one, other, is_page_number)
}

/// Whether an address sorts or narrows this list, and so shows nothing that the list does not.
pub fn is_view_of(url: &Url, list: &Url) -> bool {
    !are_pages_of_one_list(url, list)
        && agree_but_for(url, list, |name| is_filter(name) || is_page_number(name))
}

/// Whether an address has every parameter of a list's address, and more than a page number besides.
pub fn adds_parameters(url: &Url, list: &Url) -> bool {
    let (own, known) = (parameters(url, is_page_number), parameters(list, is_page_number));
    url.path() == list.path() && own.is_superset(&known) && own != known
}

/// Whether an address repeats itself, as a link does that a template builds by adding to the page's own.
pub fn is_endless(url: &Url) -> bool {
    let segments: Vec<_> = url.path().split('/').filter(|segment| segment.len() > 2).collect();
    let is_thrice_there = |segment: &&str| segments.iter().filter(|other| *other == segment).count() > 2;
    url.query_pairs().count() > parameters(url, |_| false).len() + 1
        || segments.last().is_some_and(is_thrice_there)
        || segments.iter().rev().nth(1).is_some_and(is_thrice_there)
}

fn parameters(url: &Url, is_ignored: fn(&str) -> bool) -> BTreeSet<(String, String)> {
    url.query_pairs().into_owned().filter(|(name, _)| !is_ignored(&name.to_lowercase())).collect()
}

fn agree_but_for(one: &Url, other: &Url, is_ignored: fn(&str) -> bool) -> bool {
    one.origin() == other.origin()
        && one.path() == other.path()
        && parameters(one, is_ignored) == parameters(other, is_ignored)
}

fn is_among(name: &str, names: &str, prefixes: &[&str]) -> bool {
    names.split_whitespace().any(|known| known == name)
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}
