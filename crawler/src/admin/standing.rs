//! Each site's standing. The gate alone knows what a record means, so records and orders are replayed
//! in a scratch one.

use std::collections::BTreeMap;

use anyhow::Context;
use mannerly_core::policy::{Limits, Round, Terms};
use mannerly_core::{Cause, Command, Delay, Denial, Gate, Now, Policy, Refusal, Standing};
use mannerly_std::HashStore;
use mannerly_store::catalog::reports::SiteRow;

use super::{Admin, Report};
use crate::clock::now;
use crate::crawl::{diagnosis, judging};
use crate::usage::{self, Usage};
use crate::words;

const CHAIN_PREFIX: &str = "chain:";

/// Most in need of attention first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Suspended,
    Held,
    Blocked,
    Paused,
    Stopped,
    InRun,
    Due,
    Waiting,
    OptedOut,
}

impl State {
    pub const ALL: [Self; 9] = [
        Self::Suspended,
        Self::Held,
        Self::Blocked,
        Self::Paused,
        Self::Stopped,
        Self::InRun,
        Self::Due,
        Self::Waiting,
        Self::OptedOut,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Suspended => "suspended",
            Self::Held => "held",
            Self::Blocked => "blocked",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::InRun => "in_run",
            Self::Due => "due",
            Self::Waiting => "waiting",
            Self::OptedOut => "opted_out",
        }
    }
}

/// One of a run's budgets.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub unit: &'static str,
    pub left: u64,
    pub total: u64,
}

impl Budget {
    /// Such as `300` or `2 GB`.
    pub fn figure(&self, number: u64) -> String {
        if self.unit == "bytes" { words::size(number) } else { number.to_string() }
    }

    /// Such as `300 pages` or `2 GB`.
    pub fn amount(&self, number: u64) -> String {
        if self.unit == "bytes" {
            words::size(number)
        } else {
            words::count(number, self.unit.trim_end_matches('s'))
        }
    }

    pub fn share_left(&self) -> f64 {
        self.left as f64 / self.total.max(1) as f64
    }
}

/// What holds or pauses a site, or ended its last run.
pub struct Stop {
    pub cause: Cause,
    /// The cause in words, with the status of the answer.
    pub why: String,
    pub since: Option<u64>,
}

pub struct SiteStatus {
    pub saved: SiteRow,
    pub state: State,
    pub why: Option<String>,
    /// What went wrong in the last run, if nothing stops the next.
    pub problem: Option<String>,
    pub feed: Option<String>,
    /// A hold is given here also while the site is suspended or opted out.
    pub stop: Option<Stop>,
    pub since: Option<u64>,
    pub next_visit: Option<u64>,
    /// Those that have a limit, as the current or last run left them.
    pub budgets: Vec<Budget>,
    /// The policy's gap for this site, and the one in force with its Crawl-delay.
    pub promised_gap: Option<u64>,
    pub gap: Option<u64>,
    pub hold: Option<u32>,
    pub chain: Option<String>,
    pub chain_hold: Option<u32>,
}

impl SiteStatus {
    pub fn is_chain(&self) -> bool {
        self.saved.site.starts_with(CHAIN_PREFIX)
    }

    pub fn is_held(&self) -> bool {
        self.hold.or(self.chain_hold).is_some()
    }

    /// When the site is visited next, or what stands in the way, as a sentence.
    pub fn outlook(&self) -> Option<String> {
        let why = self.why.as_deref().unwrap_or_default();
        Some(match (self.state, self.next_visit.map(words::date)) {
            (State::OptedOut, _) => "It gets no requests, because it has opted out.".into(),
            (State::Suspended | State::Blocked, _) => format!("It gets no requests, because {why}."),
            (State::Held, _) => format!("It stays held for review: {why}."),
            (State::Paused, Some(date)) => format!(
                "It is paused until {date}. Nobody can lift this pause, because the bot's page promises it."
            ),
            (State::Due | State::InRun, Some(_)) => "It is due for a visit now.".into(),
            (_, date) => format!("Its next visit is due on {}.", date?),
        })
    }
}

/// Reads a SITE argument, or `chain:NAME`.
pub fn site_or_chain(text: &str) -> Result<String, Usage> {
    let chain = text.trim().to_lowercase();
    if chain.starts_with(CHAIN_PREFIX) { Ok(chain) } else { usage::site(text) }
}

impl Admin {
    /// Why a crawl that began now would not trust the clock.
    pub fn clock_warning(&self) -> anyhow::Result<Option<String>> {
        Ok(self.database.latest_save()?.filter(|saved| *saved > now() + mannerly_std::CLOCK_SLACK_MS).map(|saved| {
            format!(
                "the clock is not trusted: it is earlier than the last save, {}, so windows stay shut; set \
                 the clock, or run `mannerly clock --reset` if it is right",
                words::time(saved)
            )
        }))
    }

