//! A fetch in steps, for the adapters that wait or send in their own way.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use mannerly_core::{Cause, Outcome};
use mannerly_std::{Client, End, Errand, Exchange, Fetch, Next, Received, Response, Validators, site_of};

use crate::{Error, Request, Session, Turn, kind_of, locked};

/// One request on its way. Dropping it may block.
pub struct Call {
    errand: Errand,
    headers: Vec<(&'static str, String)>,
}

/// What to do next for a call.
#[expect(clippy::large_enum_variant, reason = "it is matched at once and never stored")]
pub enum Action {
    /// Ask again after this long.
    Wait(Duration),
    /// Send this request now, with these further headers.
    Send(Exchange, Vec<(&'static str, String)>),
}

/// All but `turn`, `sites` and `deliver` block on the disk or the network. None sleeps.
#[doc(hidden)]
impl Session {
    /// The client under the session.
    pub fn client(&self) -> &std::sync::Arc<Client> {
        &self.client
    }

    /// Waits until the earlier callers for the URL's site are done.
    pub fn turn(&self, url: &str) -> impl Future<Output = Turn> + use<> {
        self.turns.wait(site_of(url).unwrap_or_default())
    }

    /// Nothing is charged or sent yet.
    pub fn start(&self, request: Request) -> Result<Call, Error> {
        let (Request { url, kind, depth, mut validators, headers }, keeper) = (request, self.client.keeper());
        if validators == Validators::default() {
            validators = self.validators.get(keeper.policy_file(), &url)?;
        }
        let fetch = Fetch::new(&url).depth(depth).validators(validators);
        let kind = kind.or_else(|| kind_of(keeper.policy_file(), &url));
        let errand = keeper.errand(kind.into_iter().fold(fetch, Fetch::kind))?;
        locked(&self.sites).extend(site_of(&url));
        Ok(Call { errand, headers })
    }

    /// Asks the gate.
    pub fn next(&self, call: &mut Call) -> Result<Action, Error> {
        while !self.client.is_stopped() {
            match self.client.keeper().step(&mut call.errand).map_err(|fault| self.explain(call, fault))? {
                Next::Wait(wait, _) => return Ok(Action::Wait(wait)),
                Next::Resolve => self.client.resolve(&mut call.errand),
                Next::Send(exchange) => {
                    let mut headers = self.client.headers(&exchange);
                    headers.extend(call.headers.iter().filter(|_| !exchange.is_robots()).cloned());
                    return Ok(Action::Send(exchange, headers));
                }
            }
        }
        Err(Error::Closed)
    }

    /// Ends an exchange; `None` if the call goes on.
    pub fn finish(
        &self,
        call: &mut Call,
        exchange: Exchange,
        answer: (io::Result<End>, Received),
    ) -> Result<Option<Response>, Error> {
        self.client
            .finish(exchange, &mut call.errand, answer, true)
            .map_err(|fault| self.explain(call, fault))
    }

    /// Asks and sends until there is a response or a wait.
    pub fn advance(&self, call: &mut Call) -> Result<ControlFlow<Response, Duration>, Error> {
        loop {
            let (mut exchange, headers) = match self.next(call)? {
                Action::Wait(wait) => return Ok(Continue(wait)),
                Action::Send(exchange, headers) => (exchange, headers),
            };
            let mut received = Received::default();
            let sent = self.client.send(&mut exchange, &headers, &mut received);
            if let Some(response) = self.finish(call, exchange, (sent, received))? {
                return Ok(Break(response));
            }
        }
    }

    /// Notes that the response to a request for this URL is being handed to its caller.
    pub fn deliver(&self, url: &str, response: &Response) {
        let validators = match response.outcome() {
            Outcome::Usable => response.validators(),
            Outcome::Gone => Validators::default(),
            _ => return,
        };
        self.validators.keep(self.client.keeper().policy_file(), url, validators);
    }

    /// The sites that were asked for since their runs were last ended.
    pub fn sites(&self) -> Vec<String> {
        locked(&self.sites).iter().cloned().collect()
    }

    /// Ends one site's run. Take its turn first.
    pub fn end_run(&self, site: &str) -> Result<(), Error> {
        match self.client.keeper().end_run(site) {
            // The run is then another worker's to end.
            Ok(()) | Err(mannerly_std::Error::Elsewhere) => self.client.keeper().leave(site)?,
            Err(error) => return Err(error.into()),
        }
        locked(&self.sites).remove(site);
        Ok(())
    }

    fn explain(&self, call: &Call, fault: mannerly_std::Error) -> Error {
        match fault {
            mannerly_std::Error::Failed { cause: Cause::Cancelled, .. } => Error::Closed,
            _ => Error::new(fault, |denial| self.client.keeper().retry_after(&call.errand, denial)),
        }
    }
}
