//! A policy's windows as a list and as a picture of the week.

use mannerly_core::policy::{Round, Window};

use super::texts::Texts;

const DAY: u16 = 24 * 60;

pub struct Period {
    pub days: String,
    pub hours: String,
    pub round: &'static str,
    pub purpose: String,
}

pub struct Day {
    pub name: String,
    pub bars: Vec<Bar>,
}

/// A stretch of one day, in minutes.
pub struct Bar {
    pub start: u16,
    pub minutes: u16,
    pub round: &'static str,
}

fn round_name(window: Window) -> &'static str {
    match window.round() {
        Round::Check => "check",
        Round::CatchUp => "catch-up",
        _ => "full",
    }
}

pub fn periods(windows: &[Window], texts: &Texts) -> anyhow::Result<Vec<Period>> {
    let weekdays = texts.get("weekdays")?;
    let clock = |minute: u16| format!("{:02}:{:02}", minute / 60, minute % 60);
    let period = |window: &Window| {
        let open = (0..).zip(weekdays.split(", ")).filter(|(day, _)| window.opens_on(*day));
        let days: Vec<_> = open.map(|(_, name)| name).collect();
        let end = (window.start_minute() + window.minutes() - 1) % DAY + 1;
        let round = round_name(*window);
        Ok(Period {
            days: if days.len() == 7 { texts.get("daily")? } else { days.join(", ") },
            hours: format!("{}–{}", clock(window.start_minute()), clock(end)),
            round,
            purpose: texts.get(&format!("round-{round}"))?,
        })
    };
    windows.iter().map(period).collect()
}

pub fn week(windows: &[Window], texts: &Texts) -> anyhow::Result<Vec<Day>> {
    let bars = |day: u8| {
        let pieces = windows.iter().flat_map(|window| {
            let (start, round) = (window.start_minute(), round_name(*window));
            let today = window.minutes().min(DAY - start);
            [
                window.opens_on(day).then_some(Bar { start, minutes: today, round }),
                window.opens_on((day + 6) % 7).then_some(Bar {
                    start: 0,
                    minutes: window.minutes() - today,
                    round,
                }),
            ]
        });
        pieces.flatten().filter(|bar| bar.minutes > 0).collect()
    };
    let names = texts.get("weekdays")?;
    Ok((0..).zip(names.split(", ")).map(|(day, name)| Day { name: name.into(), bars: bars(day) }).collect())
}
