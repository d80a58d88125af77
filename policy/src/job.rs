//! The parts of a policy that the gate does not need: who the bot is, and what a crawl finds and keeps.

use std::path::PathBuf;
use std::time::Duration;

/// The `[bot]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bot {
    /// Its robots.txt token.
    pub name: String,
    /// Its version; `1.0` if none is given.
    pub version: String,
    /// The address of its public page.
    pub url: String,
    /// Where shop owners can write.
    pub email: Option<String>,
    /// The files of its keys, as the policy names them.
    pub signing_key: Vec<String>,
    /// How a signed request says where those keys are published.
    pub signature_agent: SignatureAgent,
}

/// The form of the `Signature-Agent` header.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SignatureAgent {
    /// That of the current draft.
    #[default]
    Dictionary,
    /// That of earlier drafts, which Cloudflare requires.
    String,
}

/// The `[find]`, `[extract]`, `[keep]` and `[review]` tables.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// Read sitemaps.
    pub sitemaps: bool,
    /// Try the usual addresses of feeds and shop APIs on a new site.
    pub probe: bool,
    /// Which links are followed.
    pub links: Links,
    /// Use a source only if the cheaper ones do not work: a feed, then sitemaps, then links.
    pub fallback: bool,
    /// Give a product one offer however many addresses it has, and skip the known copies.
    pub merge_copies: bool,
    /// Read the terms pages that state VAT and condition.
    pub terms: bool,
    /// Fetch each product's main image for a thumbnail.
    pub thumbnails: bool,
    /// What is extracted.
    pub what: Goods,
    /// Read the price that a page shows when it has no markup.
    pub visible_price: bool,
    /// Read the data that a page carries for its own scripts.
    pub embedded_json: bool,
    /// Neither use nor keep a page that is marked noindex.
    pub obey_noindex: bool,
    /// How long raw responses are kept.
    pub responses: Keep,
    /// The most bytes that stored responses may take.
    pub disk_cap: u64,
    /// How long receipts are kept, if not for good.
    pub receipts: Option<Duration>,
    /// The most bytes that the whole data folder may take.
    pub folder_cap: Option<u64>,
    /// How long an offer stays current after it was last seen.
    pub offer_age: Duration,
    /// A price is shown only with its stored response.
    pub needs_response: bool,
    /// A site's offers are hidden while its robots.txt disallows everything.
    pub hide_when_closed: bool,
    /// A run is set aside if it loses more than this percentage of a site's offers or prices.
    pub lost_percent: u8,
    /// A site with fewer offers may shrink freely.
    pub min_offers: u32,
    /// A price that moves by this factor or more is held back; 0 holds none.
    pub price_factor: u32,
    /// A site has really shrunk once so many later runs agree.
    pub agreeing_runs: u32,
    /// Files that list further sites.
    pub site_lists: Vec<PathBuf>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            sitemaps: false,
            probe: false,
            links: Links::None,
            fallback: false,
            merge_copies: false,
            terms: false,
            thumbnails: false,
            what: Goods::Products,
            visible_price: false,
            embedded_json: false,
            obey_noindex: false,
            responses: Keep::No,
            disk_cap: 10_000_000_000,
            receipts: None,
            folder_cap: None,
            offer_age: Duration::from_hours(30 * 24),
            needs_response: false,
            hide_when_closed: false,
            lost_percent: 50,
            min_offers: 10,
            price_factor: 10,
            agreeing_runs: 2,
            site_lists: Vec::new(),
        }
    }
}

impl Job {
    /// Whether one site's settings ask for nothing that the policy's page does not announce.
    pub(crate) fn is_within(&self, policy: &Self) -> bool {
        let uses = |job: &Self| {
            [job.sitemaps, job.probe, job.terms, job.thumbnails, job.visible_price, job.embedded_json]
        };
        uses(self).into_iter().zip(uses(policy)).all(|(own, permitted)| !own || permitted)
            && [Links::None, policy.links].contains(&self.links)
            && (self.fallback || !policy.fallback)
    }
}

/// Which links a crawl follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Links {
    /// None.
    None,
    /// Those to category and product pages.
    Products,
    /// Those that may lead to a menu.
    Menu,
}

/// What a crawl extracts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goods {
    /// A shop's products.
    Products,
    /// A restaurant's dishes.
    Menus,
    /// A chain's offers of the week.
    WeeklyOffers,
}

/// How long raw responses are kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// Not at all.
    No,
    /// For this long.
    For(Duration),
    /// Until the site opts out.
    UntilOptOut,
}
