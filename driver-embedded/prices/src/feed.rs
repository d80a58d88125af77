//! From the events of XML to items.

use heapless::Vec;

use crate::item::{Item, Order};
use crate::names::{Dialect, Field, Meaning, Path};
use crate::watched::{Matches, Watched};
use crate::xml::{Event, Text, name_hash, split_prefix};
use crate::{Error, Found, gtin};

/// Unclosed HTML tags in a description count towards this.
const MAX_DEPTH: usize = 256;

/// The start tag that was read last.
struct Tag {
    name: u32,
    /// The path with this element in it.
    path: Path,
    role: Role,
    order: Order,
    /// Its `currency` attribute.
    currency: Text,
}

#[derive(Clone, Copy)]
enum Role {
    Root,
    Item,
    Field(Meaning),
    Other,
}

pub struct Feed<'a> {
    watched: Watched<'a>,
    now: Option<i64>,
    is_slovak: bool,
    outdated_at: Option<i64>,
    /// The root's name, once it is known.
    root: Option<u32>,
    is_root_open: bool,
    dialect: Dialect,
    google_prefix: u32,
    /// The name of the first item that had a price.
    priced_name: Option<u32>,
    tag: Tag,
    /// The text since `tag`, while that is a field without children.
    text: Option<Text>,
    /// The name of the item that is open.
    item_name: Option<u32>,
    item: Item,
    /// The open elements inside the item, each with the length of the path before it.
    open: Vec<u32, MAX_DEPTH>,
    path_lengths: [u8; MAX_DEPTH],
    path: Path,
    /// How many elements are open around the variant that is being read.
    variant_depth: Option<usize>,
    in_variants: Matches,
    /// What the open `PARAM` stands for.
    property: Option<Meaning>,
}

