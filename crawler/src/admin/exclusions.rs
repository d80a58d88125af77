//! Standing exclusions of paths and products.

use std::collections::HashSet;
use std::ops::ControlFlow;

use mannerly_core::robots::Agent;
use mannerly_extract::{Offer, links};
use mannerly_store::catalog::operator::{Exclusion, ExclusionKind};
use url::{Position, Url};

use super::corrections::padded_gtin;
use super::entries::given;
use super::link::Link;
use super::offers::{Entry, OfferFilter, Search};
use super::{Admin, Conflict, Report};
use crate::clock::now;
use crate::robots::Compiled;
use crate::usage::Usage;
use crate::words;

/// An exclusion that begins now. A path or a product may be given as a URL of the site.
pub fn exclusion(
    site: &str,
    kind: ExclusionKind,
    value: &str,
    reason: Option<&str>,
) -> Result<Exclusion, Usage> {
    let value = match (kind, value.trim()) {
        (_, "") => return Err(Usage(format!("the {} to exclude is empty", kind.name()))),
        (ExclusionKind::Path, path) => path_pattern(site, path)?,
        (ExclusionKind::Product, product) => match url_on(site, product) {
            Some(url) => url.into(),
            None if product.contains("://") => {
                return Err(Usage(format!("{product:?} is not an address of {}", words::site(site))));
            }
            None => product.to_owned(),
        },
    };
    Ok(Exclusion { site: site.to_owned(), kind, value, since: now(), reason: given(reason) })
}

/// Reads a URL of the site, whose scheme or host may be left out.
fn url_on(site: &str, text: &str) -> Option<Url> {
    let url = match text {
        _ if text.starts_with('/') => return Url::parse(&format!("https://{site}{text}")).ok(),
        _ if text.contains("://") => Url::parse(text).ok()?,
        _ if text.contains('/') => Url::parse(&format!("https://{text}")).ok()?,
        _ => return None,
    };
    (mannerly_std::site_of(url.as_str())? == site).then(|| links::canonical(&url))
}

/// In the spelling of a request, which has no spaces to split a list of patterns at.
fn path_pattern(site: &str, text: &str) -> Result<String, Usage> {
    url_on(site, text).map(|url| url[Position::BeforePath..Position::AfterQuery].to_owned()).ok_or_else(
        || {
            Usage(format!(
                "{text:?} is not a path of {site}; start it with a slash, as in /outlet/ or /*.pdf$"
            ))
        },
    )
}

fn describe(site: &str, kind: ExclusionKind, value: &str) -> String {
    format!("{} {value} of {}", kind.name(), words::site(site))
}

impl Admin {
    /// Stores an exclusion, and says how many offers it covers.
    pub fn exclude(&self, exclusion: &Exclusion) -> anyhow::Result<Report> {
        let Exclusion { site, kind, value, .. } = exclusion;
        let mut covered = 0;
        self.visit_covered(&self.offer_filter_with(Vec::new()), exclusion, false, |_| covered += 1)?;
        let no_effect = match kind {
            ExclusionKind::Path => "It will not be requested, but no current offer lies under it.",
            ExclusionKind::Product => {
                "No current offer has that SKU, GTIN or address, so nothing is hidden yet."
            }
        };
        let warning = self.spelling_warning(site)?.or((covered == 0).then(|| no_effect.to_owned()));
        self.change_exclusion(exclusion, self.offer_filter()?, |keys| {
            self.database.add_exclusion(exclusion, keys)
        })?;
        let what = describe(site, *kind, value);
        Ok(Report::new(match covered {
            0 => format!("An exclusion of the {what} is stored."),
            _ => format!("The {what} is excluded, which hides {}.", words::count(covered, "offer")),
        })
        .warn(warning))
    }

