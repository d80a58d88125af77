//! The polite client.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::dns::Dns;
use crate::response::Received;
use crate::transport::Transport;
use crate::{End, Errand, Error, Exchange, Fetch, Keeper, Next, Options, PolicyFile, Response};

/// How soon a sleeping thread notices [`Client::stop`].
pub(crate) const STOP_POLL: Duration = Duration::from_millis(200);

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
            match self.advance(&mut errand)? {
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

    /// Goes on until there is a response or a wait.
    pub(crate) fn advance(&self, errand: &mut Errand) -> Result<ControlFlow<Response, Duration>, Error> {
        while !self.is_stopped() {
            match self.keeper.step(errand)? {
                Next::Resolve => errand.set_addresses(self.dns.addresses(errand.host())),
                Next::Wait(wait, _) => return Ok(Continue(wait)),
                Next::Send(exchange) => match self.exchange(exchange, errand) {
                    Ok(Some(response)) => return Ok(Break(response)),
                    Err(Error::Failed { cause: mannerly_core::Cause::Cancelled, .. }) | Ok(None) => {}
                    Err(error) => return Err(error),
                },
            }
        }
        Err(Error::Stopped)
    }

    fn exchange(&self, mut exchange: Exchange, errand: &mut Errand) -> Result<Option<Response>, Error> {
        let mut received = Received::default();
        let (end, spooled) = match self.transport.send(&self.keeper, &mut exchange, &mut received) {
            Ok(end) => (end, Ok(())),
            Err(error) => (End::Cancelled, Err(error)),
        };
        let (receipt, rule) = (exchange.receipt, std::mem::take(&mut exchange.rule));
        let finished = self.keeper.finish(exchange, errand, end);
        spooled?;
        let url = errand.url();
        Ok(finished?.map(|outcome| Response { url: url.to_owned(), outcome, receipt, rule, received }))
    }
}
