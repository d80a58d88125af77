//! Which alerts a change or a case for review sets off.

use mannerly_policy::Alert;
use mannerly_store::catalog::changes::{Change, ChangeKind, cause};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::admin::changes::Shown;
use crate::admin::corrections::padded_gtin;
use crate::admin::review::Case;
use crate::words;

/// What is posted. `id` stays the same if the alert is sent again.
fn body(rule: &Alert, id: String, event: &str, text: String, (key, details): (&str, Value)) -> Value {
    json!({"id": id, "event": event, "rule": rule.name, "text": text, key: details})
}

/// `number` is the rule's place in the policy.
pub fn of_change((number, rule): &(usize, Alert), shown: &Shown) -> Vec<Value> {
    let (change, Some(entry)) = (&shown.change, &shown.entry) else { return Vec::new() };
    let (offer, terms) = (&entry.offer, &change.terms);
    let is_product = |code: &String| {
        [offer.sku.as_ref(), offer.item_id.as_ref(), Some(&change.key)]
            .into_iter()
            .flatten()
            .any(|own| own.eq_ignore_ascii_case(code))
            || padded_gtin(code).is_some_and(|gtin| offer.gtin.as_deref().and_then(padded_gtin) == Some(gtin))
    };
    let is_watched = rule.site.as_ref().is_none_or(|site| *site == change.site)
        && rule.product.as_ref().is_none_or(is_product)
        && (rule.currency.is_none() || rule.currency == terms.currency);
    let alert = |event: &str| {
        let amounts = [&terms.price, &terms.currency].into_iter().flatten().map(String::as_str);
        let price = amounts.collect::<Vec<_>>().join(" ");
        let news = match event {
            "drop" => format!("fell from {} to {price}", change.before.price.as_deref().unwrap_or_default()),
            "under" => format!("costs {price}"),
            _ => "is back in stock".into(),
        };
        let text = format!(
            "{} {news} at {}",
            offer.name.as_deref().unwrap_or("An offer"),
            words::site(&change.site)
        );
        body(rule, format!("{}-{number}-{event}", change.id), event, text, ("change", shown.fields().into()))
    };
    events(rule, change).filter(|_| is_watched).map(alert).collect()
}

fn events(rule: &Alert, change: &Change) -> impl Iterator<Item = &'static str> + use<> {
    let Change { kind, terms, before, .. } = change;
    let number = |text: &Option<String>| text.as_deref().and_then(|text| text.parse::<Decimal>().ok());
    let (price, earlier) =
        (number(&terms.price), number(&before.price).filter(|_| before.currency == terms.currency));
    let fall = price.zip(earlier).filter(|(price, earlier)| price < earlier).and_then(|(price, earlier)| {
        (earlier - price).checked_mul(Decimal::ONE_HUNDRED)?.checked_div(earlier)
    });
    let has_dropped = matches!(kind, ChangeKind::Price | ChangeKind::Back)
        && fall.zip(number(&rule.drop)).is_some_and(|(fall, least)| fall >= least);
    let is_under = price.zip(number(&rule.under)).is_some_and(|(price, limit)| {
        let was_under = earlier.is_some_and(|earlier| earlier < limit);
        price < limit
            && (matches!(kind, ChangeKind::New | ChangeKind::Back)
                || *kind == ChangeKind::Price && !was_under)
    });
    let is_back = rule.back_in_stock
        && terms.availability.as_deref() == Some("in_stock")
        && (*kind == ChangeKind::Back || *kind == ChangeKind::Availability && before.availability.is_some());
    // An offer that the operator shows again is no news from the shop.
    let is_news = matches!(change.cause.as_deref(), None | Some(cause::SALE | cause::CORRECTION));
    let all = [("drop", has_dropped), ("under", is_under), ("back_in_stock", is_back)];
    all.into_iter().filter_map(move |(event, applies)| (applies && is_news).then_some(event))
}

pub fn of_case((number, rule): &(usize, Alert), case: &Case) -> Option<Value> {
    let is_watched = rule.review && rule.site.as_ref().is_none_or(|site| *site == case.site);
    let text = format!("{} needs review: {}", words::site(&case.site), case.why);
    let details =
        json!({"site": case.site, "kind": case.kind, "since": case.since.map(words::time), "why": case.why});
    is_watched.then(|| body(rule, format!("{}-{number}", case.id), "review", text, ("case", details)))
}

#[cfg(test)]
mod tests {
    use mannerly_policy::PolicyFile;
    use mannerly_store::catalog::changes::Terms;

    use super::*;

    #[test]
    fn a_condition_is_told_of_when_it_comes_true() {
        let policy = "preset = 'shops'\nbot = { name = 'A', url = 'https://example.org/bot' }\n[[alert]]
            webhook = 'https://example.org/'\ndrop = '10 %'\nunder = 50\nback_in_stock = true";
        let policy = PolicyFile::parse(policy).unwrap();
        let terms = |text: &str| {
            let mut parts = text.split_whitespace().map(str::to_owned);
            Terms {
                price: parts.next(),
                currency: parts.next(),
                availability: parts.next(),
                member_price: None,
            }
        };
        let cases = [
            (ChangeKind::Price, "100 EUR", "90 EUR", "drop"),
            (ChangeKind::Price, "100 EUR", "90.01 EUR", ""),
            (ChangeKind::Price, "1000 SEK", "90 EUR", ""),
            (ChangeKind::Price, "50 EUR", "49 EUR", "under"),
            (ChangeKind::Price, "49 EUR", "48 EUR", ""),
            (ChangeKind::Price, "0 EUR", "60 EUR", ""),
            (ChangeKind::New, "", "49 EUR in_stock", "under"),
            (ChangeKind::Availability, "90 EUR out_of_stock", "40 EUR in_stock", "back_in_stock"),
            (ChangeKind::Availability, "90 EUR", "90 EUR in_stock", ""),
            (ChangeKind::Gone, "40 EUR in_stock", "", ""),
        ];
        for (kind, before, after, expected) in cases {
            let (site, key) = Default::default();
            let change = Change {
                id: 1,
                kind,
                cause: None,
                site,
                key,
                at: 0,
                receipt: None,
                terms: terms(after),
                before: terms(before),
            };
            assert_eq!(
                events(&policy.alerts()[0], &change).collect::<String>(),
                expected,
                "{before} to {after}"
            );
        }
    }
}
