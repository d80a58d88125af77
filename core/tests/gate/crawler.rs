//! A driver with a simulated clock and disk, which keeps the servers' log.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use jiff_core::civil::Date;
use mannerly_core::policy::{Limits, Terms};
use mannerly_core::robots::Compiler;
use mannerly_core::store::FixedStore;
use mannerly_core::*;

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

pub const USABLE: Result<Outcome, Denial> = Ok(Outcome::Usable);
pub const SITES: usize = 8;

/// Unix milliseconds of a time written as `2026-03-28 22:00+01`.
pub fn unix(text: &str) -> u64 {
    let fields: Vec<i16> = text.split(['-', ' ', ':', '+']).map(|field| field.parse().unwrap()).collect();
    let [year, month, day, hour, minute, offset] = fields[..] else { panic!("{text} is no time") };
    let days = Date::new(year, month as i8, day as i8).unwrap().to_unix_epoch_day().day();
    days as u64 * DAY + hour as u64 * HOUR + minute as u64 * MINUTE - offset as u64 * HOUR
}

pub fn failed(cause: Cause) -> Result<Outcome, Denial> {
    Ok(Outcome::Failed(cause))
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    wire: Option<usize>,
    head_after: u64,
    body_takes: u64,
    broken: bool,
}

pub fn status(status: u16) -> Reply {
    Reply { status, headers: vec![], body: vec![], wire: None, head_after: 0, body_takes: 0, broken: false }
}

pub fn text(body: &str) -> Reply {
    status(200).body(body)
}

pub fn page() -> Reply {
    text("<h1>Kettle</h1>").header("Content-Type", "text/html")
}

pub fn redirect(to: &str) -> Reply {
    status(301).header("Location", to)
}

impl Reply {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().to_vec(), ..self }
    }

    /// The body's size before decoding.
    pub fn on_wire(self, bytes: usize) -> Self {
        Self { wire: Some(bytes), ..self }
    }

    pub fn head_after(self, head_after: u64) -> Self {
        Self { head_after, ..self }
    }

    pub fn body_takes(self, body_takes: u64) -> Self {
        Self { body_takes, ..self }
    }

    pub fn broken(self) -> Self {
        Self { broken: true, ..self }
    }
}

/// A request, with the facts that a test varies.
#[derive(Clone, Copy)]
pub struct Get<'a> {
    url: &'a str,
    kind: Kind,
    owner: Option<&'a str>,
    depth: u8,
    hop: Option<Hop>,
}

impl<'a> From<&'a str> for Get<'a> {
    fn from(url: &'a str) -> Self {
        of(Kind::Page, url)
    }
}

impl<'a> From<&'a String> for Get<'a> {
    fn from(url: &'a String) -> Self {
        url.as_str().into()
    }
}

/// `url` has no scheme, and is https.
pub fn of(kind: Kind, url: &str) -> Get<'_> {
    Get { url, kind, owner: None, depth: 0, hop: None }
}

impl<'a> Get<'a> {
    pub fn paid_by(self, owner: &'a str) -> Self {
        Self { owner: Some(owner), ..self }
    }

    pub fn after(self, hop: Hop) -> Self {
        Self { hop: Some(hop), ..self }
    }

    pub fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    fn parsed(&self) -> Url<'a> {
        let (authority, path) = self.url.split_at(self.url.find('/').unwrap());
        let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
        Url::new(true, host, port.parse().unwrap(), path)
    }

    /// The host's last two labels.
    fn site(&self) -> &'a str {
        let host = self.parsed().host();
        host.rmatch_indices('.').nth(1).map_or(host, |(dot, _)| &host[dot + 1..])
    }
}

pub struct Hit {
    pub at: u64,
    pub url: String,
    pub conditional: bool,
}

pub struct Crawler {
    pub gate: Gate<FixedStore<SITES, 12, 2048>>,
    /// True time since the test began.
    pub elapsed: u64,
    /// What the wall clock reads beyond the truth; `None` when it is not trusted.
    pub clock_error: Option<i64>,
    pub disk: BTreeMap<String, Vec<u8>>,
    pub writes: usize,
    pub addresses: BTreeMap<String, IpAddr>,
    pub hits: Vec<Hit>,
    began: u64,
    booted: u64,
    served: BTreeMap<String, Reply>,
    terms: BTreeMap<String, Terms<'static>>,
    histories: BTreeMap<String, History>,
    validated: BTreeSet<String>,
}

impl Crawler {
    /// Starts on a Monday at 07:00 in central Europe.
    pub fn new(policy: Policy) -> Self {
        Self::at("2026-01-05 07:00+01", policy)
    }

