//! The wording of Norwegian offers.

use regex::{Captures, Regex};
use rust_decimal::Decimal;

use super::period::{Dates, Period};
use crate::words::one_line;
use crate::{Context, Offer, Source, pattern};

/// Kroner, with or without øre. The one group holds the number.
const AMOUNT: &str = r"(?:\b(?:kr|nok)\.? ?)?((?:\d{1,2}[ .]\d{3}\b|\d{1,6})(?:[.,:](?:\d\d\b|[-–—]+))?)(?: ?(?:kr|kroner|nok)\b\.?)?";
const UNIT: &str =
    r"(kg|kilogram|kilo|hg|100 ?g|l|lt?r|liter|stk|stykk|hver|pk|pakke|m|meter|rull|vask)\b\.?";
const MEASURE: &str = r"(?:kg|g|gr|gram|ml|cl|dl|l|ltr|liter|stk|pk|pakk|pakning|pack|ruller|poser|m|cm)\b";
const FORMER: &str = r"\b(?:før[- ]?pris|før|ord\.? ?pris|ordinær(?: ?pris)?|normalpris|veil\.? ?pris)";
const MEMBER: &str = r"\b(?:medlemspris|medlemskupp|medlemstilbud|(?:kun |pris )?for medlemmer|medlem)\b";
const OTHERS: &str = r"\bikke[- ]?medlem(?:mer|spris)?\b\??(?: pris)?";

/// What some text says about one offer.
#[derive(Debug, Clone, Default)]
pub(crate) struct Facts {
    /// The words that are left, which may be a name.
    pub rest: String,
    /// An amount that no word explains.
    pub price: Option<Decimal>,
    /// There were two such amounts.
    pub ambiguous: bool,
    pub from: bool,
    pub was: Option<Decimal>,
    pub unit_price: Option<(Decimal, String)>,
    /// The unit that `price` buys.
    pub per: Option<String>,
    pub multi_buy: Option<String>,
    pub percent: Option<Decimal>,
    pub for_members: bool,
    pub member_price: Option<Decimal>,
    pub non_member_price: Option<Decimal>,
    pub plus_deposit: bool,
    pub deposit: Option<Decimal>,
    pub quantity: Option<String>,
    pub period: Period,
    pub area: Option<String>,
    pub reservations: Vec<String>,
}

/// Reads the first match that `read` accepts, and cuts it out of the text.
pub(super) fn take<T>(
    text: &mut String,
    pattern: &Regex,
    read: impl Fn(&Captures) -> Option<T>,
) -> Option<T> {
    let (span, value) =
        pattern.captures_iter(text).find_map(|found| Some((found.get_match().range(), read(&found)?)))?;
    text.replace_range(span, " | ");
    Some(value)
}

fn amount(found: &Captures, group: usize) -> Option<Decimal> {
    let text = found.get(group)?.as_str();
    let parts = pattern!(r"^(.*?)(?:[.,:](?:(\d\d)|[-–—]+))?$").captures(text)?;
    format!("{}.{}", parts[1].replace([' ', '.'], ""), parts.get(2).map_or("00", |ore| ore.as_str()))
        .parse()
        .ok()
}

fn unit(word: &str) -> String {
    match word.to_lowercase().as_str() {
        "kilo" | "kilogram" => "kg",
        "lr" | "ltr" | "liter" => "l",
        "stykk" | "hver" => "stk",
        "pakke" => "pk",
        "meter" => "m",
        other => other,
    }
    .to_owned()
}

/// Words that explain the amount after them, and stand without it.
pub(super) fn awaits_amount(text: &str) -> bool {
    pattern!(r"(?i)^(?:", FORMER, "|", MEMBER, "|", OTHERS, r"|spar|du sparer|fra|enhetspris|kilopris|literpris|(?:ta )?\d{1,2} (?:stk\.? |pk\.? )?for)[:.]?(?: kr\.?)?$")
        .is_match(text)
}

pub(super) fn is_amount(text: &str) -> bool {
    pattern!(r"(?i)^", AMOUNT, r"\*?$").is_match(text)
}

