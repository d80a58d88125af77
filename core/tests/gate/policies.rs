//! Policies shaped like the presets. The preset files themselves drive the simulation.

use mannerly_core::policy::{Conditional, Limits, Reaction, Round, Window, Windows};
use mannerly_core::{Kind, Policy};

use crate::crawler::*;

pub const DAILY: u8 = 0x7f;

pub fn plain() -> Policy {
    let mut policy = Policy::new("ShopBot", "ShopBot/1 (+https://bot.example/)").unwrap();
    policy.set_zone("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    policy
}

/// The default policy (a 2 s gap, and a run every 12 hours) with some changes.
pub fn with(change: impl FnOnce(&mut Limits)) -> Policy {
    let mut policy = plain();
    change(&mut policy.limits);
    policy
}

/// Days, first hour, last hour and round.
pub fn windows(list: &[(u8, u16, u16, Round)]) -> Windows {
    let window =
        |&(days, from, to, round): &(u8, u16, u16, Round)| Window::new(days, from * 60, to * 60, round);
    Windows::new(&list.iter().map(window).collect::<Result<Vec<_>, _>>().unwrap()).unwrap()
}

fn refusals(limits: &mut Limits, reaction: Reaction) {
    (limits.on_throttle, limits.on_forbidden, limits.on_challenge) = (reaction, reaction, reaction);
}

pub fn feeds() -> Policy {
    let mut policy = with(|limits| {
        (limits.interval_ms, limits.every_ms) = (SECOND, DAY);
        (limits.pages, limits.bytes) = (200, 200_000_000);
        limits.kinds = [Kind::Sitemap, Kind::Feed, Kind::Probe].into_iter().collect();
        limits.conditional = Conditional::Always;
        (limits.on_throttle, limits.throttle_on_503) = (Reaction::Pause, true);
    });
    policy.block_interval_ms = SECOND;
    policy
}

pub fn nightly() -> Policy {
    let mut policy = with(|limits| {
        (limits.interval_ms, limits.crawl_delay_cap_ms) = (SECOND, 300 * SECOND);
        limits.windows = windows(&[(DAILY, 22, 6, Round::Full), (DAILY, 6, 22, Round::Check)]);
        (limits.requests, limits.bytes) = (20_000, 2_000_000_000);
        (limits.once_per_run, limits.exclude_medical) = (true, true);
        (limits.robots_max_age_ms, limits.on_errors) = (HOUR, Reaction::Hold);
        refusals(limits, Reaction::Hold);
    });
    policy.both_groups = true;
    policy
}

pub fn rotation() -> Policy {
    with(|limits| {
        (limits.pages, limits.revisit_after_ms, limits.per_day) = (300, 6 * HOUR, 2);
        limits.robots_error_pause_ms = DAY;
        refusals(limits, Reaction::Away(30 * DAY));
    })
}

pub fn menus() -> Policy {
    let mut policy = with(|limits| {
        (limits.interval_ms, limits.every_ms) = (4 * SECOND, 30 * DAY);
        (limits.pages, limits.depth) = (25, 2);
        (limits.once_per_run, limits.strict_types) = (true, true);
        limits.kinds = [Kind::Page, Kind::Document].into_iter().collect();
    });
    policy.set_never_hosts("tripadvisor.* glovoapp.com").unwrap();
    policy
}

pub fn weekly() -> Policy {
    let mut policy = with(|limits| {
        limits.windows =
            windows(&[(1, 6, 12, Round::Full), (1, 13, 18, Round::Check), (2, 6, 12, Round::CatchUp)]);
        limits.conditional = Conditional::SameWeek;
        (limits.hold_on_robots_change, limits.any_error_holds, limits.strict_types) = (true, true, true);
    });
    policy.one_at_a_time = true;
    policy
}
