//! From a document's bytes to the offers that a policy keeps. Nothing here fetches or stores.

pub mod currencies;
pub mod ending;
pub mod facts;
pub mod pdf;
mod rows;
pub mod thumbnail;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mannerly_extract::format::{self, Format};
use mannerly_extract::links::{self, product_address};
use mannerly_extract::product::Rules;
use mannerly_extract::selectors::{self, Selectors};
use mannerly_extract::{Context, Error, Offer, Reading, Source, feed, gzip, menu, product, weekly};
use mannerly_std::policy::{FieldRule, Goods, Job, Links, SiteEntry};
use mannerly_std::site_of;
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

pub fn field_rules(entry: &SiteEntry) -> Result<Rules, Error> {
    let mut rules = Rules::default();
    for (field, rule) in &entry.fields {
        match rule {
            FieldRule::Css { selector, attribute } => rules.add_css(field, selector, attribute.as_deref())?,
            FieldRule::Json(path) => rules.add_json(field, path)?,
            FieldRule::Column(_) => feed::check_rule_field(field)?,
            _ => {}
        }
    }
    Ok(rules)
}

/// The site's rules for its feed: each field, and the column that holds it.
pub fn columns(entry: &SiteEntry) -> Vec<(String, String)> {
    let column = |(field, rule): &(String, FieldRule)| match rule {
        FieldRule::Column(name) => Some((field.clone(), name.clone())),
        _ => None,
    };
    entry.fields.iter().filter_map(column).collect()
}

/// A checksum of the site's own settings that decide what its documents give; `None` if it has none.
pub fn settings_checksum(entry: &SiteEntry, job: &Job) -> Option<String> {
    let named = [&entry.currency, &entry.chain, &entry.area].map(|text| text.as_deref().unwrap_or_default());
    let lookup = entry.lookup.iter().flat_map(|lookup| [&lookup.stores, &lookup.leaflets]);
    let selectors = entry.selectors.iter().flat_map(|(field, css)| [field, css]);
    let mut rules: Vec<String> = entry.fields.iter().map(|rule| format!("{rule:?}")).collect();
    let switches = [("embedded_json", job.embedded_json), ("merge_copies", job.merge_copies)];
    rules.extend(
        switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("{name} {}", job.visible_price)),
    );
    let parts: Vec<&str> = named
        .into_iter()
        .chain(entry.data.iter().chain(lookup).chain(selectors).chain(&rules).map(String::as_str))
        .collect();
    parts.iter().any(|part| !part.is_empty()).then(|| short_key(&parts))
}

