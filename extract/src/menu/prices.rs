//! Tells the prices in one line of a menu from its other numbers.

use rust_decimal::Decimal;

use super::words::{self, WEEKDAY};
use crate::flow::tail;
use crate::pattern;
use crate::words::one_line;

const CURRENCY: &str = r"€|\beuros?\b|\beur\b|euros?\b|eur\b|\bchf\b|£|\$";
const PER: &str = r"(?:/ ?|\b(?:por|pro|je|la|el) )(?:ud|unidad|pieza|kg|kilo|100 ?gr?|persona?|pers|pax|stück|stk)\b\.?|\bp\. ?p\b\.?";
const LEAD: &str =
    r"\b(?:ab|desde|a partir de|je|nur|für|por|preis|precio|pvp|aufpreis|suplemento|supl)\b\.?|\+";

#[derive(Debug, Clone, Default)]
pub(super) struct Price {
    /// `None` for a dish at the day's price.
    pub amount: Option<Decimal>,
    pub currency: Option<&'static str>,
    pub label: Option<String>,
    pub from: bool,
    /// It is added to another price.
    pub is_surcharge: bool,
    pub column: f32,
    /// Written like `10.1`, with no currency.
    pub could_be_version: bool,
    /// Written like `2,11`, with no currency.
    pub could_be_codes: bool,
}

/// Some words and the prices that follow them. Either may be missing.
#[derive(Debug, Clone, Default)]
pub(super) struct Entry {
    pub name: String,
    pub prices: Vec<Price>,
}

struct Found {
    span: std::ops::Range<usize>,
    price: Price,
    /// One decimal and no currency, so it could be two additive codes.
    doubtful: bool,
}

pub(super) fn currency(text: &str) -> Option<&'static str> {
    Some(match pattern!("(?i)", CURRENCY).find(text)?.as_str() {
        "£" => "GBP",
        "$" => return None,
        code if code.eq_ignore_ascii_case("chf") => "CHF",
        _ => "EUR",
    })
}

/// Whether most prices are written like `12,5`.
pub(super) fn short_style<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let last = lines.filter_map(|line| amounts(&without_noise(line)).pop());
    last.map(|found| if found.doubtful { 1 } else { -1 }).sum::<i64>() > 0
}

/// Words such as "desde" that say nothing without the price after them.
pub(super) fn is_lead(text: &str) -> bool {
    pattern!(r"(?i)^(?:(?:", LEAD, "|", PER, r")[\s:]*)+$").is_match(text)
}

/// Words such as "/kg" that say what the price before them buys.
pub(super) fn is_per(text: &str) -> bool {
    pattern!(r"(?i)^(?:", PER, ")$").is_match(text)
}

/// Usually one entry; more where a line lists several dishes.
pub(super) fn scan(line: &str, short_style: bool) -> Vec<Entry> {
    let line = without_noise(line);
    let mut found = amounts(&line);
    let firm = found.iter().any(|found| !found.doubtful);
    found.retain(|found| !found.doubtful || short_style || !firm && !could_be_codes(found.price.amount));
    let mut entries: Vec<Entry> = Vec::new();
    let mut start = 0;
    // In "4 € tapa / 9 € ración" each label follows its price.
    let labels_follow = found.last().is_some_and(|last| only_label(&line[last.span.end..]).is_some());
    for index in 0..found.len() {
        let (span, mut price) = (found[index].span.clone(), found[index].price.clone());
        let mut before = trim(&line[start..span.start]);
        let after = &line[span.end..found.get(index + 1).map_or(line.len(), |next| next.span.start)];
        start = span.end;
        while let Some(lead) = pattern!("(?i)(?:", LEAD, "|", PER, ")$").find(before) {
            match lead.as_str().to_lowercase().trim_end_matches('.') {
                "ab" | "desde" | "a partir de" => price.from = true,
                "+" | "aufpreis" | "suplemento" | "supl" => price.is_surcharge = true,
                per if pattern!("(?i)", PER).is_match(per) => {
                    price.label = Some(trim(lead.as_str()).to_owned())
                }
                _ => {}
            }
            before = trim(&before[..lead.start()]);
        }
        if let Some(per) = pattern!(r"(?i)^\s*(?:", PER, ")").find(after) {
            price.label = Some(trim(per.as_str()).to_owned());
            start += per.end();
        } else if let Some(label) = only_label(after).filter(|_| labels_follow) {
            price.label = Some(label.to_owned());
            start += after.len();
        } else if pattern!(r"(?i)^\s*(?:de )?(?:aufpreis|suplemento)").is_match(after) {
            price.is_surcharge = true;
        }
        if price.label.is_none() {
            let (rest, label) = words::split_label(before);
            (before, price.label) = (rest, label.map(str::to_owned));
        }
        let name = clean(before);
        let range = index > 0
            && matches!(line[found[index - 1].span.end..span.start].trim(), "-" | "–" | "bis" | "a");
        match entries.last_mut() {
            Some(entry) if range => entry.prices.iter_mut().for_each(|lowest| lowest.from = true),
            Some(entry) if name.is_empty() => entry.prices.push(price),
            _ => entries.push(Entry { name, prices: vec![price] }),
        }
    }
    match &mut entries[..] {
        [] => entries.push(Entry { name: clean(&line), prices: Vec::new() }),
        [only] if only.name.is_empty() && !words::starts_description(trim(&line[start..])) => {
            only.name = clean(&line[start..]);
        }
        _ => {}
    }
    entries
}

