//! An offer's facts in their stored form.

use mannerly_extract::{Offer, Sale};
use mannerly_store::catalog::changes::Terms;
use serde::Serialize;

#[derive(Serialize)]
struct Facts<'a> {
    #[serde(flatten)]
    offer: &'a Offer,
    sale: Option<Sale>,
    /// A dish's place on its menu.
    position: Option<usize>,
}

/// The whole offer, without the fields that are null. Those would be two thirds of a feed's offer.
pub fn to_json(offer: &Offer, position: Option<usize>) -> serde_json::Result<String> {
    const NULL: &[u8] = b"\":null";
    let mut json = Vec::with_capacity(1024);
    serde_json::to_writer(&mut json, &Facts { offer, sale: offer.sale, position })?;
    let (mut kept, mut from) = (Vec::with_capacity(json.len()), 0);
    // Only the quote that ends a field's name follows a letter and precedes a colon.
    for end in memchr::memmem::find_iter(&json, NULL).filter(|end| json[end - 1].is_ascii_alphabetic()) {
        let start = json[..end].iter().rposition(|byte| *byte == b'"').unwrap_or(end);
        kept.extend_from_slice(&json[from..start]);
        from = end + NULL.len();
        if json[from] == b',' {
            from += 1;
        } else {
            kept.pop_if(|byte| *byte == b',');
        }
    }
    kept.extend_from_slice(&json[from..]);
    String::from_utf8(kept).map_err(serde::ser::Error::custom)
}

pub fn terms(offer: &Offer) -> Terms {
    let availability = offer.availability.and_then(|value| serde_json::to_value(value).ok());
    Terms {
        price: offer.price.map(|price| price.to_string()),
        currency: offer.currency.clone(),
        member_price: offer.member_price.map(|price| price.to_string()),
        availability: availability.and_then(|name| serde_json::from_value(name).ok()),
    }
}

/// When, in Unix milliseconds, the offer's sale next begins or ends after this Unix second.
pub fn reprice_at(offer: &Offer, second: i64) -> Option<u64> {
    let (start, end) = offer.sale?.period;
    let next = [start, end.saturating_add(1)].into_iter().find(|next| *next > second)?;
    next.checked_mul(1000)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_null_fields_are_left_out() {
        assert_eq!(to_json(&Offer::default(), None).unwrap(), "{}");
        for text in ["Tea", ":null,", "a\":null,\"b\":null}", "\\"] {
            let offer = Offer { sku: Some(text.into()), section: Some(text.into()), ..Offer::default() };
            let expected = serde_json::json!(text);
            assert_eq!(
                to_json(&offer, None).unwrap(),
                format!(r#"{{"sku":{expected},"section":{expected}}}"#)
            );
        }
    }
}
