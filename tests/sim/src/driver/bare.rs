//! The core's steps on a small fixed store, as firmware and the C library take them. It allocates nothing.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use mannerly_core::fetch::{self, Failure, Fetch, Known, Step};
use mannerly_core::policy::Terms;
use mannerly_core::robots::Compiler;
use mannerly_core::store::FixedStore;
use mannerly_core::{Command, Denial, Ending, Flow, Gate, Head, Outcome, Permit, Policy, RECORD_BYTES};
use mannerly_core::{Refusal, Run, Standing, Url};

use super::{Action, Driver, End, PATIENCE, Request};
use crate::computer::{Disk, clocks, reading};
use crate::world::{WITHDRAWN, World};

/// Far fewer rows than there are shops, so that sites keep leaving memory and coming back.
type Store = FixedStore<40, 64, 16_384>;

pub(crate) struct Bare<'a> {
    world: &'a World,
    policy: &'a Policy,
    disk: Arc<Mutex<Disk>>,
    rng: Rng,
    gate: Gate<Store, &'a Policy>,
    fetches: Vec<Option<Fetch<Link<'a>>>>,
    /// Each permit that is out, with the body so far.
    permits: Vec<Option<(Permit, &'static str)>>,
}

struct Link<'a> {
    resource: usize,
    url: Url<'a>,
    site: &'a str,
}

impl<'a> fetch::Link for Link<'a> {
    type Site = &'a str;

    fn url(&self) -> Url<'_> {
        self.url
    }

    fn site(&self) -> &&'a str {
        &self.site
    }
}

impl<'a> Bare<'a> {
    pub fn new(world: &'a World, policy: &'a Policy, disk: Arc<Mutex<Disk>>) -> Self {
        Self {
            world,
            policy,
            disk,
            rng: Rng::with_seed(world.seed),
            gate: Gate::new(reading(), policy, Store::new()).expect("the policy was checked"),
            fetches: (0..world.shops).map(|_| None).collect(),
            permits: (0..world.shops).map(|_| None).collect(),
        }
    }

    fn link(&self, id: usize) -> Link<'a> {
        let (world, resource) = (self.world, &self.world.resources[id]);
        let url = Url::new(true, &world.origins[resource.origin].host, 443, &resource.path);
        Link { resource: id, url, site: &world.sites[world.site_of(id)].name }
    }

    /// Brings a site and its chain into memory.
    fn load(&mut self, id: usize) -> Result<(), Denial> {
        let site = &self.world.sites[id];
        let mut terms = Terms::default();
        terms.chain = site.chain.map_or("", |chain| &self.world.sites[chain].name);
        (terms.listed, terms.excluded) = (&site.listed, WITHDRAWN);
        terms.limits = site.tightened.map(|(interval, requests)| {
            let mut limits = self.policy.limits.clone();
            (limits.interval_ms, limits.requests) = (interval, requests);
            limits
        });
        self.gate.load(reading(), &site.name, self.disk.lock().unwrap().record(id), &terms)?;
        site.chain.map_or(Ok(()), |chain| self.load(chain))
    }

    /// Says whether the process lived to see it done.
    fn save(&mut self) -> bool {
        let (mut disk, mut buffer) = (self.disk.lock().unwrap(), [0; RECORD_BYTES]);
        while let Some(record) = self.gate.poll_save(reading(), &mut buffer) {
            let ticket = record.ticket;
            if !disk.save(record.site, record.bytes) {
                return false;
            }
            self.gate.saved(ticket);
        }
        !disk.is_cut_off
    }

    fn report(&mut self, shop: usize, permit: Permit, ending: Ending<'_>, location: Option<usize>) {
        let location = location.map(|resource| self.link(resource));
        let fetch = self.fetches[shop].as_mut().expect("a permit has its fetch");
        let (wanted, is_robots) = (fetch.wanted().resource, permit.is_robots());
        let report = self.gate.report(reading(), fetch, permit, ending, location);
        if self.save() {
            let mut disk = self.disk.lock().unwrap();
            disk.histories[wanted] = report.history.unwrap_or(disk.histories[wanted]);
            disk.validators[wanted] |= report.outcome == Outcome::Usable && !is_robots;
        }
    }
}

