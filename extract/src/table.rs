//! What the header row of a table says about its columns.

use scraper::ElementRef;

use crate::pattern;
use crate::words::one_line;

/// Titles may stand in this many rows above the header.
const MAX_TITLE_ROWS: usize = 2;
const MAX_COLUMNS: usize = 50;
const MAX_TITLE_BYTES: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    Name,
    Price,
    FormerPrice,
    MemberPrice,
    UnitPrice,
    /// Text or numbers that are neither the name nor a price.
    Detail,
    /// Numbers that only look like prices, such as additive codes or a saving.
    Noise,
    Unknown,
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub holds: Holds,
    pub title: String,
}

impl Column {
    pub fn new(title: String) -> Self {
        Column { holds: holds(&title), title }
    }

    /// An amount in this column with the words that say what it is, if it is a member's or a unit price.
    pub fn explain(&self, amount: &str) -> Option<String> {
        match self.holds {
            Holds::MemberPrice => Some(format!("medlemspris {amount}")),
            _ if holds(&self.title) == Holds::UnitPrice => Some(format!("{} {amount}", self.title)),
            _ => None,
        }
    }
}

pub(crate) struct Header<'a> {
    pub row: ElementRef<'a>,
    pub columns: Vec<Column>,
}

impl<'a> Header<'a> {
    /// The table's first row, if it has no amounts and names a price or what is sold.
    pub fn of(table: ElementRef<'a>) -> Option<Self> {
        let rows = table.child_elements().flat_map(|part| part.child_elements());
        let mut rows = rows.filter(|row| row.value().name() == "tr").take(MAX_TITLE_ROWS + 1);
        let row = rows.find(|row| row.child_elements().nth(1).is_some())?;
        let mut columns = Vec::new();
        for cell in row.child_elements() {
            let title = one_line(&cell.text().take(10).collect::<Vec<_>>().join(" "));
            if title.len() > MAX_TITLE_BYTES
                || columns.len() > MAX_COLUMNS
                || pattern!(r"\d[.,](?:\d\d|-)(?:\s*(?:€|kr)|$)|\d ?€").is_match(&title)
            {
                return None;
            }
            columns.extend(std::iter::repeat_n(Column::new(title), span(cell)));
        }
        settle(&mut columns).then_some(Header { row, columns })
    }

    /// A row that a cell from above reaches into, or a heading across the table, does not follow the header.
    pub fn fits(&self, row: ElementRef) -> bool {
        row.child_elements().nth(1).is_some()
            && row.child_elements().map(span).sum::<usize>() == self.columns.len()
    }
}

/// Reads the titles of one header together, and says whether they name a price or what is sold.
pub(crate) fn settle(columns: &mut [Column]) -> bool {
    settle_prices(columns);
    let has = |holds| columns.iter().any(|column: &Column| column.holds == holds);
    let (has_name, has_price) = (has(Holds::Name), has(Holds::Price));
    // Without a column of names, any of the others may hold them.
    for column in columns.iter_mut().filter(|column| !has_name && column.holds == Holds::Detail) {
        column.holds = Holds::Unknown;
    }
    has_name || has_price
}

/// Beside an offer's price, the plain price is the former one. With no other, a unit price is the price.
fn settle_prices(columns: &mut [Column]) {
    let is_offer = |column: &Column| {
        pattern!(r"(?i)^(?:nå|tilbud|tilbudspris|kampanjepris)\b|\bnå$").is_match(&column.title)
    };
    let has_offer = columns.iter().any(is_offer);
    let has_price = columns.iter().any(|column| column.holds == Holds::Price);
    let has_unknown = columns.iter().skip(1).any(|column| column.holds == Holds::Unknown);
    for column in columns {
        column.holds = match column.holds {
            Holds::Price if has_offer && !is_offer(column) => Holds::FormerPrice,
            Holds::UnitPrice if !has_price && !has_unknown => Holds::Price,
            other => other,
        };
    }
}

pub(crate) fn span(cell: ElementRef) -> usize {
    cell.attr("colspan").and_then(|span| span.parse::<u8>().ok()).map_or(1, |span| span.max(1).into())
}

fn holds(title: &str) -> Holds {
    let kinds = [
        (
            Holds::FormerPrice,
            pattern!(r"(?i)^(?:før|ord(?:\.|inær)|normalpris|veil|statt|vorher|antes)|\bfør$"),
        ),
        (Holds::MemberPrice, pattern!(r"(?i)^(?:pris )?(?:for )?medlem")),
        (
            Holds::UnitPrice,
            pattern!(
                r"(?i)(?:enhets|kilo|kg|liter|jmf|jevnførings)[. -]*pris|(?:/|\bpe?r\b\.?) ?(?:kg|kilo|l|liter|enhet)\b"
            ),
        ),
        (
            Holds::Noise,
            pattern!(
                r"(?i)^(?:nr|no|nº|#|pos|art\.?-?nr|varenr|varenummer|ean|kcal|kj|du sparer|spar|besparelse)\W*$|^(?:al+[eé]rgen|zusatzst|kennzeich|kalorien|calor[ií]as|nährwert)"
            ),
        ),
        (
            Holds::Price,
            pattern!(
                r"(?i)^(?:\w*(?:pris|preise?)|precios?|prices?|pvp|importe|nå)\b|^(?:tilbud|€|eur|euros?|kr|nok)\W*$"
            ),
        ),
        (
            Holds::Name,
            pattern!(
                r"(?i)^(?:varer?|(?:vare|produkt)?navn|produkt(?:er|e)?|arti[ck]el|gerichte?|speisen?|getränke?|bezeichnung|name|platos?|productos?|nombre|dish)\W*$"
            ),
        ),
        (
            Holds::Detail,
            pattern!(
                r"(?i)^(?:mengde|størrelse|vekt|merknad|merke|kategori|butikk|kjede|gyldig|periode|beskrivelse|menge|beschreibung|zutaten|beilage|kategorie|descripci[oó]n|ingredientes|cantidad|categor[ií]a|description)\b"
            ),
        ),
    ];
    kinds.iter().find(|(_, titles)| titles.is_match(title)).map_or(Holds::Unknown, |(holds, _)| *holds)
}
