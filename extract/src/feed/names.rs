//! From the name of a column or element to the field that it holds.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use super::dialect::{COMMON, Dialect, Field, PRICE_WORDS, Table};
use crate::words::excerpt;
use crate::{Error, price};

/// A file chooses its own names, so what is remembered of them needs bounds.
const MOST_REMEMBERED: usize = 4096;
const LONGEST_NAME: usize = 200;
const MOST_CANDIDATES: usize = 12;
/// The rank of a dialect's own names. The operator's come before, and the common ones after.
const DIALECT_RANK: u16 = 1;
const COMMON_RANK: u16 = 100;

/// The fields that `[site.fields]` can take from a column.
const RULE_FIELDS: [(&str, Field); 17] = [
    ("name", Field::Name),
    ("price", Field::Price),
    ("was_price", Field::WasPrice),
    ("currency", Field::Currency),
    ("sku", Field::Sku),
    ("gtin", Field::Gtin),
    ("brand", Field::Brand),
    ("availability", Field::Availability),
    ("url", Field::Url),
    ("item_id", Field::Id),
    ("model", Field::Model),
    ("condition", Field::Condition),
    ("shipping", Field::Shipping),
    ("image_url", Field::Image),
    ("size", Field::Size),
    ("colour", Field::Colour),
    ("parent", Field::Parent),
];

/// Refuses a field that no column can fill.
pub fn check_rule_field(field: &str) -> Result<(), Error> {
    let fields = RULE_FIELDS.map(|(name, _)| name);
    if fields.contains(&field) {
        return Ok(());
    }
    Err(Error::Malformed(format!("{field} is no field of a feed; the fields are {}", fields.join(", "))))
}

/// What one name stands for.
pub(super) struct Meaning {
    pub field: Field,
    /// Of two values for one field, the lower rank counts.
    pub rank: u16,
    /// As the file writes it.
    pub name: String,
    /// Stated by the name, as in `Price (EUR)`.
    pub currency: Option<&'static str>,
}

impl Meaning {
    pub fn is_by_rule(&self) -> bool {
        self.rank < DIALECT_RANK
    }
}

/// A column that the operator has named.
struct Rule {
    field: Field,
    column: String,
    is_found: bool,
}

/// The names of one feed, each worked out once.
pub(super) struct Names {
    pub dialect: &'static Dialect,
    rules: Vec<Rule>,
    known: HashMap<String, Rc<[Rc<Meaning>]>>,
    /// The names so far that sound like a price.
    candidates: Vec<String>,
}

impl Names {
    pub fn new(dialect: &'static Dialect, columns: &[(String, String)]) -> Self {
        let rules = columns.iter().filter_map(|(name, column)| {
            let &(_, field) = RULE_FIELDS.iter().find(|(known, _)| known == name)?;
            Some(Rule { field, column: column.clone(), is_found: false })
        });
        Self { dialect, rules: rules.collect(), known: HashMap::new(), candidates: Vec::new() }
    }