    /// Every site of the data or the policy, and every held chain, by name.
    pub fn statuses(&self) -> anyhow::Result<Vec<SiteStatus>> {
        let mut rows: BTreeMap<_, _> =
            self.database.site_rows()?.into_iter().map(|row| (row.site.clone(), row)).collect();
        for entry in self.policy.iter().flat_map(|policy| policy.sites()) {
            let site = entry.name.clone();
            rows.entry(site.clone()).or_insert_with(|| SiteRow { site, ..SiteRow::default() });
        }
        let clock = self.clock()?;
        let mut statuses = Vec::with_capacity(rows.len());
        for row in rows.values() {
            let status = self.replay(row.clone(), clock, |chain| Ok(rows.get(chain).cloned()))?;
            if !status.is_chain() || status.is_held() {
                statuses.push(status);
            }
        }
        Ok(statuses)
    }

    pub fn status(&self, site: &str) -> anyhow::Result<SiteStatus> {
        self.replay(self.database.site_row(site)?, self.clock()?, |chain| {
            Ok(Some(self.database.site_row(chain)?))
        })
    }

    /// The same for a name that was typed, since a misspelt one would look like a site that is due.
    pub fn known_status(&self, site: &str) -> anyhow::Result<SiteStatus> {
        let status = self.status(site)?;
        let is_known = self.visits(site)?
            || self.database.waiting_messages()?.iter().any(|message| message.site == site)
            || self.database.site_rows()?.iter().any(|row| row.site == site);
        if !is_known {
            let advice = "`mannerly status` lists the sites";
            return Err(Usage(format!("neither the data nor the policy knows {site}; {advice}")).into());
        }
        Ok(status)
    }

    /// Adds to what was `done` what the gate now says about the site.
    pub(super) fn with_outlook(&self, done: String, site: &str) -> Report {
        let report = Report::new(done);
        // The action is stored, so a failure to read must not pass for its own.
        let Ok((status, true)) = self.status(site).and_then(|status| Ok((status, self.visits(site)?))) else {
            return report;
        };
        match (status.state, status.outlook()) {
            (State::Due | State::InRun | State::Waiting | State::Stopped, Some(outlook)) => {
                report.and(&outlook)
            }
            (_, outlook) => report.warn(outlook),
        }
    }

    /// The monotonic part is the Unix time too, so the gate's instants need no conversion.
    fn clock(&self) -> anyhow::Result<Now> {
        let trusted = self.clock_warning()?.is_none();
        let unix_ms = now();
        Ok(if trusted { Now::new(unix_ms).with_wall(unix_ms) } else { Now::new(unix_ms) })
    }

    fn replay(
        &self,
        saved: SiteRow,
        clock: Now,
        row_of: impl Fn(&str) -> anyhow::Result<Option<SiteRow>>,
    ) -> anyhow::Result<SiteStatus> {
        let policy = match &self.policy {
            Some(file) => file.policy().clone(),
            None => Policy::new("mannerly", "mannerly")?,
        };
        let site_terms = self.policy.as_ref().map(|file| file.terms(&saved.site, clock.monotonic_ms()));
        let terms = site_terms.as_ref().map(|terms| terms.as_terms()).unwrap_or_default();
        let limits =
            self.policy.as_ref().map(|_| terms.limits.clone().unwrap_or_else(|| policy.limits.clone()));
        let mut gate = Gate::new(clock, policy, HashStore::new())?;
        let chain = Some(terms.chain.to_owned()).filter(|chain| !chain.is_empty());
        let mut chain_standing = None;
        if let Some(site) = chain.clone() {
            let row = row_of(&site)?.unwrap_or(SiteRow { site, ..SiteRow::default() });
            chain_standing = Some(admit(&mut gate, clock, &row, &Terms::default())?);
        }
        let standing = admit(&mut gate, clock, &saved, &terms)?;

        let (state, why, next_visit) = describe(&standing, clock.monotonic_ms());
        let stop = standing.stop.or(chain_standing.and_then(|chain| chain.stop));
        let is_held = standing.hold.or(chain_standing.and_then(|chain| chain.hold)).is_some();
        let stop = stop.filter(|_| is_held || matches!(state, State::Paused | State::Stopped));
        let answer = stop.and_then(|stop| stop.status).map(|status| format!(" (HTTP {status})"));
        let answer = answer.unwrap_or_default();
        let stop = stop.map(|stop| Stop {
            cause: stop.cause,
            why: format!("{}{answer}", stop.cause),
            since: stop.since.map(|seconds| u64::from(seconds) * 1000),
        });
        let why = why.map(|why| match (state, &stop) {
            (State::Suspended | State::OptedOut, Some(stop)) => {
                format!("{why}, and it is held: {}", stop.why)
            }
            _ => why + &answer,
        });
        let hidden = || "robots.txt disallows everything, so its offers are hidden".to_owned();
        let budgets =
            limits.as_ref().map(|limits| self.budgets(&saved.site, &standing, limits)).transpose()?;
        let problem = match state {
            State::InRun | State::Due | State::Waiting => {
                let remark = saved.remark.clone().filter(|remark| diagnosis::is_problem(remark));
                let set_aside = saved.set_aside.as_ref().map(|(_, text)| judging::remark(&saved.site, text));
                saved.is_hidden.then(hidden).or(set_aside).or(self.feed_problem(&saved)?).or(remark)
            }
            _ => None,
        };
        Ok(SiteStatus {
            state,
            why: problem.clone().or(why).or(saved.remark.clone()),
            problem,
            feed: self.feed_of(&saved),
            since: match state {
                State::OptedOut => saved.opted_out_at,
                State::Suspended => saved.suspended_at,
                _ => stop.as_ref().and_then(|stop| stop.since),
            },
            stop,
            next_visit: next_visit.filter(|_| limits.is_some() || state == State::Paused),
            budgets: budgets.unwrap_or_default(),
            promised_gap: limits.as_ref().map(|limits| limits.interval_ms),
            gap: limits.map(|_| standing.gap_ms),
            hold: standing.hold,
            chain,
            chain_hold: chain_standing.and_then(|chain| chain.hold),
            saved,
        })
    }

