//! The core's gate with numbers in place of its permits, hops and tickets. C can copy a number, but
//! cannot use it twice.

use mannerly_core::policy::{Conditional, Export, Terms};
use mannerly_core::{Denial, Flow, Head, Hop, Kind, Now, Permit, Policy, Refusal, Ticket, Url};

use crate::memory::{Memory, RULES_BYTES, RulesBuffer, Tables, room};
use crate::types::*;

const HOPS: usize = 1024;
const TICKETS: usize = 256;
const USER_AGENT_BYTES: usize = 512;

pub(crate) struct Session {
    pub gate: mannerly_core::Gate<&'static mut Tables>,
    pub user_agent: [std::ffi::c_char; USER_AGENT_BYTES],
    /// A second copy, which compilers can borrow while the gate changes.
    pub policy: &'static Policy,
    pub export: Export<'static>,
    pub slots: &'static mut [Slot],
    hops: Latest<Hop>,
    tickets: Latest<Ticket>,
    permits: u64,
}

/// Room for one request under way.
pub(crate) struct Slot {
    number: u64,
    pub permit: Option<Permit>,
    has_head: bool,
    pub rules: RulesBuffer,
}

/// The latest values that were given out, by their numbers.
struct Latest<T: 'static> {
    values: &'static mut [Option<(u64, T)>],
    count: u64,
}

impl<T: Copy> Latest<T> {
    fn new(memory: &mut Memory, length: usize) -> Result<Self, Code> {
        Ok(Self { values: memory.fill(length, |_| Ok(None))?, count: 0 })
    }

    fn place(&mut self, number: u64) -> &mut Option<(u64, T)> {
        let length = self.values.len() as u64;
        &mut self.values[(number % length) as usize]
    }

    fn add(&mut self, value: T) -> u64 {
        self.count += 1;
        *self.place(self.count) = Some((self.count, value));
        self.count
    }

    fn get(&mut self, number: u64) -> Result<T, Code> {
        let kept = self.place(number).filter(|(kept, _)| *kept == number);
        kept.map(|(_, value)| value).ok_or(Code::MannerlyErrorSpent)
    }

    fn take(&mut self, number: u64) -> Result<T, Code> {
        self.get(number).inspect(|_| *self.place(number) = None)
    }
}

/// A [`Request`] whose pointers have been read.
pub(crate) struct Asked<'a> {
    pub url: &'a str,
    pub site: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub address: Option<&'a str>,
    pub facts: &'a Request,
}

impl Asked<'_> {
    /// Also checks the reserved room.
    pub fn kind(&self) -> Result<Kind, Code> {
        let kind = Kind::ALL.get(self.facts.kind as usize).filter(|_| self.facts.reserved == [0; 8]);
        kind.copied().ok_or(Code::MannerlyErrorArgument)
    }
}

impl Session {
    pub fn size(policy_length: usize, parallel: usize) -> usize {
        let parts = [
            room::<u8>(policy_length),
            room::<Policy>(1),
            room::<Tables>(1),
            room::<Slot>(parallel),
            room::<u8>(RULES_BYTES).saturating_mul(parallel),
            room::<Option<(u64, Hop)>>(HOPS),
            room::<Option<(u64, Ticket)>>(TICKETS),
        ];
        parts.into_iter().fold(0, usize::saturating_add)
    }

    pub fn new(
        memory: &mut Memory,
        now: Now,
        policy: &[u8],
        parallel: usize,
        flags: u32,
    ) -> Result<Self, Code> {
        let known =
            MANNERLY_DANGER_ALLOW_PRIVATE | MANNERLY_DANGER_WITHOUT_SAVING | MANNERLY_KEEPS_VALIDATORS;
        if parallel == 0 || flags & !known != 0 {
            return Err(Code::MannerlyErrorArgument);
        }
        let export = Export::parse(memory.copy(policy)?).map_err(|_| Code::MannerlyErrorPolicy)?;
        let policy = &*memory.place(export.policy().map_err(|_| Code::MannerlyErrorPolicy)?)?;
        let mut limits = export.sites().filter_map(|site| site.terms.limits).chain([policy.limits.clone()]);
        if flags & MANNERLY_KEEPS_VALIDATORS == 0
            && limits.any(|set| set.conditional != Conditional::Optional)
        {
            return Err(Code::MannerlyErrorValidators);
        }
        let mut gate = mannerly_core::Gate::new(now, policy.clone(), memory.tables()?)
            .map_err(|_| Code::MannerlyErrorPolicy)?;
        if flags & MANNERLY_DANGER_ALLOW_PRIVATE != 0 {
            gate.danger_allow_private();
        }
        if flags & MANNERLY_DANGER_WITHOUT_SAVING != 0 {
            gate.danger_without_saving();
        }
        let slots = memory.fill(parallel, |memory| {
            Ok(Slot { number: 0, permit: None, has_head: false, rules: memory.rules_buffer()? })
        })?;
        let (hops, tickets) = (Latest::new(memory, HOPS)?, Latest::new(memory, TICKETS)?);
        let user_agent = c_text(policy.user_agent());
        Ok(Self { gate, user_agent, policy, export, slots, hops, tickets, permits: 0 })
    }

