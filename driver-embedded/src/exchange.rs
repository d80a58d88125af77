//! One permitted request: whom to dial, what to write, and what the bytes read mean. It does no I/O.

use core::net::SocketAddr;

use mannerly_core::fetch::{self, Link as _, Report, UrlRecord};
use mannerly_core::policy::Export;
use mannerly_core::robots::Compiler;
use mannerly_core::store::Store;
use mannerly_core::{Ending, Flow, Gate, Permit, Policy};

use crate::client::site_of;
use crate::http::{Broken, Event, Get, Link, Parser, Response};
use crate::{Body, Clock, Error, Peer};

pub(crate) struct Exchange<'a, 'p, K, S> {
    pub gate: &'a mut Gate<S, &'p Policy>,
    pub policy: &'p Policy,
    pub export: &'a Export<'p>,
    pub has_tls: bool,
    pub clock: &'a K,
    pub machine: &'a mut fetch::Fetch<Link<'p>>,
    pub permit: Permit,
    pub validators: &'a UrlRecord,
    pub response: &'a mut Response,
    pub parser: &'a mut Parser,
    pub to: Destination<'a>,
}

/// Where the body of a successful response goes.
#[expect(clippy::large_enum_variant, reason = "there is no heap")]
pub(crate) enum Destination<'a> {
    Rules(Compiler<'a>),
    Caller(&'a mut dyn FnMut(Body<'_>)),
}

impl<'p, K: Clock, S: Store> Exchange<'_, 'p, K, S> {
    /// Whom to dial, unless it is too late for that.
    pub fn peer(&self) -> Option<Peer<'_>> {
        let url = self.machine.current().url();
        (!self.permit.is_late(self.time())).then(|| Peer {
            address: SocketAddr::new(self.permit.address(), url.port()),
            host: url.host(),
            connect_by_ms: self.permit.send_by_ms(),
            deadline_ms: self.permit.deadline_ms(),
        })
    }

    pub fn is_https(&self) -> bool {
        self.machine.current().url().is_https()
    }

    /// What to write once the connection is open, unless that took too long.
    pub fn request(&self) -> Option<Get<'_>> {
        if self.time() > self.permit.send_by_ms() {
            return None;
        }
        let url = self.machine.request_url(&self.permit);
        log!("GET {=str} from {=str}", url.path(), url.host());
        Some(Get {
            authority: self.machine.current().authority(),
            path: url.path(),
            user_agent: self.policy.user_agent(),
            validators: self.permit.is_conditional().then_some(self.validators),
        })
    }

    /// The buffer for the next read.
    pub fn room(&mut self) -> &mut [u8] {
        self.parser.reader.room()
    }

    /// Takes the count of a read, or `None` if it failed. Gives the ending once no more is to be read.
    pub fn received(&mut self, count: Option<usize>) -> Option<Ending<'static>> {
        let count = count.filter(|_| self.time() <= self.permit.deadline_ms()).ok_or(Broken);
        match count.and_then(|count| self.parse(count)) {
            Ok(Flow::Continue) => None,
            Ok(Flow::Stop) => Some(Ending::Complete),
            Err(Broken) if self.response.status != 0 && self.response.is_encoded => Some(Ending::Undecodable),
            Err(Broken) => Some(Ending::Broken),
        }
    }

    fn parse(&mut self, count: usize) -> Result<Flow, Broken> {
        self.parser.reader.filled(count);
        let (url, now) = (self.machine.request_url(&self.permit), self.clock.now());
        loop {
            let event = self.parser.step(&url, self.response)?;
            let is_wanted = (200..300).contains(&self.response.status);
            match event {
                Event::NeedsBytes => return Ok(Flow::Continue),
                Event::Progress => {}
                Event::Head(head) => {
                    log!("status {=u16}", self.response.status);
                    if self.gate.head(now, &mut self.permit, head) == Flow::Stop {
                        break;
                    } else if is_wanted {
                        self.to.give(Body::Start);
                    }
                }
                Event::Piece(piece, on_wire) => {
                    if self.permit.wire(now.monotonic_ms(), on_wire) == Flow::Stop {
                        break;
                    } else if is_wanted {
                        self.to.give(Body::Piece(piece));
                    }
                    if self.permit.body(piece) == Flow::Stop {
                        break;
                    }
                }
                Event::End(on_wire) => {
                    let _ = self.permit.wire(now.monotonic_ms(), on_wire);
                    break;
                }
            }
        }
        Ok(Flow::Stop)
    }

    /// Tells the gate, once the connection is closed, so that the gap starts after the server saw its end.
    /// Also gives the reason if this board could not follow a redirect.
    #[inline(never)]
    pub fn report(self, ending: Ending<'static>) -> (Report, Option<Error>) {
        let ending = match (ending, self.to) {
            (Ending::Complete, Destination::Rules(compiler)) => Ending::Robots(compiler.finish()),
            (ending, _) => ending,
        };
        let site = match self.response.has_location {
            true => site_of(self.export, &self.response.location, self.has_tls),
            false => Err(Error::BadUrl),
        };
        let location = site.ok().map(|site| {
            let mut link: Link<'p> = self.response.location.clone();
            link.site = site;
            link
        });
        (self.gate.report(self.clock.now(), self.machine, self.permit, ending, location), site.err())
    }

    fn time(&self) -> u64 {
        self.clock.now().monotonic_ms()
    }
}

impl Destination<'_> {
    fn give(&mut self, body: Body<'_>) {
        match (self, body) {
            (Self::Caller(on_body), _) => on_body(body),
            (Self::Rules(compiler), Body::Piece(piece)) => compiler.push(piece),
            (Self::Rules(_), _) => {}
        }
    }
}
