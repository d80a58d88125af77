//! A whole fetch: the core's steps, carried out through the caller's callbacks.

use std::ffi::{CStr, c_char};
use std::net::{IpAddr, Ipv4Addr};

use mannerly_core::fetch::{Failure, Fetch, FixedLink, Known, Link as _, Step, UrlRecord};
use mannerly_core::policy::Conditional;
use mannerly_core::{Denial, Ending, Flow, Head, Kind, Permit, Url};

use crate::memory::{RulesBuffer, Tables};
use crate::session::{Asked, Session};
use crate::types::*;

const URL_BYTES: usize = 2048;
/// Room for a name and the longest User-Agent.
const HEADER_BYTES: usize = 544;
const ADDRESSES: usize = 16;

type Link<'a> = FixedLink<'a, URL_BYTES>;

/// The answer to one request, while the `send` callback reads it.
pub struct Exchange<'a> {
    gate: &'a mut mannerly_core::Gate<&'static mut Tables>,
    io: &'a Io,
    url: Url<'a>,
    permit: &'a mut Permit,
    rules: &'a mut RulesBuffer,
    stage: Stage,
    location: Option<Link<'static>>,
    validators: UrlRecord,
    wire: u64,
    /// Where a client keeps the decoded body.
    kept: Option<&'a mut Vec<u8>>,
    is_connected: bool,
    is_stopped: bool,
}

enum Stage {
    StatusLine,
    /// The headers of a 1xx response.
    Interim,
    Headers(Head),
    Body,
}

impl Exchange<'_> {
    pub(crate) fn connected(&mut self) -> Flow {
        let is_in_time = self.io.now().monotonic_ms() <= self.permit.send_by_ms();
        self.is_connected |= is_in_time;
        if is_in_time { Flow::Continue } else { Flow::Stop }
    }

    pub(crate) fn early_end(&self) -> u32 {
        match (self.is_stopped, &self.stage) {
            (true, _) => MANNERLY_END_COMPLETE,
            (false, Stage::StatusLine) if !self.is_connected => MANNERLY_END_NO_CONNECTION,
            (false, _) => MANNERLY_END_BROKEN,
        }
    }

    fn note(&mut self, flow: Flow) -> Flow {
        self.is_stopped |= flow == Flow::Stop;
        flow
    }

    pub(crate) fn header(&mut self, line: &[u8]) -> Result<Flow, Code> {
        let line = line.trim_ascii_end();
        match &mut self.stage {
            Stage::StatusLine => {
                let digits =
                    line.split(|byte| *byte == b' ').nth(1).and_then(|word| str::from_utf8(word).ok());
                let status: u16 =
                    digits.and_then(|digits| digits.parse().ok()).ok_or(Code::MannerlyErrorOrder)?;
                self.stage = if status < 200 { Stage::Interim } else { Stage::Headers(Head::new(status)) };
            }
            Stage::Interim if line.is_empty() => self.stage = Stage::StatusLine,
            Stage::Headers(head) if line.is_empty() => {
                let flow = self.gate.head(self.io.now(), self.permit, head);
                self.stage = Stage::Body;
                return Ok(self.note(flow));
            }
            Stage::Headers(head) => {
                let mut halves = line.splitn(2, |byte| *byte == b':');
                let (name, value) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
                head.header(str::from_utf8(name).unwrap_or_default(), value);
                self.validators.header(name, value);
                if name.eq_ignore_ascii_case(b"location") && self.location.is_none() {
                    let mut link = Link::default();
                    self.location = link.set(Some(&self.url), value).map(|()| link);
                }
            }
            // Trailers come as headers too.
            Stage::Interim | Stage::Body => {}
        }
        Ok(Flow::Continue)
    }

    pub(crate) fn wire(&mut self, total: u64) -> Flow {
        let length = total.saturating_sub(self.wire);
        self.wire += length;
        let flow = self.permit.wire(self.io.now().monotonic_ms(), length.try_into().unwrap_or(usize::MAX));
        self.note(flow)
    }

    pub(crate) fn body(&mut self, piece: &[u8]) -> Result<Flow, Code> {
        let Stage::Body = self.stage else { return Err(Code::MannerlyErrorOrder) };
        self.rules.push(piece);
        self.kept.iter_mut().for_each(|kept| kept.extend_from_slice(piece));
        let flow = self.permit.body(piece);
        Ok(self.note(flow))
    }
}

