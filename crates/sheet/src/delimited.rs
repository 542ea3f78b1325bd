//! CSV and its relatives. Each row's own text is kept as it is, and the new cells are written after it.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};
use regex::{Captures, Regex};

use crate::table::Table;
use crate::{Added, Error, Filling, Grid, HEADINGS, unreadable};

/// Commas come last, and lose a tie, because they also turn up in prose.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_ROWS: usize = 200;
/// Follows the text. If it does not come back as a row of its own, an open quote has swallowed it.
const END: &str = "\u{1}";

pub(crate) struct Delimited {
    text: String,
    delimiter: char,
    encoding: Encoding,
    /// Each row's place in the text, without its line end, and its number of cells.
    rows: Vec<(Range<usize>, usize)>,
}

enum Encoding {
    Utf8,
    /// Also for a legacy encoding, which may lack an answer's characters. Excel needs the mark to read UTF-8.
    MarkedUtf8,
    Utf16,
}

impl Delimited {
    pub(crate) fn read(bytes: &[u8]) -> Result<(Self, Grid), Error> {
        let (text, encoding) = match str::from_utf8(bytes).ok().filter(|text| !text.contains(['\0', '\u{1a}'])) {
            Some(text) if text.starts_with('\u{feff}') => {
                (text.trim_start_matches('\u{feff}').to_owned(), Encoding::MarkedUtf8)
            }
            Some(text) => (text.to_owned(), Encoding::Utf8),
            None => {
                let is_wide = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
                (
                    ibid_parse::decode_text(bytes).map_err(unreadable)?,
                    if is_wide { Encoding::Utf16 } else { Encoding::MarkedUtf8 },
                )
            }
        };
        let delimiter = match text.strip_prefix("sep=").map(str::as_bytes) {
            Some(&[delimiter, b'\r' | b'\n', ..]) if delimiter.is_ascii() => delimiter,
            _ => sniff(&text),
        };
        let text = without_space_before_quotes(&text, delimiter)?;
        let ended = format!("{text}\n{END}");
        let (mut reader, mut record) = (reader(&ended, delimiter), StringRecord::new());
        let (mut grid, mut rows, mut start) = (Grid::new(), Vec::new(), 0);
        while reader.read_record(&mut record).map_err(unreadable)? && &record[0] != END {
            if record.iter().next_back().is_some_and(|last| last.ends_with(END)) {
                return Err(Error::OpenQuote(record.position().map_or(1, |position| position.line())));
            }
            let end = ended[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']).len();
            for (column, cell) in (0..).zip(&record).filter(|(_, cell)| !cell.trim().is_empty()) {
                grid.entry(rows.len() as u32).or_default().insert(column, cell.trim().to_owned());
            }
            rows.push((start..end, record.len()));
            start = end;
        }
        Ok((Self { text, delimiter: delimiter.into(), encoding, rows }, grid))
    }

    /// Whoever types a list of questions leaves their commas unquoted. Such a row has more cells than the headings.
    pub(crate) fn rejoin(&self, table: &mut Table) {
        let columns = table.header.and_then(|row| self.rows.get(row as usize)).map_or(1, |(_, cells)| *cells);
        for (row, question) in &mut table.questions {
            let Some((place, cells)) = self.rows.get(*row as usize).filter(|(_, cells)| *cells > columns) else {
                continue;
            };
            let record =
                reader(&self.text[place.clone()], self.delimiter as u8).records().flatten().next().unwrap_or_default();
            for piece in record.iter().skip(table.column as usize + 1).take(cells - columns) {
                if question.ends_with(['?', '？', '.', '。']) || piece.is_empty() {
                    break;
                }
                *question += &format!("{}{piece}", self.delimiter);
            }
        }
    }

    pub(crate) fn fill(&self, filling: &Filling) -> Vec<u8> {
        let first = filling.table.header.unwrap_or(0) as usize;
        let columns = self.rows.iter().skip(first).map(|(_, cells)| *cells).max().unwrap_or(1);
        let columns = filling.table.prepared.map_or(columns, |first| first as usize);
        let mut filled = String::new();
        if filling.table.header.is_none() {
            let headings: Vec<_> =
                (0..columns as u32).map(|own| if own == filling.table.column { "question" } else { "" }).collect();
            filled = headings.join(&self.delimiter.to_string()) + &self.cells(&HEADINGS.map(str::to_owned));
            filled += if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        }
        let nothing = Added::default();
        for (row, (place, cells)) in self.rows.iter().enumerate() {
            // Only prepared columns are cut off, and their cells hold no delimiter.
            let spare = if row >= first { cells.saturating_sub(columns) } else { 0 };
            filled += self.text[place.clone()].rsplitn(spare + 1, self.delimiter).last().unwrap_or_default();
            if row >= first {
                filled.extend(std::iter::repeat_n(self.delimiter, columns.saturating_sub(*cells)));
                filled += &self.cells(filling.added.get(&(row as u32)).unwrap_or(&nothing));
            }
        }
        filled += &self.text[self.rows.last().map_or(0, |(place, _)| place.end)..];
        match self.encoding {
            Encoding::Utf8 => filled.into_bytes(),
            Encoding::MarkedUtf8 => format!("\u{feff}{filled}").into_bytes(),
            Encoding::Utf16 => format!("\u{feff}{filled}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    fn cells(&self, added: &Added) -> String {
        let cell = |text: &String| {
            // A spreadsheet would run such a cell as a formula, quoted or not.
            let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            if text.contains([self.delimiter, ',', ';', '\t', '"', '\r', '\n']) {
                format!("{}\"{guard}{}\"", self.delimiter, text.replace('"', "\"\""))
            } else {
                format!("{}{guard}{text}", self.delimiter)
            }
        };
        added.iter().map(cell).collect()
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The delimiter that gives most rows the same number of cells. A list of questions has none, and its commas are prose.
fn sniff(text: &str) -> u8 {
    let sizes = |delimiter| -> Vec<usize> {
        reader(text, delimiter).records().take(SAMPLE_ROWS).flatten().map(|record| record.len()).collect()
    };
    let regular = |delimiter: &u8| {
        let sizes = sizes(*delimiter);
        let alike = |size: &usize| sizes.iter().filter(|other| *other == size).count();
        let most = sizes.iter().filter(|size| **size > 1).map(alike).max().unwrap_or(0);
        if most > 1 && most * 4 >= sizes.len() { most } else { 0 }
    };
    DELIMITERS.into_iter().rev().filter(|delimiter| regular(delimiter) > 0).max_by_key(regular).unwrap_or(b',')
}

/// People type `a, "b, c"`, where the space would keep the quotes from counting. Only such a cell is touched.
fn without_space_before_quotes(text: &str, delimiter: u8) -> Result<String, Error> {
    let breaks = [char::from(delimiter), '\n'];
    let delimiter = regex::escape(&breaks[0].to_string());
    let quoted = Regex::new(&format!(r#"(?m)(^|{delimiter}) *("(?:[^"]|"")*")"#)).map_err(unreadable)?;
    let mend = |found: &Captures| {
        if found[2].contains(breaks) { [&found[1], &found[2]].concat() } else { found[0].to_owned() }
    };
    Ok(quoted.replace_all(text, mend).into_owned())
}
