//! XML as a stream of small trees, one per record, forgiving what shops' templates get wrong.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use crate::format::{Allowance, Guarded, read_error};
use crate::words::excerpt;
use crate::{Error, html};

/// Unclosed HTML tags in a description count towards this.
pub(crate) const MAX_DEPTH: usize = 256;
/// An OpenStreetMap relation may have 32,000 members.
const MAX_RECORD_PARTS: usize = 200_000;

#[derive(Default)]
pub(crate) struct Element {
    /// Lower case, without the prefix.
    pub name: String,
    pub prefix: String,
    pub attributes: Vec<(String, String)>,
    content: Vec<Node>,
}

enum Node {
    Text(String),
    Element(Element),
}

impl Element {
    pub fn new(tag: &BytesStart) -> Self {
        let (name, prefix) = tag.name().decompose();
        let mut attributes = tag.html_attributes();
        // The check for duplicates is quadratic.
        attributes.with_checks(false);
        let attributes = attributes.map_while(Result::ok).take(MAX_RECORD_PARTS);
        Self {
            name: name.into_inner().to_ascii_lowercase(),
            prefix: prefix.map_or("", |prefix| prefix.into_inner()).to_owned(),
            attributes: attributes
                .map(|pair| (pair.key.into_inner().to_owned(), html::unescape(&pair.value).into_owned()))
                .collect(),
            content: Vec::new(),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn children(&self) -> impl Iterator<Item = &Element> {
        self.content.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children().filter(move |child| child.name == name)
    }

    /// The text of the first child of this name that has any.
    pub fn field(&self, name: &str) -> Option<String> {
        self.all(name).find_map(Element::text)
    }

    /// All the text inside, trimmed, unless there is none.
    pub fn text(&self) -> Option<String> {
        self.trimmed().map(Cow::into_owned)
    }

    /// As [`Self::text`], without a copy where there is no markup inside.
    pub fn trimmed(&self) -> Option<Cow<'_, str>> {
        let text: Cow<str> = if let [Node::Text(only)] = &self.content[..] {
            only.trim().into()
        } else {
            let mut text = String::new();
            self.collect_text(&mut text);
            text.trim().to_owned().into()
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// Whether any text stands outside its children.
    pub fn has_own_text(&self) -> bool {
        self.content.iter().any(|node| matches!(node, Node::Text(text) if !text.trim().is_empty()))
    }

    /// The page that an RSS item or Atom entry stands for.
    pub fn link(&self) -> Option<String> {
        let mut links =
            self.all("link").filter(|link| link.attribute("rel").is_none_or(|rel| rel == "alternate"));
        links.find_map(|link| link.attribute("href").map(str::to_owned).or_else(|| link.text()))
    }

    fn collect_text(&self, text: &mut String) {
        for node in &self.content {
            match node {
                Node::Text(piece) => text.push_str(piece),
                Node::Element(element) => element.collect_text(text),
            }
        }
    }

    fn push_text(&mut self, piece: &str) {
        match self.content.last_mut() {
            Some(Node::Text(text)) => text.push_str(piece),
            _ => self.content.push(Node::Text(piece.to_owned())),
        }
    }
}

/// An element, or the reason why its markup cannot be trusted. Later records are unaffected.
pub(crate) type Record = Result<Element, String>;

pub(crate) struct Document<R> {
    /// The root's name and attributes, without its content.
    pub root: Element,
    /// The name of the element that was opened last outside the records.
    pub wrapper: String,
    input: BufReader<Guarded<R>>,
    allowance: Allowance,
    buffer: Vec<u8>,
    /// Open elements around the records.
    depth: usize,
    /// A record whose start tag ended an unclosed one.
    started: Option<Element>,
}

impl<R: Read> Document<R> {
    /// Reads UTF-8 as far as the root's start tag.
    pub fn open(reader: R) -> Result<Self, Error> {
        let allowance = Allowance::per_item();
        let mut input = BufReader::new(allowance.guard(reader));
        let mut buffer = Vec::new();
        let mut parser = parser(&mut input);
        let (root, depth) = loop {
            match next_event(&mut parser, &mut buffer)? {
                Event::Start(tag) => break (Element::new(&tag), 1),
                Event::Empty(tag) => break (Element::new(&tag), 0),
                Event::DocType(text) if text.contains("<!ENTITY") => {
                    return Err(Error::Limit("XML that declares entities of its own".into()));
                }
                Event::Eof => return Err(Error::Malformed("the XML holds no element".into())),
                _ => {}
            }
        };
        Ok(Self { root, wrapper: String::new(), input, allowance, buffer, depth, started: None })
    }

    /// The next element with one of these names, or `None` at the end of a complete document.
    pub fn next_record(&mut self, names: &[&str]) -> Result<Option<Record>, Error> {
        if let Some(record) = self.started.take() {
            return self.finish_record(record).map(Some);
        }
        let mut parser = parser(&mut self.input);
        self.allowance.renew();
        loop {
            let event = match next_event(&mut parser, &mut self.buffer) {
                // Caching plugins append notes after the root.
                Err(Error::Malformed(_)) if self.depth == 0 => return Ok(None),
                event => event?,
            };
            match event {
                Event::Start(tag) => {
                    let element = Element::new(&tag);
                    if names.contains(&element.name.as_str()) {
                        return self.finish_record(element).map(Some);
                    }
                    if self.depth > 0 || element.name == self.root.name {
                        self.depth += 1;
                    }
                    check_depth(self.depth)?;
                    self.wrapper = element.name;
                }
                Event::Empty(tag) => {
                    let element = Element::new(&tag);
                    if names.contains(&element.name.as_str()) {
                        return Ok(Some(Ok(element)));
                    }
                }
                Event::End(tag) if tag.local_name().into_inner().eq_ignore_ascii_case(&self.root.name) => {
                    self.depth = 0;
                }
                Event::End(_) if self.depth > 1 => self.depth -= 1,
                Event::Eof if self.depth == 0 => return Ok(None),
                Event::Eof => return Err(cut_short(&self.root)),
                _ => {}
            }
        }
    }

    fn finish_record(&mut self, record: Element) -> Result<Record, Error> {
        self.allowance.renew();
        let mut parser = parser(&mut self.input);
        let mut tree = Tree { record, open: Vec::new(), parts: 0 };
        let mut fault = None;
        loop {
            match next_event(&mut parser, &mut self.buffer)? {
                // Such a "tag" may have swallowed any number of real ones.
                Event::Start(tag) | Event::Empty(tag) if tag.contains('<') => {
                    fault = Some("a bare < stands in its text; write it as &lt;".to_owned());
                }
                Event::Start(tag) => {
                    let element = Element::new(&tag);
                    if tree.open.is_empty() && element.name == tree.record.name {
                        self.started = Some(element);
                        return Ok(Err(never_closed(&tree.record)));
                    }
                    tree.start(element)?;
                }
                Event::Empty(tag) => {
                    tree.start(Element::new(&tag))?;
                    tree.close_from(tree.open.len() - 1);
                }
                Event::End(tag) => {
                    let name = tag.local_name().into_inner();
                    let is_named = |element: &Element| element.name.eq_ignore_ascii_case(name);
                    if let Some(level) = tree.open.iter().rposition(is_named) {
                        tree.close_from(level);
                    } else if is_named(&tree.record) {
                        let fault = fault.or_else(|| tree.open.first().map(never_closed));
                        return Ok(fault.map_or(Ok(tree.record), Err));
                    } else if is_named(&self.root) {
                        self.depth = 0;
                        return Ok(Err(never_closed(&tree.record)));
                    }
                }
                // The indentation between an item's fields.
                Event::Text(text) if tree.open.is_empty() && text.trim_ascii().is_empty() => {}
                Event::Text(text) => tree.innermost().push_text(&text),
                Event::CData(text) => tree.innermost().push_text(&text),
                Event::GeneralRef(name) => match resolve_xml_entity(&name) {
                    Some(character) => tree.innermost().push_text(character),
                    None => tree.innermost().push_text(&html::unescape(&["&", &name, ";"].concat())),
                },
                Event::Eof => return Err(cut_short(&self.root)),
                _ => {}
            }
        }
    }
}

/// A record while it is being read.
struct Tree {
    record: Element,
    open: Vec<Element>,
    parts: usize,
}

impl Tree {
    fn innermost(&mut self) -> &mut Element {
        self.open.last_mut().unwrap_or(&mut self.record)
    }

    fn start(&mut self, element: Element) -> Result<(), Error> {
        self.parts += 1 + element.attributes.len();
        if self.parts > MAX_RECORD_PARTS {
            return Err(Error::Limit(format!(
                "one item of more than {MAX_RECORD_PARTS} XML elements and attributes"
            )));
        }
        self.open.push(element);
        check_depth(self.open.len())
    }

    fn close_from(&mut self, level: usize) {
        while self.open.len() > level
            && let Some(element) = self.open.pop()
        {
            self.innermost().content.push(Node::Element(element));
        }
    }
}

/// A parser remembers every unclosed tag, so each record gets a new one.
pub(crate) fn parser<R: BufRead>(input: R) -> quick_xml::Reader<R> {
    let mut parser = quick_xml::Reader::from_reader(input);
    let config = parser.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    parser
}

fn next_event<'b>(
    parser: &mut quick_xml::Reader<impl BufRead>,
    buffer: &'b mut Vec<u8>,
) -> Result<Event<'b>, Error> {
    buffer.clear();
    parser.read_event_into(buffer).map_err(|error| match error {
        quick_xml::Error::Io(error) => read_error(io::Error::new(error.kind(), error.to_string())),
        error => Error::Malformed(format!("the XML is broken or cut short: {error}")),
    })
}

fn check_depth(depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(Error::Limit(format!("XML nested more than {MAX_DEPTH} deep")));
    }
    Ok(())
}

fn never_closed(element: &Element) -> String {
    format!("the element {} is never closed", excerpt(&element.name))
}

fn cut_short(root: &Element) -> Error {
    Error::Malformed(format!("the XML is cut short: {}", never_closed(root)))
}