impl Session {
    pub(crate) fn fetch(
        &mut self,
        io: &Io,
        asked: &Asked<'_>,
        body: Option<&mut Vec<u8>>,
    ) -> Result<Fetched, Code> {
        let kind = asked.kind()?;
        let mut link = Link::default();
        let link = link.set(None, asked.url.as_bytes()).ok_or(Denial::BadUrl).map(|()| link);
        let mut fetch =
            match link.and_then(|link| self.with_site(link, asked.site).ok_or(Denial::NotAdmitted)) {
                Ok(link) => Fetch::new(link),
                Err(denial) => return Ok(Fetched::new(Err(denial.into()))),
            };
        asked.owner.into_iter().for_each(|owner| fetch.set_owner(owner));
        fetch.set_depth(asked.facts.depth);
        if kind != Kind::Page {
            fetch.set_kind(kind);
        }
        let result = self.carry_out(io, &mut fetch, asked, body);
        self.gate.cancel(io.now(), &mut fetch);
        result.map(Fetched::new)
    }

    fn carry_out<'a>(
        &mut self,
        io: &Io,
        fetch: &mut Fetch<Link<'a>>,
        asked: &Asked<'a>,
        mut body: Option<&mut Vec<u8>>,
    ) -> Result<Result<mannerly_core::Outcome, Failure>, Code> {
        let conditional =
            self.terms(fetch.owner()).limits.as_ref().unwrap_or(&self.policy.limits).conditional;
        let keeps_validators = asked.facts.has_validators != 0 || conditional != Conditional::Optional;
        let mut buffer = [0; MANNERLY_RECORD_BYTES];
        loop {
            let record =
                UrlRecord::from_bytes(io.load(fetch.wanted().as_str(), &mut buffer)?.unwrap_or_default());
            let known = Known::new(record.history, keeps_validators && record.has_validators());
            match self.gate.step(io.now(), fetch, known) {
                Step::Load(site) => self.admit(io.now(), &site, io.load(&site, &mut buffer)?)?,
                Step::Resolve => {
                    let mut addresses = [Ipv4Addr::UNSPECIFIED.into(); ADDRESSES];
                    let found = io.resolve(fetch.host().trim_matches(['[', ']']), &mut addresses);
                    self.gate.resolved(io.now(), fetch, found);
                }
                Step::Save => self.save(io)?,
                Step::Sleep(wait) => io.sleep(wait.until_ms.saturating_sub(io.now().monotonic_ms())),
                Step::Send(permit) => {
                    self.send(io, fetch, permit, record, asked.site, body.as_deref_mut())?
                }
                Step::Done(result) => return Ok(result),
            }
        }
    }

    fn send<'a>(
        &mut self,
        io: &Io,
        fetch: &mut Fetch<Link<'a>>,
        mut permit: Permit,
        mut record: UrlRecord,
        site: Option<&'a str>,
        mut kept: Option<&mut Vec<u8>>,
    ) -> Result<(), Code> {
        kept.iter_mut().for_each(|kept| kept.clear());
        let (wanted, is_robots) = (fetch.wanted().clone(), permit.is_robots());
        let stored = permit.history().map_or(Ok(()), |history| {
            record.history = history;
            io.store(wanted.as_str(), &record.to_bytes())
        });
        let slot = stored.and_then(|()| self.free_slot(io.now()));
        let (report, mut validators) = match slot {
            Ok(slot) if !permit.is_late(io.now().monotonic_ms()) => {
                self.slots[slot].permit = None;
                let rules = &mut self.slots[slot].rules;
                rules.start(is_robots.then(|| self.policy.agent()));
                let mut exchange = Exchange {
                    gate: &mut self.gate,
                    io,
                    url: fetch.request_url(&permit),
                    permit: &mut permit,
                    rules,
                    stage: Stage::StatusLine,
                    location: None,
                    validators: UrlRecord::default(),
                    wire: 0,
                    kept,
                    is_connected: false,
                    is_stopped: false,
                };
                let end = io.send(&mut exchange, fetch.current(), &record, &self.user_agent);
                let Exchange { location, validators, .. } = exchange;
                let location = location.and_then(|link| self.with_site(link, site));
                let ending = ending(end, &mut self.slots[slot].rules).unwrap_or(Ending::Broken);
                (self.gate.report(io.now(), fetch, permit, ending, location), validators)
            }
            _ => (self.gate.report(io.now(), fetch, permit, Ending::NotSent, None), UrlRecord::default()),
        };
        self.save(io)?;
        if let Some(history) = report.history {
            record.history = history;
            io.store(wanted.as_str(), &record.to_bytes())?;
        } else if report.outcome == mannerly_core::Outcome::Usable && !is_robots {
            validators.history = record.history;
            io.store(wanted.as_str(), &validators.to_bytes())?;
        }
        slot.map(drop)
    }

    /// `named` is the site that the caller gave for the first URL.
    fn with_site<'a>(&self, mut link: Link<'a>, named: Option<&'a str>) -> Option<Link<'a>> {
        let url = link.url();
        let named = named.filter(|site| url.is_within(site));
        link.site = named.or_else(|| self.export.site_of(&url).map(|site| site.name))?;
        Some(link)
    }

    pub(crate) fn save(&mut self, io: &Io) -> Result<(), Code> {
        let mut buffer = [0; MANNERLY_RECORD_BYTES];
        while let Some(record) = self.gate.poll_save(io.now(), &mut buffer) {
            let ticket = record.ticket;
            io.store(record.site, record.bytes)?;
            self.gate.saved(ticket);
        }
        Ok(())
    }
}

