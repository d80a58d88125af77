//! One permitted request, from dialling to the end of its connection.

use core::net::SocketAddr;

use embedded_io::Read;
use mannerly_core::fetch::{Link as _, UrlRecord};
use mannerly_core::robots::Compiler;
use mannerly_core::store::Store;
use mannerly_core::{Ending, Flow, Gate, Permit, Policy, Url};

use crate::http::{self, Broken, Get, Link, Reader, Response};
use crate::{Body, Clock, Connector, Peer};

pub(crate) struct Exchange<'a, 'p, K, S> {
    pub gate: &'a mut Gate<S, &'p Policy>,
    pub policy: &'p Policy,
    pub clock: &'a K,
    pub link: &'a Link<'a>,
    pub validators: &'a UrlRecord,
    pub response: &'a mut Response,
}

/// Where the body of a successful response goes.
pub(crate) enum Destination<'a, 'r> {
    Rules(&'r mut [u8]),
    Caller(&'a mut dyn FnMut(Body<'_>)),
}

impl<'p, K: Clock, S: Store> Exchange<'_, 'p, K, S> {
    #[inline(never)]
    pub fn run<'r>(
        mut self,
        connector: &mut impl Connector,
        permit: &mut Permit,
        to: Destination<'_, 'r>,
    ) -> Ending<'r>
    where
        'p: 'r,
    {
        match to {
            Destination::Caller(on_body) => self.talk(connector, permit, on_body),
            Destination::Rules(buffer) => {
                let mut compiler = Compiler::new(self.policy.agent(), buffer);
                let ending = self.talk(connector, permit, &mut |body| {
                    if let Body::Piece(piece) = body {
                        compiler.push(piece);
                    }
                });
                if matches!(ending, Ending::Complete) { Ending::Robots(compiler.finish()) } else { ending }
            }
        }
    }

    /// The connection is closed when this returns, so the gap starts after the server saw its end.
    fn talk<C: Connector>(
        &mut self,
        connector: &mut C,
        permit: &mut Permit,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Ending<'static> {
        let (clock, url) = (self.clock, self.link.url());
        let time = || clock.now().monotonic_ms();
        if permit.is_late(time()) {
            return Ending::NotSent;
        }
        let peer = Peer {
            address: SocketAddr::new(permit.address(), url.port()),
            host: url.host(),
            connect_by_ms: permit.send_by_ms(),
            deadline_ms: permit.deadline_ms(),
        };
        let stream = if url.is_https() { connector.connect_tls(&peer) } else { connector.connect(&peer) };
        let Some(mut stream) = stream.filter(|_| time() <= peer.connect_by_ms) else {
            return Ending::NoConnection;
        };
        let get = Get {
            authority: self.link.authority(),
            path: permit.path(&url),
            user_agent: self.policy.user_agent(),
            validators: permit.is_conditional().then_some(self.validators),
        };
        let requested = Url::new(url.is_https(), url.host(), url.port(), get.path);
        log!("GET {=str} from {=str}", requested.path(), requested.host());
        if get.write(&mut stream).is_err() {
            return Ending::Broken;
        }

        let mut source =
            |buffer: &mut [u8]| stream.read(buffer).ok().filter(|_| time() <= peer.deadline_ms).ok_or(Broken);
        let mut reader = Reader::new(&mut source);
        let Ok(head) = http::read_head(&mut reader, &requested, self.response) else { return Ending::Broken };
        log!("status {=u16}", self.response.status);
        if self.gate.head(clock.now(), permit, &head) == Flow::Stop {
            return Ending::Complete;
        }
        let is_wanted = (200..300).contains(&self.response.status);
        if is_wanted {
            on_body(Body::Start);
        }
        let read = http::read_body(&mut reader, self.response, &mut |piece, on_wire| {
            if permit.wire(time(), on_wire) == Flow::Stop {
                return Flow::Stop;
            }
            if is_wanted && !piece.is_empty() {
                on_body(Body::Piece(piece));
            }
            permit.body(piece)
        });
        match read {
            Ok(()) => Ending::Complete,
            Err(Broken) if self.response.is_encoded => Ending::Undecodable,
            Err(Broken) => Ending::Broken,
        }
    }
}