    /// Every exclusion, and for that of a product, the name of an offer that it hides.
    pub fn named_exclusions(&self) -> anyhow::Result<Vec<(Exclusion, Option<String>)>> {
        let (filter, mut named) = (self.offer_filter_with(Vec::new()), Vec::new());
        for exclusion in self.database.exclusions(None)? {
            let mut name = None;
            if exclusion.kind == ExclusionKind::Product {
                let matcher = Exclusions::new(std::slice::from_ref(&exclusion));
                // A GTIN may have been typed with more leading zeros than the shop writes.
                let (site, words) = (Some(exclusion.site.as_str()), exclusion.value.trim_start_matches('0'));
                filter.visit(&Search { site, words, with_past: true, ..Search::default() }, |entry| {
                    name = matcher.cover(&entry).then_some(entry.offer.name).flatten();
                    Ok(if name.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
                })?;
            }
            named.push((exclusion, name));
        }
        Ok(named)
    }

    /// Ends an exclusion, given as it is listed or as it was typed.
    pub fn lift_exclusion(&self, site: &str, kind: ExclusionKind, value: &str) -> anyhow::Result<Report> {
        let what = describe(site, kind, value);
        let mut others = self.database.exclusions(Some(site))?;
        let place = |value: &str| others.iter().position(|one| one.kind == kind && one.value == value);
        let place = match place(value) {
            None => place(&exclusion(site, kind, value, None)?.value),
            listed => listed,
        };
        let missing = || Conflict(format!("the {what} is not excluded; `mannerly exclude` lists what is"));
        let lifted = others.remove(place.ok_or_else(missing)?);
        self.change_exclusion(&lifted, self.offer_filter_with(others), |keys| {
            self.database.remove_exclusion(&lifted, keys, now())
        })?;
        Ok(Report::new(format!("The exclusion of the {what} is lifted.")))
    }

    /// Gives `store` the keys of the listed offers that the exclusion covers, and that `others` shows.
    fn change_exclusion(
        &self,
        exclusion: &Exclusion,
        others: OfferFilter<'_>,
        store: impl Fn(&[String]) -> Result<(), mannerly_store::Error>,
    ) -> anyhow::Result<()> {
        let affected = || {
            let mut keys = Vec::new();
            self.visit_covered(&others, exclusion, true, |entry| {
                keys.extend((!entry.row.is_delisted).then_some(entry.row.key))
            })?;
            anyhow::Ok(keys)
        };
        let (latest, keys) = (self.database.latest_change()?, affected()?);
        store(&keys)?;
        // A running crawl may have added offers meanwhile.
        if self.database.latest_change()? > latest + keys.len() as u64 {
            let late: Vec<_> =
                affected()?.into_iter().filter(|key| keys.binary_search(key).is_err()).collect();
            store(&late)?;
        }
        Ok(())
    }

    /// In the order of their keys.
    fn visit_covered(
        &self,
        filter: &OfferFilter<'_>,
        exclusion: &Exclusion,
        with_past: bool,
        mut visit: impl FnMut(Entry),
    ) -> anyhow::Result<()> {
        let matcher = Exclusions::new(std::slice::from_ref(exclusion));
        filter.visit(&Search { site: Some(&exclusion.site), with_past, ..Search::default() }, |entry| {
            if matcher.cover(&entry) {
                visit(entry);
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

/// One site's exclusions, ready to match.
pub(super) struct Exclusions {
    codes: HashSet<String>,
    links: Vec<Link>,
    /// The path patterns as compiled robots.txt rules, so that they match as they do in the gate.
    paths: Compiled,
}

impl Exclusions {
    pub fn new(list: &[Exclusion]) -> Self {
        let of_kind = |kind| list.iter().filter(move |one| one.kind == kind).map(|one| one.value.as_str());
        let file = of_kind(ExclusionKind::Path)
            .fold("User-agent: *".to_owned(), |file, path| file + "\nDisallow: " + path);
        let addresses = of_kind(ExclusionKind::Product).filter(|value| value.contains("://"));
        Self {
            codes: of_kind(ExclusionKind::Product).map(product_code).collect(),
            links: addresses.filter_map(Link::parse).collect(),
            paths: Compiled::new(Agent::new("mannerly"), file.as_bytes()),
        }
    }

    pub fn cover(&self, entry: &Entry) -> bool {
        let Offer { sku, gtin, item_id, url, .. } = &entry.offer;
        let rules = self.paths.rules();
        let mut urls = url.iter().chain([&entry.row.page]).filter_map(|url| Url::parse(url).ok());
        [sku, gtin, item_id].into_iter().flatten().any(|code| self.codes.contains(&product_code(code)))
            || self.links.iter().any(|link| link.leads_to(url.as_deref(), &entry.row.page))
            || urls.any(|url| !rules.check(&url[Position::BeforePath..Position::AfterQuery]).allowed())
    }
}

fn product_code(text: &str) -> String {
    padded_gtin(text).unwrap_or_else(|| text.trim().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_kept_as_a_request_spells_it() {
        assert_eq!(path_pattern("shop.example", "/grøn te/*.pdf$").unwrap(), "/gr%C3%B8n%20te/*.pdf$");
        assert_eq!(path_pattern("shop.example", "https://www.shop.example/p?id=1#top").unwrap(), "/p?id=1");
        assert_eq!(path_pattern("shop.example", "shop.example/p?utm_source=mail").unwrap(), "/p");
        assert!(path_pattern("shop.example", "https://other.example/p").is_err());
        assert!(path_pattern("shop.example", "outlet").is_err());
    }
}
