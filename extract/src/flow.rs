//! A page's visible text as lines, with what its layout says about them.

use scraper::node::Element;
use scraper::{ElementRef, Node};

use crate::table::{self, Column, Header, Holds};
use crate::words::one_line;
use crate::{html, pattern};

/// Elements nested deeper than this count as equally close.
const MAX_DEPTH: f32 = 100.0;
/// A longer line is no dish or offer, and the patterns that read one are slow.
const MAX_LINE_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    pub text: String,
    /// How strongly it is parted from the line before; 0 on the same printed line.
    pub gap: f32,
    /// How much it stands out. In HTML: 0 plain, 1 bold or named as a title, 2 to 7 a heading.
    pub rank: f32,
    /// Where it stands in a table's row.
    pub column: f32,
    /// Struck out, or marked as a former price.
    pub struck: bool,
    /// Marked as a price.
    pub priced: bool,
    pub link: Option<String>,
    /// What the table's header says about its column.
    pub header: Option<Column>,
    /// It is part of that header.
    pub in_header: bool,
}

impl Line {
    pub fn holds(&self) -> Holds {
        self.header.as_ref().map_or(Holds::Unknown, |column| column.holds)
    }
}

#[derive(Clone, Copy, Default)]
struct Style<'a> {
    depth: f32,
    rank: f32,
    column: f32,
    struck: bool,
    priced: bool,
    raised: bool,
    link: Option<&'a str>,
    /// The table's place in `Writer::headers`.
    table: Option<usize>,
    in_header: bool,
}

/// The lines of an HTML page or of plain text.
pub(crate) fn of_text(text: &str) -> Vec<Line> {
    if text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('<') {
        return html::parse_text(text).map(|page| lines(page.root_element())).unwrap_or_default();
    }
    let filled = text.lines().map(str::trim).filter(|line| (1..=MAX_LINE_BYTES).contains(&line.len()));
    filled.map(|line| Line { text: line.to_owned(), gap: 1.0, ..Line::default() }).collect()
}

pub(crate) fn joined(lines: &[Line], separator: &str) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(separator)
}

pub(crate) fn lines(root: ElementRef) -> Vec<Line> {
    let mut writer = Writer::default();
    let mut open = vec![(root.children(), Style::default(), false, 0.0)];
    while let Some((children, style, block, cells)) = open.last_mut() {
        let Some(node) = children.next() else {
            writer.cross(style.depth, *block);
            open.pop();
            continue;
        };
        match node.value() {
            Node::Text(text) => writer.write(text, style),
            Node::Element(element) if element.name() == "br" => writer.break_line(style.depth + 1.0),
            Node::Element(element) if !is_unseen(element) => {
                let mut inner = styled(element, *style);
                if let Some(part) = ElementRef::wrap(node) {
                    writer.enter_table_part(part, &mut inner, cells);
                }
                let block = is_block(element);
                writer.cross(inner.depth, block);
                open.push((node.children(), inner, block, 0.0));
            }
            _ => {}
        }
    }
    writer.lines.retain(|line| line.text.len() <= MAX_LINE_BYTES);
    writer.lines
}

fn is_unseen(element: &Element) -> bool {
    matches!(
        element.name(),
        "head"
            | "script"
            | "style"
            | "noscript"
            | "template"
            | "svg"
            | "nav"
            | "select"
            | "textarea"
            | "iframe"
    )
}

fn is_block(element: &Element) -> bool {
    !matches!(
        element.name(),
        "span"
            | "b"
            | "strong"
            | "i"
            | "em"
            | "u"
            | "small"
            | "big"
            | "sup"
            | "sub"
            | "font"
            | "abbr"
            | "bdi"
            | "mark"
            | "time"
            | "data"
            | "img"
            | "wbr"
            | "s"
            | "del"
            | "strike"
            | "ins"
            | "meta"
    )
}

fn styled<'a>(element: &'a Element, outer: Style<'a>) -> Style<'a> {
    let class = element.attr("class").unwrap_or_default();
    let classed = |words: &regex::Regex| !class.is_empty() && words.is_match(class);
    let former = pattern!(
        r"(?i)(?:old|was|before|original|previous|f[oø]e?r)[-_]*pri[cs]|pri(?:ce|s)[-_]*(?:old|was|before)|line-through|strike"
    );
    let rank = match element.name().as_bytes() {
        [b'h', level @ b'1'..=b'6'] => f32::from(b'8' - level),
        b"b" | b"strong" | b"dt" | b"caption" | b"summary" => outer.rank.max(1.0),
        _ if classed(pattern!(r"(?i)(?:name|title|titel|titulo|nombre|navn|tittel)(?:\s|$)")) => {
            outer.rank.max(1.0)
        }
        _ => outer.rank,
    };
    let priced = classed(pattern!(r"(?i)(?:price|preis|precio|pris)(?:\s|$)"));
    Style {
        depth: (outer.depth + 1.0).min(MAX_DEPTH),
        rank,
        struck: outer.struck || matches!(element.name(), "s" | "del" | "strike") || classed(former),
        priced: priced || (outer.priced && !is_block(element)),
        raised: outer.raised || element.name() == "sup",
        link: element.attr("href").or(outer.link),
        ..outer
    }
}

