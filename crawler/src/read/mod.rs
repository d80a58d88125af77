//! From a document's bytes to the offers that a policy keeps. Nothing here fetches or stores.

pub mod pdf;
mod rows;
pub mod thumbnail;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mannerly_extract::format::{self, Format};
use mannerly_extract::selectors::{self, Selectors};
use mannerly_extract::{Context, Error, Offer, Source, gzip, menu, product, weekly};
use mannerly_std::policy::{Goods, Job, Links, SiteEntry};
use mannerly_store::catalog::frontier::{Page, Role};
use mannerly_store::catalog::offers::short_key;
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

pub use rows::FeedIds;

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

/// A checksum of the site's own settings that decide what its documents give; `None` if it has none.
pub fn settings_checksum(entry: &SiteEntry) -> Option<String> {
    let named = [&entry.currency, &entry.chain, &entry.area].map(|text| text.as_deref().unwrap_or_default());
    let lookup = entry.lookup.iter().flat_map(|lookup| [&lookup.stores, &lookup.leaflets]);
    let selectors = entry.selectors.iter().flat_map(|(field, css)| [field, css]);
    let parts: Vec<&str> = named
        .into_iter()
        .chain(entry.data.iter().chain(lookup).chain(selectors).map(String::as_str))
        .collect();
    parts.iter().any(|part| !part.is_empty()).then(|| short_key(&parts))
}

/// What one page, PDF or piece of product data held.
#[derive(Default)]
pub struct Contents {
    pub offers: Vec<Offer>,
    /// The products that a category page lists, where their own pages are to be read instead.
    pub listed: Vec<String>,
    /// Parts that could not be read.
    pub problems: Vec<String>,
    /// What the user should know, though reading it again would give no more.
    pub notes: Vec<String>,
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
        let lacks_menu = self.job.what == Goods::Menus && offers.is_empty();
        let notes = lacks_menu.then(|| picture_note(body, context)).flatten().into_iter().collect();
        Ok(Contents { offers, notes, ..Contents::default() })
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
}

pub fn picture_note(body: &[u8], context: &Context) -> Option<String> {
    let picture = menu::picture(body, context)?;
    Some(format!("the menu seems to be a picture ({picture}), and text in pictures is not read"))
}

pub fn has_price(offers: &[Offer]) -> bool {
    offers.iter().any(|offer| offer.price.is_some())
}

/// Whether these are several products, each with a page of its own that is not this one.
fn is_category(offers: &[Offer], context: &Context) -> bool {
    if offers.len() < 2
        || offers[0].source == Some(Source::Selectors)
        || offers.iter().all(|offer| offer.is_variant)
    {
        return false;
    }
    let paths: Option<Vec<String>> =
        offers.iter().map(|offer| Some(Url::parse(offer.url.as_ref()?).ok()?.path().to_owned())).collect();
    paths.zip(context.url.as_ref()).is_some_and(|(paths, page)| {
        paths.iter().all(|path| path != page.path()) && paths.iter().any(|path| *path != paths[0])
    })
}
