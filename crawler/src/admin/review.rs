//! The review queue: held sites with their evidence, runs that were set aside, and shop owners' messages.

use std::collections::HashSet;
use std::time::Duration;

use mannerly_core::Cause;
use mannerly_store::catalog::judging::Sample;
use mannerly_store::catalog::operator::{Message, MessageKind};
use mannerly_store::catalog::reports::{Receipt, RobotsChange};
use similar::TextDiff;

use super::standing::SiteStatus;
use super::{Admin, Conflict, Report};
use crate::clock::now;
use crate::words;

/// What a reviewer should see before lifting a stop.
#[derive(Default)]
pub struct Evidence {
    /// The request that failed, and the start of its answer.
    pub failure: Option<(Receipt, String)>,
    /// A unified diff for each robots.txt that changed.
    pub diffs: Vec<String>,
}

/// An offer before and after a change that is held back, in words.
pub struct Difference {
    pub id: String,
    pub name: String,
    pub before: String,
    pub after: String,
}

impl From<Sample> for Difference {
    fn from(sample: Sample) -> Self {
        let currency = sample.currency.map(|code| format!(" {code}")).unwrap_or_default();
        let price = |price: Option<String>| price.map_or("no price".into(), |price| price + &currency);
        Self {
            name: sample.name.unwrap_or_else(|| sample.key.clone()),
            id: sample.key,
            before: price(sample.price_before),
            after: if sample.is_gone { "delisted".into() } else { price(sample.price) },
        }
    }
}

/// The holds to review. One entry stands for a site and its chain, since they are released together.
pub fn holds(statuses: &[SiteStatus]) -> Vec<&SiteStatus> {
    let held =
        || statuses.iter().filter(|status| status.hold.is_some() && status.saved.opted_out_at.is_none());
    let covered: HashSet<_> = held().filter_map(|status| status.chain.as_ref()).collect();
    held().filter(|status| !covered.contains(&status.saved.site)).collect()
}

/// Something that awaits review, in brief.
pub struct Case {
    /// No other case has it.
    pub id: String,
    pub site: String,
    pub kind: &'static str,
    pub since: Option<u64>,
    pub why: String,
}

impl Admin {
    pub fn cases(&self) -> anyhow::Result<Vec<Case>> {
        let statuses = self.statuses()?;
        let holds = holds(&statuses).into_iter().map(|status| Case {
            id: format!("hold-{}-{}", status.saved.site, status.hold.unwrap_or_default()),
            site: status.saved.site.clone(),
            kind: "hold",
            since: status.stop.as_ref().and_then(|stop| stop.since),
            why: status.stop.as_ref().map(|stop| stop.why.clone()).unwrap_or_default(),
        });
        let messages = self.database.waiting_messages()?.into_iter().map(|message| Case {
            id: format!("message-{}", message.id),
            site: message.site,
            kind: message.kind.name(),
            since: Some(message.received_at),
            why: match message.kind {
                MessageKind::Data => message.text.trim_end_matches('.').to_lowercase(),
                kind => format!("someone {}", subject(kind)),
            },
        });
        Ok(holds.chain(messages).collect())
    }

    pub fn evidence_of_stop(&self, status: &SiteStatus) -> anyhow::Result<Evidence> {
        let site = &status.saved.site;
        let mut evidence = Evidence::default();
        match status.stop.as_ref().map(|stop| stop.cause) {
            None | Some(Cause::RecordUnreadable | Cause::CrawlDelay) => {}
            // The failure was another site's, and this one's own would mislead.
            Some(_) if status.hold.is_none() && status.chain_hold.is_some() => {}
            Some(Cause::RobotsChanged) => {
                evidence.diffs = self.database.robots_changes(site)?.iter().map(diff).collect();
            }
            Some(_) => evidence.failure = self.database.last_failure(site)?,
        }
        Ok(evidence)
    }

