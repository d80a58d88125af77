//! What a shop's terms say about VAT and the condition of its goods, in Swedish, Danish, Norwegian,
//! German, English and Czech.

use crate::links::Link;
use crate::words::mentions;
use crate::{Condition, Context, html};

const TERMS: &str = "terms|conditions of sale|villkor*|köpvillkor*|kopvillkor*|försäljningsvillkor*|handelsbetingelser|salgsbetingelser|købsbetingelser|kjøpsbetingelser|kjopsbetingelser|betingelser|vilkår|vilkar|vilkaar|kjøpsvilkår|kjopsvilkar|salgsvilkår|købsvilkår|handelsvilkår|agb|geschäftsbedingungen|geschaeftsbedingungen|obchodní podmínky|obchodni podminky|vop";
const OTHER_TERMS: &str = "privacy|cookie*|search|glossary|integritet*|personvern*|datenschutz*";
const PRICES: &str =
    "price*|pris*|preis*|endpreis*|gesamtpreis*|cen|cena|ceny|cenách|ceně|belopp*|beløb*|beløp*";
const VAT: &str = "vat|value added tax|moms*|mervärdesskatt*|mva|merverdiavgift*|mwst|ust|mehrwertsteuer|umsatzsteuer|dph|daně z přidané hodnoty|ddv|iva|tva|btw|tax";
const WITH: &str = "inc|incl|includ*|inclusive|ink|inkl|inklusive|inklusiv|inkluder*|ingår|inngår|indeholder|med|enthalten|enthält|beinhalte*|einschließlich|včetně|vč|s|zahrnuj*|z";
const WITHOUT: &str = "ex|exc|excl|exclud*|exclusive|without|plus|exkl*|eks|ekskl*|utan|uden|uten|tillkommer|tillægges|tillegg|zzgl|zuzüglich|ohne|netto|bez|brez|nezahrnuj*";
const NEGATIONS: &str = "not|no|inte|ej|ikke|nicht|kein*|nejsou|není|nejsme|don't";
const GOODS: &str = "product*|goods|item*|produkt*|varor*|varer*|artik*|waren|ware|zboží|výrobk*";
const ALL: &str = "all|only|every|exclusively|alla|alle|samtliga|samtlige|endast|enbart|kun|bare|nur|sämtliche*|ausschließlich|veškeré|všechn*|pouze";
const CONDITIONS: [(Condition, &str); 3] = [
    (
        Condition::New,
        "are new|is new|brand new|only new|sold new|är nya|är ny|fabriksny*|endast nya|enbart nya|er nye|fabrikkny*|kun nye|bare nye|sind neu|neuware*|fabrikneu*|nur neue|je nové|jsou nové|pouze nové",
    ),
    (
        Condition::Used,
        "are used|only used|second-hand|second hand|pre-owned|begagna*|brugte|brukte|gebraucht*|použité|bazarové",
    ),
    (
        Condition::Refurbished,
        "refurbished|reconditioned|rekonditionera*|renovera*|renovere*|generalüberholt*|repasovan*",
    ),
];
/// A sentence about returns says in what state goods must come back, not how they are sold.
const RETURNS: &str = "return*|must|retur*|ångr*|ånger*|angre*|fortryd*|måste|ska|skal|må|rück*|widerruf*|müssen|vrác*|vrát*|musí|if|unless|om|hvis|wenn|bei|pokud";
const FEES: &str = "shipping|delivery|frakt*|fragt*|versand*|doprav*";
const ABBREVIATIONS: &str = "inc|incl|ex|exc|excl|ink|inkl|exkl|eks|ekskl|zzgl|gesetzl|ges|vč|kr|dvs|evt|ggf";
const INLINE: [&str; 8] = ["a", "abbr", "b", "em", "i", "span", "strong", "u"];

/// Each field is `None` if the page is silent or says both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Terms {
    pub vat_included: Option<bool>,
    pub condition: Option<Condition>,
}