    fn budgets(&self, site: &str, standing: &Standing, limits: &Limits) -> anyhow::Result<Vec<Budget>> {
        let mut totals = [limits.requests.into(), limits.pages.into(), limits.bytes];
        let mut left = [standing.requests_left.into(), standing.pages_left.into(), standing.bytes_left];
        // The record of an open run counts what it has reserved ahead. The receipts tell what it has spent.
        if let Some(run) = standing.run {
            if run.round == Round::Check {
                totals[0] = totals[0].min(limits.check_requests.into());
            }
            let spent = self.database.spent_in_run(site, run.number)?;
            let spent = [spent.requests, spent.pages, spent.bytes];
            left = std::array::from_fn(|unit| totals[unit].saturating_sub(spent[unit]));
        }
        let units = [("requests", u32::MAX.into()), ("pages", u32::MAX.into()), ("bytes", u64::MAX)];
        let limited = units.into_iter().zip(left).zip(totals).filter(|(((_, none), _), total)| total != none);
        Ok(limited.map(|(((unit, _), left), total)| Budget { unit, left, total }).collect())
    }
}

fn admit(
    gate: &mut Gate<HashStore>,
    clock: Now,
    row: &SiteRow,
    terms: &Terms<'_>,
) -> anyhow::Result<Standing> {
    gate.admit(clock, &row.site, row.record.as_deref(), terms)?;
    let orders = [
        if row.opted_out_at.is_some() { Command::OptOut } else { Command::OptIn },
        if row.suspended_at.is_some() { Command::Suspend } else { Command::Resume },
    ];
    for order in orders.into_iter().chain(row.released_hold.map(Command::Release)) {
        gate.command(clock, &row.site, order)?;
    }
    gate.standing(clock, &row.site).with_context(|| format!("cannot read the standing of {}", row.site))
}

/// The state, the reason for it, and the next visit.
fn describe(standing: &Standing, now: u64) -> (State, Option<String>, Option<u64>) {
    match standing.refusal {
        None if standing.run.is_some() => (State::InRun, None, Some(now)),
        None => (State::Due, None, Some(now)),
        Some(Refusal::Wait(wait)) => {
            let (state, why) = match (wait.why, standing.stop) {
                (Delay::Paused(cause), _) => (State::Paused, Some(cause.to_string())),
                (_, Some(stop)) => (State::Stopped, Some(stop.cause.to_string())),
                (Delay::NotDue, None) => (State::Waiting, None),
                (why, None) => (State::Waiting, Some(why.to_string())),
            };
            (state, why, Some(wait.until_ms))
        }
        Some(Refusal::Deny(Denial::Held(cause))) => (State::Held, Some(cause.to_string()), None),
        Some(Refusal::Deny(denial)) => {
            let state = match denial {
                Denial::OptedOut => State::OptedOut,
                Denial::Suspended => State::Suspended,
                Denial::ChainHeld(_) => State::Held,
                _ => State::Blocked,
            };
            (state, Some(denial.to_string()), None)
        }
    }
}