    /// Lifts exactly the holds in `status`, so that a later one is never lifted unseen.
    pub fn release(&self, status: &SiteStatus) -> anyhow::Result<Report> {
        let own = status.hold.map(|hold| (status.saved.site.as_str(), hold));
        let holds: Vec<_> = own.into_iter().chain(status.chain.as_deref().zip(status.chain_hold)).collect();
        self.database.release_holds(&holds)?;
        let site = &status.saved.site;
        Ok(self.with_outlook(format!("Released {}.", words::site(site)), site))
    }

    /// Some of the differences that a message is about. Only one of the kind `data` has any.
    pub fn differences(&self, message: &Message) -> anyhow::Result<Vec<Difference>> {
        if message.kind != MessageKind::Data {
            return Ok(Vec::new());
        }
        Ok(self.database.samples(&message.site, message.id)?.into_iter().map(Difference::from).collect())
    }

    /// Accepts or dismisses a message, and says what followed.
    pub fn answer(&self, id: u64, accept: bool) -> anyhow::Result<Report> {
        let not_waiting =
            || Conflict(format!("message {id} is not waiting; it may have been answered already"));
        let waiting = self.database.waiting_messages()?.into_iter().find(|message| message.id == id);
        let message = waiting.ok_or_else(not_waiting)?;
        let (site, name) = (&message.site, words::site(&message.site));
        let warning = self.spelling_warning(site)?;
        let feed = message.url.as_deref().filter(|_| accept && message.kind == MessageKind::Feed);
        let forecast = feed.map(|feed| self.forecast_feed(site, feed)).transpose()?;
        self.database.answer_message(id, accept, now())?.ok_or_else(not_waiting)?;
        Ok(match (message.kind, accept) {
            (MessageKind::OptOut, true) => Report::new(format!("{name} has opted out.")).warn(warning),
            (MessageKind::OptOut, false) => {
                self.with_outlook(format!("Dismissed the request to opt {name} out."), site)
            }
            (MessageKind::Feed, true) => {
                forecast.unwrap_or_else(|| Report::new("The message named no feed."))
            }
            (MessageKind::Correction, true) => Report::new("Marked as dealt with. This changed no offer."),
            (MessageKind::Data, true) => Report::new(format!("Published what was held back from {name}.")),
            (MessageKind::Data, false) => Report::new(format!(
                "Dismissed. {name} keeps its earlier offers. If it still shows the same in a week, you are asked again."
            )),
            _ => Report::new("Dismissed."),
        })
    }

    /// Up to `count` answered messages that `wanted` picks, newest first, with whether each was accepted.
    pub fn answered(
        &self,
        wanted: impl Fn(&Message) -> bool,
        count: usize,
    ) -> anyhow::Result<Vec<(Message, bool)>> {
        let (mut found, mut before) = (Vec::new(), None);
        while found.len() < count {
            let page = self.database.answered_messages(before)?;
            let Some((last, _)) = page.last() else { break };
            before = Some(last.id);
            found.extend(page.into_iter().filter(|(message, _)| wanted(message)));
        }
        found.truncate(count);
        Ok(found)
    }
}

pub fn verdict(is_accepted: bool) -> &'static str {
    if is_accepted { "accepted" } else { "dismissed" }
}

pub fn subject(kind: MessageKind) -> &'static str {
    match kind {
        MessageKind::OptOut => "asks to opt out",
        MessageKind::Correction => "reports a wrong entry",
        MessageKind::Feed => "offers a feed",
        MessageKind::Data => "showed doubtful changes",
    }
}

fn diff(change: &RobotsChange) -> String {
    let (before, after) = (String::from_utf8_lossy(&change.before), String::from_utf8_lossy(&change.after));
    let file = format!("{}/robots.txt", change.origin);
    // Past the timeout the diff is still right, only longer.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*before, &*after);
    diff.unified_diff().header(&file, &format!("{file} {}", words::time(change.changed_at))).to_string()
}
