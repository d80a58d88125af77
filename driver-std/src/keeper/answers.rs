//! From an answer to its outcome and its receipt.

use mannerly_core::robots::{self, Compiler};
use mannerly_core::{Ending, Flow, Outcome};
use mannerly_policy::Link;

use super::{End, Errand, Exchange, Keeper};
use crate::journal::{Answered, RobotsFile};
use crate::{Error, locked};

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

    /// Makes the saved record cover the next read.
    pub(crate) fn reserve_bytes(&self, exchange: &mut Exchange) -> std::io::Result<()> {
        if exchange.permit.needs_more_bytes() {
            self.gate.now(|gate, now| gate.charge_more(now, &mut exchange.permit));
            locked(&self.persistence).save()?;
            self.gate.sync()?;
        }
        Ok(())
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
        let Exchange { permit, url, receipt, mut seen, .. } = exchange;
        let (is_robots, address, history) = (permit.is_robots(), permit.address(), permit.history());
        let has_rules = is_robots && matches!((&end, seen.status), (End::Complete, Some(200..300)));
        if has_rules && let Err(error) = seen.unpack_robots() {
            end = End::Broken(error.to_string());
        }
        let mut buffer = vec![0; if has_rules { robots::buffer_size(seen.body.len()) } else { 0 }];
        let (ending, problem) = match end {
            End::Complete if has_rules => {
                let mut compiler = Compiler::new(self.file.policy().agent(), &mut buffer);
                compiler.push(&seen.body);
                let rules = compiler.finish();
                (Ending::Robots(rules), rules.is_unreadable().then(|| "not UTF-8 text".into()))
            }
            End::Complete => (Ending::Complete, None),
            End::Cancelled => (Ending::Cancelled, None),
            End::Broken(problem) => (Ending::Broken, Some(problem)),
            End::Undecodable => (Ending::Undecodable, Some("an encoding that was not asked for".into())),
            End::NoConnection(problem) => (Ending::NoConnection, Some(problem)),
            End::NotSent(problem) => (Ending::NotSent, Some(problem)),
        };
        let location = seen.location.as_deref().and_then(|to| Link::join(&url, to));
        // Before the journal's lock, so that the permit cannot expire while the disk is busy.
        let (report, unix_ms) = self.gate.with(|gate, clock| {
            (gate.report(clock.now(), &mut errand.fetch, permit, ending, location), clock.unix_ms)
        });
        let result = errand.fetch.take_result();

        let (status, outcome, wanted) = (seen.status, report.outcome.name(), errand.fetch.wanted());
        tracing::info!(%url, %address, status, bytes = seen.wire, outcome, problem, "request");
        let is_failure = report.is_failure;
        let problem = problem.filter(|_| matches!(status, None | Some(200..300)));
        let detail = problem.or(status.filter(|_| is_failure).map(|status| format!("HTTP {status}")));
        let detail = detail.unwrap_or_default();
        let evidence = (is_failure && report.was_sent).then(|| seen.evidence(&detail));
        let robots = match report.outcome {
            Outcome::Usable if is_robots => Some(RobotsFile::new(wanted.origin(), &wanted.site, &seen.body)),
            Outcome::Gone if is_robots => Some(RobotsFile::new(wanted.origin(), &wanted.site, &[])),
            _ => None,
        };

        let mut persistence = locked(&self.persistence);
        // The record first: it holds the stop, if there is one.
        let has_changes = self.saves && persistence.save()?;
        let history = match report.history {
            // Another errand may have requested the same URL since.
            Some(earlier) if Some(persistence.journal.history(url.as_str())?) == history => {
                Some((url.as_str(), earlier))
            }
            _ => None,
        };
        let (bytes, evidence) = (seen.wire, evidence.as_deref());
        let answer = Answered { unix_ms, status, bytes, outcome, robots, evidence, history };
        persistence.journal.answered(receipt, &answer)?;
        if let Some((file, files)) = robots.zip(persistence.runs.get_mut(&wanted.site)) {
            files.insert(file.origin.to_owned(), file.body.into());
        }
        if !errand.leases.is_empty() {
            persistence.give_back(&mut errand.leases)?;
        }
        drop(persistence);
        // Another thread may have written this answer's stop, without syncing it.
        if has_changes || is_failure || is_robots {
            self.gate.sync()?;
        }

        errand.problem =
            (status, if is_robots && is_failure { format!("robots.txt: {detail}") } else { detail });
        result.transpose().map_err(|failure| errand.error(failure))
    }
}
