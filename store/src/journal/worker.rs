//! The journal of one worker in a fleet: every write that the gate relies on is fenced by a lease.

use std::collections::HashMap;
use std::io;
use std::time::Instant;

use mannerly_core::History;
use mannerly_std::PolicyFile;
use mannerly_std::journal::{Answered, Journal, Lease, Orders, Sending};

use super::grants;
use super::leases::{self, Fenced, NO_FENCE};
use super::membership::Membership;
use super::statements;
use crate::sql::postgres::{NOW, Postgres};
use crate::sql::{Mode, Result, params};

pub(crate) struct Worker {
    server: Postgres,
    membership: Membership,
    joined: Instant,
    /// The fence of each lease when this worker last took it.
    fences: HashMap<String, i64>,
    /// When each lease that it holds was last confirmed.
    confirmed: HashMap<String, Instant>,
    /// The leases of each unanswered receipt.
    under_way: HashMap<u64, Vec<Fenced>>,
    /// How many receipts it has tried to store.
    requests: u64,
}

impl Worker {
    pub(crate) fn join(server: &Postgres, policy: &PolicyFile) -> Result<Self> {
        let server = server.dedicated();
        let membership = Membership::join(&server, policy)?;
        Ok(Self {
            server,
            membership,
            joined: Instant::now(),
            fences: HashMap::new(),
            confirmed: HashMap::new(),
            under_way: HashMap::new(),
            requests: 0,
        })
    }

    fn fenced(&self, name: &str) -> Fenced {
        (name.to_owned(), self.fences.get(name).copied().unwrap_or(NO_FENCE))
    }
}

impl Journal for Worker {
    /// Other workers save all the time, so the database's clock when this one joined stands in.
    fn last_saved_at(&mut self) -> io::Result<Option<u64>> {
        let text = format!("SELECT {NOW}");
        let now =
            self.server.transact(Mode::Single, |sql| sql.query_one(&text, params![], |row| row.get(0)))?;
        Ok(now.map(|now: u64| now.saturating_sub(self.joined.elapsed().as_millis() as u64)))
    }

    fn record(&mut self, site: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.server.transact(Mode::Single, |sql| statements::record(sql, site))?)
    }

    fn save(&mut self, site: &str, record: &[u8], unix_ms: Option<u64>) -> io::Result<bool> {
        let lease = self.fenced(site);
        let is_saved = self.server.transact(Mode::Fleet, |sql| {
            let is_ours = leases::pin(sql, &lease, &self.membership.id)?;
            if is_ours {
                statements::save(sql, site, record, unix_ms)?;
            }
            Ok(is_ours)
        })?;
        if !is_saved {
            self.confirmed.clear();
        }
        Ok(is_saved)
    }

    fn orders(&mut self, site: &str) -> io::Result<Orders> {
        Ok(self.server.transact(Mode::Single, |sql| statements::orders(sql, site))?)
    }

    fn history(&mut self, url: &str) -> io::Result<History> {
        Ok(self.server.transact(Mode::Single, |sql| statements::history(sql, url))?)
    }

    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>> {
        let mut held: Vec<_> = request.leases.iter().map(|name| self.fenced(name)).collect();
        held.sort_unstable();
        held.dedup();
        self.requests += 1;
        let (worker, serial) = (&self.membership.id, self.requests);
        let receipt =
            self.server.transact(Mode::Single, |sql| grants::sending(sql, request, &held, worker, serial))?;
        match receipt {
            Some(receipt) => drop(self.under_way.insert(receipt, held)),
            None => self.confirmed.clear(),
        }
        Ok(receipt)
    }

    fn answered(&mut self, receipt: u64, answer: &Answered<'_>) -> io::Result<()> {
        let mut idle = self.under_way.remove(&receipt).unwrap_or_default();
        idle.retain(|lease| !self.under_way.values().any(|leases| leases.contains(lease)));
        let has_details = answer.history.is_some() || answer.robots.is_some() || answer.evidence.is_some();
        self.server.transact(if has_details { Mode::Fleet } else { Mode::Single }, |sql| {
            grants::answered(sql, receipt, answer, &idle, &self.membership.id)?;
            statements::details(sql, receipt, answer)
        })?;
        for (name, _) in idle.into_iter().filter(|(name, _)| leases::is_pace(name)) {
            self.confirmed.remove(&name);
            self.membership.released().insert(name);
        }
        Ok(())
    }

    fn lease(&mut self, name: &str) -> io::Result<Lease> {
        if self.confirmed.get(name).is_some_and(|then| self.membership.has_been_alive_since(*then)) {
            return Ok(Lease::Kept);
        }
        self.membership.released().remove(name);
        let asked = Instant::now();
        let fence = self.server.transact(Mode::Single, |sql| leases::take(sql, name, &self.membership.id))?;
        self.confirmed.extend(fence.map(|_| (name.to_owned(), asked)));
        Ok(match fence {
            None => Lease::Elsewhere,
            Some(fence) if self.fences.insert(name.to_owned(), fence) == Some(fence) => Lease::Kept,
            Some(_) => Lease::Taken,
        })
    }

    /// `busy_until` keeps other workers away while a request is under way.
    fn release(&mut self, name: &str) -> io::Result<()> {
        self.confirmed.remove(name);
        if !self.membership.released().contains(name) {
            self.server.transact(Mode::Single, |sql| leases::release(sql, &[name], &self.membership.id))?;
        }
        Ok(())
    }
}