/// Whether a link's text or last path segment names the shop's terms of sale.
pub fn is_terms_link(link: &Link) -> bool {
    let segment = link.url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let segment: String = url::form_urlencoded::parse(segment.as_bytes()).map(|(name, _)| name).collect();
    [link.text.as_str(), &segment].iter().map(|name| name.to_lowercase().replace(['-', '_'], " ")).any(
        |name| {
            // A longer name is a product's or an article's.
            name.split_whitespace().count() <= 5 && mentions(&name, TERMS) && !mentions(&name, OTHER_TERMS)
        },
    )
}

pub fn read(bytes: &[u8], context: &Context) -> Terms {
    let text = plain_text(&html::decode(bytes, context)).to_lowercase();
    let (mut vat, mut conditions) = (Vec::new(), Vec::new());
    for sentence in sentences(&text).filter(|sentence| (12..600).contains(&sentence.len())) {
        if mentions(sentence, VAT) && mentions(sentence, PRICES) && !opens_with_fees(sentence) {
            vat.extend(vat_statements(sentence));
        }
        if mentions(sentence, GOODS)
            && mentions(sentence, ALL)
            && !mentions(sentence, RETURNS)
            && !mentions(sentence, NEGATIONS)
        {
            conditions.extend(
                CONDITIONS
                    .iter()
                    .filter(|(_, phrases)| mentions(sentence, phrases))
                    .map(|(condition, _)| *condition),
            );
        }
    }
    Terms { vat_included: unanimous(&vat), condition: unanimous(&conditions) }
}

/// What a lower-case label beside a price says: `inkl. moms`, `ex VAT`.
pub(crate) fn vat_label(label: &str) -> Option<bool> {
    mentions(label, VAT).then(|| unanimous(&vat_statements(label)))?
}

/// One verdict for each mention of VAT, from the nearest word before it, else the nearest after it.
/// So in `incl. VAT plus shipping` the `plus` is not about VAT.
fn vat_statements(sentence: &str) -> Vec<bool> {
    let sentence = sentence.replace("value added tax", "vat").replace("daně z přidané hodnoty", "dph");
    let words: Vec<&str> =
        sentence.split(|c: char| !c.is_alphabetic() && c != '\'').filter(|word| !word.is_empty()).collect();
    let verdict = |at: usize| {
        let near = (at.saturating_sub(6)..at).rev().chain(at + 1..words.len().min(at + 5));
        let (marker, included) = near.into_iter().find_map(|index| {
            let included = mentions(words[index], WITH);
            (included || mentions(words[index], WITHOUT)).then_some((index, included))
        })?;
        let around = &words[marker.saturating_sub(2)..words.len().min(marker.max(at) + 2)];
        Some(included != around.iter().any(|word| mentions(word, NEGATIONS)))
    };
    (0..words.len()).filter(|&at| mentions(words[at], VAT)).filter_map(verdict).collect()
}

fn opens_with_fees(sentence: &str) -> bool {
    sentence.split_whitespace().take(3).any(|word| mentions(word, FEES))
}

fn unanimous<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    votes.first().copied().filter(|first| votes.iter().all(|vote| vote == first))
}

fn plain_text(page: &str) -> String {
    let mut text = String::new();
    for tag in html::tags(page).filter(|tag| !tag.is("script") && !tag.is("style")) {
        if !INLINE.iter().any(|name| name.eq_ignore_ascii_case(tag.name.trim_start_matches('/'))) {
            text.push('\n');
        }
        for word in html::unescape(tag.text).split_whitespace() {
            text.extend([word, " "]);
        }
    }
    text
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = text.match_indices(['\n', '.', '!', '?']).filter(|&(at, mark)| {
        mark != "." || {
            let before = &text[..at];
            let word = &before[before.trim_end_matches(char::is_alphabetic).len()..];
            !ABBREVIATIONS.split('|').any(|known| known == word) && text[at + 1..].starts_with(' ')
        }
    });
    ends.map(|(at, _)| at + 1)
        .chain([text.len()])
        .scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}