impl Facts {
    pub fn read(text: &str) -> Facts {
        let mut facts = Facts::default();
        let text = &mut one_line(text);
        take(
            text,
            pattern!(r"(?i)\bkl(?:\.|okk(?:a|en))? ?\d\d?[.:]\d\d(?: ?[-–] ?\d\d?[.:]\d\d)?"),
            |_| Some(()),
        );
        facts.take_small_print(text);
        facts.take_deals(text);
        let quantity = pattern!(
            r"(?i)(?:\bca\.? ?)?\b(?:\d{1,2} ?[x×] ?)?(?:\d \d{3}|\d+(?:[.,]\d+)?)(?: ?[-–/] ?(?:\d \d{3}|\d+(?:[.,]\d+)?))?[ -]?",
            MEASURE
        );
        let sizes: Vec<String> =
            (0..2).filter_map(|_| take(text, quantity, |found| Some(found[0].to_owned()))).collect();
        facts.quantity = (!sizes.is_empty()).then(|| sizes.join(", "));
        facts.period = Period::take(text);
        facts.take_prices(text);
        facts.rest = leftover(text);
        facts
    }

    fn take_small_print(&mut self, text: &mut String) {
        let reservation = pattern!(
            r"(?i)(?:\b(?:vi tar|med|det tas) )?\bforbehold\b[^.|]*|\bpartivare\b|\bbegrenset (?:antall|parti|opplag)\b|",
            r"\bså (?:langt|lenge) (?:lager|beholdning)\w* rekker|\bgjelder ikke\b[^.|]*|",
            r"\b(?:maks|max)\w*\.? \d+ (?:\w+\.? )?(?:per|pr\.?) (?:kunde|husstand|handel|kjøp|medlem|person)\b|",
            r"\b(?:utvalg|sortiment)\w* kan variere[^.|]*|\b(?:kun )?utvalgte (?:varianter|butikker)\b"
        );
        let found = (0..4).map_while(|_| take(text, reservation, |found| Some(found[0].trim().to_owned())));
        self.reservations = found.collect();
        let area = pattern!(
            r"(?:(?i:\bgjelder (?:kun |bare )?(?:(?:for |i )?(?:våre |alle )?butikke(?:r|ne) )?(?:i|på|for)(?: region)?|\b(?:region|område):?)) ",
            r"(\p{Lu}[\pL-]+(?:(?:, | og | )\p{Lu}[\pL-]+)*)"
        );
        let is_place = |name: &String| !pattern!(r"(?i)^(?:uke|medlem|alle|hele|perioden)").is_match(name);
        self.area = take(text, area, |found| Some(found[1].to_owned()).filter(is_place));
    }

    fn take_deals(&mut self, text: &mut String) {
        let multi =
            pattern!(r"(?i)\b(?:(?:ta|kjøp) )?(\d{1,2})(?: ?(?:stk|pk)\.?)?,? ?(?:betal )?for ?", AMOUNT);
        self.multi_buy = take(text, multi, |found| {
            let (count, second) = (found[1].parse::<u8>().ok()?, amount(found, 2)?);
            let items = found[2].parse::<u8>().is_ok_and(|paid| paid < count)
                && !found[0].to_lowercase().contains("kr");
            Some(if items { format!("{count} for {}", &found[2]) } else { format!("{count} for {second}") })
        });
        // A bare percentage beside other words is a share of fat or cocoa.
        let percent = pattern!(
            r"(?i)(?:(?:^|[\s(])[-–−÷]|\bspar(?: opptil)?) ?(\d{1,2}) ?%(?: rabatt)?|\b(\d{1,2}) ?% ?(?:rabatt|avslag)|^(\d{2}) ?%$"
        );
        self.percent =
            take(text, percent, |found| found.iter().skip(1).flatten().next()?.as_str().parse().ok())
                .or_else(|| take(text, pattern!(r"(?i)\bhalv pris\b"), |_| Some(Decimal::from(50))));
        take(text, pattern!(r"(?i)\b(?:du )?spar(?:er)?:? (?:opptil |inntil )?", AMOUNT), |_| Some(()));
        // Neither a least purchase nor a reward is a price.
        let threshold = pattern!(
            r"(?i)\b(?:kjøp|handel|handler|handle|ordre|bestilling)\w* (?:over|for(?: over| minst)?|på minst) ",
            AMOUNT
        );
        take(text, threshold, |_| Some(()));
        take(
            text,
            pattern!("(?i)", AMOUNT, r" (?:i )?(?:[\w-]*bonus|rabatt|avslag|tilbake)\b"),
            |_| Some(()),
        );
        take(text, pattern!(r"(?i)\b(?:inkl\.?|inkludert|uten) pant\b"), |_| Some(()));
        let before = pattern!(r"(?i)\+ ?", AMOUNT, r" (?:i )?pant\b");
        self.deposit = take(text, before, |found| amount(found, 1)).or_else(|| {
            // A larger amount after the word is the price. A crate of 24 large bottles carries 72 kr.
            let after = pattern!(r"(?i)(?:\+ ?)?\bpant:? \(?", AMOUNT, r"( ?(?:[/x]|", MEASURE, "))?");
            let plausible = |deposit: &Decimal| deposit.fract().is_zero() && *deposit <= Decimal::from(72);
            take(text, after, |found| amount(found, 1).filter(plausible).filter(|_| found.get(2).is_none()))
        });
        let unpriced = pattern!(r"(?i)(?:\+ ?|\b(?:pluss|ekskl?\.?) )?\bpant\b(?: (?:kommer )?i tillegg)?");
        self.plus_deposit = self.deposit.is_some() || take(text, unpriced, |_| Some(())).is_some();
    }