    /// There are two if a rule takes one field from the column of another.
    pub fn meanings(&mut self, name: &str) -> Rc<[Rc<Meaning>]> {
        if let Some(meanings) = self.known.get(name) {
            return meanings.clone();
        } else if name.len() > LONGEST_NAME {
            return Rc::default();
        } else if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        let key = key(name);
        let (bare, currency) = without_currency(&key);
        let mut found = Vec::new();
        for rule in self.rules.iter_mut().filter(|rule| self::key(&rule.column) == key) {
            rule.is_found = true;
            found.push((rule.field, 0));
        }
        found.extend(self.built_in(bare).and_then(|(field, rank)| Some((self.beside_rules(field)?, rank))));
        let is_new =
            self.candidates.len() < MOST_CANDIDATES && !self.candidates.iter().any(|old| old == name);
        if is_new && sounds_like_price(name) {
            // An element that only wraps prices is none itself.
            self.candidates
                .retain(|outer| !name.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/')));
            self.candidates.push(name.to_owned());
        }
        let meaning = |(field, rank)| Rc::new(Meaning { field, rank, name: name.to_owned(), currency });
        let meanings: Rc<[_]> = found.into_iter().map(meaning).collect();
        self.known.insert(name.to_owned(), meanings.clone());
        meanings
    }

    pub fn field(&mut self, name: &str) -> Option<Field> {
        self.meanings(name).first().map(|meaning| meaning.field)
    }

    /// Whether this name holds the price, or might if the operator said so.
    pub fn may_be_price(&mut self, name: &str) -> bool {
        self.field(name).is_some_and(Field::is_price) || sounds_like_price(name)
    }

    fn built_in(&self, key: &str) -> Option<(Field, u16)> {
        let own = ranked(self.dialect.names, DIALECT_RANK).find(|(name, _)| *name == key);
        own.map(|(_, found)| found).or_else(|| common(key))
    }

    /// A rule replaces all other names for its field.
    fn beside_rules(&self, field: Field) -> Option<Field> {
        let has_rule = |field| self.rules.iter().any(|rule| rule.field == field);
        match field {
            Field::RegularPrice if has_rule(Field::Price) => self.beside_rules(Field::WasPrice),
            _ if field.is_price() && has_rule(Field::Price) => None,
            _ => Some(field).filter(|_| !has_rule(field)),
        }
    }

    /// The operator's columns that the feed has not had.
    pub fn missing_columns(&self) -> impl Iterator<Item = String> {
        let missing = self.rules.iter().filter(|rule| !rule.is_found);
        missing.map(|rule| format!("it has no column {}, which [site.fields] names", excerpt(&rule.column)))
    }

    /// Why no price was found, if the feed has anything like one.
    pub fn why_no_price(&self) -> Option<String> {
        let candidates: Vec<&str> = self.candidates.iter().map(String::as_str).collect();
        let choice = (!candidates.is_empty()).then(|| choose_among(&candidates));
        match self.rules.iter().find(|rule| rule.field == Field::Price && !rule.is_found) {
            Some(rule) => {
                let advice = choice.map_or(String::new(), |choice| format!("; {choice}"));
                Some(format!("it has no column {} for the price{advice}", excerpt(&rule.column)))
            }
            None => choice.map(|choice| format!("its price column is ambiguous: {choice}")),
        }
    }
}

/// The field that a name stands for in any feed.
pub(super) fn common_field(name: &str) -> Option<Field> {
    common(&key(name)).map(|(field, _)| field)
}

fn common(key: &str) -> Option<(Field, u16)> {
    static WHOLE: LazyLock<HashMap<&str, (Field, u16)>> =
        LazyLock::new(|| ranked(COMMON, COMMON_RANK).collect());
    static OPEN: LazyLock<Vec<(&str, (Field, u16))>> = LazyLock::new(|| {
        WHOLE.iter().filter_map(|(name, found)| Some((name.strip_suffix('*')?, *found))).collect()
    });
    WHOLE.get(key).or_else(|| Some(&OPEN.iter().find(|(start, _)| key.starts_with(start))?.1)).copied()
}

pub(super) fn choose_among(candidates: &[&str]) -> String {
    let quoted: Vec<String> = candidates.iter().take(MOST_CANDIDATES).map(|name| excerpt(name)).collect();
    let (first, all) = (quoted.first().map_or("", String::as_str), quoted.join(" or "));
    format!("it may be {all}; name it under [site.fields], as in price = {{ column = {first} }}")
}

/// A name as the tables of dialects write it.
pub(super) fn key(name: &str) -> String {
    let name = name.trim_matches('"').to_lowercase();
    let name = name.strip_prefix("g:").unwrap_or(&name);
    // Google's `shipping(country:price)` lists the parts of its cells.
    let name = if name.starts_with("shipping") { name.split('(').next().unwrap_or(name) } else { name };
    name.chars().filter(|&letter| letter.is_alphanumeric() || matches!(letter, '€' | '£')).collect()
}

pub(super) fn sounds_like_price(name: &str) -> bool {
    let name = name.to_lowercase();
    PRICE_WORDS.split(' ').any(|word| name.contains(word))
}

/// Splits `priceeur` or `preisin€`.
fn without_currency(key: &str) -> (&str, Option<&'static str>) {
    let split = PRICE_WORDS.split(' ').find_map(|word| {
        let (name, rest) = key.split_at(key.rfind(word)? + word.len());
        let code = price::currency(rest).or_else(|| price::currency(rest.strip_prefix("in")?))?;
        Some((name, Some(code)))
    });
    split.unwrap_or((key, None))
}

fn ranked(table: Table, first: u16) -> impl Iterator<Item = (&'static str, (Field, u16))> {
    table.iter().flat_map(move |&(field, names)| {
        names.split(' ').zip(first..).map(move |(name, rank)| (name, (field, rank)))
    })
}
