//! The network's side of a fetch, over embedded-io.

use embedded_io::{Read, Write};
use mannerly_core::store::Store;
use mannerly_core::{Ending, Permit};

use crate::client::{Addresses, Call, Need};
use crate::exchange::Exchange;
use crate::http::{self, Broken, Get, Parser, Response};
use crate::{Body, Client, Clock, Connector, Error, Fetch, Fetched, Flash};

impl<'a, K: Clock, F: Flash, S: Store> Client<'a, K, F, S> {
    /// Sends what the gate permits now: robots.txt, the request, its redirects and retries. After
    /// [`Error::NotYet`], call again with the same `fetch`.
    #[inline(never)]
    pub fn fetch<C: Connector>(
        &mut self,
        connector: &mut C,
        fetch: &mut Fetch<'a>,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<Fetched, Error> {
        let result = self.carry_out(connector, fetch, on_body);
        self.end_call(fetch, result)
    }

    fn carry_out<C: Connector>(
        &mut self,
        connector: &mut C,
        fetch: &mut Fetch<'a>,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<Fetched, Error> {
        let call = &mut self.begin_call(fetch, C::HAS_TLS)?;
        loop {
            match self.next_need(fetch, call)? {
                Need::Addresses => {
                    let mut addresses = Addresses::new();
                    connector.resolve_all(fetch.machine.host(), &mut |address| _ = addresses.push(address));
                    self.resolved(fetch, &addresses);
                }
                Need::Exchange(permit) => self.send(connector, (fetch, call), permit, on_body)?,
                Need::Nothing(fetched) => return Ok(fetched),
            }
        }
    }

    // Out of line, so that its buffers are not on the stack while the gate decides.
    #[inline(never)]
    fn send(
        &mut self,
        connector: &mut impl Connector,
        (fetch, call): (&mut Fetch<'a>, &mut Call),
        permit: Permit,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<(), Error> {
        let (parser, response) = (&mut Parser::new(), &mut Response::default());
        let mut exchange = self.exchange((fetch, call), permit, (parser, response), on_body);
        let ending = dial(connector, &mut exchange);
        let report = exchange.report(ending);
        self.keep(call, report, response, on_body)
    }
}

fn dial(
    connector: &mut impl Connector,
    exchange: &mut Exchange<'_, '_, impl Clock, impl Store>,
) -> Ending<'static> {
    let Some(peer) = exchange.peer() else { return Ending::NotSent };
    let stream = if exchange.is_https() { connector.connect_tls(&peer) } else { connector.connect(&peer) };
    let Some(mut stream) = stream else { return Ending::NoConnection };
    let Some(request) = exchange.request() else { return Ending::NoConnection };
    if write(&mut stream, &request).is_err() {
        return Ending::Broken;
    }
    loop {
        let count = stream.read(exchange.room()).ok();
        if let Some(ending) = exchange.received(count) {
            return ending;
        }
    }
}

fn write(stream: &mut impl Write, request: &Get<'_>) -> Result<(), Broken> {
    for mut part in request.parts() {
        while !part.is_empty() {
            part = http::unwritten(part, stream.write(part).ok())?;
        }
    }
    stream.flush().map_err(|_| Broken)
}
