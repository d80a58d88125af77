//! A plain reading of robots.txt: one agent per group, and prefixes without wildcards.

use mannerly_core::Policy;

use super::{Answer, Checker, Hit, Verdict, ensure};
use crate::SECOND;
use crate::event::Close;
use crate::world::{ROBOTS, World};

/// The groups of one file that bind the bot.
#[derive(Default)]
pub(super) struct File {
    /// Each rule's prefix, and whether it allows.
    groups: Vec<Vec<(&'static str, bool)>>,
    delay: u64,
}

impl File {
    fn read(text: &'static str, policy: &Policy) -> Self {
        let group_of = |name: &str| {
            text.split("\n\n").find(|group| group.lines().next() == Some(&format!("User-agent: {name}")))
        };
        let own = [policy.name()].into_iter().chain(policy.former_names()).find_map(group_of);
        let star = group_of("*").filter(|_| own.is_none() || policy.both_groups);
        let mut file = Self::default();
        for group in own.into_iter().chain(star) {
            let mut rules = vec![];
            for (key, value) in group.lines().skip(1).filter_map(|line| line.split_once(": ")) {
                match key {
                    "Crawl-delay" => {
                        file.delay = file.delay.max(value.parse::<u64>().expect("seconds") * SECOND)
                    }
                    _ => rules.push((value, key == "Allow")),
                }
            }
            file.groups.push(rules);
        }
        file
    }

    pub fn allows(&self, path: &str) -> bool {
        self.groups.iter().all(|rules| {
            let matching = rules.iter().filter(|(prefix, _)| path.starts_with(prefix));
            matching.max_by_key(|(prefix, allows)| (prefix.len(), *allows)).is_none_or(|(_, allows)| *allows)
        })
    }
}

/// What an origin has told the crawler.
#[derive(Clone, Default)]
struct Told {
    /// The file in force, and when it was requested.
    in_force: Option<(usize, u64)>,
    /// The last file that the crawler surely remembers.
    remembered: Option<usize>,
    delay: u64,
}

pub(super) struct Robots {
    pub files: Vec<File>,
    origins: Vec<Told>,
    origins_of_sites: Vec<Vec<usize>>,
}

impl Robots {
    pub fn new(world: &World, policy: &Policy) -> Self {
        let of_site = |site| (0..world.origins.len()).filter(|id| world.origins[*id].site == site).collect();
        Self {
            files: ROBOTS.iter().map(|text| File::read(text, policy)).collect(),
            origins: vec![Told::default(); world.origins.len()],
            origins_of_sites: (0..world.sites.len()).map(of_site).collect(),
        }
    }

    pub fn crawl_delay(&self, site: usize) -> u64 {
        self.origins_of_sites[site].iter().map(|origin| self.origins[*origin].delay).max().unwrap_or(0)
    }
}

impl Checker<'_> {
    pub(super) fn check_robots(&self, hit: Hit<'_>) -> Verdict {
        let limits = &self.policy.limits;
        let (file, read_at) =
            self.robots.origins[hit.resource.origin].in_force.ok_or("robots.txt was not read")?;
        ensure(self.robots.files[file].allows(&hit.resource.path), "disallowed by robots.txt")?;
        ensure(hit.at - read_at <= limits.robots_max_age_ms, "robots.txt is too old")?;
        let is_own = hit.resource.owner == Some(hit.site);
        ensure(!is_own || read_at >= self.runs[hit.site].surely_began_at, "robots.txt is from another run")?;
        ensure(self.robots.crawl_delay(hit.site) <= limits.crawl_delay_cap_ms, "Crawl-delay is over the cap")
    }

    pub(super) fn note_robots(&mut self, hit: Hit<'_>, answer: Answer<'_>) {
        let reply = answer.reply;
        let file = match (reply.status, answer.close) {
            _ if reply.challenge.is_some() || answer.head_at.is_none() => None,
            (404 | 410, _) => ROBOTS.iter().position(|text| text.is_empty()),
            (200, Close::Complete | Close::Reset) => reply.robots,
            _ => None,
        };
        let delay = file.map(|file| self.robots.files[file].delay);
        let told = &mut self.robots.origins[hit.resource.origin];
        if answer.close == Close::Reset {
            told.delay = told.delay.min(delay.unwrap_or(u64::MAX));
            told.remembered = told.remembered.filter(|_| file.is_none() || file == told.remembered);
            return;
        }
        told.in_force = file.map(|file| (file, answer.arrived_at));
        told.delay = delay.unwrap_or(told.delay);
        let changed = file.zip(told.remembered).is_some_and(|(new, old)| new != old);
        told.remembered = file.or(told.remembered);
        self.stops[hit.site].is_held |= changed && self.policy.limits.hold_on_robots_change;
    }
}
