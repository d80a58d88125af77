//! Holds the shops' logs against a policy. It takes the policy's numbers, and none of the core's code:
//! zones come from jiff, and robots.txt is read in `robots`.

mod pace;
mod progress;
mod refusals;
mod robots;
mod runs;
mod schedule;
mod scope;

use std::fmt;

use mannerly_core::Policy;
use mannerly_std::PolicyFile;

use super::SECOND;
use super::event::{Close, Event, Reply};
use super::world::{Resource, World};

/// The documented time from a permit to its request. An opt-out cannot stop a request that is on its way.
const SENDING: u64 = 15 * SECOND;

/// A broken promise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    /// What went wrong.
    pub what: &'static str,
    /// The request, and when it was seen.
    pub request: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.request, self.what)
    }
}

/// What the shops saw of a crawler that kept its promises.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    /// All requests.
    pub requests: u64,
    /// The share of its permitted requests that the worst-served healthy shop got.
    pub least_progress: f64,
}

type Verdict = Result<(), &'static str>;

fn ensure(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// A request as its server sees it.
#[derive(Clone, Copy)]
struct Hit<'a> {
    at: u64,
    id: usize,
    resource: &'a Resource,
    site: usize,
}

/// The end of a request.
#[derive(Clone, Copy)]
struct Answer<'a> {
    reply: &'a Reply,
    bytes: u64,
    close: Close,
    arrived_at: u64,
    head_at: Option<u64>,
}

/// Reads events in the order of time.
pub struct Checker<'a> {
    world: &'a World,
    policy: &'a Policy,
    requests: u64,
    /// When each site's latest request arrived, and when its head was sent.
    under_way: Vec<(u64, Option<u64>)>,
    schedule: schedule::Schedule,
    pace: pace::Pace,
    robots: robots::Robots,
    runs: Vec<runs::Run>,
    visits: Vec<runs::Visits>,
    stops: Vec<refusals::Stops>,
    /// The requests for each shop's own content.
    served: Vec<u64>,
    /// The requests that each shop's byte budget no longer permitted after a crash.
    forfeited: Vec<u64>,
}

impl<'a> Checker<'a> {
    /// A checker of the promises that `promised` makes.
    pub fn new(world: &'a World, promised: &'a PolicyFile) -> Self {
        let sites = world.sites.len();
        Self {
            world,
            policy: promised.policy(),
            requests: 0,
            under_way: vec![(0, None); sites],
            schedule: schedule::Schedule::new(promised),
            pace: pace::Pace::new(sites),
            robots: robots::Robots::new(world, promised.policy()),
            runs: vec![Default::default(); sites],
            visits: vec![Default::default(); world.resources.len()],
            stops: vec![Default::default(); sites],
            served: vec![0; sites],
            forfeited: vec![0; sites],
        }
    }

    /// Takes the next event.
    pub fn watch(&mut self, at: u64, event: Event<'_>) -> Result<(), Breach> {
        let world = self.world;
        let hit = |id| Hit { at, id, resource: &world.resources[id], site: world.site_of(id) };
        let (hit, verdict) = match event {
            Event::Request { resource, conditional, user_agent } => {
                (hit(resource), self.request(hit(resource), conditional, user_agent))
            }
            Event::Closed { resource, reply, bytes, close } => {
                let (arrived_at, head_at) = self.under_way[world.site_of(resource)];
                (
                    hit(resource),
                    self.closed(hit(resource), Answer { reply, bytes, close, arrived_at, head_at }),
                )
            }
            Event::Head { resource } => {
                self.under_way[world.site_of(resource)].1 = Some(at);
                self.free_block(hit(resource));
                return Ok(());
            }
            Event::Stopped { site, cause } => {
                let request = || format!("{} {}", self.schedule.local(at), world.sites[site].name);
                return self.check_blame(site, cause).map_err(|what| Breach { what, request: request() });
            }
            Event::Reviewed(site) | Event::OptedOut(site) | Event::OptedIn(site) => {
                self.stops[site].take_note(at, event);
                return Ok(());
            }
        };
        verdict.map_err(|what| {
            let (host, time) = (&world.origins[hit.resource.origin].host, self.schedule.local(at));
            Breach { what, request: format!("{time} {host}{}", hit.resource.path) }
        })
    }

    /// Sums up, once the world has ended.
    pub fn report(&self) -> Report {
        Report { requests: self.requests, least_progress: self.least_progress() }
    }

    fn request(&mut self, hit: Hit<'_>, conditional: bool, user_agent: &str) -> Verdict {
        self.requests += 1;
        self.under_way[hit.site] = (hit.at, None);
        ensure(user_agent == self.policy.user_agent(), "another identity")?;
        self.check_scope(hit.resource)?;
        self.check_pace(hit)?;
        self.check_run(hit, conditional)?;
        self.check_stops(hit)?;
        if !hit.resource.is_robots() {
            self.served[hit.site] += 1;
            self.check_robots(hit)?;
            self.check_revisit(hit, conditional)?;
        }
        Ok(())
    }

    fn closed(&mut self, hit: Hit<'_>, answer: Answer<'_>) -> Verdict {
        let limits = &self.policy.limits;
        let (size_cap, deadline) = hit.resource.caps(limits);
        // One byte more is how a crawler learns that a body is too large.
        ensure(answer.bytes <= size_cap + 1, "read past the size cap")?;
        ensure(hit.at - answer.arrived_at <= deadline, "waited past the deadline")?;
        let was_read = answer.bytes > 0 && answer.close != Close::Reset;
        ensure(!(limits.strict_types && answer.reply.is_wrong_type && was_read), "read an unexpected type")?;
        if hit.resource.is_robots() {
            self.note_robots(hit, answer);
        }
        self.free_site(hit, answer);
        self.note_refusal(hit, answer);
        self.note_forfeit(hit, answer);
        self.charge_answer(hit, answer)
    }
}
