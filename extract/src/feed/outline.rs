//! Which element of an XML document is its item, judged by the document's beginning.

use quick_xml::events::{BytesStart, Event};

use super::dialect::{DIALECTS, Dialect, Field, MERCHANT, PLAIN};
use super::names::Names;
use crate::xml::{self, Element};

pub(super) struct Outline {
    pub dialect: &'static Dialect,
    /// The name of the items, if some with a price come early enough to tell.
    pub item: Option<String>,
}

/// An element that is open, or all that were like it.
#[derive(Default)]
struct Seen {
    name: String,
    depth: usize,
    count: usize,
    is_group: bool,
    has_name: bool,
    has_price: bool,
}

impl Outline {
    pub fn new(root: &Element, head: &str, columns: &[(String, String)]) -> Self {
        let by_root = DIALECTS.iter().find(|dialect| dialect.roots.contains(&root.name.as_str()));
        let dialect = by_root.unwrap_or(&PLAIN);
        let elements = elements(head, &mut Names::new(dialect, columns));
        let priced = || elements.iter().filter(|seen| seen.has_price);
        let is_among = |seen: &Seen, names: &[&str]| names.contains(&seen.name.as_str());
        if let Some(dialect) = by_root
            && let Some(own) = elements.iter().find(|seen| is_among(seen, dialect.items))
        {
            return Self {
                dialect,
                item: priced().any(|seen| seen.name == own.name).then(|| own.name.clone()),
            };
        }
        // Around the items stands the shop, once. Inside them stand options, which have prices too.
        let named = priced().filter(|seen| seen.has_name || is_among(seen, PLAIN.items));
        match named.min_by_key(|seen| (!is_among(seen, PLAIN.items), seen.count == 1, seen.depth)) {
            Some(item) => Self { dialect: &PLAIN, item: Some(item.name.clone()) },
            None => Self { dialect, item: None },
        }
    }

    /// RSS and Atom also carry articles, and a shop's own root element may stand for anything.
    pub fn is_feed(&self, root: &Element) -> bool {
        let is_telling = !self.dialect.roots.is_empty() && self.dialect.source != MERCHANT.source;
        self.item.is_some() || is_telling || google_prefix(root).is_some()
    }
}

pub(super) fn google_prefix(root: &Element) -> Option<&str> {
    let (name, _) = root.attributes.iter().find(|(_, value)| value.contains("base.google.com/ns/1.0"))?;
    Some(name.strip_prefix("xmlns")?.trim_start_matches(':'))
}

/// The elements below the root, by name, as far as the text can be read.
fn elements(head: &str, names: &mut Names) -> Vec<Seen> {
    let (mut open, mut all) = (Vec::<Seen>::new(), Vec::<Seen>::new());
    let mut close_from = |open: &mut Vec<Seen>, level: usize| {
        for seen in open.drain(level..).filter(|seen| seen.depth > 0 && !seen.is_group) {
            match all.iter_mut().find(|known| known.name == seen.name) {
                Some(known) => {
                    known.count += 1;
                    known.has_name |= seen.has_name;
                    known.has_price |= seen.has_price;
                }
                None => all.push(seen),
            }
        }
    };
    let mut parser = xml::parser(head.as_bytes());
    while open.len() < xml::MAX_DEPTH {
        match parser.read_event() {
            Ok(Event::Start(tag)) => start(&tag, &mut open, names),
            Ok(Event::Empty(tag)) => {
                let level = open.len();
                start(&tag, &mut open, names);
                close_from(&mut open, level);
            }
            Ok(Event::End(tag)) => {
                let name = tag.local_name().into_inner();
                if let Some(level) = open.iter().rposition(|seen| seen.name.eq_ignore_ascii_case(name)) {
                    close_from(&mut open, level);
                }
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    close_from(&mut open, 0);
    all
}

fn start(tag: &BytesStart, open: &mut Vec<Seen>, names: &mut Names) {
    let element = Element::new(tag);
    let is_group = matches!(names.field(&element.name), Some(Field::Group | Field::Variant));
    let mut mark = |owner: &mut Seen, name: &str| {
        owner.has_name |= names.field(name) == Some(Field::Name);
        owner.has_price |= names.may_be_price(name);
    };
    if let Some(owner) = open.iter_mut().rfind(|seen| !seen.is_group) {
        mark(owner, element.attribute("name").filter(|_| element.name == "field").unwrap_or(&element.name));
    }
    let mut seen = Seen { depth: open.len(), count: 1, is_group, ..Seen::default() };
    element.attributes.iter().for_each(|(name, _)| mark(&mut seen, name));
    open.push(Seen { name: element.name, ..seen });
}
