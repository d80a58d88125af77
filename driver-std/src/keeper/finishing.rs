//! From an answer to its outcome and its receipt.

use mannerly_core::robots::{self, Compiler};
use mannerly_core::{Cause, Denial, Ending, Flow, Outcome};

use super::clock::unix_ms;
use super::errand::{Leg, origin};
use super::{End, Errand, Exchange, Keeper};
use crate::Error;
use crate::journal::{Answered, RobotsFile};
use mannerly_policy::parse_url;

impl Keeper {
    /// Shows the gate a response's head.
    pub fn head<'a>(
        &self,
        exchange: &mut Exchange,
        status: u16,
        headers: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Flow {
        let head = exchange.seen.head(status, headers);
        self.gate.now(|gate, now| gate.head(now, &mut exchange.permit, &head))
    }

    /// Ends an exchange, once its connection is done with.
    ///
    /// `None` means that the errand goes on, to the URL itself after robots.txt, to a redirect or to a
    /// retry: ask again. An outcome is [`Usable`](Outcome::Usable), [`Unchanged`](Outcome::Unchanged)
    /// or [`Gone`](Outcome::Gone), and ends the errand, as an error does.
    pub fn finish(
        &self,
        exchange: Exchange,
        errand: &mut Errand,
        mut end: End,
    ) -> Result<Option<Outcome>, Error> {
        // Read before the gap starts, or the receipts would show a shorter one than was kept.
        let ended_at = unix_ms();
        let is_robots = exchange.is_robots();
        let Exchange { permit, url, receipt, mut seen, .. } = exchange;
        let has_rules = is_robots && matches!((&end, seen.status), (End::Complete, Some(200..300)));
        if has_rules && let Err(error) = seen.unpack_robots() {
            end = End::Broken(error.to_string());
        }
        let mut buffer = vec![0; if has_rules { robots::buffer_size(seen.body.len()) } else { 0 }];
        let ending = match end {
            End::Complete if has_rules => {
                let mut compiler = Compiler::new(self.file.policy().agent(), &mut buffer);
                compiler.push(&seen.body);
                Ending::Robots(compiler.finish())
            }
            End::Complete => Ending::Complete,
            End::Broken(_) => Ending::Broken,
            End::Cancelled => Ending::Cancelled,
        };
        let detail = match (&end, seen.status) {
            (End::Broken(error), None | Some(200..300)) => error.clone(),
            (_, status) => status.map_or_else(String::new, |status| format!("HTTP {status}")),
        };

        let mut books = self.books();
        let outcome = self.gate.now(|gate, now| gate.finish(now, permit, ending));
        // The record first: it holds the stop, if there is one.
        let has_changes = books.save()?;
        let wanted = &errand.wanted;
        let (name, file) = match outcome {
            Outcome::Usable => ("ok", Some(seen.body.as_slice())),
            Outcome::Gone => ("gone", Some(&[][..])),
            Outcome::Unchanged => ("unchanged", None),
            Outcome::Redirect(_) => ("redirect", None),
            Outcome::Later(cause) | Outcome::Failed(cause) => (cause.name(), None),
        };
        let file = file.filter(|_| is_robots);
        let failed = match outcome {
            Outcome::Gone => !is_robots && self.file.policy().limits.any_error_holds,
            _ => {
                matches!(outcome, Outcome::Later(_) | Outcome::Failed(_))
                    && outcome != Outcome::Failed(Cause::Cancelled)
            }
        };
        let evidence = failed.then(|| seen.evidence(&detail));
        let answer = Answered {
            unix_ms: ended_at,
            status: seen.status,
            bytes: seen.wire,
            outcome: name,
            robots: file.map(|body| RobotsFile { origin: origin(&wanted.url), site: &wanted.site, body }),
            evidence: evidence.as_deref(),
        };
        books.journal.answered(receipt, &answer)?;
        if let Some((file, files)) = file.zip(books.owned.get_mut(&wanted.site)) {
            files.insert(origin(&wanted.url).to_owned(), file.into());
        }
        books.give_back(&mut errand.borrowed)?;
        drop(books);
        if has_changes {
            self.syncer.sync()?;
        }

        errand.detour = None;
        let failure = |cause, detail| Error::Failed { cause, status: seen.status, detail };
        match outcome {
            Outcome::Redirect(hop) => match seen.location.as_deref().and_then(|to| parse_url(to, Some(&url)))
            {
                Some(to) if is_robots => errand.detour = Some(Leg::new(to, Some(hop))),
                Some(to) => {
                    errand.wanted = Leg::new(to, Some(hop));
                    return Ok((!errand.fetch.follows).then_some(outcome));
                }
                None if is_robots => self.gate.now(|gate, now| gate.abandon(now, hop)),
                None => return Err(Denial::BadUrl.into()),
            },
            Outcome::Later(_) => {}
            Outcome::Failed(Cause::Cancelled) => return Err(failure(Cause::Cancelled, detail)),
            Outcome::Failed(cause) if is_robots => {
                errand.robots_failure = Some(failure(cause, format!("robots.txt: {detail}")))
            }
            Outcome::Failed(cause) => return Err(failure(cause, detail)),
            _ if is_robots && errand.fetch.robots_only => return Err(Error::RobotsRead),
            _ if is_robots => {}
            _ => return Ok(Some(outcome)),
        }
        Ok(None)
    }
}
