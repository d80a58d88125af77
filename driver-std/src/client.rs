//! The polite client.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::dns::Dns;
use crate::response::Received;
use crate::wire::Wire;
use crate::{End, Errand, Error, Exchange, Fetch, Keeper, Next, Options, PolicyFile, Response};

/// How soon a sleeping thread notices [`Client::stop`].
pub(crate) const STOP_POLL: Duration = Duration::from_millis(200);

/// An HTTP client that sends only what the gate permits, when it permits it. Threads can share it.
pub struct Client {
    keeper: Keeper,
    wire: Wire,
    dns: Dns,
}

/// How far an errand got without sleeping.
pub(crate) enum Progress {
    Wait(Duration),
    Done(Response),
}

impl Client {
    /// A client that keeps its state in memory.
    pub fn new(policy: PolicyFile) -> Result<Self, Error> {
        Self::with_options(policy, Options::default())
    }

    /// A client with a journal, or other options.
    pub fn with_options(policy: PolicyFile, options: Options) -> Result<Self, Error> {
        let wire = Wire::new(policy.policy().user_agent(), &options)?;
        let dns = Dns::new(&options.resolve);
        Ok(Self { keeper: Keeper::new(policy, options)?, wire, dns })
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
                Progress::Done(response) => return Ok(response),
                Progress::Wait(wait) => {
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
        self.wire.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) was called.
    pub fn is_stopped(&self) -> bool {
        self.wire.stopped.load(Ordering::Relaxed)
    }

    pub(crate) fn advance(&self, errand: &mut Errand) -> Result<Progress, Error> {
        while !self.is_stopped() {
            match self.keeper.ask(errand)? {
                Next::Resolve => errand.set_address(self.dns.address(errand.host()).map_err(Error::Resolve)?),
                Next::Wait(wait, why) if self.keeper.sleeps_through(wait, why) => {
                    return Ok(Progress::Wait(wait));
                }
                Next::Wait(wait, why) => return Err(Error::NotYet { why, wait }),
                Next::Send(exchange) => match self.exchange(exchange, errand) {
                    Ok(Some(response)) => return Ok(Progress::Done(response)),
                    Err(Error::Failed { cause: mannerly_core::Cause::Cancelled, .. }) | Ok(None) => {}
                    Err(error) => return Err(error),
                },
            }
        }
        Err(Error::Stopped)
    }

    fn exchange(&self, mut exchange: Exchange, errand: &mut Errand) -> Result<Option<Response>, Error> {
        let mut received = Received::default();
        let (end, spooled) = match self.wire.send(&self.keeper, &mut exchange, &mut received) {
            Ok(end) => (end, Ok(())),
            Err(error) => (End::Cancelled, Err(error)),
        };
        if received.status == 0 {
            self.dns.demote(errand.host());
        }
        let (receipt, rule) = (exchange.receipt, std::mem::take(&mut exchange.rule));
        let finished = self.keeper.finish(exchange, errand, end);
        spooled?;
        Ok(finished?.map(|outcome| Response {
            url: errand.url().to_owned(),
            outcome,
            receipt,
            rule,
            received,
        }))
    }
}
