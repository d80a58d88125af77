//! robots.txt per origin: when it is read, and what is remembered of it.

use heapless::Vec;

use super::Turn;
use super::refusals::Incident;
use crate::policy::{Limits, Reaction};
use crate::robots::Rules;
use crate::store::{Handle, Origin, Part, RobotsState, Store};
use crate::time::{MINUTE, SEND_ALLOWANCE};
use crate::{Cause, Delay, Denial, Hop, Permit, Refusal, Request, Url, Wait, seal};

/// How long a driver may take to ask about a robots.txt redirect.
const FOLLOW_ALLOWANCE: u64 = MINUTE;

/// A site's saved notes on its origins' robots.txt: tag, checksum and Crawl-delay, as three
/// little-endian words each. Origins beyond the last share that note.
const NOTES: usize = 16;
type Note = [[u8; 4]; 3];

impl<S: Store> Turn<'_, S> {
    pub(super) fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Denial> {
        let id = self.store.add_origin(url, site).map_err(|_| Denial::StoreFull)?;
        let [high, low] = url.port.to_be_bytes();
        let born =
            seal::checksum(seal::checksum(0, url.host.as_bytes()), &[high, low, u8::from(url.https)]) | 1;
        let next = core::mem::replace(&mut self.store.site_mut(site).first_origin, id + 1);
        *self.store.origin_mut(id) = Origin { site, born, next, ..Origin::default() };
        Ok(id)
    }

    /// Judges the path by the origin's rules, or gives the origin if they must be read first.
    #[inline]
    pub(super) fn check_robots(
        &mut self,
        request: &Request<'_>,
        id: u32,
        owner: u32,
        limits: &Limits,
    ) -> Result<Option<Handle>, Refusal> {
        let origin = self.store.origin(id);
        let in_this_run = origin.serial.wrapping_sub(self.store.site(owner).run_serial) as i32 > 0;
        let fresh =
            self.now.saturating_add(SEND_ALLOWANCE) < origin.at.saturating_add(limits.robots_max_age_ms);
        match origin.robots {
            RobotsState::Read if in_this_run && fresh => {}
            RobotsState::Following if in_this_run && self.now < origin.at => {
                let until_ms = self.now.saturating_add(self.gap(origin.site, limits).max(10));
                return Err(Refusal::Wait(Wait { until_ms, why: Delay::Busy }));
            }
            RobotsState::Following | RobotsState::Unreadable if in_this_run && fresh => {
                return Err(Denial::RobotsUnreadable.into());
            }
            _ => return Ok(Some(Handle { id, born: origin.born })),
        }
        let site = self.store.site(origin.site);
        if u64::from(site.crawl_delay) > limits.crawl_delay_cap_ms {
            return Err(self.skip_for_crawl_delay(origin.site, owner, limits).into());
        }
        let rules = Rules::from_bytes(self.store.rules(id));
        if rules.check(request.url.path).allowed() {
            Ok(None)
        } else if rules.overflowed() {
            Err(Denial::RobotsOverflow.into())
        } else {
            Err(Denial::Robots.into())
        }
    }

    #[cold]
    fn skip_for_crawl_delay(&mut self, target: u32, owner: u32, limits: &Limits) -> Denial {
        if target == owner {
            self.react(owner, Reaction::StopRun, Incident::new(Cause::CrawlDelay), limits);
        }
        Denial::RunStopped(Cause::CrawlDelay)
    }

    pub(super) fn origin(&mut self, origin: Handle) -> Option<&mut Origin> {
        Some(self.store.origin_mut(origin.id)).filter(|row| row.born == origin.born)
    }

    pub(super) fn set_robots_state(&mut self, origin: Handle, state: RobotsState, permit: &Permit) {
        let at = if state == RobotsState::Following {
            self.now.saturating_add(FOLLOW_ALLOWANCE)
        } else {
            permit.granted_at
        };
        if let Some(origin) = self.origin(origin) {
            (origin.robots, origin.at, origin.serial) = (state, at, permit.serial);
        }
    }

    /// Keeps other requests waiting for a robots.txt redirect that is followed at `until`.
    pub(super) fn keep_following(&mut self, hop: Hop, until: u64) {
        let origin = hop.robots_of.and_then(|origin| self.origin(origin));
        if let Some(origin) = origin.filter(|origin| origin.robots == RobotsState::Following) {
            origin.at = until.saturating_add(FOLLOW_ALLOWANCE);
        }
    }

    /// Whether a redirect of one of the site's robots.txt files is still to be answered.
    pub(super) fn is_following(&self, site: u32) -> bool {
        let origin = |link: u32| link.checked_sub(1).map(|id| self.store.origin(id));
        core::iter::successors(origin(self.store.site(site).first_origin), |row| origin(row.next))
            .any(|row| row.robots == RobotsState::Following && self.now < row.at)
    }

    pub(super) fn abandon(&mut self, hop: Hop) {
        let now = self.now;
        let origin = hop.robots_of.and_then(|origin| self.origin(origin));
        if let Some(origin) = origin.filter(|origin| origin.robots == RobotsState::Following) {
            (origin.robots, origin.at) = (RobotsState::Unreadable, now);
        }
    }

    /// Puts freshly read rules in force.
    pub(super) fn install(&mut self, origin: Handle, rules: Rules<'_>, checksum: u32, permit: &Permit) {
        let Some(site) = self.origin(origin).map(|origin| origin.site) else { return };
        let delay = rules.crawl_delay().map_or(0, |delay| {
            let whole = delay.as_secs().saturating_mul(1000);
            u32::try_from(whole.saturating_add(u64::from(delay.subsec_nanos().div_ceil(1_000_000))))
                .unwrap_or(u32::MAX)
        });
        let mut own = None;
        let limits = self.limits(site, &mut own);
        let noted =
            self.note_robots(site, origin.born, limits.hold_on_robots_change.then_some(checksum), delay);
        let stored = noted && self.store.set_rules(origin.id, rules.as_bytes()).is_ok();
        self.set_robots_state(
            origin,
            if stored { RobotsState::Read } else { RobotsState::Unreadable },
            permit,
        );
        // After a redirect to another site, this site's gap began before its Crawl-delay was known.
        let gap = self.gap(site, limits);
        if delay > 0 && site != permit.target.id {
            self.store.site_mut(site).pace.rest(self.now, gap);
        }
    }

    /// Updates the site's Crawl-delay, and holds it if the file changed. Says whether there was room.
    fn note_robots(&mut self, id: u32, tag: u32, checksum: Option<u32>, delay: u32) -> bool {
        let words = self.store.part(id, Part::NOTES).as_chunks::<4>().0;
        let old = words.as_chunks::<3>().0;
        let mut notes: Vec<Note, NOTES> = old.iter().copied().take(NOTES).collect();
        let mut note = [tag, checksum.map_or(0, |checksum| checksum | 1), delay].map(u32::to_le_bytes);
        let full = notes.is_full();
        let earlier =
            match notes.iter_mut().enumerate().find(|(at, old)| old[0] == note[0] || full && at + 1 == NOTES)
            {
                Some((at, old)) => {
                    if at + 1 == NOTES {
                        note[2] = delay.max(u32::from_le_bytes(old[2])).to_le_bytes();
                    }
                    core::mem::replace(old, note)[1]
                }
                None if delay == 0 && checksum.is_none() => return true,
                None => notes.push(note).map_or(note[1], |()| note[1]),
            };
        if notes == old {
            return true;
        }
        let noted = self.store.set_part(id, Part::NOTES, notes.as_flattened().as_flattened()).is_ok();
        let site = self.store.site_mut(id);
        site.crawl_delay = notes.iter().map(|note| u32::from_le_bytes(note[2])).max().unwrap_or(0);
        if checksum.is_some() && earlier != note[1] && earlier != [0; 4] {
            site.put_off_round(self.now);
            self.hold(id, Incident::new(Cause::RobotsChanged));
        }
        self.changed(id);
        noted
    }
}
