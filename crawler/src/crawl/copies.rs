//! One product, one offer: recognising the other addresses of a product, and sparing requests for them.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use mannerly_core::planning;
use mannerly_extract::Offer;
use mannerly_extract::links::product_address::{are_related, differences, language, slug};
use mannerly_store::Database;
use mannerly_store::catalog::copies::{Fingerprint, Original};
use mannerly_store::catalog::frontier::{Page, Role};
use mannerly_store::catalog::offers::short_key;
use url::Url;

use crate::clock::now;
use crate::read::{Contents, has_price};

/// What one run knows of a site's copies.
#[derive(Default)]
pub struct Copies {
    /// The parameters and path prefixes that have changed nothing on a product's page.
    harmless: HashSet<String>,
}

impl Copies {
    /// Whether a page is known, or bound by its address, to repeat one that is read.
    pub fn is_copy(&self, database: &Database, site: &str, page: &Page) -> Result<bool> {
        if !matches!(page.role, Role::Listed | Role::Linked) {
            return Ok(false);
        }
        if database.is_copy(site, &page.url)? {
            return Ok(!planning::copy_check_is_due(page.fetched_at, now()));
        }
        let Some(url) = Url::parse(&page.url).ok().filter(|_| page.fetched_at == 0) else { return Ok(false) };
        let is_repeated = |Original { page: known, product }: &Original| {
            let differences = Url::parse(&product.url).ok().and_then(|own| differences(&url, &own));
            differences.is_some_and(|names| names.iter().all(|name| self.harmless.contains(name)))
                && (page.role, known.role) != (Role::Listed, Role::Linked)
        };
        let original =
            database.products_with_slug(site, &page.url, &slug(&url))?.into_iter().find(is_repeated);
        original
            .iter()
            .try_for_each(|original| database.save_copy(site, &page.url, &original.page.url, now()))?;
        Ok(original.is_some())
    }

    /// Compares a page that was just read with the site's others. Gives the page to save its offers under, or
    /// `None` if another page holds them.
    pub fn settle(
        &mut self,
        database: &Database,
        site: &str,
        page: &Page,
        contents: &Contents,
    ) -> Result<Option<Page>> {
        let url = Url::parse(page.address())?;
        let product = fingerprint(&contents.offers, contents.address.as_ref().unwrap_or(&url));
        let similar = product.as_ref().map(|product| database.similar_products(site, &page.url, product));
        let mut similar = similar.transpose()?.into_iter().flatten();
        let same = product
            .as_ref()
            .and_then(|product| Some((product, similar.find(|known| is_same(product, known))?)));
        let mut holder = page.clone();
        if let Some((product, known)) = same {
            for (address, own) in [(&page.url, &known.product.url), (&known.page.url, &product.url)] {
                self.harmless
                    .extend(differences(&Url::parse(address)?, &Url::parse(own)?).into_iter().flatten());
            }
            if !is_better(page, product, &known) {
                database.save_copy(site, &page.url, &known.page.url, now())?;
                return Ok(None);
            }
            database.save_copy(site, &known.page.url, &page.url, now())?;
            // It has inherited offers, as if it had been read before.
            holder.fetched_at = holder.fetched_at.max(known.page.fetched_at);
        }
        database.save_original(site, &page.url, product.as_ref())?;
        Ok(Some(holder))
    }
}

fn fingerprint(offers: &[Offer], url: &Url) -> Option<Fingerprint> {
    // An address may choose which variant comes first.
    let checksum = |describe: fn(&Offer) -> String| {
        let priced = |offer: &Offer| {
            format!("{:?}", (describe(offer), offer.price.map(|price| price.normalize()), &offer.currency))
        };
        let mut parts: Vec<String> = offers.iter().map(priced).collect();
        parts.sort_unstable();
        short_key(&[&parts.concat()])
    };
    let codes = |offer: &Offer| {
        // Colours of one model may share its name and code, but not its picture.
        let picture = offer.image_url.as_deref().and_then(|url| url.split('?').next()?.rsplit('/').next());
        format!("{:?}", (&offer.sku, &offer.gtin, offer.condition, picture))
    };
    let has_code = offers.iter().any(|offer| offer.sku.is_some() || offer.gtin.is_some());
    has_price(offers).then(|| Fingerprint {
        name: checksum(|offer| offer.name.clone().unwrap_or_default()),
        code: has_code.then(|| checksum(codes)),
        url: url.to_string(),
        slug: slug(url),
    })
}

fn is_same(product: &Fingerprint, Original { product: known, .. }: &Original) -> bool {
    let (Ok(url), Ok(known_url)) = (Url::parse(&product.url), Url::parse(&known.url)) else { return false };
    let has_same_name = product.name == known.name;
    match product.code.as_ref().zip(known.code.as_ref()) {
        _ if has_same_name && url == known_url => true,
        Some((code, known_code)) => {
            code == known_code && (has_same_name || language(&url) != language(&known_url))
        }
        None => has_same_name && are_related(&url, &known_url),
    }
}

/// A product's own page says more than its reviews do, and has the shorter address. Of two translations, the one
/// that was read first stays.
fn is_better(page: &Page, product: &Fingerprint, known: &Original) -> bool {
    let merit = |page: &Page, product: &Fingerprint| {
        let is_home_page =
            Url::parse(&product.url).is_ok_and(|url| url.path() == "/" && url.query().is_none());
        (!is_home_page, product.code.is_some(), page.role != Role::Linked)
    };
    let is_translation = Url::parse(&product.url).ok().and_then(|url| language(&url))
        != Url::parse(&known.product.url).ok().and_then(|url| language(&url));
    let length = |page: &Page| Reverse(if is_translation { 0 } else { page.url.len() });
    (merit(page, product), length(page)) > (merit(&known.page, &known.product), length(&known.page))
}
