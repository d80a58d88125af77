//! One item's fields, and the price that they make by the rules of `extract/src/feed/pricing.rs`.

use crate::amount::Written;
use crate::currency::{self, Code};
use crate::names::{Field, Meaning};
use crate::period::{self, ALWAYS, Period};
use crate::xml::Text;
use crate::{Price, gtin};

const HIDDEN: &str = "0 false no archived staging hidden draft inactive disabled private";
/// What exporters write for a field that has no value.
const PLACEHOLDERS: &str = "- n/a na null none no";

/// Decides between values of the same name: `g:id` beats Atom's `id`, which beats `media:id`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Order {
    Google,
    Unprefixed,
    Other,
}

/// The preferred value of a field so far.
struct Value {
    rank: (u8, Order),
    text: Text,
    /// Another of the same rank differs, or its name changes its meaning.
    is_in_doubt: bool,
}

impl Value {
    fn certain(&self) -> Option<&str> {
        self.text.whole().filter(|_| !self.is_in_doubt)
    }
}

#[derive(Default)]
pub struct Item {
    values: [Option<Value>; Field::Gtin as usize + 1],
    pub is_hidden: bool,
    /// Its markup is broken, or says something about the price that this reader cannot follow.
    pub is_in_doubt: bool,
}

impl Item {
    pub fn add(&mut self, meaning: Meaning, order: Order, text: &Text) {
        let whole = text.whole();
        let says_nothing = match meaning.field {
            Field::Gtin => whole.and_then(gtin::first).is_none(),
            Field::SalePeriod | Field::SaleStart | Field::SaleEnd | Field::Url => {
                is_among(whole, PLACEHOLDERS)
            }
            _ => false,
        };
        self.is_hidden |= meaning.field == Field::Visibility && is_among(whole, HIDDEN);
        let rank = (meaning.rank, order);
        match self.values.get_mut(meaning.field as usize).filter(|_| !says_nothing && whole != Some("")) {
            Some(Some(value)) if value.rank == rank => value.is_in_doubt |= value.text.whole() != whole,
            Some(Some(value)) if value.rank < rank => {}
            Some(slot) => {
                *slot = Some(Value { rank, text: text.clone(), is_in_doubt: meaning.names_currency })
            }
            None => {}
        }
    }

    fn get(&self, field: Field) -> Option<&Value> {
        self.values[field as usize].as_ref()
    }

    pub fn id(&self) -> Option<&str> {
        self.get(Field::Id)?.text.whole()
    }

    pub fn gtin(&self) -> Option<u64> {
        gtin::first(self.get(Field::Gtin)?.text.whole()?)
    }

    pub fn url_start(&self) -> Option<&[u8]> {
        Some(self.get(Field::Url)?.text.start())
    }

    pub fn has_price(&self) -> bool {
        self.values[..=Field::NetPrice as usize].iter().any(Option::is_some)
    }

    /// `national` applies if the item states no currency.
    pub fn price(&self, national: Option<Code>, now: Option<i64>) -> Option<Price> {
        if self.is_in_doubt {
            return None;
        }
        let written = |value| Written::new(Value::certain(value)?);
        let fields = [Field::CurrentPrice, Field::GrossPrice, Field::Price, Field::RegularPrice];
        let stated = fields.into_iter().find(|&field| self.get(field).is_some());
        let reduced = match self.get(Field::SalePrice).filter(|value| states_amount(value)) {
            Some(value) => Some(written(value)?),
            None => None,
        };
        let field = stated.or(reduced.map(|_| Field::SalePrice)).unwrap_or(Field::NetPrice);
        let value = written(self.get(field)?)?;
        let currency =
            match (value.currency.or(reduced.and_then(|sale| sale.currency)), self.get(Field::Currency)) {
                (None, Some(code)) => Some(currency::code(code.certain()?)?),
                (own, _) => own.or(national),
            };
        let regular = match field {
            Field::NetPrice => value.with_vat(self.get(Field::VatRate)?.certain()?)?,
            _ => value.amount(currency)?,
        };
        let mut price = Price { ten_thousandths: regular, currency };
        if let Some(reduced) = reduced.filter(|_| field != Field::CurrentPrice) {
            // Nothing says whether the sale price includes VAT.
            if let (Field::GrossPrice, Some(plain)) = (field, self.get(Field::Price))
                && plain.certain() != self.get(field)?.certain()
            {
                return None;
            }
            let currency = reduced.currency.or(currency);
            let sale = Price { ten_thousandths: reduced.amount(currency)?, currency };
            let (start, end) = self.sale_period()?;
            let holds = (start, end) == ALWAYS || (start..=end).contains(&now?);
            // Exporters swap the two fields, or leave an old sale price behind.
            if holds && (currency != price.currency || regular == 0 || sale.ten_thousandths < regular) {
                price = sale;
            } else if !holds && field == Field::SalePrice {
                return None;
            }
        }
        // Shops write zero for "price on request".
        (price.ten_thousandths > 0).then_some(price)
    }

    /// The next second at which its sale has begun or ended.
    pub fn changes_after(&self, now: i64) -> Option<i64> {
        self.get(Field::SalePrice).filter(|value| states_amount(value))?;
        let (start, end) = self.sale_period()?;
        [Some(start), end.checked_add(1)].into_iter().flatten().find(|&second| second > now)
    }

    fn sale_period(&self) -> Option<Period> {
        let text = |field| self.get(field).map_or(Some(""), Value::certain);
        match text(Field::SalePeriod)? {
            "" => period::between(text(Field::SaleStart)?, text(Field::SaleEnd)?),
            both => both.split_once('/').and_then(|(start, end)| period::between(start, end)),
        }
    }
}

/// For "none", exporters write zero, a dash or the currency alone.
fn states_amount(value: &Value) -> bool {
    value.certain().is_none_or(|text| match text.bytes().any(|byte| byte.is_ascii_digit()) {
        true => text.bytes().any(|byte| matches!(byte, b'1'..=b'9')),
        false => !is_among(Some(text), PLACEHOLDERS) && currency::code(text).is_none(),
    })
}

fn is_among(text: Option<&str>, words: &str) -> bool {
    text.is_some_and(|text| words.split(' ').any(|word| word.eq_ignore_ascii_case(text)))
}
