//! Going on to the next source when one gives nothing, and what is said at the end of a run.

use anyhow::Result;
use mannerly_core::{Kind, planning};
use mannerly_std::policy::Goods;
use mannerly_store::catalog::frontier::{Page, Role};

use super::{Move, SiteRun};
use crate::clock::now;
use crate::crawl::diagnosis::{REST_WAITS, why_no_prices};
use crate::crawl::frontier::rank;
use crate::crawl::plan::Source;

impl SiteRun<'_> {
    /// A shop that has changed its platform is probed again in the next run.
    pub(super) fn note_missing_feed(&mut self, page: &Page) -> Result<()> {
        self.feed_is_missing |= page.role == Role::Feed && page.parent.is_none();
        if self.facts.found_feed.take_if(|feed| *feed == page.url).is_some() {
            self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        }
        Ok(())
    }

    pub(super) fn may_read_pages(&self) -> bool {
        self.crawl.policy().policy().limits.kinds.contains(Kind::Page) && !self.is_check
    }

    pub(super) fn has_room_for_probe(&self) -> Result<bool> {
        let is_limited = self.kept_for_pages > 0 && self.may_read_pages();
        Ok(!is_limited || self.keeper().standing(self.at.site)?.requests_left > self.kept_for_pages)
    }

    /// Turns to the site's pages if no feed has worked, and says whether it did.
    pub(super) fn fall_back_to_pages(&mut self) -> Result<bool> {
        let falls_back = match self.plan.source {
            _ if !self.may_read_pages() => false,
            Source::Probes => true,
            Source::Feed if self.job.fallback => {
                self.feed_is_missing || !self.crawl.database.has_prices(self.at.site)?
            }
            _ => false,
        };
        if falls_back {
            self.note_fruitless_probes()?;
            self.plan.source = Source::Pages;
            let mut unread = self.plan.robots_wanted();
            unread.retain(|url| self.keeper().robots_file(url.as_str()).is_none());
            self.robots_wanted = Some(unread);
        }
        Ok(falls_back)
    }

    fn note_fruitless_probes(&mut self) -> Result<()> {
        if self.plan.source != Source::Probes || self.probe_failed || self.is_check {
            return Ok(());
        }
        // Where no pages may be read, every offer came from a feed.
        let offers = if self.may_read_pages() {
            Vec::new()
        } else {
            self.crawl.database.offers_after(Some(self.at.site), ("", ""))?
        };
        let feed_read_at = offers.iter().map(|offer| offer.seen_at).max();
        if planning::probing_is_conclusive(self.heard_not_found, self.at.run, feed_read_at, now()) {
            self.facts.probed_at = Some(now());
            self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        }
        Ok(())
    }

    /// Links wait while the sitemaps may still do without them, and are left out once they do.
    pub(super) fn weigh_sitemaps(&mut self, are_all_read: bool) -> Result<()> {
        let census = self.crawl.database.census(self.at.site)?;
        let (listed, linked) = (census.of(&[Role::Listed]), census.of(&[Role::Linked]));
        let suffice = planning::sitemaps_suffice(listed.with_offers, listed.gone, linked.with_offers);
        self.plan.relies_on_sitemaps =
            suffice || (!are_all_read && listed.unvisited > 0 && linked.with_offers == 0);
        if suffice {
            self.crawl.database.skip_links(self.at.site, if are_all_read { rank::UNLIKELY } else { 0 })?;
        }
        Ok(())
    }

    /// Judges the run once, and gives a remark if anything is held back.
    pub(super) fn judge(&mut self) -> Result<Option<String>> {
        if std::mem::replace(&mut self.is_judged, true) {
            Ok(None)
        } else {
            self.crawl.judge(self.at, self.job)
        }
    }

    pub(super) fn finish(&mut self) -> Result<Move> {
        self.note_fruitless_probes()?;
        let crawl = self.crawl;
        let database = &crawl.database;
        let spent = self.spent.map(|denial| format!("{denial}, {REST_WAITS}"));
        let mut remarks = Vec::new();
        // Offers from earlier runs would hide that the shop has shut us out.
        if self.first_refusal.is_some() && !database.saw_offers(self.at)? {
            remarks.extend(self.first_refusal.take());
        }
        match self.plan.source {
            Source::Probes | Source::Nothing => {
                let within = if self.spent.is_some() { " within the budget" } else { "" };
                let advice = "if the shop has one, give it as the site's `feed`";
                remarks.push(format!("no feed was found{within}; {advice}"));
                return Ok(Move::End(Some(remarks.join("; "))));
            }
            Source::Pages if self.job.what != Goods::WeeklyOffers => {
                if self.job.fallback {
                    database.replace_feed_with_pages(self.at, now())?;
                }
                remarks.extend(
                    self.feed_is_missing
                        .then(|| "its feed is missing or unreadable, so its pages were read".into()),
                );
                remarks.extend(spent);
            }
            _ if self.is_check => remarks.extend(spent),
            _ if database.settle_whole_site(self.at, now())? => {}
            _ => remarks
                .extend(spent.into_iter().chain(["the run is incomplete, so nothing is delisted".into()])),
        }
        remarks.extend(self.judge()?);
        if self.plan.source == Source::Feed {
            database.settle_variants(self.at, now())?;
        }
        if !self.is_check && !database.has_prices(self.at.site)? {
            let start = self.entry.urls.first().unwrap_or(&self.entry.name);
            let inspect = format!("try `mannerly inspect {start}`");
            remarks.push(why_no_prices(
                self.crawl.policy(),
                self.entry,
                &database.census(self.at.site)?,
                &inspect,
            ));
        }
        Ok(Move::End(Some(remarks.join("; ")).filter(|text| !text.is_empty())))
    }
}
