//! One permitted request, from dialling to the gate's verdict.

use core::net::SocketAddr;

use embedded_io::Read;
use mannerly_core::robots::Compiler;
use mannerly_core::store::Store;
use mannerly_core::{Ending, Flow, Gate, Outcome, Permit, Policy, Url};

use crate::http::{self, Broken, Get, Reader, Response};
use crate::link::Link;
use crate::memo::Validators;
use crate::{Body, Clock, Connector, Peer};

pub(crate) struct Exchange<'a, 'p, K, S> {
    pub gate: &'a mut Gate<S, &'p Policy>,
    pub policy: &'p Policy,
    pub clock: &'a K,
    pub link: &'a Link,
    pub url: Url<'a>,
    pub validators: &'a Validators,
    pub response: &'a mut Response,
}

/// Where the body of a successful response goes.
pub(crate) enum Destination<'a> {
    Rules(&'a mut [u8]),
    Caller(&'a mut dyn FnMut(Body<'_>)),
}

impl<K: Clock, S: Store> Exchange<'_, '_, K, S> {
    #[inline(never)]
    pub fn run(mut self, connector: &mut impl Connector, mut permit: Permit, to: Destination<'_>) -> Outcome {
        let ending = match to {
            Destination::Caller(on_body) => self.talk(connector, &mut permit, on_body),
            Destination::Rules(buffer) => {
                let mut compiler = Compiler::new(self.policy.agent(), buffer);
                let ending = self.talk(connector, &mut permit, &mut |body| {
                    if let Body::Piece(piece) = body {
                        compiler.push(piece);
                    }
                });
                if matches!(ending, Ending::Complete) { Ending::Robots(compiler.finish()) } else { ending }
            }
        };
        self.gate.finish(self.clock.now(), permit, ending)
    }

    /// The connection is closed when this returns, so the gap starts after the server saw its end.
    fn talk<C: Connector>(
        &mut self,
        connector: &mut C,
        permit: &mut Permit,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Ending<'static> {
        let (clock, url) = (self.clock, self.url);
        let time = || clock.now().monotonic_ms();
        let peer = Peer {
            address: SocketAddr::new(permit.address(), url.port()),
            host: url.host(),
            connect_by_ms: permit.send_by_ms(),
            deadline_ms: permit.deadline_ms(),
        };
        let stream = if url.is_https() { connector.connect_tls(&peer) } else { connector.connect(&peer) };
        let Some(mut stream) = stream.filter(|_| time() <= peer.connect_by_ms) else { return Ending::Broken };
        let get = Get {
            link: self.link,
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
        if read.is_ok() { Ending::Complete } else { Ending::Broken }
    }
}
