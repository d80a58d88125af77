//! Offer cards on a page without markup.

use jiff::civil::Date;

use super::period::{self, Dates};
use super::wording::{self, Facts};
use crate::flow::Line;
use crate::table::Holds;
use crate::{Context, Offer, Source, links};

/// A longer run of lines is more than a card.
const MAX_CARD_LINES: usize = 16;

pub(crate) struct Said {
    line: Line,
    pub facts: Facts,
}

impl Said {
    fn is_name(&self) -> bool {
        !self.facts.rest.is_empty() && self.facts.rest.len() < 150 && !self.facts.period.is_stated()
    }
}

/// Reads each line, after giving a lone "Før" or "3 for" its amount and a lone "/kg" its price.
pub(crate) fn interpret(lines: Vec<Line>) -> Vec<Said> {
    let mut joined: Vec<Line> = Vec::new();
    for mut line in lines.into_iter().filter(|line| !line.in_header && line.holds() != Holds::Noise) {
        let column = line.header.as_ref().filter(|_| wording::is_amount(&line.text));
        line.text = column.and_then(|column| column.explain(&line.text)).unwrap_or(line.text);
        let is_amount = wording::is_amount(&line.text);
        match joined.last_mut() {
            Some(last) if is_amount && wording::awaits_amount(&last.text) => {
                last.text += &format!(" {}", line.text)
            }
            Some(last) if line.gap == 0.0 && line.text.starts_with('/') => last.text += &line.text,
            _ => {
                if line.struck && is_amount {
                    line.text.insert_str(0, "før ");
                } else if line.priced && line.text.bytes().all(|byte| byte.is_ascii_digit()) {
                    line.text += ",-";
                }
                joined.push(line);
            }
        }
    }
    let said = |line: Line| {
        let mut facts = Facts::read(&line.text);
        if line.struck {
            facts = Facts { was: facts.was.or(facts.price), ..Facts::default() };
        }
        match line.holds() {
            Holds::Unknown => {}
            Holds::Name => facts.price = None,
            Holds::Price => {
                facts.sell_by_unit();
                facts.rest.clear();
            }
            _ => facts = Facts { price: None, ambiguous: false, rest: String::new(), ..facts },
        }
        Said { line, facts }
    };
    joined.into_iter().map(said).collect()
}

pub(super) fn read(lines: Vec<Line>, context: &Context) -> Vec<Offer> {
    let mut reader =
        Reader { context, today: period::today(context), page: Facts::default(), cards: Vec::new() };
    reader.group(&interpret(lines), (None, None));
    let Reader { today, page, cards, .. } = reader;
    let offer = |Card { name, link, mut facts, outer }| {
        facts.add_small_print(&page);
        let outer = if outer == (None, None) { page.period.dates(outer, today) } else { outer };
        let dates = facts.period.dates(outer, today);
        let offer = facts.offer(name, dates, Source::OfferPage, context);
        Offer { url: link.or(offer.url), ..offer }
    };
    cards.into_iter().map(offer).collect()
}

struct Card {
    name: String,
    link: Option<String>,
    facts: Facts,
    outer: Dates,
}

struct Reader<'a> {
    context: &'a Context,
    today: Option<Date>,
    /// What is said outside the cards.
    page: Facts,
    cards: Vec<Card>,
}

fn is_complete(lines: &[Said]) -> bool {
    lines.iter().any(Said::is_name) && lines.iter().any(|said| said.facts.is_deal())
}

/// Splits lines where they are furthest apart, or at each title if they are all siblings.
fn parts(lines: &[Said]) -> Vec<&[Said]> {
    let widest = lines.iter().skip(1).map(|said| said.line.gap).fold(0.0, f32::max);
    let parts: Vec<&[Said]> = lines.chunk_by(|_, next| next.line.gap < widest).collect();
    if parts.iter().any(|part| is_complete(part)) {
        return parts;
    }
    let titled = lines.iter().any(|said| said.is_name() && said.line.rank > 0.0);
    let starts = |before: &Said, next: &Said| match titled {
        true => {
            next.line.rank > 0.0 && (next.is_name() || next.line.rank > 1.0 && next.facts.period.is_stated())
        }
        false => next.is_name() && before.facts.is_deal(),
    };
    lines.chunk_by(|before, next| !(next.line.gap >= widest && starts(before, next))).collect()
}

/// The number of cards, up to two.
fn count(lines: &[Said]) -> usize {
    let parts = parts(lines);
    let complete: Vec<&[Said]> = parts.iter().copied().filter(|part| is_complete(part)).take(2).collect();
    match complete[..] {
        [only] if parts.len() > 1 => count(only),
        _ => complete.len().max(1),
    }
}

impl Reader<'_> {
    fn group(&mut self, lines: &[Said], mut outer: Dates) {
        let parts = parts(lines);
        let has_heading = parts.len() > 1
            && !is_complete(parts[0])
            && parts[0].iter().any(|said| said.facts.period.is_stated());
        if lines.len() <= MAX_CARD_LINES && !has_heading && count(lines) == 1 || parts.len() == 1 {
            self.card(lines, outer, false);
            return;
        }
        let enclosing = outer;
        let are_cards = parts.iter().filter(|part| is_complete(part)).nth(1).is_some();
        for part in parts {
            if is_complete(part) {
                self.group(part, outer);
                continue;
            }
            if are_cards && part.iter().any(|said| said.facts.unit_price.is_some()) {
                self.card(part, outer, true);
            }
            // What belongs to a product without a price says nothing about the others.
            if part.len() > MAX_CARD_LINES || !part.iter().any(|said| said.facts.describes_product()) {
                let mut heading = Facts::default();
                part.iter().for_each(|said| heading.add(&said.facts));
                if heading.period.is_stated() {
                    let week = self.page.period.dates(enclosing, self.today);
                    outer = heading.period.dates(week, self.today);
                }
                self.page.add_small_print(&heading);
                if !self.page.period.is_stated() {
                    self.page.period = heading.period;
                }
            }
        }
    }

    /// Among other cards, one that has only a unit price is sold by weight.
    fn card(&mut self, lines: &[Said], outer: Dates, by_weight: bool) {
        let mut facts = Facts::default();
        lines.iter().for_each(|said| facts.add(&said.facts));
        if by_weight {
            facts.sell_by_unit();
        }
        // The page's or section's heading may share a lone card's group; the card's own title is the last.
        let titles = lines.iter().filter(|said| said.is_name());
        let headed = titles.clone().rfind(|said| said.line.rank > 1.0);
        let Some(title) = headed.or_else(|| titles.rev().max_by_key(|said| said.line.rank > 0.0)) else {
            return;
        };
        let link =
            title.line.link.as_deref().and_then(|link| links::resolve(self.context.url.as_ref(), link));
        let link = link.map(String::from);
        if facts.is_deal() && !facts.ambiguous && lines.len() <= MAX_CARD_LINES {
            self.cards.push(Card { name: title.facts.rest.clone(), link, facts, outer });
        }
    }
}
