//! What a page says about itself, gathered in one pass without a tree.

use std::borrow::Cow;

use url::Url;

use crate::words::{Trigrams, tidy};
use crate::{Context, html, links};

const DESCRIBING_TAGS: [&str; 6] = ["script", "meta", "link", "base", "title", "h1"];
const MAX_META_TAGS: usize = 500;
/// A heading that is never closed ends here.
const MAX_HEADING_TAGS: usize = 200;
/// How much markup before the heading may hold the product's code or price.
const BEFORE_HEADING: usize = 2000;
/// Two queries are compared pair by pair, so only this far.
const MAX_PARAMETERS: usize = 16;

#[derive(Default)]
pub(super) struct Page<'a> {
    pub text: &'a str,
    pub json_ld: html::JsonLd,
    /// Where it was fetched, then what it calls itself.
    pub addresses: Vec<Url>,
    /// `og:title`, `<title>` and the first `<h1>`.
    pub titles: Vec<String>,
    /// The `<title>`, undecoded.
    pub title: Option<&'a str>,
    /// Where in the text the first `<h1>` starts.
    pub heading_at: Option<usize>,
    pub canonical: Option<Url>,
    /// The `hreflang` and `href` of each link to a translation.
    translations: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    /// The time of the fetch in Unix seconds.
    pub now: Option<i64>,
    /// What the site's prices are expected to be in.
    pub currency: Option<String>,
    base: Option<Url>,
    meta: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Page<'a> {
    pub fn scan(text: &'a str, context: &Context) -> Self {
        let mut page = Page { text, ..Page::at(context) };
        let (mut base, mut canonical, mut heading) = (None, None, None::<String>);
        let (mut tags, names) = (html::tags(text), html::Names::new(&DESCRIBING_TAGS));
        while let Some(tag) = tags.next_named(&names) {
            if tag.is("script") {
                page.json_ld.add(&tag);
            } else if tag.is("meta") && page.meta.len() < MAX_META_TAGS {
                let name = tag.attribute("property").or_else(|| tag.attribute("name"));
                page.meta.extend(name.zip(tag.attribute("content")));
            } else if tag.is("link") && canonical.is_none() && links::has_rel(&tag, "canonical") {
                canonical = tag.attribute("href");
            } else if tag.is("link") && page.translations.len() < MAX_META_TAGS {
                page.translations.extend(tag.attribute("hreflang").zip(tag.attribute("href")));
            } else if tag.is("base") && base.is_none() {
                base = tag.attribute("href");
            } else if tag.is("title") {
                page.title.get_or_insert(tag.text);
            } else if tag.is("h1") && heading.is_none() {
                page.heading_at = Some(tags.offset());
                let inside = tags.clone().take_while(|tag| !tag.is("/h1")).take(MAX_HEADING_TAGS);
                let shown = inside.filter(|tag| !tag.is("script") && !tag.is("style") && !tag.is("title"));
                heading = Some([tag].into_iter().chain(shown).map(|tag| tag.text).collect());
            }
        }
        let resolve = |href: &str| links::resolve(context.url.as_ref(), href);
        let own_names = [canonical.as_deref(), page.meta("og:url")].into_iter().flatten().filter_map(resolve);
        // Some templates name the home page as every page's address.
        let own_names = own_names.filter(|url| url.path() != "/" || url.query().is_some());
        let own_names: Vec<Url> = own_names.collect();
        page.canonical = own_names.first().cloned();
        page.addresses.extend(own_names);
        page.base = base.and_then(|href| resolve(&href)).or_else(|| page.addresses.first().cloned());
        page.titles = [page.meta("og:title"), page.title, heading.as_deref()]
            .into_iter()
            .flatten()
            .filter_map(tidy)
            .collect();
        page
    }

    /// For a document that is not HTML.
    pub fn at(context: &Context) -> Self {
        Page {
            addresses: context.url.iter().cloned().collect(),
            base: context.url.clone(),
            now: context.fetched_at,
            currency: context.currency.clone(),
            ..Page::default()
        }
    }

    /// Every non-empty value of the `<meta>` property whose name has these two parts.
    pub fn metas(&self, prefix: &str, name: &str) -> impl Iterator<Item = &str> {
        let named = self.meta.iter().filter(move |(key, _)| {
            key.split_at_checked(prefix.len()).is_some_and(|(start, end)| {
                end.eq_ignore_ascii_case(name) && start.eq_ignore_ascii_case(prefix)
            })
        });
        named.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn meta(&self, name: &str) -> Option<&str> {
        self.metas("", name).next()
    }

    pub fn calls_itself_a_product(&self) -> bool {
        self.meta("og:type")
            .map(str::to_ascii_lowercase)
            .is_some_and(|kind| kind.contains("product") && !kind.contains("group"))
    }

    pub fn resolve(&self, href: &str) -> Option<Url> {
        links::resolve(self.base.as_ref(), href)
    }

    /// Whether an address leads to this page, perhaps with a variant chosen. Hosts are not compared,
    /// because shops mix `www`, mobile and CDN names.
    pub fn is_at(&self, url: &Url) -> bool {
        let agrees = |own: &Url| {
            let differs =
                |(key, value)| own.query_pairs().take(MAX_PARAMETERS).any(|(k, v)| k == key && v != value);
            own.path().trim_end_matches('/').eq_ignore_ascii_case(url.path().trim_end_matches('/'))
                && !url.query_pairs().take(MAX_PARAMETERS).any(differs)
        };
        self.addresses.iter().any(agrees)
    }

    /// The page's addresses in other languages. A page that does not say which language is its own has none.
    pub fn translations(&self) -> Vec<Url> {
        let links: Vec<_> =
            self.translations.iter().filter_map(|(code, href)| Some((code, self.resolve(href)?))).collect();
        let is_own =
            |url: &Url| self.addresses.iter().any(|own| links::canonical(own) == links::canonical(url));
        let declared = || html::tags_named(self.text, &["html"]).next()?.attribute("lang");
        let own = match links.iter().any(|(code, url)| *code != "x-default" && is_own(url)) {
            _ if links.is_empty() => return Vec::new(),
            true => None,
            false if let Some(code) = declared() => Some(code),
            false => return Vec::new(),
        };
        let language = |code: &str| code.split(['-', '_']).next().map(str::to_ascii_lowercase);
        let is_foreign = |code: &str| {
            own.as_ref().is_none_or(|own| code != "x-default" && language(own) != language(code))
        };
        links.into_iter().filter(|(code, url)| is_foreign(code) && !is_own(url)).map(|(_, url)| url).collect()
    }

    /// The text from shortly before the product's heading on, which spares a reader the menus. It is the
    /// whole page if the first heading does not hold this name.
    pub fn text_near_product(&self, name: Option<&str>) -> &'a str {
        let fits = name
            .zip(self.titles.last())
            .is_some_and(|(name, heading)| Trigrams::new(heading).share_in(&Trigrams::new(name)) >= 0.6);
        let start = self.heading_at.filter(|_| fits).map_or(0, |at| at.saturating_sub(BEFORE_HEADING));
        let rest = &self.text[self.text.floor_char_boundary(start)..];
        &rest[rest.find('<').unwrap_or(0)..]
    }

    pub fn title_trigrams(&self) -> Vec<Trigrams> {
        self.titles.iter().map(|title| Trigrams::new(title)).collect()
    }
}
