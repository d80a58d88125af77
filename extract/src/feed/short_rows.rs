//! Whether a row with too few cells lacks only its last ones. Some exporters leave out the empty cells at
//! a row's end, but a cell that is missing further left moves all later values into the wrong columns.

use super::dialect::Field;
use super::pricing::split_currency;
use crate::price;

/// What a cell looks like, as bits, so that a column can allow several.
type Looks = u8;
const ADDRESS: Looks = 1;
const NUMBER: Looks = 2;
const MONEY: Looks = 4;
const TEXT: Looks = 8;
/// So many whole rows show what the columns hold.
const SAMPLE_ROWS: usize = 100;

struct Column {
    field: Option<Field>,
    /// What its name leads one to expect, and what whole rows have held.
    expected: Looks,
    seen: Looks,
}

impl Column {
    fn fits(&self, look: Looks) -> bool {
        // A name that allows anything says less than the rows do.
        let is_open = self.expected & (NUMBER | TEXT) == NUMBER | TEXT;
        look & if is_open && self.seen != 0 { self.seen } else { self.expected | self.seen } != 0
    }

    fn holds_price(&self) -> bool {
        self.field.is_some_and(|field| field <= Field::WasPrice)
    }
}

pub(super) struct ShortRows {
    columns: Vec<Column>,
    sampled: usize,
    writes_empty_ends: bool,
}

impl ShortRows {
    /// Takes each column's field, and whether its name sounds like a price.
    pub fn new(columns: impl Iterator<Item = (Option<Field>, bool)>) -> Self {
        let column = |(field, may_be_price)| {
            let expected = match field {
                Some(field) if field <= Field::WasPrice => NUMBER | MONEY,
                Some(Field::Url | Field::Image) => ADDRESS,
                Some(Field::Gtin | Field::VatRate) => NUMBER,
                Some(Field::Shipping) => NUMBER | MONEY | TEXT,
                Some(Field::Name | Field::Brand | Field::Condition | Field::Colour | Field::Currency) => TEXT,
                Some(Field::Prose | Field::Availability | Field::SalePeriod) => TEXT,
                Some(_) => NUMBER | TEXT,
                None if may_be_price => NUMBER | MONEY | TEXT,
                None => ADDRESS | NUMBER | TEXT,
            };
            Column { field, expected, seen: 0 }
        };
        Self { columns: columns.map(column).collect(), sampled: 0, writes_empty_ends: false }
    }

    pub fn saw_whole(&mut self, cells: &[&str]) {
        self.writes_empty_ends |= cells[self.columns.len() - 1].is_empty();
        if self.sampled < SAMPLE_ROWS {
            self.sampled += 1;
            self.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.seen |= look(cell));
        }
    }

    pub fn is_in_place(&self, cells: &[&str]) -> bool {
        if self.writes_empty_ends || cells.last().is_some_and(|cell| cell.is_empty()) {
            return false;
        }
        let missing = self.columns.len() - cells.len();
        // A cell that fits no column further right shows that nothing before it has moved.
        let mut is_pinned = false;
        for (at, look) in cells.iter().map(|cell| look(cell)).enumerate().rev().filter(|(_, look)| *look != 0)
        {
            let own = &self.columns[at];
            let others = || self.columns[at + 1..=at + missing].iter().filter(|other| other.fits(look));
            is_pinned |= others().next().is_none();
            // An item must have a price, so a lone amount is rather that than a sale or former price.
            let is_the_price = own.field == Some(Field::Price) && others().all(Column::holds_price);
            let moves_a_price = own.holds_price() || others().any(Column::holds_price);
            if !own.fits(look) || moves_a_price && !is_pinned && !is_the_price {
                return false;
            }
        }
        true
    }
}

fn look(cell: &str) -> Looks {
    match () {
        () if cell.is_empty() => 0,
        () if cell.starts_with("http") || cell.starts_with('/') => ADDRESS,
        () if price::machine(cell).is_none() => TEXT,
        () if split_currency(cell).1.is_some() => MONEY,
        () => NUMBER,
    }
}
