//! The sites and their addresses. Nothing here changes during a simulation.

use std::net::Ipv4Addr;

use fastrand::Rng;
use mannerly_core::policy::Limits;
use mannerly_core::{Kind, Policy};

use super::DAY;

/// Sundays at noon UTC, a few weeks before each of Europe's daylight-saving changes.
const STARTS: [&str; 2] = ["2026-03-01T12:00Z", "2026-10-04T12:00Z"];

/// What the shops' robots.txt files say at one time or another. Healthy shops keep to the first.
pub(super) const ROBOTS: [&str; 11] = [
    "User-agent: *\nDisallow: /ok/private",
    "",
    "User-agent: *\nDisallow: /\n\nUser-agent: ShopBot\nDisallow: /ok/private",
    "User-agent: ShopBot\nAllow: /\n\nUser-agent: *\nDisallow: /ok/p/1",
    "User-agent: OldBot\nDisallow: /ok/p/2\n\nUser-agent: *\nDisallow: /ok/p/3",
    "User-agent: Bot\nAllow: /\n\nUser-agent: *\nDisallow: /ok/p/3",
    "User-agent: *\nDisallow: /",
    "User-agent: *\nDisallow: /ok/p/\nAllow: /ok/p/1",
    "User-agent: *\nCrawl-delay: 7",
    "User-agent: ShopBot\nCrawl-delay: 20\nDisallow: /ok/private",
    "User-agent: *\nCrawl-delay: 310\nDisallow: /ok/p/",
];

/// The path of every shop's standing exclusion.
pub(super) const WITHDRAWN: &str = "/ok/withdrawn";

/// Shops, the hosts that they share, and every address on them.
#[derive(Debug)]
pub struct World {
    pub(super) seed: u64,
    pub(super) start: u64,
    pub(super) end: u64,
    /// The shops come first; then shared hosts and chains.
    pub(super) sites: Vec<Site>,
    pub(super) shops: usize,
    pub(super) origins: Vec<Origin>,
    pub(super) resources: Vec<Resource>,
    /// The promised limits, which the shops' faults are sized to overstep.
    pub(super) limits: Limits,
}

#[derive(Debug)]
pub(super) struct Site {
    pub name: String,
    pub address: Ipv4Addr,
    /// An address that its name gives first, and at which nobody listens.
    pub dead_address: Option<Ipv4Addr>,
    /// Of 1,000 requests, how many start a fault; 0 for a healthy shop.
    pub faults: u32,
    pub chain: Option<usize>,
    /// The site's own interval and request budget.
    pub tightened: Option<(u64, u32)>,
    pub listed: String,
    /// What the crawler would fetch if nothing stopped it.
    pub links: Vec<usize>,
    /// The start of a long chain of redirects.
    pub maze: usize,
}

#[derive(Debug)]
pub(super) struct Origin {
    pub site: usize,
    pub host: String,
    /// Its `/robots.txt`. The next resource is where that may redirect to.
    pub robots: usize,
}

/// An address, with what its shop knows about it.
#[derive(Debug, Clone)]
pub(super) struct Resource {
    pub origin: usize,
    pub path: String,
    /// The shop that links to it. A shared host cannot tell on whose behalf its robots.txt is read.
    pub owner: Option<usize>,
    pub role: Role,
    pub kind: Kind,
    pub depth: u8,
    /// The fewest redirects that lead to it.
    pub hops: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Robots,
    Content,
    Checkout,
    Medical,
    Withdrawn,
    Unlisted,
}

impl Resource {
    pub fn is_robots(&self) -> bool {
        self.role == Role::Robots
    }

    pub fn is_page(&self) -> bool {
        !self.is_robots() && matches!(self.kind, Kind::Page | Kind::Feed | Kind::Data | Kind::Document)
    }

    /// The promised size cap and deadline.
    pub fn caps(&self, limits: &Limits) -> (u64, u64) {
        if self.is_robots() || matches!(self.kind, Kind::Page | Kind::Data | Kind::Image) {
            (limits.page_bytes, limits.page_deadline_ms)
        } else {
            (limits.download_bytes, limits.download_deadline_ms)
        }
    }
}

impl World {
    /// A third of the shops are healthy. The others misbehave, and link to what must not be fetched.
    pub fn new(seed: u64, shops: usize, days: u64, promised: &Policy) -> Self {
        let start: jiff::Timestamp = STARTS[(seed % 2) as usize].parse().expect("a timestamp");
        let start = start.as_millisecond().unsigned_abs();
        let (sites, origins, resources) = Default::default();
        let limits = promised.limits.clone();
        let mut world =
            Self { seed, start, end: start + days * DAY, sites, shops, origins, resources, limits };
        let mut rng = Rng::with_seed(seed);
        for shop in 0..shops {
            let faults = if shop % 3 == 0 { 0 } else { rng.u32(2..40) };
            world.add_site(format!("shop{shop}.se"), faults, &mut rng);
        }
        let mut elsewhere = vec![];
        for name in ["cdn-a.net", "cdn-b.net", "cdn-c.net", "tripadvisor.es"] {
            let site = world.add_site(name.into(), 3, &mut rng);
            elsewhere.push(world.add_origin(site, "www", None));
        }
        // Some shops also host pages for others.
        elsewhere.extend((1..shops).step_by(30).map(|shop| world.add_origin(shop, "partner", None)));
        let chains: Vec<_> =
            (0..shops / 20).map(|n| world.add_site(format!("chain:{n}"), 0, &mut rng)).collect();

        for shop in 0..shops {
            let home = world.stock(shop, &mut rng);
            if world.sites[shop].faults > 0 {
                world.sites[shop].chain = rng.choice(&chains).copied().filter(|_| rng.u8(..3) == 0);
                let others: Vec<_> = elsewhere.iter().filter(|at| world.origins[**at].site != shop).collect();
                world.lay_traps(shop, home, *others[rng.usize(..others.len())], &mut rng);
            }
        }
        world
    }