    pub fn terms(&self, site: &str) -> Terms<'static> {
        self.export.sites().find(|exported| exported.name == site).unwrap_or_default().terms
    }

    pub fn admit(&mut self, now: Now, site: &str, record: Option<&[u8]>) -> Result<(), Code> {
        self.gate.load(now, site, record, &self.terms(site)).map_err(|denial| match denial {
            Denial::StoreFull => Code::MannerlyErrorFull,
            _ => Code::MannerlyErrorArgument,
        })
    }

    /// Names what the gate lacks for a request.
    fn admission(&self, site: &str, owner: &str) -> Option<Decision> {
        let needed = [site, owner, self.terms(owner).chain];
        let missing = needed.into_iter().find(|name| !name.is_empty() && !self.gate.knows(name));
        missing.map(|name| Decision::new(Action::MannerlyAdmit, name))
    }

    fn refusal(&mut self, now: Now, site: &str, refusal: Refusal) -> Decision {
        match refusal {
            Refusal::Wait(wait) => Decision {
                until_ms: wait.until_ms,
                reason: c_text(wait.why.name()),
                detail: c_text(wait.why),
                ..Decision::new(Action::MannerlyWait, site)
            },
            Refusal::Deny(denial) => {
                let held = if let Denial::ChainHeld(_) = denial { self.terms(site).chain } else { site };
                Decision {
                    hold: self.gate.standing(now, held).and_then(|standing| standing.hold).unwrap_or(0),
                    reason: c_text(denial.name()),
                    detail: c_text(denial),
                    ..Decision::new(Action::MannerlyDeny, held)
                }
            }
        }
    }

    pub fn begin_run(&mut self, now: Now, site: &str) -> Decision {
        self.admission(site, site).unwrap_or_else(|| match self.gate.begin_run(now, site) {
            Ok(_) => Decision::new(Action::MannerlyGo, site),
            Err(refusal) => self.refusal(now, site, refusal),
        })
    }

    pub fn ask(&mut self, now: Now, asked: &Asked<'_>) -> Result<Decision, Code> {
        let hop = asked.facts.hop;
        let decision = self.decide(now, asked)?;
        // robots.txt for a redirect's target comes ahead of the hop, and does not use it up.
        let ahead = decision.action == Action::MannerlyRobots && !decision.path.is_null();
        if hop != 0 && decision.action == Action::MannerlyDeny {
            self.abandon(now, hop)?;
        } else if hop != 0 && decision.permit != 0 && !ahead {
            self.hops.take(hop)?;
        }
        Ok(decision)
    }

    fn decide(&mut self, now: Now, asked: &Asked<'_>) -> Result<Decision, Code> {
        let (facts, kind) = (asked.facts, asked.kind()?);
        let address = asked.address.map(str::parse).transpose().map_err(|_| Code::MannerlyErrorArgument)?;
        let hop = (facts.hop != 0).then(|| self.hops.get(facts.hop)).transpose()?;
        let Some(url) = Url::parse(asked.url) else {
            return Ok(self.refusal(now, "", Denial::BadUrl.into()));
        };
        let Some(site) = asked.site.or_else(|| self.export.site_of(&url).map(|site| site.name)) else {
            return Ok(self.refusal(now, "", Denial::NotAdmitted.into()));
        };
        let owner = asked.owner.unwrap_or(site);
        let request = mannerly_core::Request::new(site, url)
            .owner(owner)
            .kind(kind)
            .depth(facts.depth)
            .has_validators(facts.has_validators != 0)
            .history(mannerly_core::History::from_bytes(facts.history));
        let request = address.map_or(request, |address| request.address(address));
        let request = hop.map_or(request, |hop| request.after(hop));

        let slot = self.free_slot(now)?;
        let mut decision = self.gate.ask(now, &request);
        if let mannerly_core::Decision::Deny(Denial::StoreFull) = decision {
            self.gate.tidy(now);
            decision = self.gate.ask(now, &request);
        }
        Ok(match decision {
            mannerly_core::Decision::Go(permit) => {
                let rule = self.gate.rules(&url).and_then(|rules| rules.check(url.path()).rule());
                let detail = rule.map_or([0; _], c_text);
                Decision { detail, ..self.grant(slot, permit, Decision::new(Action::MannerlyGo, site)) }
            }
            mannerly_core::Decision::Robots(permit) => {
                // A path that no URL can have shows whether the permit names a path of its own.
                let has_own_path = !permit.path(&Url::new(false, "", 0, "")).is_empty();
                let path = if has_own_path { c"/robots.txt".as_ptr() } else { std::ptr::null() };
                Decision { path, ..self.grant(slot, permit, Decision::new(Action::MannerlyRobots, site)) }
            }
            mannerly_core::Decision::Admit => self
                .admission(site, owner)
                .unwrap_or_else(|| self.refusal(now, site, Denial::NotAdmitted.into())),
            mannerly_core::Decision::Resolve => Decision::new(Action::MannerlyResolve, site),
            mannerly_core::Decision::Save => Decision::new(Action::MannerlySave, site),
            mannerly_core::Decision::Wait(wait) => self.refusal(now, site, Refusal::Wait(wait)),
            mannerly_core::Decision::Deny(denial) => self.refusal(now, site, denial.into()),
        })
    }

    /// The slot of a permit that was lost is free once the permit has expired.
    pub fn free_slot(&self, now: Now) -> Result<usize, Code> {
        let is_free =
            |slot: &Slot| slot.permit.as_ref().is_none_or(|old| old.deadline_ms() < now.monotonic_ms());
        let empty = self.slots.iter().position(|slot| slot.permit.is_none());
        empty.or_else(|| self.slots.iter().position(is_free)).ok_or(Code::MannerlyErrorFull)
    }

    fn grant(&mut self, slot: usize, permit: Permit, decision: Decision) -> Decision {
        self.permits += 1;
        let decision = Decision {
            permit: self.permits,
            send_by_ms: permit.send_by_ms(),
            deadline_ms: permit.deadline_ms(),
            conditional: permit.is_conditional(),
            history: permit.history().unwrap_or_default().to_bytes(),
            ..decision
        };
        let slot = &mut self.slots[slot];
        slot.rules.start((decision.action == Action::MannerlyRobots).then(|| self.policy.agent()));
        (slot.number, slot.permit, slot.has_head) = (self.permits, Some(permit), false);
        decision
    }

    pub fn head(&mut self, now: Now, number: u64, status: u16, headers: &[u8]) -> Result<Flow, Code> {
        let slot = find(self.slots, number)?;
        let (Some(permit), false) = (&mut slot.permit, slot.has_head) else {
            return Err(Code::MannerlyErrorOrder);
        };
        let mut head = Head::new(status);
        for line in headers.split(|byte| *byte == b'\n') {
            let mut halves = line.splitn(2, |byte| *byte == b':');
            if let (Some(Ok(name)), Some(value)) = (halves.next().map(str::from_utf8), halves.next()) {
                head.header(name.trim(), value);
            }
        }
        slot.has_head = true;
        Ok(self.gate.head(now, permit, &head))
    }

    /// The permit of a response whose body is being read.
    pub fn reading(&mut self, number: u64) -> Result<(&mut Permit, &mut RulesBuffer), Code> {
        match find(self.slots, number)? {
            Slot { permit: Some(permit), has_head: true, rules, .. } => Ok((permit, rules)),
            _ => Err(Code::MannerlyErrorOrder),
        }
    }

    pub fn finish(&mut self, now: Now, number: u64, ending: u32) -> Result<Report, Code> {
        let slot = find(self.slots, number)?;
        let ending = crate::fetch::ending(ending, &mut slot.rules).ok_or(Code::MannerlyErrorArgument)?;
        let permit = slot.permit.take().ok_or(Code::MannerlyErrorSpent)?;
        let (outcome, hop, reason) = match self.gate.finish(now, permit, ending) {
            mannerly_core::Outcome::Usable => (Outcome::MannerlyUsable, 0, ""),
            mannerly_core::Outcome::Unchanged => (Outcome::MannerlyUnchanged, 0, ""),
            mannerly_core::Outcome::Gone => (Outcome::MannerlyGone, 0, ""),
            mannerly_core::Outcome::Redirect(hop) => (Outcome::MannerlyRedirect, self.hops.add(hop), ""),
            mannerly_core::Outcome::Later(cause) => (Outcome::MannerlyLater, 0, cause.name()),
            mannerly_core::Outcome::Failed(cause) => (Outcome::MannerlyFailed, 0, cause.name()),
        };
        Ok(Report { outcome, hop, reason: c_text(reason), reserved: [0; _] })
    }

    pub fn abandon(&mut self, now: Now, hop: u64) -> Result<(), Code> {
        self.hops.take(hop).map(|hop| self.gate.abandon(now, hop))
    }

    pub fn poll_save(&mut self, now: Now, buffer: &mut [u8; MANNERLY_RECORD_BYTES]) -> Option<Record> {
        let record = self.gate.poll_save(now, buffer)?;
        Some(Record {
            ticket: self.tickets.add(record.ticket),
            length: record.bytes.len(),
            site: c_text(record.site),
            reserved: [0; _],
        })
    }

    pub fn saved(&mut self, ticket: u64) -> Result<(), Code> {
        self.tickets.take(ticket).map(|ticket| self.gate.saved(ticket))
    }
}

fn find(slots: &mut [Slot], number: u64) -> Result<&mut Slot, Code> {
    slots
        .iter_mut()
        .find(|slot| slot.number == number && slot.permit.is_some())
        .ok_or(Code::MannerlyErrorSpent)
}
