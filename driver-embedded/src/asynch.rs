//! The network's side of a fetch, over embedded-io-async.

use core::net::IpAddr;

use embedded_io_async::{Read, Write};
use mannerly_core::Ending;
use mannerly_core::store::Store;

use crate::client::{Addresses, Need};
use crate::exchange::Exchange;
use crate::http::{self, Broken, Get, Parser, Response};
use crate::{Body, Client, Clock, Error, Fetch, Fetched, Flash, Peer};

/// Opens one stream for each request, as a [`Connector`](crate::Connector) does for blocking I/O.
#[expect(async_fn_in_trait, reason = "like those of embedded-io-async, these futures need not be Send")]
pub trait AsyncConnector {
    /// An open connection.
    type Stream<'a>: AsyncStream
    where
        Self: 'a;

    /// Whether [`connect_tls`](Self::connect_tls) is implemented. If not, https URLs are refused.
    const HAS_TLS: bool = false;

    /// Gives each of a name's addresses to `found`, or the address that a URL spells out. The first four
    /// are tried in turn until one connects.
    async fn resolve(&mut self, host: &str, found: &mut dyn FnMut(IpAddr));

    /// Opens a plain connection. It is never called for an https URL.
    async fn connect(&mut self, peer: &Peer<'_>) -> Option<Self::Stream<'_>>;

    /// Opens a connection, and completes a TLS handshake that verifies the certificate of [`Peer::host`].
    async fn connect_tls(&mut self, _peer: &Peer<'_>) -> Option<Self::Stream<'_>> {
        None
    }
}

/// An open connection. A read or write must give up at [`Peer::deadline_ms`], and a read must give 0 only
/// for an orderly close.
#[expect(async_fn_in_trait, reason = "as for the connector")]
pub trait AsyncStream: Read + Write {
    /// Ends the connection so that the server sees it. The gap starts when this returns.
    async fn close(&mut self);
}

impl<'a, K: Clock, F: Flash, S: Store> Client<'a, K, F, S> {
    /// Does what [`fetch`](Self::fetch) does, and awaits the network. The flash still blocks.
    ///
    /// If the future is dropped during a request, its site waits until the deadline. The request then
    /// counts as failed, and as having read all the bytes that it was allowed.
    pub async fn fetch_async<C: AsyncConnector>(
        &mut self,
        connector: &mut C,
        fetch: &mut Fetch<'a>,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<Fetched, Error> {
        let result = self.carry_out_async(connector, fetch, on_body).await;
        self.end_call(fetch, result)
    }

    async fn carry_out_async<C: AsyncConnector>(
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
                    connector.resolve(fetch.machine.host(), &mut |address| _ = addresses.push(address)).await;
                    self.resolved(fetch, &addresses);
                }
                Need::Exchange(permit) => {
                    let (parser, response) = (&mut Parser::new(), &mut Response::default());
                    let mut exchange = self.exchange((fetch, call), permit, (parser, response), on_body);
                    let ending = dial(connector, &mut exchange).await;
                    let report = exchange.report(ending);
                    self.keep(call, report, response, on_body)?;
                }
                Need::Nothing(fetched) => return Ok(fetched),
            }
        }
    }
}

async fn dial<C: AsyncConnector>(
    connector: &mut C,
    exchange: &mut Exchange<'_, '_, impl Clock, impl Store>,
) -> Ending<'static> {
    let Some(peer) = exchange.peer() else { return Ending::NotSent };
    let mut stream =
        if exchange.is_https() { connector.connect_tls(&peer).await } else { connector.connect(&peer).await };
    let Some(stream) = &mut stream else { return Ending::NoConnection };
    let ending = talk(stream, exchange).await;
    stream.close().await;
    ending
}

async fn talk(
    stream: &mut (impl Read + Write),
    exchange: &mut Exchange<'_, '_, impl Clock, impl Store>,
) -> Ending<'static> {
    let Some(request) = exchange.request() else { return Ending::NoConnection };
    if write(stream, &request).await.is_err() {
        return Ending::Broken;
    }
    loop {
        let count = stream.read(exchange.room()).await.ok();
        if let Some(ending) = exchange.received(count) {
            return ending;
        }
    }
}

async fn write(stream: &mut impl Write, request: &Get<'_>) -> Result<(), Broken> {
    for mut part in request.parts() {
        while !part.is_empty() {
            part = http::unwritten(part, stream.write(part).await.ok())?;
        }
    }
    stream.flush().await.map_err(|_| Broken)
}
