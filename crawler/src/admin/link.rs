//! Finding an offer by a link that someone copied from a browser or a newsletter.

use std::collections::BTreeSet;

use mannerly_extract::links;
use url::Url;

/// A page's address, without the scheme, `www`, final slash and tracking parameters that its links differ in.
pub struct Link {
    place: String,
    query: BTreeSet<(String, String)>,
}

impl Link {
    /// The scheme may be left out.
    pub fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.contains('/'))?;
        let url = Url::parse(&format!("https://{}", text.split_once("://").map_or(text, |(_, rest)| rest)));
        let url = links::canonical(&url.ok()?);
        let (host, path) = (url.host_str()?.trim_start_matches("www."), url.path().trim_end_matches('/'));
        Some(Self {
            place: format!("{host}{path}").to_lowercase(),
            query: url.query_pairs().into_owned().collect(),
        })
    }

    /// The path without its first slash, in lower case and percent-encoded.
    pub fn path(&self) -> &str {
        self.place.split_once('/').map_or("", |(_, path)| path)
    }

    /// Whether this leads to the offer that has the address `own`, and was read from `page`. A link without
    /// a variant leads to all of a product's variants.
    pub fn leads_to(&self, own: Option<&str>, page: &str) -> bool {
        let here = |url| Self::parse(url).filter(|other| other.place == self.place).map(|other| other.query);
        here(own.unwrap_or(page))
            .is_some_and(|own| own.is_superset(&self.query) || own.is_subset(&self.query))
            || here(page).is_some_and(|page| page.is_superset(&self.query))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_leads_to_its_product_however_it_was_copied() {
        let own = Some("https://shop.example/gr%C3%B8n?variant=2");
        let leads = |link| Link::parse(link).unwrap().leads_to(own, "https://shop.example/gr%C3%B8n");
        assert!(leads("http://www.shop.example/grøn/?utm_source=mail#top"));
        assert!(leads("shop.example/gr%c3%b8n?from=friend&variant=2"));
        for other in
            ["shop.example/grøn?variant=3", "shop.example/grøn-te", "other.example/grøn", "shop.example/"]
        {
            assert!(!leads(other), "{other}");
        }
    }
}
