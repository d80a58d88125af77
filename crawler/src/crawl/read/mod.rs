//! From a document's bytes to the offers that a policy keeps. Nothing here fetches or stores.

pub mod pdf;
pub mod thumbnail;

use std::collections::HashMap;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mannerly_extract::format::{self, Format};
use mannerly_extract::selectors::{self, Selectors};
use mannerly_extract::{Context, Error, Offer, Source, gzip, links, menu, product, weekly};
use mannerly_std::policy::{Goods, Job, Links, SiteEntry};
use mannerly_store::catalog::frontier::{Page, Role};
use mannerly_store::catalog::offers::{NewOffer, short_key};
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

/// Enough to tell a format by.
const OPENING_BYTES: u64 = 16 << 10;

/// Turns a panic into an error, so that it costs one document only.
pub fn contained<T>(read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let fault = |_| Err(Error::Malformed("its reader failed; please report this document".into()));
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(fault)
}

/// A document's format and first bytes, inside any gzip.
pub fn opening(document: impl Read) -> Result<(Format, Vec<u8>), Error> {
    let mut start = Vec::new();
    gzip::unpack(document, 16 << 20)?.take(OPENING_BYTES).read_to_end(&mut start)?;
    Ok((format::sniff(&start), start))
}

pub fn selectors(entry: &SiteEntry) -> Result<Option<Selectors>, Error> {
    let pairs: Vec<(&str, &str)> =
        entry.selectors.iter().map(|(key, css)| (key.as_str(), css.as_str())).collect();
    if pairs.is_empty() { Ok(None) } else { Selectors::new(&pairs).map(Some) }
}

/// What one page, PDF or piece of product data held.
#[derive(Default)]
pub struct Contents {
    pub offers: Vec<Offer>,
    /// The products that a category page lists, where their own pages are to be read instead.
    pub listed: Vec<String>,
    /// Parts that could not be read.
    pub problems: Vec<String>,
}

/// Reads one site's documents.
pub struct Reader<'a> {
    pub job: &'a Job,
    pub entry: &'a SiteEntry,
    pub facts: &'a SiteFacts,
}

impl Reader<'_> {
    pub fn context(&self, url: Option<Url>, content_type: Option<&str>, unix_ms: u64) -> Context {
        Context {
            url,
            content_type: content_type.map(str::to_owned),
            currency: self.entry.currency.clone().or_else(|| self.facts.currency.clone()),
            fetched_at: i64::try_from(unix_ms / 1000).ok(),
        }
    }

    pub fn page(&self, page: &Page, body: &[u8], context: &Context) -> Result<Contents, Error> {
        let offers = match page.role {
            _ if pdf::is_pdf(body) => return pdf::read(body, Some(self.job.what), context),
            Role::Store => Vec::new(),
            Role::Data => {
                // The offers are those of the page that loads the data.
                let url = page.parent.as_deref().and_then(|parent| Url::parse(parent).ok());
                product::from_data(body, &Context { url, ..context.clone() })?
            }
            _ => self.html(body, context)?,
        };
        let finds_pages = self.job.links == Links::Products || page.role == Role::Listed;
        if finds_pages && is_category(&offers, context) {
            let listed = offers.into_iter().filter_map(|offer| offer.url).collect();
            return Ok(Contents { listed, ..Contents::default() });
        }
        Ok(Contents { offers, ..Contents::default() })
    }

    fn html(&self, body: &[u8], context: &Context) -> Result<Vec<Offer>, Error> {
        if let Some(chosen) = selectors(self.entry)? {
            let offers = selectors::extract(body, context, &chosen)?;
            if !offers.is_empty() {
                return Ok(offers);
            }
        }
        if self.job.what == Goods::Menus {
            return menu::from_html(body, context);
        }
        let offers =
            product::extract(body, context, &product::Options { visible_price: self.job.visible_price })?;
        if self.job.what == Goods::WeeklyOffers && !has_price(&offers) {
            return weekly::from_html(body, context);
        }
        Ok(offers)
    }

    /// The offers of one page as they are stored. Twins are told apart by their order.
    pub fn rows(&self, page: &Page, offers: Vec<Offer>) -> serde_json::Result<Vec<NewOffer>> {
        let alone = (offers.len() == 1 && self.job.what == Goods::Products).then_some(page.url.as_str());
        let mut twins: HashMap<String, u32> = HashMap::new();
        let rows = offers.into_iter().map(|offer| {
            let mut row = self.row(offer, alone)?;
            let count = twins.entry(row.key.clone()).and_modify(|count| *count += 1).or_default();
            if *count > 0 {
                row.key = short_key(&[&row.key, &count.to_string()]);
            }
            Ok(row)
        });
        rows.collect()
    }

    /// An offer with what is known of its site. `alone` is the page of which it is the only offer.
    pub fn row(&self, mut offer: Offer, alone: Option<&str>) -> serde_json::Result<NewOffer> {
        offer.vat_included = offer.vat_included.or(self.facts.vat_included);
        let condition = || serde_json::from_value(self.facts.condition.clone()?.into()).ok();
        offer.condition = offer.condition.or_else(condition);
        offer.chain = offer.chain.or_else(|| self.entry.chain.clone());
        offer.area = offer.area.or_else(|| self.entry.area.clone());
        if self.job.what != Goods::Products {
            offer.image_url = None;
        }
        Ok(NewOffer {
            key: self.key(&offer, alone),
            facts: serde_json::to_string(&offer)?,
            variant_of: offer.variant_of.map(|id| short_key(&[&self.entry.name, &id])),
            price: offer.price.map(|price| price.to_string()),
            name: offer.name,
            gtin: offer.gtin,
            currency: offer.currency,
        })
    }

    /// Made of what stays the same when the price changes, so that history and corrections follow the offer.
    fn key(&self, offer: &Offer, alone: Option<&str>) -> String {
        let site = self.entry.name.as_str();
        let url = offer.url.as_deref().and_then(|url| Url::parse(url).ok()).map(|url| links::canonical(&url));
        let url = url.as_ref().map_or("", Url::as_str);
        let is_api = matches!(offer.source, Some(Source::Shopify | Source::Woocommerce));
        match (offer.item_id.as_ref().or(offer.sku.as_ref()).or(offer.gtin.as_ref()), alone) {
            (Some(id), _) if is_api => short_key(&[site, id]),
            (Some(id), _) => short_key(&[site, url, id]),
            (None, Some(page)) => short_key(&[site, page, ""]),
            (None, None) => {
                let [name, section, quantity, area] =
                    [&offer.name, &offer.section, &offer.quantity, &offer.area]
                        .map(|text| text.as_deref().unwrap_or_default());
                short_key(&[site, url, name, section, quantity, area])
            }
        }
    }
}

pub fn has_price(offers: &[Offer]) -> bool {
    offers.iter().any(|offer| offer.price.is_some())
}

/// Whether these are several products, each with a page of its own that is not this one.
fn is_category(offers: &[Offer], context: &Context) -> bool {
    if offers.len() < 2 || offers[0].source == Some(Source::Selectors) {
        return false;
    }
    let paths: Option<Vec<String>> =
        offers.iter().map(|offer| Some(Url::parse(offer.url.as_ref()?).ok()?.path().to_owned())).collect();
    paths.zip(context.url.as_ref()).is_some_and(|(paths, page)| {
        paths.iter().all(|path| path != page.path()) && paths.iter().any(|path| *path != paths[0])
    })
}