    pub fn at(time: &str, policy: Policy) -> Self {
        Self {
            gate: Gate::new(Now::new(0).with_wall(unix(time)), policy, FixedStore::new()).unwrap(),
            elapsed: 0,
            clock_error: Some(0),
            disk: BTreeMap::new(),
            writes: 0,
            addresses: BTreeMap::new(),
            hits: vec![],
            began: unix(time),
            booted: 0,
            served: BTreeMap::new(),
            terms: BTreeMap::new(),
            histories: BTreeMap::new(),
            validated: BTreeSet::new(),
        }
    }

    pub fn now(&self) -> Now {
        let now = Now::new(self.elapsed - self.booted);
        self.clock_error
            .map_or(now, |error| now.with_wall((self.began + self.elapsed).saturating_add_signed(error)))
    }

    pub fn sleep(&mut self, time: u64) {
        self.elapsed += time;
    }

    pub fn sleep_until(&mut self, time: &str) {
        self.elapsed = unix(time) - self.began;
    }

    /// Asserts that the true time lies in this minute.
    #[track_caller]
    pub fn assert_time(&self, time: &str) {
        let minutes_late = ((self.began + self.elapsed) / MINUTE) as i64 - (unix(time) / MINUTE) as i64;
        assert_eq!(minutes_late, 0, "minutes after {time}");
    }

    /// Loses everything but the disk.
    pub fn crash(&mut self, downtime: u64) {
        self.elapsed += downtime;
        self.booted = self.elapsed;
        self.gate = Gate::new(self.now(), self.gate.policy().clone(), FixedStore::new()).unwrap();
    }

    /// Sets what a URL answers from now on. By default robots.txt is missing and all else is a page.
    pub fn serve(&mut self, url: &str, reply: Reply) {
        self.served.insert(url.into(), reply);
    }

