//! What the header row of an HTML table says about its columns.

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
    pub fn is_per_unit(&self) -> bool {
        holds(&self.title) == Holds::UnitPrice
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
            columns.extend(std::iter::repeat_n(Column { holds: holds(&title), title }, span(cell)));
        }
        settle_prices(&mut columns);
        let has = |holds| columns.iter().any(|column: &Column| column.holds == holds);
        match (has(Holds::Name), has(Holds::Price)) {
            (false, false) => return None,
            // Any of the other columns may then hold the name.
            (false, true) => {
                let details = columns.iter_mut().filter(|column| column.holds == Holds::Detail);
                details.for_each(|column| column.holds = Holds::Unknown);
            }
            (true, _) => {}
        }
        Some(Header { row, columns })
    }

    /// A row that a cell from above reaches into, or a heading across the table, does not follow the header.
    pub fn fits(&self, row: ElementRef) -> bool {
        row.child_elements().nth(1).is_some()
            && row.child_elements().map(span).sum::<usize>() == self.columns.len()
    }
}

/// Beside an offer's price, the plain price is the former one. With no other, a unit price is the price.
fn settle_prices(columns: &mut [Column]) {
    let is_offer =
        |column: &Column| pattern!(r"(?i)^(?:nå|tilbudspris|kampanjepris)\b|\bnå$").is_match(&column.title);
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
                r"(?i)^(?:\w*(?:pris|preise?)|precios?|prices?|pvp|importe|nå)\b|^(?:€|eur|euros?|kr|nok)\W*$"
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
