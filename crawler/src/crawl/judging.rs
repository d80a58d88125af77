//! Whether what a run would delist or reprice is plausible enough to publish.

use anyhow::Result;
use mannerly_std::policy::{Goods, Job};
use mannerly_store::catalog::frontier::RunId;
use mannerly_store::catalog::judging::{Release, Tally};

use super::context::Crawl;
use crate::clock::now;
use crate::words;

/// Fewer lost prices or jumps than this are no pattern, however few pages were read.
const SEVERAL: u64 = 3;
/// Jumps in a tenth of the prices put the whole run in doubt.
const JUMPS_PERCENT: u64 = 10;

/// Why a run is set aside.
#[derive(Debug, PartialEq, Eq)]
enum Doubt {
    LostPrices { lost: u64, of: u64 },
    Shrunk { from: u64, to: u64 },
    Jumps { jumps: u64, of: u64 },
}

impl Crawl {
    /// Publishes what is plausible, and puts the rest up for review. Gives a remark if anything is held back.
    pub(super) fn judge(&self, at: RunId<'_>, job: &Job) -> Result<Option<String>> {
        let database = &self.database;
        if !database.has_pending(at.site)? {
            return Ok(None);
        }
        database.refresh_pending(at, now())?;
        let publish = |release| database.publish_pending(at, release, now(), &|| self.is_stopped());
        let (mut tally, mut is_believed) = (database.tally(at)?, false);
        let believable = match doubt(&tally, job) {
            _ if tally.has_new_settings => Some(Release::Run),
            Some(Doubt::Shrunk { to: 1.., .. }) => Some(Release::Agreed(job.agreeing_runs)),
            _ => None,
        };
        if let Some(release) = believable {
            is_believed = publish(release)?;
            tally = database.tally(at)?;
        }
        let doubt = doubt(&tally, job);
        if doubt.is_none() && tally.gone + tally.lost > 0 {
            is_believed |= publish(Release::Losses)?;
            tally = database.tally(at)?;
        }
        if self.is_stopped() {
            return Ok(None);
        }
        let Some(text) = describe(doubt, &tally, job) else {
            let ending = match is_believed {
                true => "What a later run still showed was published.",
                false => "A later run no longer showed this, so nothing was published.",
            };
            database.close_case(at.site, is_believed, ending)?;
            return Ok(None);
        };
        database.open_case(at.site, &text, now())?;
        Ok(Some(remark(at.site, &text)))
    }
}

/// A case's text as a part of a line about its site.
pub fn remark(site: &str, text: &str) -> String {
    format!("{}; see `mannerly review {site}`", text.trim_end_matches('.').to_lowercase())
}

fn doubt(tally: &Tally, job: &Job) -> Option<Doubt> {
    let &Tally { listed, new, priced, gone, lost, jumps_in_run: jumps, .. } = tally;
    let is_most = |part: u64, whole: u64| part * 100 > whole * u64::from(job.lost_percent);
    let (from, to) = (listed.saturating_sub(new), listed.saturating_sub(gone + lost));
    let answered = priced + lost + jumps;
    // A menu or a leaflet may be replaced by a much shorter one, at another address.
    let is_shop = job.what == Goods::Products;
    if is_shop && lost >= SEVERAL && is_most(lost.saturating_sub(new), answered) {
        Some(Doubt::LostPrices { lost, of: answered })
    } else if jumps >= SEVERAL && jumps * 100 >= answered * JUMPS_PERCENT {
        Some(Doubt::Jumps { jumps, of: answered })
    } else if from >= job.min_offers.into() && is_most(from.saturating_sub(to), from) && (is_shop || to == 0)
    {
        Some(Doubt::Shrunk { from, to })
    } else {
        None
    }
}

/// What is held back, if anything.
fn describe(doubt: Option<Doubt>, tally: &Tally, job: &Job) -> Option<String> {
    let factor = format!("by a factor of {} or more", job.price_factor);
    let jumps =
        (tally.jumps > 0).then(|| format!("{} that moved {factor}", words::count(tally.jumps, "price")));
    let losses = tally.gone + tally.lost;
    let losses = (losses > 0).then(|| format!("the loss of {}", words::count(losses, "offer")));
    // Accepting a case publishes all of it, so its text names all of it.
    let (reason, rest) = match doubt {
        Some(Doubt::LostPrices { lost, of }) => (format!("{lost} of {of} offers lost their price"), jumps),
        Some(Doubt::Shrunk { from, to }) => (format!("its offers would fall from {from} to {to}"), jumps),
        Some(Doubt::Jumps { jumps, of }) => (format!("{jumps} of {of} prices moved {factor}"), losses),
        None => {
            let held: Vec<_> =
                jumps.into_iter().chain(losses.map(|text| text + " in an earlier run")).collect();
            return (!held.is_empty()).then(|| format!("Held back: {}.", held.join(", and ")));
        }
    };
    let rest = rest.map(|rest| format!("; also held back: {rest}")).unwrap_or_default();
    Some(format!("A run is set aside, because {reason}{rest}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_loss_or_many_jumps_put_a_run_in_doubt() {
        let (shop, mut menu) = (Job::default(), Job::default());
        menu.what = Goods::Menus;
        let shrunk = |from, to| Some(Doubt::Shrunk { from, to });
        for (job, [listed, new, priced, gone, lost, jumps_in_run], expected) in [
            (&shop, [100, 0, 50, 50, 0, 0], None),
            (&shop, [100, 0, 49, 51, 0, 0], shrunk(100, 49)),
            (&shop, [100, 0, 30, 40, 30, 0], shrunk(100, 30)),
            (&shop, [200, 100, 100, 100, 0, 0], None),
            (&shop, [9, 0, 0, 9, 0, 0], None),
            (&shop, [9000, 0, 2, 0, 8, 0], Some(Doubt::LostPrices { lost: 8, of: 10 })),
            (&shop, [100, 0, 0, 0, 2, 0], None),
            (&shop, [100, 0, 90, 0, 0, 10], Some(Doubt::Jumps { jumps: 10, of: 100 })),
            (&shop, [100, 0, 95, 1, 0, 4], None),
            (&menu, [105, 5, 5, 0, 100, 0], None),
            (&menu, [100, 0, 0, 0, 100, 0], shrunk(100, 0)),
        ] {
            let tally = Tally { listed, new, priced, gone, lost, jumps_in_run, ..Tally::default() };
            assert_eq!(doubt(&tally, job), expected, "{tally:?}");
        }
    }
}
