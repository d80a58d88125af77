//! Whole fetches that do not get through.

use std::net::IpAddr;

use mannerly_core::fetch::{Failure, Fetch, FixedLink, Known, Step};
use mannerly_core::policy::Terms;
use mannerly_core::robots::Rules;
use mannerly_core::store::FixedStore;
use mannerly_core::{Cause, Command, Delay, Denial, Ending, Gate, Head, Now, Outcome, Policy};

use crate::crawler::{DAY, SECOND};

type Link = FixedLink<'static, 128>;

const SITE: &str = "shop.example";

fn link(url: &str) -> Link {
    let mut link = Link::default();
    link.set(None, url.as_bytes()).unwrap();
    link.site = SITE;
    link
}

fn address(last: u8) -> IpAddr {
    [203, 1, 1, last].into()
}

/// A driver under a policy that holds a site after any error.
struct Driver {
    gate: Gate<FixedStore<2, 4, 1024>>,
    now: u64,
    addresses: Vec<IpAddr>,
    /// The address that answers. Its robots.txt is absent, unless it has moved or has rules.
    listener: Option<IpAddr>,
    robots_moved_to: Option<&'static str>,
    rules: Option<Rules<'static>>,
    /// When each address was dialled, and for which path.
    dialled: Vec<(u64, IpAddr, String)>,
}

impl Driver {
    fn new(addresses: &[u8], listener: Option<u8>) -> Self {
        let mut policy = Policy::new("TestBot", "TestBot/1").unwrap();
        (policy.limits.interval_ms, policy.limits.every_ms, policy.limits.any_error_holds) =
            (10, 30 * DAY, true);
        let mut gate = Gate::new(Now::new(0), policy, FixedStore::new()).unwrap();
        gate.danger_without_saving();
        let (addresses, listener) = (addresses.iter().copied().map(address).collect(), listener.map(address));
        Self { gate, now: 0, addresses, listener, robots_moved_to: None, rules: None, dialled: vec![] }
    }

    fn step(&mut self, fetch: &mut Fetch<Link>) -> Option<Result<Outcome, Failure>> {
        let now = Now::new(self.now);
        match self.gate.step(now, fetch, Known::default()) {
            Step::Load(site) => self.gate.load(now, &site, None, &Terms::default()).unwrap(),
            Step::Resolve => self.gate.resolved(now, fetch, &self.addresses),
            Step::Save => panic!("nothing is saved"),
            Step::Sleep(wait) => self.now = wait.until_ms,
            Step::Send(mut permit) => {
                self.dialled.push((self.now, permit.address(), fetch.request_url(&permit).path().to_owned()));
                let location = self.robots_moved_to.take().map(link);
                let ending = if Some(permit.address()) == self.listener {
                    let status = if location.is_some() {
                        301
                    } else if permit.is_robots() && self.rules.is_none() {
                        404
                    } else {
                        200
                    };
                    let _ = (self.gate.head(now, &mut permit, &Head::new(status)), permit.body(b"Tea"));
                    self.rules.filter(|_| permit.is_robots()).map_or(Ending::Complete, Ending::Robots)
                } else {
                    Ending::NoConnection
                };
                self.gate.report(now, fetch, permit, ending, location);
            }
            Step::Done(result) => return Some(result),
        }
        None
    }

    fn fetch(&mut self) -> Result<Outcome, Failure> {
        self.finish(&mut Fetch::new(link("https://shop.example/tea")))
    }

    fn finish(&mut self, fetch: &mut Fetch<Link>) -> Result<Outcome, Failure> {
        std::iter::repeat_with(|| self.step(fetch)).flatten().next().unwrap()
    }

    fn paths(&self) -> Vec<&str> {
        self.dialled.iter().map(|(.., path)| path.as_str()).collect()
    }
}

#[test]
fn a_dead_address_is_passed_over_and_the_one_that_works_is_kept() {
    let mut driver = Driver::new(&[1, 2, 3], Some(2));
    assert_eq!([driver.fetch(), driver.fetch()], [Ok(Outcome::Usable); 2]);
    assert_eq!(Vec::from_iter(driver.dialled.iter().map(|(_, to, _)| *to)), [1, 2, 2, 2].map(address));
}

#[test]
fn an_outage_costs_no_hold_budget_or_run_and_the_pause_grows() {
    let mut driver = Driver::new(&[1], None);
    assert_eq!(driver.fetch(), Err(Failure::Failed(Cause::NoConnection)));
    assert_eq!(Vec::from_iter(driver.dialled.iter().map(|(at, ..)| at / SECOND)), [0, 1, 3, 7]);
    let mut pauses = vec![];
    for _ in 0..9 {
        let Err(Failure::NotYet { why: Delay::Unreachable, wait_ms }) = driver.fetch() else {
            panic!("no pause")
        };
        pauses.push(wait_ms.div_ceil(SECOND));
        driver.now += wait_ms;
        assert_eq!(driver.fetch(), Err(Failure::Failed(Cause::NoConnection)));
    }
    assert_eq!(pauses, [8, 16, 32, 64, 128, 256, 512, 1024, 1024]);

    driver.gate.command(Now::new(driver.now), SITE, Command::EndRun).unwrap();
    let standing = driver.gate.standing(Now::new(driver.now), SITE).unwrap();
    assert_eq!((standing.refusal, standing.stop, standing.requests_left), (None, None, 1000));
    (driver.now, driver.listener) = (driver.now + standing.retry_in_ms.unwrap(), Some(address(1)));
    assert_eq!(driver.fetch(), Ok(Outcome::Usable));
}

#[test]
fn a_name_that_does_not_resolve_is_looked_up_again() {
    let mut driver = Driver::new(&[], Some(1));
    assert_eq!(driver.fetch(), Err(Failure::Unresolved));
    driver.addresses.push(address(1));
    assert_eq!(driver.fetch(), Ok(Outcome::Usable));
}

#[test]
fn a_fetch_that_is_dropped_in_a_redirect_of_robots_txt_costs_the_site_nothing() {
    for is_cancelled in [true, false] {
        let mut driver = Driver::new(&[1], Some(1));
        driver.robots_moved_to = Some("https://www.shop.example/rules");
        let mut fetch = Fetch::new(link("https://shop.example/tea"));
        while driver.dialled.is_empty() {
            assert_eq!(driver.step(&mut fetch), None);
        }
        if is_cancelled {
            driver.gate.cancel(Now::new(driver.now), &mut fetch);
        }
        assert_eq!(driver.fetch(), Ok(Outcome::Usable));
        assert_eq!(driver.paths(), ["/robots.txt", "/robots.txt", "/tea"]);
        assert_eq!(driver.now < SECOND, is_cancelled);
    }
}

#[test]
fn a_path_that_was_allowed_before_the_lookup_is_judged_again_by_newer_rules() {
    let mut driver = Driver::new(&[1], Some(1));
    assert_eq!(driver.fetch(), Ok(Outcome::Usable));
    let mut waiting = Fetch::new(link("https://shop.example/coffee"));
    while waiting.address().is_none() {
        assert_eq!(driver.step(&mut waiting), None);
    }

    driver.rules = Some(Rules::DENY_ALL);
    let mut rereading = Fetch::new(link("https://shop.example/"));
    rereading.stop_after_robots();
    assert_eq!(driver.finish(&mut rereading), Ok(Outcome::Usable));
    assert_eq!(driver.finish(&mut waiting), Err(Failure::Denied(Denial::Robots)));
    assert_eq!(driver.paths(), ["/robots.txt", "/tea", "/robots.txt"]);
}
