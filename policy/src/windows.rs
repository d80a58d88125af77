//! Windows as text, such as `Mon-Fri 06:00-12:00 check`.

use mannerly_core::policy::{Round, Window};

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const EVERY_DAY: u8 = 0x7f;

pub(crate) fn parse(text: &str) -> Option<Window> {
    let text = text.to_lowercase().replace(['–', '—'], "-");
    let (days, rest) = text.split_at(text.find(|letter: char| letter.is_ascii_digit())?);
    let (hours, round) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    let (start, end) = hours.split_once('-')?;
    let round = match round.replace([' ', '-', '_'], "").as_str() {
        "" | "full" => Round::Full,
        "check" => Round::Check,
        "catchup" => Round::CatchUp,
        _ => return None,
    };
    Window::new(day_set(days.trim())?, minute(start)?, minute(end)?, round).ok()
}

fn day_set(text: &str) -> Option<u8> {
    if matches!(text, "" | "daily") {
        return Some(EVERY_DAY);
    }
    text.split(',').try_fold(0, |set, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (day(first.trim())?, day(last.trim())?);
        Some((0..=(last + 7 - first) % 7).fold(set, |set, later| set | 1 << ((first + later) % 7)))
    })
}

fn day(name: &str) -> Option<usize> {
    DAYS.iter().position(|day| name.len() >= 3 && day.to_lowercase().starts_with(name))
}

fn minute(time: &str) -> Option<u16> {
    let (hour, minute) = time.trim().split_once([':', '.']).unwrap_or((time.trim(), "00"));
    let minute = minute.parse::<u16>().ok().filter(|number| minute.len() == 2 && *number < 60)?;
    Some(u16::from(hour.parse::<u8>().ok()?) * 60 + minute)
}

pub(crate) fn show(window: Window) -> String {
    let days: Vec<_> =
        (0..).zip(DAYS).filter(|(day, _)| window.opens_on(*day)).map(|(_, name)| &name[..3]).collect();
    let days = if days.len() == DAYS.len() { "daily".into() } else { days.join(",") };
    let clock = |minute: u16| format!("{:02}:{:02}", minute / 60, minute % 60);
    let end = (window.start_minute() + window.minutes() - 1) % (24 * 60) + 1;
    let round = match window.round() {
        Round::Check => " check",
        Round::CatchUp => " catch-up",
        _ => "",
    };
    format!("{days} {}-{}{round}", clock(window.start_minute()), clock(end))
}
