//! Why a site gives no prices, and what to try next.

use mannerly_core::{Delay, Kind};
use mannerly_std::PolicyFile;
use mannerly_std::policy::{Goods, Links, SiteEntry};
use mannerly_store::catalog::census::Census;
use mannerly_store::catalog::frontier::Role;

use crate::words;

pub const PAGES: [Role; 4] = [Role::Start, Role::Listed, Role::Linked, Role::Lead];

pub const REST_WAITS: &str = "and the rest waits";
pub const INTERRUPTED: &str = "interrupted; the next crawl resumes this run";

/// Whether a visit's remark says more than that the rest is left for later.
pub fn is_problem(remark: &str) -> bool {
    let waits =
        [Delay::Gap, Delay::Busy, Delay::BlockGap, Delay::GlobalGap, Delay::NotDue, Delay::WindowClosed];
    let is_spent = remark.ends_with(REST_WAITS) && !remark.contains(';');
    !(is_spent || remark == INTERRUPTED || waits.iter().any(|wait| wait.to_string() == remark))
}

/// For a site whose pages have given no price. `next_step` says how to look closer.
pub fn why_no_prices(file: &PolicyFile, entry: &SiteEntry, census: &Census, next_step: &str) -> String {
    let (job, policy) = (file.job_of(entry), file.job());
    let (pages, sitemaps, feeds) = (census.of(&PAGES), census.of(&[Role::Sitemap]), census.of(&[Role::Feed]));
    let read = words::count(pages.read, "page");
    let ask_for_feed = "ask the shop for a feed, and give it as the site's `feed`";
    if feeds.known > 0 && pages.known == 0 {
        let fault = match () {
            () if feeds.barred > 0 => "robots.txt or the policy forbids its feed",
            () if feeds.read > 0 => "its feed holds no offer with a price",
            () => "its feed is missing or unreadable",
        };
        format!("{fault}; check the site's `feed`, and try a copy of it with `mannerly extract FILE`")
    } else if pages.read == 0 && pages.barred + sitemaps.barred > 0 {
        format!(
            "robots.txt or the policy forbids its pages; see `mannerly receipts {}`, or {ask_for_feed}",
            entry.name
        )
    } else if job.what != Goods::Products {
        format!("{read} gave no price; give the address of the page that has the prices, or [site.selectors]")
    } else if job.links == Links::None && census.of(&[Role::Listed]).known == 0 && pages.read == 0 {
        let lack = if sitemaps.read > 0 {
            "its sitemap lists no page"
        } else {
            "no page or sitemap was found there"
        };
        let advice = match policy.links {
            Links::None if file.policy().limits.kinds.contains(Kind::Page) => "the shops preset does",
            _ => "remove the site's `find.links`",
        };
        format!("{lack}, and this policy follows no links ({advice}); {next_step}")
    } else if pages.read == 0 {
        format!("no page could be read there; check the address, and see `mannerly receipts {}`", entry.name)
    } else if !job.visible_price {
        let advice = "set extract.visible_price = true, or use the shops preset";
        format!("{read} gave no price in product markup, and this policy reads no visible prices; {advice}")
    } else if pages.known == 1 && job.links != Links::None {
        format!(
            "its start page has no price and no links, so scripts may build it, and we run none; {ask_for_feed}"
        )
    } else {
        format!("{read} gave no price; {next_step}, or name the price's place in [site.fields]")
    }
}
