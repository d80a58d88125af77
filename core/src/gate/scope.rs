//! What may be requested at all, whenever it is asked.

use super::Context;
use crate::answer::{names_data, names_media};
use crate::exclusions::Screened;
use crate::policy::Limits;
use crate::request::{split_before, words};
use crate::robots::pattern_matches;
use crate::store::{Part, Store};
use crate::{Denial, Kind, Request, Url};

/// RFC 9309, section 2.3.1.2, asks for five; pages get no more.
const MOST_REDIRECTS: u8 = 5;

impl<S: Store> Context<'_, S> {
    #[inline]
    pub(super) fn check_scope(
        &self,
        request: &Request<'_>,
        path: Screened<'_>,
        owner: u32,
        target: u32,
        limits: &Limits,
    ) -> Result<(), Denial> {
        let url = &request.url;
        let deny_if = |condition, denial| if condition { Err(denial) } else { Ok(()) };
        deny_if(request.hop.is_some_and(|hop| hop.count > MOST_REDIRECTS), Denial::TooManyRedirects)?;
        deny_if(!limits.kinds.contains(request.kind), Denial::KindNotPermitted)?;
        deny_if(!limits.kinds.contains(Kind::Image) && names_media(url.path), Denial::KindNotPermitted)?;
        // Shops send an unknown address on to their front page, or to a product with a similar name.
        let is_probe_hop =
            request.kind == Kind::Probe && request.hop.is_some_and(|hop| hop.robots_of.is_none());
        deny_if(is_probe_hop && !names_data(url.path), Denial::KindNotPermitted)?;
        deny_if(request.depth > limits.depth, Denial::TooDeep)?;
        deny_if(self.policy.never_visits(request.site, url), Denial::NeverHost)?;
        path.check(limits)?;
        deny_if(self.policy.excluded().any(|pattern| pattern_matches(pattern, url.path)), Denial::Excluded)?;
        deny_if(self.excludes(target, url, true), Denial::Excluded)?;
        deny_if(owner != target && self.excludes(owner, url, false), Denial::Excluded)?;
        deny_if(limits.listed_only && !self.lists(owner, request, owner == target), Denial::NotListed)
    }

    #[inline]
    fn excludes(&self, site: u32, url: &Url<'_>, is_target: bool) -> bool {
        self.store.site(site).terms.excluded
            && patterns_for(self.text(site, Part::EXCLUDED), url, is_target)
                .any(|path| pattern_matches(path, url.path))
    }

    fn lists(&self, owner: u32, request: &Request<'_>, is_target: bool) -> bool {
        let path = request.url.path;
        // robots.txt may move within the listed hosts, and to the same name on the site's other hosts.
        let robots = request.hop.is_some_and(|hop| hop.robots_of.is_some());
        let mut patterns = patterns_for(self.text(owner, Part::LISTED), &request.url, is_target);
        robots && is_target && path == "/robots.txt"
            || patterns.any(|pattern| robots || pattern_matches(pattern, path))
    }
}

/// The path patterns of a list that hold on the URL's host.
fn patterns_for<'a>(list: &'a str, url: &'a Url<'_>, own_site: bool) -> impl Iterator<Item = &'a str> {
    words(list).filter_map(move |entry| {
        let (host, path) = split_before(entry, b'/');
        (if host.is_empty() { own_site } else { host == url.host }).then_some(path)
    })
}