    pub fn terms(&mut self, site: &str) -> &mut Terms<'static> {
        self.terms.entry(site.into()).or_default()
    }

    pub fn limits(&mut self, site: &str) -> &mut Limits {
        let policy = self.gate.policy().limits.clone();
        self.terms(site).limits.get_or_insert(policy)
    }

    pub fn admit(&mut self, site: &str) -> Result<(), Denial> {
        let terms = self.terms(site).clone();
        self.gate.admit(self.now(), site, self.disk.get(site).map(Vec::as_slice), &terms)?;
        if terms.chain.is_empty() { Ok(()) } else { self.admit(terms.chain) }
    }

    pub fn save(&mut self) {
        let (now, mut buffer) = (self.now(), [0; RECORD_BYTES]);
        while let Some(record) = self.gate.poll_save(now, &mut buffer) {
            let ticket = record.ticket;
            self.disk.insert(record.site.into(), record.bytes.to_vec());
            self.writes += 1;
            self.gate.saved(ticket);
        }
    }

    pub fn command(&mut self, site: &str, command: Command) {
        self.admit(site).unwrap();
        self.gate.command(self.now(), site, command).unwrap();
        self.save();
    }

    pub fn standing(&mut self, site: &str) -> Standing {
        self.admit(site).unwrap();
        self.gate.standing(self.now(), site).unwrap()
    }

    pub fn review(&mut self, site: &str) {
        let hold = self.standing(site).hold.expect("the site is held");
        self.command(site, Command::Release(hold));
    }

    /// Ends the site's run, and waits for the next to begin.
    pub fn next_run(&mut self, site: &str) -> Result<Run, Denial> {
        self.command(site, Command::EndRun);
        loop {
            match self.gate.begin_run(self.now(), site) {
                Ok(run) => return Ok(run),
                Err(Refusal::Deny(denial)) => return Err(denial),
                Err(Refusal::Wait(wait)) => self.wait(wait),
            }
        }
    }

    fn wait(&mut self, wait: Wait) {
        assert!(self.booted + wait.until_ms > self.elapsed, "{wait:?} is over already");
        self.elapsed = self.booted + wait.until_ms;
    }

    /// Asks once. Each site has a block of its own unless `addresses` says otherwise.
    pub fn ask_once<'a>(&mut self, get: impl Into<Get<'a>>, resolved: bool) -> Decision {
        let get = get.into();
        let mut request = Request::new(get.site(), get.parsed())
            .owner(get.owner.unwrap_or(get.site()))
            .kind(get.kind)
            .depth(get.depth)
            .history(self.histories.get(get.url).copied().unwrap_or_default())
            .has_validators(self.validated.contains(get.url));
        if resolved {
            let unused = IpAddr::from([203, 1, self.addresses.len() as u8, 1]);
            request = request.address(*self.addresses.entry(get.site().into()).or_insert(unused));
        }
        self.gate.ask(self.now(), &get.hop.map_or(request, |hop| request.after(hop)))
    }

    /// Asks without letting time pass.
    pub fn ask<'a>(&mut self, get: impl Into<Get<'a>>) -> Result<Permit, Refusal> {
        let get = get.into();
        loop {
            match self.ask_once(get, true) {
                Decision::Go(permit) | Decision::Robots(permit) => return Ok(permit),
                Decision::Admit => {
                    get.owner.into_iter().chain([get.site()]).try_for_each(|site| self.admit(site))?
                }
                Decision::Save => self.save(),
                Decision::Resolve => panic!("the address was given"),
                Decision::Wait(wait) => return Err(Refusal::Wait(wait)),
                Decision::Deny(denial) => return Err(denial.into()),
            }
        }
    }

    /// Why a request must wait now, and for how many whole seconds.
    #[track_caller]
    pub fn delay<'a>(&mut self, get: impl Into<Get<'a>>) -> (Delay, u64) {
        match self.ask(get) {
            Err(Refusal::Wait(wait)) => (wait.why, (wait.until_ms - self.now().monotonic_ms()) / SECOND),
            other => panic!("no wait, but {other:?}"),
        }
    }

    /// Waits for the next permit, which may be for robots.txt.
    pub fn permit<'a>(&mut self, get: impl Into<Get<'a>>) -> Result<Permit, Denial> {
        let get = get.into();
        loop {
            match self.ask(get) {
                Ok(permit) => return Ok(permit),
                Err(Refusal::Deny(denial)) => return Err(denial),
                Err(Refusal::Wait(wait)) => self.wait(wait),
            }
        }
    }

    /// Fetches a URL that answers with `reply`.
    pub fn get_with<'a>(&mut self, get: impl Into<Get<'a>>, reply: Reply) -> Result<Outcome, Denial> {
        let get = get.into();
        self.serve(get.url, reply);
        self.get(get)
    }

    /// Fetches a URL, with its waits, robots.txt and redirects.
    pub fn get<'a>(&mut self, get: impl Into<Get<'a>>) -> Result<Outcome, Denial> {
        let get = get.into();
        loop {
            let permit = self.permit(get)?;
            let (parsed, history) = (get.parsed(), permit.history());
            let url = format!("{}{}", get.url.strip_suffix(parsed.path()).unwrap(), permit.path(&parsed));
            let unasked = url != get.url;
            let default = if url.ends_with("/robots.txt") { status(404) } else { page() };
            let reply = self.served.get(&url).cloned().unwrap_or(default);
            self.hits.push(Hit { at: self.elapsed, url: url.clone(), conditional: permit.is_conditional() });
            self.histories.extend(history.map(|history| (url.clone(), history)));
            if reply.headers.iter().any(|(name, _)| *name == "ETag") {
                self.validated.insert(url);
            }
            let mut outcome = Ok(self.answer(permit, &reply));
            if let Ok(Outcome::Redirect(hop)) = outcome {
                let (_, url) = reply.headers.iter().find(|(name, _)| *name == "Location").unwrap();
                outcome = self.get(Get { url, hop: Some(hop), owner: get.owner.or(Some(get.site())), ..get });
            }
            if !unasked {
                return outcome;
            }
        }
    }

    /// Plays a reply to the gate, and saves.
    pub fn answer(&mut self, mut permit: Permit, reply: &Reply) -> Outcome {
        let (policy, mut buffer) = (self.gate.policy().clone(), [0; 1024]);
        let mut compiler = Compiler::new(policy.agent(), &mut buffer);
        let mut head = Head::new(reply.status);
        reply.headers.iter().for_each(|(name, value)| head.header(name, value.as_bytes()));
        self.sleep(reply.head_after);
        if self.gate.head(self.now(), &mut permit, &head) == Flow::Continue {
            self.sleep(reply.body_takes);
            if permit.wire(self.now().monotonic_ms(), reply.wire.unwrap_or(reply.body.len()))
                == Flow::Continue
            {
                let _ = reply.body.chunks(1000).find(|piece| permit.body(piece) == Flow::Stop);
            }
        }
        let ending = match permit.history() {
            _ if reply.broken => Ending::Broken,
            Some(_) => Ending::Complete,
            None => {
                compiler.push(&reply.body);
                Ending::Robots(compiler.finish())
            }
        };
        let outcome = self.gate.finish(self.now(), permit, ending);
        self.save();
        outcome
    }

    /// Takes the servers' log, with each request's time in whole seconds since the first.
    pub fn log(&mut self) -> Vec<String> {
        let first = self.hits.first().map_or(0, |hit| hit.at);
        self.hits.drain(..).map(|hit| format!("{}s {}", (hit.at - first) / SECOND, hit.url)).collect()
    }

    /// Fetches numbered URLs until one is denied.
    pub fn exhaust(&mut self, kind: Kind, prefix: &str) -> Denial {
        (0..).find_map(|number| self.get(of(kind, &format!("{prefix}{number}"))).err()).unwrap()
    }
}
