//! The polite client.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use mannerly_core::Outcome;

use crate::dns::Dns;
use crate::response::Received;
use crate::transport::Transport;
use crate::{End, Errand, Error, Exchange, Fetch, Keeper, Next, Options, PolicyFile, Response};

/// How soon a sleeping thread notices [`Client::stop`].
pub(crate) const STOP_POLL: Duration = Duration::from_millis(200);
type Advance = ControlFlow<Response, Duration>;

/// An HTTP client that sends only what the gate permits, when it permits it. Threads can share it.
pub struct Client {
    keeper: Keeper,
    transport: Transport,
    dns: Dns,
}

impl Client {
    /// A client that keeps its state in memory.
    pub fn new(policy: PolicyFile) -> Result<Self, Error> {
        Self::with_options(policy, Options::default())
    }

    /// A client with a journal, or other options.
    pub fn with_options(policy: PolicyFile, options: Options) -> Result<Self, Error> {
        let transport = Transport::new(policy.policy().user_agent(), &options)?;
        let dns = Dns::new(&options.resolve);
        Ok(Self { keeper: Keeper::new(policy, options)?, transport, dns })
    }

    /// Fetches a page: reads robots.txt if need be, sleeps through the gaps, and follows redirects.
    pub fn get(&self, url: &str) -> Result<Response, Error> {
        self.fetch(Fetch::new(url))
    }

    /// Like [`get`](Self::get), for any kind of request.
    pub fn fetch(&self, fetch: Fetch) -> Result<Response, Error> {
        let mut errand = self.keeper.errand(fetch)?;
        loop {
            match self.advance(&mut errand, drop)? {
                Break(response) => return Ok(response),
                Continue(wait) => {
                    let started = Instant::now();
                    while started.elapsed() < wait && !self.is_stopped() {
                        std::thread::sleep(wait.saturating_sub(started.elapsed()).min(STOP_POLL));
                    }
                }
            }
        }
    }

    /// Runs and sites' standing.
    pub fn keeper(&self) -> &Keeper {
        &self.keeper
    }

    /// Gives the requests under way two seconds to end, and ends every other fetch with [`Error::Stopped`].
    pub fn stop(&self) {
        self.transport.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) was called.
    pub fn is_stopped(&self) -> bool {
        self.transport.stopped.load(Ordering::Relaxed)
    }

    /// Goes on until there is a response or a wait. `on_network` hears when it begins and ends to wait for a server.
    pub(crate) fn advance(&self, errand: &mut Errand, on_network: impl Fn(bool)) -> Result<Advance, Error> {
        errand.fetch.reserve_sparingly();
        while !self.is_stopped() {
            let answer = match self.keeper.step(errand)? {
                Next::Wait(wait, _) => return Ok(Continue(wait)),
                Next::Resolve => {
                    waiting(&on_network, || self.resolve(errand));
                    continue;
                }
                Next::Send(mut exchange) => {
                    let (headers, mut received) = (self.headers(&exchange), Received::default());
                    let sent = waiting(&on_network, || self.send(&mut exchange, &headers, &mut received));
                    self.finish(exchange, errand, (sent, received), false)
                }
            };
            match answer {
                Ok(Some(response)) => return Ok(Break(response)),
                Err(Error::Failed { cause: mannerly_core::Cause::Cancelled, .. }) | Ok(None) => {}
                Err(error) => return Err(error),
            }
        }
        Err(Error::Stopped)
    }
}

fn waiting<T>(on_network: impl Fn(bool), work: impl FnOnce() -> T) -> T {
    on_network(true);
    let result = work();
    on_network(false);
    result
}

/// The parts of a fetch, for a session that waits or sends in its own way.
#[doc(hidden)]
impl Client {
    /// Answers [`Next::Resolve`].
    pub fn resolve(&self, errand: &mut Errand) {
        errand.set_addresses(self.dns.addresses(errand.host()));
    }

    /// The conditions and the signature of a request.
    pub fn headers(&self, exchange: &Exchange) -> Vec<(&'static str, String)> {
        let conditions = exchange.validators.headers().filter(|_| exchange.is_conditional());
        let conditions = conditions.map(|(name, value)| (name, value.to_owned()));
        conditions.chain(self.keeper.signature("GET", exchange)).collect()
    }

    /// The authorities that it trusts.
    pub fn tls(&self) -> &rustls::ClientConfig {
        &self.transport.tls
    }

    /// Sends one request.
    pub fn send(
        &self,
        exchange: &mut Exchange,
        headers: &[(&str, String)],
        received: &mut Received,
    ) -> io::Result<End> {
        self.transport.send(&self.keeper, exchange, headers, received)
    }

    /// Ends an exchange; `None` if the errand goes on. With `gives_errors`, an error status is a response too.
    pub fn finish(
        &self,
        mut exchange: Exchange,
        errand: &mut Errand,
        (sent, received): (io::Result<End>, Received),
        gives_errors: bool,
    ) -> Result<Option<Response>, Error> {
        let (end, spooled) = sent.map_or_else(|error| (End::Cancelled, Err(error)), |end| (end, Ok(())));
        let (receipt, rule) = (exchange.receipt, std::mem::take(&mut exchange.rule));
        let finished = match self.keeper.finish(exchange, errand, end) {
            Err(Error::Failed { cause, status: Some(400..), is_robots: false, .. }) if gives_errors => {
                Ok(Some(Outcome::Failed(cause)))
            }
            finished => finished,
        };
        spooled?;
        let url = errand.url();
        Ok(finished?.map(|outcome| Response { url: url.to_owned(), outcome, receipt, rule, received }))
    }
}