#[derive(Default)]
struct Writer<'a> {
    headers: Vec<Header<'a>>,
    lines: Vec<Line>,
    /// What has come since the last text.
    between: Between,
}

#[derive(Default)]
struct Between {
    space: bool,
    /// The outermost tag passed, as a gap.
    tag: f32,
    block: bool,
    line_break: f32,
}

impl<'a> Writer<'a> {
    /// `cells` counts the columns that the row has filled so far.
    fn enter_table_part(&mut self, part: ElementRef<'a>, style: &mut Style, cells: &mut f32) {
        let header = style.table.map(|table| &self.headers[table]);
        match part.value().name() {
            "table" => {
                let header = Header::of(part);
                style.table = header.is_some().then_some(self.headers.len());
                self.headers.extend(header);
            }
            "tr" => {
                style.in_header = header.is_some_and(|header| header.row.id() == part.id());
                style.table = style.table.filter(|_| header.is_some_and(|header| header.fits(part)));
            }
            "td" | "th" => {
                style.column = *cells;
                *cells += table::span(part) as f32;
                match self.column(style).filter(|_| !style.in_header).map(|column| column.holds) {
                    Some(Holds::Name) => style.rank = style.rank.max(1.0),
                    Some(Holds::Price) => style.priced = true,
                    Some(Holds::FormerPrice) => style.struck = true,
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn column(&self, style: &Style) -> Option<&Column> {
        self.headers[style.table?].columns.get(style.column as usize)
    }

    fn cross(&mut self, depth: f32, block: bool) {
        self.between.tag = self.between.tag.max(MAX_DEPTH + 3.0 - depth);
        self.between.block |= block;
    }

    /// An empty line parts more than one break does, and a block more than either.
    fn break_line(&mut self, depth: f32) {
        let strength = if self.between.line_break > 0.0 { 2.6 } else { 2.3 };
        self.between.line_break = MAX_DEPTH + strength - depth;
    }

    fn write(&mut self, raw: &str, style: &Style) {
        let text = one_line(raw);
        self.between.space |= raw.starts_with(char::is_whitespace);
        if text.is_empty() {
            return;
        }
        let after = Between { space: raw.ends_with(char::is_whitespace), ..Between::default() };
        let between = std::mem::replace(&mut self.between, after);
        let gap = between.line_break.max(if between.block { between.tag } else { 0.0 });
        if let Some(last) = self.lines.last_mut().filter(|last| last.struck == style.struck) {
            let close = gap == 0.0 || (between.line_break == 0.0 && gap <= MAX_DEPTH + 4.0 - style.depth);
            if close && last.column == style.column && complete_amount(&mut last.text, &text) {
                return;
            }
            // Raised digits and letters after a word are footnotes or additive codes.
            if style.raised
                && gap == 0.0
                && pattern!(r"^\(?\w{1,2}(?:[, ]+\w{1,2})*\)?$").is_match(&text)
                && text != "kr"
            {
                self.between.space = true;
                return;
            }
            let restyled = last.rank != style.rank || last.priced != style.priced;
            if gap == 0.0 && !(restyled && pattern!(r"\pL{3}").is_match(tail(&last.text))) {
                let words_meet = between.tag > 0.0
                    && last.text.ends_with(|c: char| c.is_alphanumeric() || c == '€')
                    && text.starts_with(char::is_alphanumeric);
                if between.space || words_meet {
                    last.text.push(' ');
                }
                last.text.push_str(&text);
                return;
            }
        }
        let Style { rank, column, struck, priced, in_header, .. } = *style;
        self.lines.push(Line {
            header: self.column(style).cloned(),
            in_header,
            text,
            gap,
            rank,
            column,
            struck,
            priced,
            link: style.link.map(str::to_owned),
        });
    }
}

/// The end of a line, so that looking at a growing line takes constant time.
pub(crate) fn tail(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(40))..]
}

/// Joins `29` and a `90` from the next element into `29,90`.
fn complete_amount(line: &mut String, next: &str) -> bool {
    let fits = next.len() < 10
        && pattern!(r"^(?:[.,]?\d\d(?: ?(?:€|kr))?|[.,:][-–])$").is_match(next)
        && pattern!(r"(?:^|[^\d.,:])\d{1,4} ?[.,]?$").is_match(tail(line));
    if fits {
        line.truncate(line.trim_end_matches(['.', ',', ' ']).len());
        line.push(',');
        line.push_str(next.trim_start_matches(['.', ',', ':']));
    }
    fits
}