fn only_label(text: &str) -> Option<&str> {
    let (rest, label) = words::split_label(trim(text));
    label.filter(|_| trim(rest).is_empty())
}

pub(super) fn could_be_codes(amount: Option<Decimal>) -> bool {
    amount.is_some_and(|amount| amount.trunc() < amount.fract() * Decimal::TEN)
}

fn without_noise(line: &str) -> String {
    let mut line = line.to_owned();
    if !line.contains(|c: char| c.is_ascii_digit()) {
        return line;
    }
    let hours = pattern!(
        r"(?i)\b(?:uhr|horarios?|abierto|abrimos|geöffnet|öffnungszeiten|küche|cocina|tel|telefon|tel[eé]fono|fax|stand|",
        r"mo|di|mi|do|fr|sa|so|",
        WEEKDAY,
        r")\b"
    );
    if hours.is_match(&line) && currency(&line).is_none() {
        line = pattern!(r"\d+(?:\.\d+)+").replace_all(&line, " ").into_owned();
    }
    let noise = pattern!(
        r"(?i)\b(?:kcal|kj)\b:? ?\d[\d.,]*|\d[\d.,]* ?(?:kcal|kj)\b|",
        r"\b[0-2]?\d[.:][0-5]\d ?h? ?(?:-|–|bis|a|hasta) ?[0-2]?\d[.:][0-5]\d(?: ?€)?|",
        // A price in brackets beside other words is for an extra, not for the dish.
        r"\([^()]*(?:\pL{3}|\+)[^()]*\d ?€[^()]*\)"
    );
    let kept = |found: &regex::Captures| {
        let text = &found[0];
        let portion = text.starts_with('(') && words::labels().is_match(text);
        if portion || text.ends_with('€') { text.to_owned() } else { " ".to_owned() }
    };
    noise.replace_all(&line, kept).into_owned()
}