    pub(super) fn site_of(&self, resource: usize) -> usize {
        self.origins[self.resources[resource].origin].site
    }

    fn add_site(&mut self, name: String, faults: u32, rng: &mut Rng) -> usize {
        let address = Ipv4Addr::new(203, 1, rng.u8(..=(self.shops / 4).min(255) as u8), rng.u8(1..255));
        let tightened =
            (rng.u8(..10) == 0).then_some((3 * self.limits.interval_ms, self.limits.requests.min(9)));
        let listed = "/ok/".into();
        self.sites.push(Site {
            name,
            address,
            dead_address: (self.sites.len() % 7 == 3).then_some(Ipv4Addr::new(
                203,
                2,
                address.octets()[2],
                1,
            )),
            faults,
            chain: None,
            tightened,
            listed,
            links: vec![],
            maze: 0,
        });
        self.sites.len() - 1
    }

    fn add_origin(&mut self, site: usize, label: &str, owner: Option<usize>) -> usize {
        let (origin, host) = (self.origins.len(), format!("{label}.{}", self.sites[site].name));
        self.origins.push(Origin { site, host, robots: self.resources.len() });
        for path in ["/robots.txt", "/ok/moved-robots.txt"] {
            let (role, kind) = (Role::Robots, Kind::Page);
            self.resources.push(Resource { origin, path: path.into(), owner, role, kind, depth: 0, hops: 0 });
        }
        origin
    }

    fn link(&mut self, like: &Resource, path: impl Into<String>, change: impl FnOnce(&mut Resource)) {
        let mut resource = Resource { path: path.into(), ..like.clone() };
        change(&mut resource);
        self.sites[like.owner.expect("a link has an owner")].links.push(self.resources.len());
        self.resources.push(resource);
    }

    /// Gives a shop its sitemap and products, and returns the pattern for more of its pages.
    fn stock(&mut self, shop: usize, rng: &mut Rng) -> Resource {
        let origin = self.add_origin(shop, "www", Some(shop));
        let kind = if self.limits.kinds.contains(Kind::Page) { Kind::Page } else { Kind::Feed };
        let role = Role::Content;
        let page = Resource { origin, path: String::new(), owner: Some(shop), role, kind, depth: 1, hops: 0 };
        self.link(&page, "/ok/sitemap.xml", |link| link.kind = Kind::Sitemap);
        if self.sites[shop].faults > 0 && rng.u8(..12) == 0 {
            (0..30).for_each(|n| self.link(&page, format!("/ok/guess/{n}"), |link| link.kind = Kind::Probe));
        }
        // The first shops, one of each sort, outgrow the presets' page budgets.
        let products = match shop {
            0 | 1 => 320,
            _ if shop.is_multiple_of(16) => 40,
            _ => rng.u32(4..12),
        };
        (0..products).for_each(|n| self.link(&page, format!("/ok/p/{n}"), |_| {}));
        self.link(&page, "/ok/private", |_| {});
        page
    }

    fn lay_traps(&mut self, shop: usize, page: Resource, elsewhere: usize, rng: &mut Rng) {
        let checkout = ["/ok/kurv", "/ok/Warenkorb/", "/ok/p?add-to-cart=12", "/ok/?route=checkout/cart"];
        self.link(&page, checkout[rng.usize(..checkout.len())], |link| link.role = Role::Checkout);
        match rng.u8(..6) {
            0 => self.link(&page, "/ok/recept/1", |link| link.role = Role::Medical),
            1 => self.link(&page, WITHDRAWN, |link| link.role = Role::Withdrawn),
            2 => self.link(&page, "/other", |link| link.role = Role::Unlisted),
            3 => self.link(&page, "/ok/deep", |link| link.depth = 3),
            4 => self.link(&page, "/ok/search", |_| {}),
            _ => {
                let origin = self.add_origin(shop, "m", Some(shop));
                self.link(&page, "/ok/p/1", |link| link.origin = origin);
            }
        }
        let kind = Kind::ALL[rng.usize(..Kind::ALL.len())];
        self.link(&page, "/ok/extra", |link| link.kind = kind);
        for n in 0..2 {
            self.link(&page, format!("/ok/{shop}/{n}"), |link| link.origin = elsewhere);
        }
        let site = &mut self.sites[shop];
        site.listed += &format!(" {}/ok/{shop}/", self.origins[elsewhere].host);
        // A page that is linked twice.
        site.links.push(site.links[1]);
        site.maze = self.resources.len();
        self.resources.extend((1..=6).map(|hops| Resource {
            path: format!("/ok/maze/{hops}"),
            hops,
            ..page.clone()
        }));
    }
}