    fn take_prices(&mut self, text: &mut String) {
        let former = pattern!(
            "(?i)",
            FORMER,
            r"[:.]? ?(?:fra )?",
            AMOUNT,
            r"(?: ?[-–/] ?\d+[.,][\d-]+)?(?: ?/ ?",
            UNIT,
            ")?"
        );
        self.was = take(text, former, |found| amount(found, 1));
        self.non_member_price =
            take(text, pattern!("(?i)", OTHERS, ":? ?", AMOUNT), |found| amount(found, 1));
        take(text, pattern!("(?i)", OTHERS), |_| Some(()));
        self.member_price = take(text, pattern!("(?i)", MEMBER, ":? ?", AMOUNT), |found| amount(found, 1));
        self.for_members = take(text, pattern!(r"(?i)\bbli medlem\b|", MEMBER), |found| {
            Some(!found[0].to_lowercase().starts_with("bli"))
        }) == Some(true);

        let after = pattern!(
            r"(?i)(?:\benhetspris:? )?(?:\b(?:maks|max|fra)\.? )?",
            AMOUNT,
            r"(?: ?[-–] ?\d+[.,]\d\d)? ?(?:/|\bpe?r\b\.?) ?",
            UNIT
        );
        let before = pattern!(
            r"(?i)\b(?:(?:(?:pris )?pe?r\.?|(?:pris|kr) ?/) ?",
            UNIT,
            r"|(kilo|kg|liter|stk)\.?[- ]?pris):? (?:maks\.? |fra )?",
            AMOUNT
        );
        self.unit_price =
            take(text, after, |found| Some((amount(found, 1)?, unit(&found[2])))).or_else(|| {
                take(text, before, |found| {
                    Some((amount(found, 3)?, unit(found.get(1).or(found.get(2))?.as_str())))
                })
            });
        self.per = take(text, pattern!(r"(?i)(?:\bpe?r\b\.?|^/) ?", UNIT), |found| Some(unit(&found[1])));

        let price = pattern!(r"(?i)(\bfra )?", AMOUNT, r"( ?%|[.,]\d|\w)?");
        for _ in 0..2 {
            let Some((from, price)) = take(text, price, |found| {
                let money = pattern!(r"(?i)kr|nok|,\d\d|[.,:][-–—]|\d[.:]\d\d$").is_match(&found[0])
                    && found.get(3).is_none();
                Some((found.get(1).is_some(), amount(found, 2).filter(|price| money && !price.is_zero())?))
            }) else {
                break;
            };
            self.add(&Facts { price: Some(price), from, ..Facts::default() });
        }
    }

    /// Fills in what `other` knows and this does not.
    pub fn add(&mut self, other: &Facts) {
        self.ambiguous |= other.ambiguous || self.price.zip(other.price).is_some_and(|(a, b)| a != b);
        self.price = self.price.or(other.price);
        self.from |= other.from;
        self.was = self.was.or(other.was);
        self.percent = self.percent.or(other.percent);
        self.for_members |= other.for_members;
        self.member_price = self.member_price.or(other.member_price);
        self.non_member_price = self.non_member_price.or(other.non_member_price);
        self.plus_deposit |= other.plus_deposit;
        self.deposit = self.deposit.or(other.deposit);
        self.unit_price = self.unit_price.take().or_else(|| other.unit_price.clone());
        self.per = self.per.take().or_else(|| other.per.clone());
        self.multi_buy = self.multi_buy.take().or_else(|| other.multi_buy.clone());
        self.quantity = self.quantity.take().or_else(|| other.quantity.clone());
        self.period = self.period.or(other.period);
        self.add_small_print(other);
    }