/// What a `MANNERLY_END_` value stands for.
pub(crate) fn ending(end: u32, rules: &mut RulesBuffer) -> Option<Ending<'_>> {
    Some(match end {
        MANNERLY_END_COMPLETE => rules.finish().map_or(Ending::Complete, Ending::Robots),
        MANNERLY_END_BROKEN => Ending::Broken,
        MANNERLY_END_CANCELLED => Ending::Cancelled,
        MANNERLY_END_NO_CONNECTION => Ending::NoConnection,
        MANNERLY_END_UNDECODABLE => Ending::Undecodable,
        _ => return None,
    })
}

// Each callback is present, because `checked` has passed, and is valid by the crate's contract.
impl Io {
    pub(crate) fn checked(&self) -> Result<&Self, Code> {
        let Self {
            now: Some(_),
            sleep: Some(_),
            load: Some(_),
            store: Some(_),
            resolve: Some(_),
            send: Some(_),
            ..
        } = self
        else {
            return Err(Code::MannerlyErrorNull);
        };
        if self.reserved == [0; 8] { Ok(self) } else { Err(Code::MannerlyErrorArgument) }
    }

    pub(crate) fn now(&self) -> mannerly_core::Now {
        // SAFETY: the crate's contract.
        self.now.map_or(mannerly_core::Now::new(0), |now| unsafe { now(self.context) }.into())
    }

    fn sleep(&self, ms: u64) {
        // SAFETY: the crate's contract.
        self.sleep.into_iter().for_each(|sleep| unsafe { sleep(self.context, ms) });
    }

