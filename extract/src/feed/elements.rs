//! Feeds in XML: each item's elements and attributes, as a record.

use std::borrow::Cow;
use std::rc::Rc;

use super::dialect::Field;
use super::names::{Meaning, Names};
use super::outline::{Outline, google_prefix};
use super::record::{Record, Value};
use super::{Output, not_a_feed};
use crate::format::Text;
use crate::words::excerpt;
use crate::xml::{Document, Element};
use crate::{Context, Error, Source};

/// What a list of properties may state. A `Name` or `Price` among them is not the item's.
const PROPERTIES: [Field; 5] = [Field::Gtin, Field::Brand, Field::Model, Field::Size, Field::Colour];
/// [`Value::order`]: `g:id` beats Atom's `id`, which beats `media:id` and a property.
const GOOGLE: u8 = 0;
const UNPREFIXED: u8 = 1;
const OTHER: u8 = 2;

/// Whether XML lists products, judging by its beginning.
pub(crate) fn has_products(root: &Element, head: &str) -> bool {
    Outline::new(root, head, &[]).is_feed(root)
}

pub(super) fn read(text: Text, context: &Context, output: &mut Output) -> Result<(), Error> {
    let mut document = Document::open(text.body)?;
    let root = &document.root;
    if root.name == "html" {
        return Err(not_a_feed("it is an HTML page"));
    }
    let outline = Outline::new(root, &text.head, &context.columns);
    let (is_feed, root_name, dialect) = (outline.is_feed(root), excerpt(&root.name), outline.dialect);
    let is_zbozi = dialect.source == Source::Heureka
        && root.attributes.iter().any(|(_, value)| value.contains("zbozi.cz"));
    output.summary.source = if is_zbozi { Source::Zbozi } else { dialect.source };
    let google_prefix = google_prefix(root).unwrap_or("g").to_owned();
    let mut walk = Walk { names: Names::new(dialect, &context.columns), path: String::new(), google_prefix };
    let (mut item, mut has_price) = (outline.item, false);
    while let Some(element) = match &item {
        Some(name) => document.next_record(&[name])?,
        None => document.next_record(dialect.items)?,
    } {
        let element = match element {
            Ok(element) => element,
            Err(why) => {
                if is_feed || has_price {
                    output.item([Err(why)]);
                }
                continue;
            }
        };
        let parts = walk.parts(&element);
        let parent = Record::new(parts.values, None);
        let variants = parts.variants.into_iter().map(|variant| walk.parts(variant).values);
        let variants: Vec<Record> = variants.map(|values| Record::new(values, Some(&parent))).collect();
        let is_priced = parent.has_price() || variants.iter().any(Record::has_price);
        has_price |= is_priced;
        if is_priced {
            item.get_or_insert_with(|| element.name.clone());
        } else if !(is_feed || has_price) || document.wrapper.ends_with("categories") {
            // A list of something else may use the items' name.
            continue;
        }
        // Only the Czech feeds sell an item beside its variants.
        let is_sold = variants.is_empty() || dialect.source == Source::Heureka && parent.has_price();
        output.records(is_sold.then_some(&parent).into_iter().chain(&variants), dialect, context);
    }
    if has_price || is_feed && output.summary.items == 0 {
        output.summary.notes.extend(walk.names.missing_columns().filter(|_| has_price));
        return Ok(());
    }
    Err(match walk.names.why_no_price() {
        Some(why) => Error::Malformed(why),
        None => not_a_feed(&format!(
            "it is XML that starts with the element {root_name}, and no item has a price; \
             [site.fields] can name the element that holds it"
        )),
    })
}

/// What an item holds.
#[derive(Default)]
struct Parts<'a> {
    values: Vec<Value<'a>>,
    variants: Vec<&'a Element>,
}

struct Walk {
    names: Names,
    /// The names from the item down to the current element, such as `brand/name`.
    path: String,
    google_prefix: String,
}