impl<'a> Feed<'a> {
    pub fn new(watched: Watched<'a>, url: &str, now: Option<i64>) -> Self {
        Self {
            watched,
            now,
            is_slovak: is_slovak(url.as_bytes()) == Some(true),
            outdated_at: None,
            root: None,
            is_root_open: false,
            dialect: Dialect::Merchant,
            google_prefix: name_hash(b"g"),
            priced_name: None,
            tag: Tag {
                name: 0,
                path: Path::default(),
                role: Role::Other,
                order: Order::Other,
                currency: Text::default(),
            },
            text: None,
            item_name: None,
            item: Item::default(),
            open: Vec::new(),
            path_lengths: [0; MAX_DEPTH],
            path: Path::default(),
            variant_depth: None,
            in_variants: 0,
            property: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.root.is_some() && !self.is_root_open && self.item_name.is_none()
    }

    pub fn found(&self) -> Result<&[Found], Error> {
        match self.priced_name {
            _ if self.root.is_some() && !self.has_ended() => Err(Error::CutShort),
            Some(_) => Ok(self.watched.found()),
            None => Err(Error::NotAFeed),
        }
    }

    pub fn outdated_at(&self) -> Option<i64> {
        self.outdated_at
    }

    pub fn read(&mut self, event: Event) -> Result<(), Error> {
        match event {
            Event::Open(name) => self.start_tag(name)?,
            Event::Attribute(name, value) => self.attribute(name, value),
            Event::Opened { is_sound: false, .. } if self.item_name.is_some() => self.item.is_in_doubt = true,
            Event::Opened { is_empty, .. } => {
                self.enter()?;
                if is_empty {
                    self.close(self.tag.name);
                }
            }
            Event::Close(name) => self.close(name_hash(split_prefix(name).1)),
            Event::Text(bytes) => match &mut self.text {
                Some(text) => text.extend(bytes),
                // Only spaces and a byte order mark may come first.
                None if self.root.is_none()
                    && !bytes.iter().all(|byte| b" \t\r\n\xef\xbb\xbf".contains(byte)) =>
                {
                    return Err(Error::NotAFeed);
                }
                None => {}
            },
        }
        Ok(())
    }

    fn start_tag(&mut self, name: &[u8]) -> Result<(), Error> {
        let (prefix, local) = split_prefix(name);
        let is = |names: &[&str]| names.iter().any(|name| local.eq_ignore_ascii_case(name.as_bytes()));
        let (name, path) = (name_hash(local), self.path.with(local));
        let items: &[&str] =
            if self.dialect == Dialect::Merchant { &["item", "entry"] } else { &["shopitem"] };
        self.text = None;
        if self.open.is_empty() && self.item_name == Some(name) {
            self.end_item(false);
        }
        let role = match self.item_name {
            Some(_) => path.meaning(self.dialect).map_or(Role::Other, Role::Field),
            None if self.root.is_none() => {
                self.dialect = match is(&["shop"]) {
                    true => Dialect::Heureka,
                    false if is(&["rss", "feed", "rdf"]) => Dialect::Merchant,
                    false => return Err(Error::NotAFeed),
                };
                self.root = Some(name);
                Role::Root
            }
            None if self.root == Some(name) => Role::Root,
            None if self.priced_name.map_or(is(items), |priced| priced == name) => {
                self.item_name = Some(name);
                Role::Item
            }
            None => Role::Other,
        };
        self.is_root_open |= matches!(role, Role::Root);
        let order = match prefix {
            _ if name_hash(prefix) == self.google_prefix => Order::Google,
            [] => Order::Unprefixed,
            _ => Order::Other,
        };
        let path = match role {
            Role::Item => Path::default(),
            Role::Field(Meaning { field: Field::Group | Field::Variant, .. }) if self.path.length() == 0 => {
                Path::default()
            }
            _ => path,
        };
        self.tag = Tag { name, path, role, order, currency: Text::default() };
        Ok(())
    }

    fn attribute(&mut self, name: &[u8], value: &Text) {
        let holds = |part: &[u8]| value.start().windows(part.len()).any(|window| window == part);
        if let Role::Root = self.tag.role {
            if self.dialect == Dialect::Heureka && holds(b"zbozi.cz") {
                self.dialect = Dialect::Zbozi;
            } else if name.starts_with(b"xmlns") && holds(b"base.google.com/ns/1.0") {
                self.google_prefix = name_hash(name.get(6..).unwrap_or_default());
            }
        }
        if self.item_name.is_none() {
            return;
        }
        let decides_price =
            |path: &Path| path.meaning(self.dialect).is_some_and(|it| it.field <= Field::Currency);
        match name {
            b"currency" => self.tag.currency = value.clone(),
            // `<price type="old">` is not the price, and `<field name="sale_price">` may be.
            b"type" | b"rel" => {
                self.item.is_in_doubt |=
                    decides_price(&self.tag.path) || decides_price(&self.tag.path.with(value.start()));
            }
            b"name" if self.tag.name == name_hash(b"field") => {
                self.item.is_in_doubt |= decides_price(&Path::default().with(value.start()));
            }
            _ => {}
        }
        if let Some(meaning) =
            self.tag.path.with(name.strip_prefix(b"g:").unwrap_or(name)).meaning(self.dialect)
        {
            self.add(meaning, Order::Other, value);
        }
    }

    /// The start tag is complete.
    fn enter(&mut self) -> Result<(), Error> {
        if self.item_name.is_none() || matches!(self.tag.role, Role::Item) {
            return Ok(());
        }
        let depth = self.open.len();
        self.open.push(self.tag.name).map_err(|_| Error::Malformed)?;
        self.path_lengths[depth] = self.path.length();
        self.path = self.tag.path.clone();
        // Outside the Czech feeds, only the variants of such an item are sold.
        self.item.is_in_doubt |= self.variant_depth.is_some() && self.dialect == Dialect::Merchant;
        if let Role::Field(meaning) = self.tag.role {
            self.text = Some(Text::default());
            self.variant_depth = self.variant_depth.or((meaning.field == Field::Variant).then_some(depth));
        }
        Ok(())
    }

    fn close(&mut self, name: u32) {
        if let Some(depth) = self.open.iter().rposition(|&open| open == name) {
            if let (Some(mut text), Role::Field(meaning)) = (self.text.take(), self.tag.role) {
                if meaning.field.is_price() && text.start().last().is_some_and(u8::is_ascii_digit) {
                    text.push(b' ');
                    text.extend(self.tag.currency.start());
                }
                self.add(meaning, self.tag.order, &text);
            }
            self.open.truncate(depth);
            self.path.truncate(self.path_lengths[depth]);
            self.variant_depth = self.variant_depth.filter(|&variant| variant < depth);
            self.property = self.property.filter(|_| self.path.length() > 0);
        } else if self.item_name == Some(name) {
            self.end_item(self.open.is_empty());
        } else if self.root == Some(name) {
            self.is_root_open = false;
            self.end_item(false);
        }
    }

    fn add(&mut self, meaning: Meaning, order: Order, text: &Text) {
        match (meaning.field, self.variant_depth) {
            (Field::Id, Some(_)) => self.in_variants |= self.watched.matches(text.whole(), None),
            (Field::Gtin, Some(_)) => {
                self.in_variants |= self.watched.matches(None, text.whole().and_then(gtin::first))
            }
            (_, Some(_)) => {}
            (Field::PropertyName, _) => {
                self.property = Path::default().with(text.start()).meaning(self.dialect)
            }
            (Field::PropertyValue, _) => {
                if let Some(gtin) = self.property.filter(|property| property.field == Field::Gtin) {
                    self.item.add(gtin, Order::Other, text);
                }
            }
            _ => self.item.add(meaning, order, text),
        }
    }

    fn end_item(&mut self, is_closed: bool) {
        let item = &self.item;
        if item.has_price() && is_closed {
            self.priced_name = self.item_name;
        }
        let matches = self.watched.matches(item.id(), item.gtin());
        if matches != 0 && !item.is_hidden {
            let national = match self.dialect {
                Dialect::Merchant => None,
                Dialect::Heureka if item.url_start().and_then(is_slovak).unwrap_or(self.is_slovak) => {
                    Some(*b"EUR")
                }
                _ => Some(*b"CZK"),
            };
            let price = item.price(national, self.now).filter(|_| is_closed);
            self.watched.note(matches, price.map_or(Found::NoPrice, Found::Price));
            let changes = self.now.and_then(|now| item.changes_after(now));
            self.outdated_at = self.outdated_at.into_iter().chain(changes).min();
        }
        self.watched.note(self.in_variants, Found::NoPrice);
        self.open.clear();
        self.path.truncate(0);
        (self.item_name, self.item, self.text) = (None, Item::default(), None);
        (self.variant_depth, self.in_variants) = (None, 0);
    }
}

/// `None` if the address names no host.
fn is_slovak(url: &[u8]) -> Option<bool> {
    let mut parts = url.split(|byte| b"/?#".contains(byte));
    let (scheme, gap, authority) = (parts.next()?, parts.next()?, parts.next()?);
    let host = authority.rsplit(|&byte| byte == b'@').next()?.split(|&byte| byte == b':').next()?;
    let is_slovak = host.last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b".sk"));
    (gap.is_empty() && matches!(scheme, [] | [.., b':'])).then_some(is_slovak)
}