/// What one page, PDF or piece of product data held.
#[derive(Default)]
pub struct Contents {
    pub offers: Vec<Offer>,
    /// The products that a category page lists, where their own pages are to be read instead.
    pub listed: Vec<String>,
    /// The offers are the entries of a list.
    pub is_list: bool,
    /// The other products that the page shows with a price.
    pub tiles: Vec<Url>,
    /// The address that its product calls its own, where copies are merged.
    pub address: Option<Url>,
    pub translations: Vec<Url>,
    /// A CSS selector for the likeliest amount, where no price could be told.
    pub price_selector: Option<String>,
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
        let stated = url.as_ref().and_then(|url| currencies::at(self.facts.currency.as_deref(), url));
        Context {
            url,
            content_type: content_type.map(str::to_owned),
            currency: self.entry.currency.clone().or_else(|| stated.map(str::to_owned)),
            fetched_at: i64::try_from(unix_ms / 1000).ok(),
            columns: columns(self.entry),
            may_be_cut: false,
        }
    }

    pub fn page(&self, page: &Page, body: &[u8], context: &Context) -> Result<Contents, Error> {
        match page.role {
            _ if pdf::is_pdf(body) => pdf::read(body, Some(self.job.what), context),
            Role::Store => Ok(Contents::default()),
            Role::Data => {
                // The offers are those of the page that loads the data.
                let url = page.parent.as_deref().and_then(|parent| Url::parse(parent).ok());
                let offers = product::from_data(body, &Context { url, ..context.clone() })?;
                Ok(self.without_listed(offers.into(), page.role, context))
            }
            // The readers of menus and leaflets would take any text with amounts for offers.
            _ if self.job.what != Goods::Products && is_xml(body) => Ok(Contents::default()),
            _ if context.may_be_cut
                && let Some(start) = ending::of_cut_page(body) =>
            {
                let mut contents = self.without_listed(self.html(start, context)?, page.role, context);
                // The cents, or the sale price, may have stood just after the cut.
                contents.offers.retain(|offer| offer.source != Some(Source::Visible));
                contents.problems.push("it has no length and no closing tag, so it may be cut short".into());
                Ok(contents)
            }
            _ => Ok(self.without_listed(self.html(body, context)?, page.role, context)),
        }
    }

    /// A category's offers are left to their own pages, where the crawl can find those.
    fn without_listed(&self, mut contents: Contents, role: Role, context: &Context) -> Contents {
        let finds_pages = self.job.links == Links::Products || role == Role::Listed;
        let is_lone_entry = self.job.merge_copies && contents.is_list;
        if finds_pages && (is_lone_entry || is_category(&contents.offers, context)) {
            contents.listed = contents.offers.drain(..).filter_map(|offer| offer.url).collect();
        }
        contents
    }

    pub fn html(&self, body: &[u8], context: &Context) -> Result<Contents, Error> {
        if let Some(chosen) = selectors(self.entry)? {
            let usual = (self.job.what == Goods::WeeklyOffers).then(|| weekly::CURRENCY.to_owned());
            let context = Context { currency: context.currency.clone().or(usual), ..context.clone() };
            let offers = selectors::extract(body, &context, &chosen)?;
            if !offers.is_empty() {
                return Ok(offers.into());
            }
        }
        if self.job.what == Goods::Menus {
            let Reading { offers, mut notes, .. } = menu::from_html(body, context)?;
            notes.extend(offers.is_empty().then(|| picture_note(body, context)).flatten());
            return Ok(Contents { offers, notes, ..Contents::default() });
        }
        let contents = self.products(body, context)?;
        if self.job.what == Goods::WeeklyOffers && !has_price(&contents.offers) {
            return weekly::from_html(body, context).map(Contents::from);
        }
        Ok(contents)
    }

    fn products(&self, body: &[u8], context: &Context) -> Result<Contents, Error> {
        let Job { visible_price, embedded_json, merge_copies, .. } = *self.job;
        let options = product::Options { visible_price, embedded_json };
        let mut page = product::read(body, context, options, &field_rules(self.entry)?)?;
        let name = page.offers.first().and_then(|offer| offer.name.clone()).unwrap_or_default();
        let fetched = context.url.as_ref().map(links::canonical).filter(|_| merge_copies);
        let address = page.canonical.as_ref().map(links::canonical).filter(|own| {
            fetched.as_ref().is_some_and(|fetched| {
                site_of(own.as_str()) == site_of(fetched.as_str())
                    && product_address::is_products_own(own, fetched, &name)
            })
        });
        // Every copy then gives the same offer, whichever of them is read.
        if let Some((own, fetched)) = address.as_ref().zip(fetched) {
            let rename = |offer: &mut Offer| {
                if offer.url.as_deref() == Some(fetched.as_str()) {
                    offer.url = Some(own.to_string());
                }
            };
            for offer in &mut page.offers {
                rename(offer);
                offer.as_read.as_deref_mut().map(rename);
            }
        }
        Ok(Contents {
            offers: page.offers,
            is_list: page.is_list,
            tiles: page.tiles,
            address,
            translations: page.translations,
            price_selector: page.price_selector,
            problems: page.problems.iter().map(Error::to_string).collect(),
            ..Contents::default()
        })
    }
}

impl From<Vec<Offer>> for Contents {
    fn from(offers: Vec<Offer>) -> Self {
        Self { offers, ..Self::default() }
    }
}

pub fn picture_note(body: &[u8], context: &Context) -> Option<String> {
    let picture = menu::picture(body, context)?;
    Some(format!("the menu seems to be a picture ({picture}), and text in pictures is not read"))
}

fn is_xml(body: &[u8]) -> bool {
    body.contains(&b'<') && matches!(format::sniff(body), Format::Xml | Format::Feed | Format::Sitemap)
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