impl Walk {
    fn parts<'a>(&mut self, item: &'a Element) -> Parts<'a> {
        let mut parts = Parts { values: Vec::with_capacity(16), variants: Vec::new() };
        self.inside(item, &mut parts);
        parts
    }

    fn inside<'a>(&mut self, element: &'a Element, parts: &mut Parts<'a>) {
        let length = self.path.len();
        for (name, text) in &element.attributes {
            self.step(name);
            add(&self.names.meanings(&self.path), OTHER, || Some(text.trim().into()), parts);
            self.path.truncate(length);
        }
        // Atom's other links lead to pictures and comments.
        for child in
            element.children().filter(|child| child.attribute("rel").is_none_or(|rel| rel == "alternate"))
        {
            self.step(&child.name);
            self.element(child, length, parts);
            self.path.truncate(length);
        }
    }

    /// `outer` is the length of the path before this element's name.
    fn element<'a>(&mut self, element: &'a Element, outer: usize, parts: &mut Parts<'a>) {
        let mut meanings = self.names.meanings(&self.path);
        // `<price type="old">` is `price_old`.
        if let Some(kind) = element.attribute("type") {
            let typed = self.names.meanings(&format!("{}/{kind}", self.path));
            meanings = if typed.is_empty() { meanings } else { typed };
        }
        let order = match element.prefix.as_str() {
            prefix if prefix == self.google_prefix => GOOGLE,
            "" => UNPREFIXED,
            _ => OTHER,
        };
        let has_children = element.children().next().is_some();
        match meanings.first().map(|meaning| meaning.field) {
            Some(Field::Prose) => {}
            Some(Field::Variant) => parts.variants.extend(has_children.then_some(element)),
            Some(Field::Group) if outer == 0 => {
                self.path.clear();
                self.inside(element, parts);
            }
            Some(Field::Shipping) if has_children => add(&meanings, order, || shipping_rate(element), parts),
            Some(field)
                if field.is_price()
                    && !has_children
                    && let Some(code) = element.attribute("currency") =>
            {
                let with_code = |text: Cow<'a, str>| match text.ends_with(|c: char| c.is_ascii_digit()) {
                    true if crate::price::currency(code).is_some() => format!("{text} {code}").into(),
                    _ => text,
                };
                add(&meanings, order, || element.trimmed().map(with_code), parts);
                self.inside(element, parts);
            }
            None if let Some((name, text)) = property(element) => {
                let meanings = self.names.meanings(&name);
                let is_allowed = |meaning: &&_| is_property(meaning, element);
                let allowed: Vec<_> = meanings.iter().filter(is_allowed).cloned().collect();
                add(&allowed, OTHER, || Some(text.clone()), parts);
            }
            field => {
                // A name may hold markup, but the children of anything else are fields of their own.
                if !has_children || field == Some(Field::Name) && element.has_own_text() {
                    add(&meanings, order, || element.trimmed(), parts);
                } else if field == Some(Field::Name) {
                    // One child for each language.
                    add(&meanings, order, || element.children().find_map(Element::trimmed), parts);
                }
                self.inside(element, parts);
            }
        }
    }

    fn step(&mut self, name: &str) {
        self.path.extend([if self.path.is_empty() { "" } else { "/" }, name]);
    }
}

fn is_property(meaning: &Rc<Meaning>, element: &Element) -> bool {
    PROPERTIES.contains(&meaning.field) || meaning.is_by_rule() || element.name == "field"
}

fn add<'a>(
    meanings: &[Rc<Meaning>],
    order: u8,
    text: impl Fn() -> Option<Cow<'a, str>>,
    parts: &mut Parts<'a>,
) {
    for meaning in meanings {
        let text = text().filter(|text| !text.is_empty());
        parts.values.extend(text.map(|text| Value { meaning: meaning.clone(), order, text }));
    }
}

/// `<param name="Colour">red</param>`, or `<PARAM><PARAM_NAME>Colour</PARAM_NAME><VAL>red</VAL></PARAM>`.
fn property(element: &Element) -> Option<(Cow<'_, str>, Cow<'_, str>)> {
    let child = |names: [&str; 2]| names.iter().find_map(|name| element.all(name).find_map(Element::trimmed));
    match element.attribute("name") {
        Some(name) if element.has_own_text() => Some((name.into(), element.trimmed()?)),
        _ => child(["param_name", "name"]).and_then(|name| Some((name, child(["val", "value"])?))),
    }
}

/// As a table would write it.
fn shipping_rate(element: &Element) -> Option<Cow<'_, str>> {
    let price = element.field("price").or_else(|| element.field("cost"))?;
    Some(format!("{}:::{price}", element.field("country").unwrap_or_default()).into())
}
