//! Rows for standard output and messages for standard error. Text from shops stays text in all of them.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::Path;

use anyhow::anyhow;
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use crate::usage::Usage;

/// A table is aligned this many rows at a time, which bounds its memory.
const BATCH: usize = 2000;
/// A longer cell overhangs its column, so that it does not widen every other row.
const WIDEST_COLUMN: usize = 64;

#[derive(clap::ValueEnum, Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table,
    Csv,
    Jsonl,
}

/// Prints rows as they come.
pub struct Rows {
    format: Format,
    columns: Vec<&'static str>,
    out: BufWriter<Stdout>,
    count: usize,
    batch: Vec<Vec<String>>,
    layout: Vec<Column>,
}

#[derive(Clone, Copy, Default)]
struct Column {
    width: usize,
    has_text: bool,
}

impl Rows {
    /// A row's other keys are left out, and a missing one is null.
    pub fn new(format: Format, columns: &[&'static str]) -> Self {
        let (out, layout) = (BufWriter::new(io::stdout()), vec![Column::default(); columns.len()]);
        Self { format, columns: columns.to_vec(), out, count: 0, batch: Vec::new(), layout }
    }

    pub fn push(&mut self, row: Map<String, Value>) -> io::Result<()> {
        if self.format == Format::Csv && self.count == 0 {
            writeln!(self.out, "{}", self.columns.join(","))?;
        }
        if self.batch.len() == BATCH {
            self.print_batch(false)?;
        }
        self.count += 1;
        let values = self.columns.iter().map(|column| row.get(*column).unwrap_or(&Value::Null));
        match self.format {
            Format::Table => self.batch.push(values.map(|value| plain(&text(value)).into_owned()).collect()),
            Format::Csv => writeln!(self.out, "{}", values.map(csv_cell).collect::<Vec<_>>().join(","))?,
            Format::Jsonl => {
                let fields = self.columns.iter().zip(values).map(|(key, value)| format!("\"{key}\":{value}"));
                let line = format!("{{{}}}", fields.collect::<Vec<_>>().join(","));
                writeln!(self.out, "{}", escape_for_terminal(line))?;
            }
        }
        Ok(())
    }

    /// Gives the number of rows.
    pub fn finish(mut self) -> io::Result<usize> {
        match self.format {
            Format::Table if self.count > 0 => self.print_batch(self.count == self.batch.len())?,
            Format::Csv if self.count == 0 => writeln!(self.out, "{}", self.columns.join(","))?,
            _ => {}
        }
        self.out.flush().map(|()| self.count)
    }

    /// `is_whole` says that no rows follow or went before, so empty columns can be left out.
    fn print_batch(&mut self, is_whole: bool) -> io::Result<()> {
        let mut rows = std::mem::take(&mut self.batch);
        for row in &rows {
            for (column, cell) in self.layout.iter_mut().zip(row) {
                column.width = column.width.max(cell.width().min(WIDEST_COLUMN));
                column.has_text |= !cell.chars().all(|c| c.is_ascii_digit() || c == '.');
            }
        }
        if self.count == rows.len() {
            for (column, name) in self.layout.iter_mut().zip(&self.columns) {
                if column.width > 0 || !is_whole {
                    column.width = column.width.max(name.len());
                }
            }
            rows.insert(0, self.columns.iter().map(|name| name.to_uppercase().replace('_', " ")).collect());
        }
        for row in &rows {
            let mut line = String::new();
            for (column, cell) in self.layout.iter().zip(row).filter(|(column, _)| column.width > 0) {
                let padding = " ".repeat(column.width.saturating_sub(cell.width()));
                line.extend(if column.has_text { [cell, &padding, "  "] } else { [&padding, cell, "  "] });
            }
            writeln!(self.out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// The fields of a `json!` object, as a row.
pub fn row(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

/// A value as a person reads it; null is empty.
pub fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" ").into(),
        other => other.to_string().into(),
    }
}

fn csv_cell(value: &Value) -> String {
    let text = text(value);
    let text = plain(&text);
    // A spreadsheet would run such a cell as a formula.
    let is_formula = !value.is_number() && text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    // Semicolons too, because they separate cells in much of Europe.
    if text.contains([',', ';', '"']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// Control characters, and those that reorder or break a line.
fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that is safe to show on a terminal.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let stand_in = |c: char| if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER };
    text.chars().map(|c| if steers_terminal(c) { stand_in(c) } else { c }).collect()
}

/// The same for text of many lines.
pub fn plain_lines(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// The same JSON value, with escapes for what JSON permits unescaped but a terminal acts on.
fn escape_for_terminal(json: String) -> String {
    if !json.contains(steers_terminal) {
        return json;
    }
    json.chars().fold(String::new(), |mut escaped, c| {
        if steers_terminal(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
        escaped
    })
}

/// A file, or else standard output, for bytes that are not text.
pub fn binary_sink(path: Option<&Path>) -> anyhow::Result<BufWriter<Box<dyn Write>>> {
    Ok(BufWriter::new(match path {
        Some(path) => Box::new(File::create(path).map_err(|error| {
            anyhow!("cannot write {}: {error}; name another file with -o", path.display())
        })?),
        None if io::stdout().is_terminal() => {
            return Err(Usage("this is not text for a terminal; name a file with -o FILE".into()).into());
        }
        None => Box::new(io::stdout()),
    }))
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes a line to standard error, which may be closed.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&message.to_string()));
}

/// An error with its causes, leaving out those that it already quotes.
pub fn one_line(error: &anyhow::Error) -> String {
    error.chain().skip(1).fold(error.to_string(), |line, cause| {
        let cause = cause.to_string();
        if line.contains(&cause) { line } else { format!("{line}: {cause}") }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_csv_cell_is_never_a_formula() {
        assert_eq!(csv_cell(&json!("=1+1")), "'=1+1");
        assert_eq!(csv_cell(&json!("\t@SUM(A1,\"x\")")), "\"' @SUM(A1,\"\"x\"\")\"");
        assert_eq!(csv_cell(&json!("tea;=1")), "\"tea;=1\"");
        assert_eq!(csv_cell(&json!(-3)), "-3");
    }

    #[test]
    fn text_cannot_steer_a_terminal() {
        assert_eq!(plain("a\u{1b}[2J\nb\u{202e}ø"), "a\u{fffd}[2J b\u{fffd}ø");
        let value = json!("a\u{9b}2J\u{202e}");
        let escaped = escape_for_terminal(value.to_string());
        assert!(escaped.is_ascii());
        assert_eq!(serde_json::from_str::<Value>(&escaped).unwrap(), value);
    }
}
