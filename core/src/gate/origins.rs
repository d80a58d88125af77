//! robots.txt per origin: when it is read, and what is remembered of it.

use heapless::Vec;

use super::Context;
use crate::policy::{Limits, Reaction};
use crate::robots::{BARE_METAL, Rules};
use crate::state::{Allowed, Incident, Next, Origin, OriginHandle, RobotsState, Tag};
use crate::store::{Part, Store};
use crate::time::{Instant, MINUTE, SEND_ALLOWANCE};
use crate::{Cause, Delay, Denial, Hop, Permit, Refusal, Request, Url, Wait};

/// How long a driver may take to ask about a robots.txt redirect.
const FOLLOW_ALLOWANCE: u64 = MINUTE;

/// A site's saved notes on its origins' robots.txt: tag, checksum and Crawl-delay, as three
/// little-endian words each. Origins beyond the last share that note.
const NOTES: usize = 16;
type Note = [[u8; 4]; 3];

impl<S: Store> Context<'_, S> {
    pub(super) fn add_origin(&mut self, url: &Url<'_>, site: u32) -> Result<u32, Denial> {
        let id = self.store.add_origin(url, site).map_err(|_| Denial::StoreFull)?;
        let next = core::mem::replace(&mut self.store.site_mut(site).first_origin, Next::to(id));
        *self.store.origin_mut(id) =
            Origin { site, tag: Some(Tag::of_origin(url)), next, ..Origin::default() };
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
    ) -> Result<Option<OriginHandle>, Refusal> {
        let origin = self.store.origin(id);
        let in_this_run = |permit| self.store.site(owner).run.includes(permit);
        let is_fresh = |at: Instant| self.now + SEND_ALLOWANCE < at + limits.robots_max_age_ms;
        let reading = match origin.robots {
            RobotsState::Read { permit, at }
                if in_this_run(permit) && is_fresh(at) && !request.robots_only =>
            {
                (permit, at)
            }
            RobotsState::Following { permit, until, .. } if in_this_run(permit) && self.now < until => {
                return Err(Wait::new(self.now + self.gap(origin.site, limits).max(10), Delay::Busy).into());
            }
            RobotsState::Following { permit, until: at, may_reread: false }
            | RobotsState::Unreadable { permit, at }
                if in_this_run(permit) && is_fresh(at) =>
            {
                return Err(Denial::RobotsUnreadable.into());
            }
            _ => return Ok(Some(OriginHandle { id, tag: Tag::of_origin(&request.url) })),
        };
        let site = self.store.site(origin.site);
        if u64::from(site.crawl_delay_ms) > limits.crawl_delay_cap_ms {
            return Err(self.skip_for_crawl_delay(origin.site, owner, limits).into());
        }
        if !BARE_METAL && self.allowed.is_some_and(|allowed| allowed.reading == reading) {
            return Ok(None);
        }
        let rules = Rules::from_bytes(self.store.rules(id));
        let verdict = rules.check(request.url.path);
        if verdict.allowed() {
            self.allowed = (!BARE_METAL).then(|| Allowed { reading, by_rule: verdict.rule().is_some() });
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

    pub(super) fn origin(&mut self, origin: OriginHandle) -> Option<&mut Origin> {
        Some(self.store.origin_mut(origin.id)).filter(|row| row.tag == Some(origin.tag))
    }

    pub(super) fn origins(&self, site: u32) -> impl Iterator<Item = &Origin> {
        let origin = |next: Next| next.id().map(|id| self.store.origin(id));
        core::iter::successors(origin(self.store.site(site).first_origin), move |row| origin(row.next))
    }

    pub(super) fn set_robots_state(&mut self, origin: OriginHandle, state: RobotsState) {
        self.origin(origin).into_iter().for_each(|origin| origin.robots = state);
    }

    /// The state after this permit's request for robots.txt was redirected.
    pub(super) fn following(&self, permit: &Permit) -> RobotsState {
        RobotsState::Following {
            permit: permit.serial,
            until: self.now + FOLLOW_ALLOWANCE,
            may_reread: false,
        }
    }

    /// Whether a redirect of one of the site's robots.txt files is still to be answered.
    pub(super) fn is_following(&self, site: u32) -> bool {
        self.origins(site)
            .any(|row| matches!(row.robots, RobotsState::Following { until, .. } if self.now < until))
    }

    /// Keeps other requests waiting for a robots.txt redirect that is followed at `at`.
    pub(super) fn keep_following(&mut self, hop: Hop, at: Instant) {
        if let Some(RobotsState::Following { until, .. }) = self.robots_of(hop) {
            *until = at + FOLLOW_ALLOWANCE;
        }
    }

    /// The redirect cannot be followed, so the file is unreadable.
    pub(super) fn abandon(&mut self, hop: Hop) {
        let at = self.now;
        if let Some(state) = self.robots_of(hop)
            && let RobotsState::Following { permit, .. } = *state
        {
            *state = RobotsState::Unreadable { permit, at };
        }
    }

    /// The redirect is given up through no fault of the shop's, so the file is read again.
    pub(crate) fn forget_redirect(&mut self, hop: Hop) {
        if let Some(state @ RobotsState::Following { .. }) = self.robots_of(hop) {
            *state = RobotsState::Unknown;
        }
    }

    /// Lets the file be read again if the fetch that follows this redirect is dropped without a word.
    pub(crate) fn allow_rereading(&mut self, hop: Hop) {
        if let Some(RobotsState::Following { may_reread, .. }) = self.robots_of(hop) {
            *may_reread = true;
        }
    }

    fn robots_of(&mut self, hop: Hop) -> Option<&mut RobotsState> {
        self.origin(hop.robots_of?).map(|origin| &mut origin.robots)
    }

    /// Puts freshly read rules in force.
    pub(super) fn install(&mut self, origin: OriginHandle, rules: Rules<'_>, checksum: u32, permit: &Permit) {
        let Some(site) = self.origin(origin).map(|origin| origin.site) else { return };
        let delay = rules.crawl_delay().map_or(0, |delay| {
            let whole = delay.as_secs().saturating_mul(1000);
            u32::try_from(whole.saturating_add(u64::from(delay.subsec_nanos().div_ceil(1_000_000))))
                .unwrap_or(u32::MAX)
        });
        let mut own = None;
        let limits = self.limits(site, &mut own);
        let noted =
            self.note_robots(site, origin.tag, limits.hold_on_robots_change.then_some(checksum), delay);
        let stored = noted && self.store.set_rules(origin.id, rules.as_bytes()).is_ok();
        let state = match (permit.serial, permit.granted_at) {
            (permit, at) if stored => RobotsState::Read { permit, at },
            (permit, at) => RobotsState::Unreadable { permit, at },
        };
        self.set_robots_state(origin, state);
        // After a redirect to another site, this site's gap began before its Crawl-delay was known.
        let gap = self.gap(site, limits);
        if delay > 0 && site != permit.target.id {
            self.store.site_mut(site).pace.rest(self.now, gap);
        }
    }

    /// Updates the site's Crawl-delay, and holds it if the file changed. Says whether there was room.
    fn note_robots(&mut self, id: u32, tag: Tag, checksum: Option<u32>, delay: u32) -> bool {
        let words = self.store.part(id, Part::NOTES).as_chunks::<4>().0;
        let old = words.as_chunks::<3>().0;
        let mut notes: Vec<Note, NOTES> = old.iter().copied().take(NOTES).collect();
        let mut note =
            [tag.0.get(), checksum.map_or(0, |checksum| checksum | 1), delay].map(u32::to_le_bytes);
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
        site.crawl_delay_ms = notes.iter().map(|note| u32::from_le_bytes(note[2])).max().unwrap_or(0);
        if checksum.is_some() && earlier != note[1] && earlier != [0; 4] {
            if !site.budget.has_pages() {
                site.run.put_off_round(self.now);
            }
            self.hold(id, Incident::new(Cause::RobotsChanged));
        }
        self.changed(id);
        noted
    }
}
