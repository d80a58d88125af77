//! The rows of the gate's three tables. Each part of a row keeps its fields to itself, and the rules in
//! `gate` combine the parts.

pub(crate) mod budget;
mod consent;
mod ids;
mod origin;
mod pace;
mod reachability;
mod refusals;
mod run;
mod saved;
mod saving;
mod shut_out;

pub(crate) use consent::Consent;
pub(crate) use ids::{Next, OriginHandle, Serial, SiteHandle, Tag};
pub use origin::Origin;
pub(crate) use origin::{Allowed, RobotsState};
pub use pace::Block;
pub(crate) use pace::padded;
pub(crate) use reachability::Reachability;
pub(crate) use refusals::Incident;
pub use refusals::Stop;
pub use run::Run;
pub(crate) use run::{Asker, Due};
pub(crate) use saved::Version1;

use crate::time::{Instant, Wall};

/// One site's or chain's state. The parts that every decision reads come first, to share cache lines.
#[derive(Debug, Clone, Default)]
#[repr(C)]
pub struct Site {
    pub(crate) pace: Block,
    /// When it was admitted; `None` for a vacant row.
    pub(crate) born: Option<Serial>,
    pub(crate) crawl_delay_ms: u32,
    pub(crate) terms: StoredTerms,
    pub(crate) consent: Consent,
    pub(crate) refusals: refusals::Refusals,
    pub(crate) budget: budget::Budget,
    pub(crate) run: run::RunState,
    pub(crate) saving: saving::Saving,
    pub(crate) shut_out: shut_out::ShutOut,
    pub(crate) first_origin: Next,
    /// For a chain: how many permits its sites hold.
    pub(crate) chain_permits: u16,
}

/// Which of a site's terms are in the store, so that a decision need not look for the others.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct StoredTerms {
    pub limits: bool,
    pub chain: bool,
    pub excluded: bool,
    /// False if the store had no room for all of them.
    pub are_complete: bool,
}

impl Site {
    pub(crate) fn to_record<'a>(&self, notes: &'a [u8], now: Instant, wall: Option<Wall>) -> Version1<'a> {
        let mut record = Version1::blank(wall, self.crawl_delay_ms, notes);
        self.consent.write(&mut record);
        self.refusals.write(&mut record, now);
        self.budget.write(&mut record);
        self.run.write(&mut record, now);
        self.shut_out.write(&mut record, now);
        record
    }

    pub(crate) fn from_record(record: &Version1<'_>, now: Instant, wall: Option<Wall>) -> Self {
        let downtime = record.downtime(wall);
        let after = |left: u64| now + left.saturating_sub(downtime);
        Self {
            crawl_delay_ms: record.crawl_delay,
            consent: Consent::read(record),
            refusals: refusals::Refusals::read(record, after),
            budget: budget::Budget::read(record),
            run: run::RunState::read(record, after),
            saving: saving::Saving::loaded(),
            shut_out: shut_out::ShutOut::read(record, after),
            ..Self::default()
        }
    }
}