fn amounts(line: &str) -> Vec<Found> {
    let number = pattern!(
        r"(?i)(?<open>\bs/m\b|\bs\.m\.|\bp\.s\.m\b\.?|(?:precio )?seg[uú]n mercado|(?:zum |nach )?tagespreis|(?:preis )?auf anfrage)|",
        r"(?:(?<sign>",
        CURRENCY,
        r") ?)?(?<whole>\d+(?:\.\d{3})?)(?:(?<point>[.,'’´€])(?<cents>\d+|[-–—]+))?(?<unit> ?(?:",
        CURRENCY,
        "))?"
    );
    let mut found: Vec<Found> = Vec::new();
    for parts in number.captures_iter(line) {
        let span = parts.get_match().range();
        if parts.name("open").is_some() {
            found.push(Found { span, price: Price::default(), doubtful: false });
            continue;
        }
        let (before, after) = (&line[..span.start], &line[span.end..]);
        let text = |name| parts.name(name).map_or("", |part| part.as_str());
        let (whole, cents) = (text("whole").replace('.', ""), text("cents"));
        let marked = !text("sign").is_empty() || !text("unit").is_empty() || text("point") == "€";
        let dash = cents.starts_with(['-', '–', '—']);
        let mut earlier = before.chars().rev();
        let inside = text("sign").is_empty()
            && matches!((earlier.next(), earlier.next()), (Some('.' | ',' | ':'), Some('0'..='9')));
        let measure = text("unit").is_empty()
            && pattern!(r"(?i)^(?:[.,]\w|[.:]\d|\pL|\s?(?:%|°|(?:l|ltr|liter|litros?|cl|ml|kg|gr?|cm|km|m|h|hs|horas|uhr|vol|min)\b))")
                .is_match(after);
        let date =
            !marked && text("point") == "." && !dash && after.starts_with('.') && !after.starts_with("..");
        // In "Menü 2 € 8,50" the sign belongs to the next number.
        let borrowed =
            cents.is_empty() && text("sign").is_empty() && pattern!(r"^ \d+[.,]\d\d\s*$").is_match(after);
        let deduction = pattern!(r"(?i)(?:^|[\s(])[-–−]$|\b(?:minus|menos) $").is_match(tail(before))
            && found.is_empty()
            && whole.len() == 1
            || pattern!(r"(?i)^ (?:weniger|günstiger|billiger|menos)\b").is_match(after);
        let version = !marked && pattern!(r"(?i)\b(?:v|versi[oó]n:? )$").is_match(tail(before));
        if inside
            || deduction
            || version
            || measure
            || date
            || borrowed
            || whole.len() > 4
            || !dash && cents.len() > 2
            || !marked && cents.is_empty()
        {
            continue;
        }
        let Ok(amount) = format!("{whole}.{:0<2}", if dash { "" } else { cents }).parse::<Decimal>() else {
            continue;
        };
        let doubtful = !marked && !dash && cents.len() == 1;
        // Before the real price, "0,33" is a volume and "1,12" two additive codes.
        let volume_or_codes = !marked
            && pattern!(r"^\s+(?:€ ?)?\d+[.,]\d\d").is_match(after)
            && (whole == "0" || cents.parse::<u8>().is_ok_and(|code| (1..20).contains(&code)));
        if !amount.is_zero()
            && !volume_or_codes
            && !(doubtful
                && (whole == "0"
                    || after.contains(char::is_alphabetic)
                        && !after.starts_with(" |")
                        && !after.starts_with(" /")))
        {
            let is_round = dash || cents.ends_with('5') || cents.len() == 2 && cents.ends_with(['0', '9']);
            let could_be_version = !marked && text("point") == "." && !is_round;
            let could_be_codes = !marked && !is_round && cents.len() == 2 && cents.starts_with('1');
            let price = Price {
                amount: Some(amount),
                currency: currency(&parts[0]),
                could_be_version,
                could_be_codes,
                ..Price::default()
            };
            found.push(Found { span, price, doubtful });
        }
    }
    found
}

fn trim(text: &str) -> &str {
    let filler = |c: char| c.is_whitespace() || "…_·•|/:;*–—-€".contains(c);
    let mut text = text.trim_start_matches(|c| filler(c) || ".,)".contains(c));
    loop {
        let shorter = text.trim_end_matches(|c| filler(c) || c == '(');
        let shorter = if shorter.ends_with("..") || shorter.ends_with(" .") {
            shorter.trim_end_matches('.')
        } else {
            shorter
        };
        if shorter.len() == text.len() {
            return text;
        }
        text = shorter;
    }
}

/// A name without its dish number, leaders and additive codes; empty if no word is left.
fn clean(text: &str) -> String {
    const CODE: &str = r"(?:\d{1,2}[a-z]?|[A-Za-z]\d?|[A-Z][a-z][A-Z]?)";
    let codes = pattern!(
        r"\(",
        CODE,
        r"(?:, ?",
        CODE,
        r")*\)|(?:^|\s)(?:[1-9]\d?|[A-Za-z])(?:, ?(?:\d{1,2}|[A-Za-z]\d?))+$|[¹²³⁰-⁹][¹²³⁰-⁹,]*"
    );
    let name = codes.replace_all(trim(text), " ");
    let numbered = pattern!(
        r"^(?:N[rº°o]\.? ?)?[A-Z]?\d{1,3}[a-z]?[.):]\s+|^(?:[A-Z]?\d{1,3}[a-z]? ?[-–]|\d{2,3}[a-z]?|N[rº°o]\.? ?\d+)\s+(\p{Lu})"
    );
    let name = numbered.replace(&name, "$1");
    if !pattern!(r"\pL{2}|\d ?[lLg]\b").is_match(&name) {
        return String::new();
    }
    let mut name = one_line(trim(&name));
    // A hyphen straight after a word continues it on the next line.
    if text.trim_end().strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphabetic)) {
        name.push('-');
    }
    name
}
