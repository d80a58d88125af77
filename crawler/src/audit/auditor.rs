//! Puts requests in order, has them judged, and sums up.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::judge::{Judge, MOST_SITES};
use super::request::{Breach, MINUTE, Place, Promise, Request};
use crate::words::count;

/// Apache writes a line when the request ends but stamps its start, and workers buffer their lines.
const LARGEST_DISORDER: i64 = 15 * MINUTE;
const MOST_WAITING_BYTES: usize = 16_000_000;
const MOST_CLIENTS: usize = 5;

pub type Report<'a> = &'a mut dyn FnMut(&Request, Breach) -> io::Result<()>;

pub struct Auditor<'a> {
    judge: Judge<'a>,
    report: Report<'a>,
    /// Only this site's requests are judged.
    only: Option<String>,
    waiting: BTreeMap<(i64, Place), Request>,
    waiting_bytes: usize,
    judged_until: i64,
    tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub requests: u64,
    pub breaches: BTreeMap<Promise, u64>,
    pub has_receipts: bool,
    pub unreadable: Mention,
    backwards: Mention,
    clients: BTreeSet<String>,
    /// What could not be checked in this log in particular.
    pub gaps_in_proof: Vec<String>,
}

/// How often something happened, and where it first did.
#[derive(Default)]
pub struct Mention(pub Option<(Place, u64)>);

impl Mention {
    fn add(&mut self, place: Place) {
        self.0.get_or_insert((place, 0)).1 += 1;
    }
}

impl<'a> Auditor<'a> {
    pub fn new(judge: Judge<'a>, only: Option<String>, report: Report<'a>) -> Self {
        let (waiting, tally) = Default::default();
        Self { judge, report, only, waiting, waiting_bytes: 0, judged_until: i64::MIN, tally }
    }

    pub fn unreadable(&mut self, place: Place) {
        self.tally.unreadable.add(place);
    }

    /// Notes the time of any visitor's line.
    pub fn saw_time(&mut self, time: i64) {
        self.judge.log_began.get_or_insert(time);
    }

    pub fn saw_client(&mut self, address: &str) {
        if self.tally.clients.len() <= MOST_CLIENTS && !self.tally.clients.contains(address) {
            self.tally.clients.insert(address.to_owned());
        }
    }

    pub fn concerns(&self, request: &Request) -> bool {
        let owner = request.receipt.as_ref().map(|receipt| &receipt.owner);
        self.only.as_ref().is_none_or(|only| *only == request.site || owner == Some(only))
    }

    pub fn push(&mut self, request: Request) -> anyhow::Result<()> {
        if !self.concerns(&request) {
            return Ok(());
        }
        self.tally.requests += 1;
        self.tally.has_receipts |= request.receipt.is_some();
        let newest = self.waiting.last_key_value().map_or(request.time, |((time, _), _)| *time);
        if request.time < self.judged_until.max(newest - LARGEST_DISORDER) {
            self.judge_until(i64::MAX)?;
            self.judge.start_afresh();
            self.judged_until = i64::MIN;
            self.tally.backwards.add(request.place);
        }
        let settled = request.time - LARGEST_DISORDER;
        self.waiting_bytes += weight(&request);
        self.waiting.insert((request.time, request.place), request);
        self.judge_until(settled)
    }

    fn judge_until(&mut self, time: i64) -> anyhow::Result<()> {
        while let Some(first) = self.waiting.first_entry() {
            if first.key().0 >= time && self.waiting_bytes <= MOST_WAITING_BYTES {
                break;
            }
            let request = first.remove();
            self.waiting_bytes -= weight(&request);
            self.judged_until = request.time;
            for breach in self.judge.judge(&request)? {
                *self.tally.breaches.entry(breach.promise).or_default() += 1;
                (self.report)(&request, breach)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> anyhow::Result<Tally> {
        self.judge_until(i64::MAX)?;
        let (judge, mut tally) = (self.judge, self.tally);
        let mut note = |number, text: String| tally.gaps_in_proof.extend((number > 0).then_some(text));
        if let Some((first, lines)) = tally.unreadable.0 {
            note(lines, format!("{} that could not be read, from {first} on", count(lines, "line")));
        }
        if let Some((first, jumps)) = tally.backwards.0 {
            note(jumps, format!("anything across {} back in time, from {first} on", count(jumps, "jump")));
        }
        let returns = judge.returns_after_hold();
        note(returns, format!("whether a review came before {} after a hold", count(returns, "new run")));
        let others = judge.on_other_hosts;
        note(
            others,
            format!("the paths of {} to other hosts than that of --robots", count(others, "request")),
        );
        let beyond = judge.beyond_most_sites;
        note(beyond, format!("{} beyond the first {MOST_SITES} sites", count(beyond, "request")));
        let mut clients: Vec<_> = tally.clients.iter().take(MOST_CLIENTS).map(String::as_str).collect();
        clients.extend((tally.clients.len() > MOST_CLIENTS).then_some("and others"));
        note(
            clients.len() as u64,
            format!("who used the bot's name, which anyone can: {}", clients.join(", ")),
        );
        Ok(tally)
    }
}

fn weight(request: &Request) -> usize {
    size_of::<Request>() + request.path.len() + request.method.len() + 2 * request.host.len()
}