    fn load<'b>(&self, key: &str, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, Code> {
        let (load, key) = (self.load.ok_or(Code::MannerlyErrorNull)?, c_text::<{ URL_BYTES + 1 }>(key));
        // SAFETY: the crate's contract.
        match unsafe { load(self.context, key.as_ptr(), buffer.as_mut_ptr(), buffer.len()) } {
            MANNERLY_NOT_STORED => Ok(None),
            length => buffer.get(..length as usize).map(Some).ok_or(Code::MannerlyErrorStorage),
        }
    }

    fn store(&self, key: &str, bytes: &[u8]) -> Result<(), Code> {
        let (store, key) = (self.store.ok_or(Code::MannerlyErrorNull)?, c_text::<{ URL_BYTES + 1 }>(key));
        // SAFETY: the crate's contract.
        let is_stored = unsafe { store(self.context, key.as_ptr(), bytes.as_ptr(), bytes.len()) };
        if is_stored { Ok(()) } else { Err(Code::MannerlyErrorStorage) }
    }

    fn resolve<'b>(&self, host: &str, addresses: &'b mut [IpAddr]) -> &'b [IpAddr] {
        let (host, mut text) = (c_text::<MANNERLY_SITE_BYTES>(host), [0_u8; 48 * ADDRESSES]);
        if let Some(resolve) = self.resolve {
            // SAFETY: the crate's contract.
            unsafe { resolve(self.context, host.as_ptr(), text.as_mut_ptr().cast(), text.len()) };
        }
        let text = CStr::from_bytes_until_nul(&text).ok().and_then(|text| text.to_str().ok());
        let found = text.unwrap_or_default().split(' ').filter_map(|word| word.parse().ok());
        let count = addresses.iter_mut().zip(found).map(|(place, address)| *place = address).count();
        &addresses[..count]
    }

    fn send(
        &self,
        exchange: &mut Exchange<'_>,
        link: &Link<'_>,
        record: &UrlRecord,
        user_agent: &[c_char],
    ) -> u32 {
        let (permit, scheme) = (&exchange.permit, if exchange.url.is_https() { "https" } else { "http" });
        let authority = str::from_utf8(link.authority()).unwrap_or_default();
        let url = c_text::<{ URL_BYTES + 16 }>(format_args!("{scheme}://{authority}{}", exchange.url.path()));
        let address = c_text::<48>(permit.address());
        let conditions = [record.etag(), record.last_modified()].map(|value| {
            let mut text = [0; 128];
            text.iter_mut().zip(value).for_each(|(place, byte)| *place = *byte as c_char);
            (permit.is_conditional() && !value.is_empty()).then_some(text)
        });
        let [if_none_match, if_modified_since] =
            conditions.each_ref().map(|text| text.as_ref().map_or(std::ptr::null(), |text| text.as_ptr()));
        let (open, close) = if permit.address().is_ipv6() { ("[", "]") } else { ("", "") };
        let connect_to = c_text::<56>(format_args!("::{open}{}{close}:", permit.address()));
        let mut lines = [[0; HEADER_BYTES]; 3];
        let mut headers = [std::ptr::null(); 4];
        let named = [
            (&b"User-Agent: "[..], Some(user_agent)),
            (b"If-None-Match: ", conditions[0].as_ref().map(|text| &text[..])),
            (b"If-Modified-Since: ", conditions[1].as_ref().map(|text| &text[..])),
        ];
        let present = named.into_iter().filter_map(|(name, value)| Some((name, value?)));
        for (((name, value), line), header) in present.zip(&mut lines).zip(&mut headers) {
            let text = name.iter().map(|byte| *byte as c_char).chain(value.iter().copied());
            line.iter_mut().zip(text).for_each(|(place, letter)| *place = letter);
            *header = line.as_ptr();
        }
        // To libcurl, a timeout of 0 means none.
        let until =
            |instant: u64| instant.saturating_sub(self.now().monotonic_ms()).clamp(1, i32::MAX as u64);
        let outgoing = Outgoing {
            url: url.as_ptr(),
            address: address.as_ptr(),
            user_agent: user_agent.as_ptr(),
            if_none_match,
            if_modified_since,
            send_by_ms: permit.send_by_ms(),
            deadline_ms: permit.deadline_ms(),
            is_robots: permit.is_robots(),
            headers: headers.as_ptr(),
            connect_to: connect_to.as_ptr(),
            send_within_ms: until(permit.send_by_ms()),
            time_left_ms: until(permit.deadline_ms()),
        };
        // SAFETY: the crate's contract.
        self.send.map_or(MANNERLY_END_CANCELLED, |send| unsafe { send(self.context, &outgoing, exchange) })
    }
}

impl Fetched {
    pub(crate) fn new(result: Result<mannerly_core::Outcome, Failure>) -> Self {
        let (outcome, wait_ms) = match result {
            Ok(mannerly_core::Outcome::Unchanged) => (Outcome::MannerlyUnchanged, 0),
            Ok(mannerly_core::Outcome::Gone) => (Outcome::MannerlyGone, 0),
            Ok(_) => (Outcome::MannerlyUsable, 0),
            Err(Failure::NotYet { wait_ms, .. }) => (Outcome::MannerlyLater, wait_ms),
            Err(_) => (Outcome::MannerlyFailed, 0),
        };
        let (reason, detail) = match result {
            Ok(outcome) => ([0; _], c_text(outcome.name())),
            Err(why) => (c_text(why.name()), c_text(why)),
        };
        Self { outcome, wait_ms, reason, detail, body: c"".as_ptr(), body_length: 0, reserved: [0; _] }
    }
}