impl Driver for Bare<'_> {
    fn restart(&mut self) {
        self.gate = Gate::new(reading(), self.policy, Store::new()).expect("the policy was checked");
        self.fetches.fill_with(|| None);
        self.permits.fill_with(|| None);
    }

    fn read_clocks(&mut self) {
        self.gate.tidy(reading());
    }

    fn begin_run(&mut self, shop: usize) -> Result<Run, Failure> {
        self.load(shop)?;
        self.gate.begin_run(reading(), &self.world.sites[shop].name).map_err(|refusal| match refusal {
            Refusal::Deny(denial) => Failure::Denied(denial),
            Refusal::Wait(wait) => {
                Failure::NotYet { why: wait.why, wait_ms: wait.until_ms - reading().monotonic_ms() }
            }
        })
    }

    fn command(&mut self, site: usize, command: Command) -> bool {
        let name = &self.world.sites[site].name;
        self.load(site).and_then(|()| self.gate.command(reading(), name, command)).is_ok() && self.save()
    }

    fn standing(&mut self, site: usize) -> Option<Standing> {
        self.gate.standing(reading(), &self.world.sites[site].name)
    }

    fn leave(&mut self, shop: usize) {
        // Some sites stay in memory between runs.
        if self.save() && (clocks().error.is_none() || self.rng.u8(..8) > 0) {
            self.gate.unload(reading(), &self.world.sites[shop].name);
        }
    }

    fn start(&mut self, shop: usize, link: usize) {
        let mut fetch = Fetch::new(self.link(link));
        fetch.set_owner(&self.world.sites[shop].name);
        fetch.set_kind(self.world.resources[link].kind);
        fetch.set_depth(self.world.resources[link].depth);
        fetch.set_patience_ms(PATIENCE);
        self.fetches[shop] = Some(fetch);
    }

    fn target(&self, shop: usize) -> Option<usize> {
        self.fetches[shop].as_ref().map(|fetch| self.world.site_of(fetch.current().resource))
    }

    fn step(&mut self, shop: usize) -> Action {
        loop {
            let fetch = self.fetches[shop].as_mut().expect("a fetch was started");
            let (mut disk, wanted) = (self.disk.lock().unwrap(), fetch.wanted().resource);
            let known = Known::new(disk.histories[wanted], disk.validators[wanted]);
            match self.gate.step(reading(), fetch, known) {
                Step::Load(name) => {
                    let site = disk.places[&*name];
                    drop(disk);
                    if let Err(denial) = self.load(site) {
                        return Action::Done(Err(denial.into()));
                    }
                }
                Step::Resolve => return Action::Resolve,
                Step::Save => {
                    drop(disk);
                    if !self.save() {
                        return Action::Sleep { until: u64::MAX };
                    }
                }
                Step::Sleep(wait) => return Action::Sleep { until: clocks().booted_at + wait.until_ms },
                Step::Send(permit) => {
                    let (current, booted_at) = (fetch.current(), clocks().booted_at);
                    let robots = self.world.origins[self.world.resources[current.resource].origin].robots;
                    let resource =
                        if fetch.request_url(&permit) == current.url { current.resource } else { robots };
                    disk.write_receipt(resource, permit.run(), permit.history());
                    drop(disk);
                    if permit.is_late(reading().monotonic_ms()) {
                        self.report(shop, permit, Ending::NotSent, None);
                        continue;
                    }
                    let request = Request {
                        resource,
                        address: permit.address(),
                        is_conditional: permit.is_conditional(),
                        send_by: booted_at + permit.send_by_ms(),
                        deadline: booted_at + permit.deadline_ms(),
                        byte_allowance: permit.byte_allowance(),
                    };
                    self.permits[shop] = Some((permit, ""));
                    return Action::Send(request);
                }
                Step::Done(result) => return Action::Done(result.map(drop)),
            }
        }
    }

    fn resolved(&mut self, shop: usize, addresses: &[IpAddr]) {
        self.gate.resolved(reading(), self.fetches[shop].as_mut().expect("a fetch asked"), addresses);
    }

    fn head(&mut self, shop: usize, status: u16, headers: &[(&str, &[u8])]) -> Flow {
        let mut head = Head::new(status);
        headers.iter().for_each(|(name, value)| head.header(name, value));
        self.gate.head(reading(), &mut self.permits[shop].as_mut().expect("a permit is out").0, &head)
    }

    fn body(&mut self, shop: usize, wire: u64, piece: &'static str) -> Flow {
        let (permit, body) = self.permits[shop].as_mut().expect("a permit is out");
        *body = piece;
        match permit.wire(reading().monotonic_ms(), wire as usize) {
            Flow::Continue => permit.body(piece.as_bytes()),
            Flow::Stop => Flow::Stop,
        }
    }

    fn finish(&mut self, shop: usize, end: End, location: Option<usize>) {
        let ((permit, body), mut buffer) = (self.permits[shop].take().expect("a permit is out"), [0; 256]);
        let ending = match end {
            End::Complete if permit.is_robots() => {
                let mut compiler = Compiler::new(self.policy.agent(), &mut buffer);
                compiler.push(body.as_bytes());
                Ending::Robots(compiler.finish())
            }
            End::Complete => Ending::Complete,
            End::Broken => Ending::Broken,
            End::NoConnection => Ending::NoConnection,
        };
        self.report(shop, permit, ending, location);
    }

    fn drop_fetch(&mut self, shop: usize, is_silent: bool) {
        self.permits[shop] = None;
        if let Some(mut fetch) = self.fetches[shop].take().filter(|_| !is_silent) {
            self.gate.cancel(reading(), &mut fetch);
        }
    }
}