    pub fn add_small_print(&mut self, other: &Facts) {
        const MAX_RESERVATIONS: usize = 8;
        self.area = self.area.take().or_else(|| other.area.clone());
        for reservation in &other.reservations {
            if self.reservations.len() < MAX_RESERVATIONS && !self.reservations.contains(reservation) {
                self.reservations.push(reservation.clone());
            }
        }
    }

    /// Whether this is enough for an offer.
    pub fn is_deal(&self) -> bool {
        self.price.is_some()
            || self.member_price.is_some()
            || self.multi_buy.is_some()
            || self.percent.is_some()
    }

    /// Whether it says something that only a product's text says.
    pub fn describes_product(&self) -> bool {
        self.quantity.is_some()
            || self.was.is_some()
            || self.unit_price.is_some()
            || self.plus_deposit
            || self.per.is_some()
    }

    pub fn offer(self, name: String, (from, to): Dates, source: Source, context: &Context) -> Offer {
        let printed = self.price.filter(|_| !self.ambiguous);
        let (price, member_price) = match (self.member_price, self.non_member_price) {
            (Some(member), others) => (others.or(printed.filter(|&price| price != member)), Some(member)),
            (None, others) if others.is_some() || self.for_members => (others, printed),
            (None, _) => (printed, None),
        };
        let paid = member_price.or(price);
        let by_unit = paid.zip(self.per.filter(|unit| !matches!(unit.as_str(), "stk" | "pk")));
        let (unit_price, unit) = self.unit_price.or(by_unit).unzip();
        Offer {
            name: Some(name),
            price,
            currency: context.currency.clone().or_else(|| Some(super::CURRENCY.into())),
            was_price: self.was.filter(|&was| paid.is_none_or(|paid| was > paid)),
            from_price: (self.from && price.is_some()).then_some(true),
            quantity: self.quantity,
            unit_price,
            unit,
            multi_buy: self.multi_buy,
            percent_off: self.percent,
            member_price,
            plus_deposit: self.plus_deposit.then_some(true),
            deposit: self.deposit,
            valid_from: from.map(|date| date.to_string()),
            valid_to: to.map(|date| date.to_string()),
            area: self.area,
            reservations: (!self.reservations.is_empty()).then(|| self.reservations.join("; ")),
            url: context.url.as_ref().map(ToString::to_string),
            source: Some(source),
            ..Offer::default()
        }
    }

    /// Takes a lone `129,-/kg` as the price, where nothing else is one.
    pub fn sell_by_unit(&mut self) {
        if !self.is_deal() && self.quantity.is_none() {
            self.price = self.unit_price.as_ref().map(|(price, _)| *price);
        }
    }
}

/// What remains of a line, without slogans and buttons.
fn leftover(text: &str) -> String {
    let filler = pattern!(
        r"(?i)^(?:(?:ukens|ukas|denne|ukes?|uken|uka|alle|våre|gode|super|helge|helgens|knall|kjempe|fast|lav|",
        r"tilbud(?:et|ene)?|pris(?:en|ene|er)?|kupp|kundeavis|tilbudsavis|gjelder|gyldig|fra|til|kun|bare|nå|nyhet|",
        r"kr|nok|stk|hver|maks|spar|rabatt|enhetspris|kjøp|les mer|se mer|se|legg i \w+|side|i|på|og|perioden?|",
        r"kampanje|salg|før|førpris)+\b|[\W\d])*$"
    );
    let parts = text
        .split('|')
        .map(|part| part.trim_matches(|c: char| c.is_whitespace() || ",.:;*()+-–·•/".contains(c)));
    let words: Vec<&str> =
        parts.filter(|part| !filler.is_match(part) && pattern!(r"\pL{2}").is_match(part)).collect();
    let mut rest = words.join(" ");
    if rest.matches('(').count() > rest.matches(')').count() {
        rest.push(')');
    }
    rest
}
