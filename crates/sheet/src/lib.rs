//! A questionnaire: finds the questions in a CSV or xlsx file, and adds three columns without disturbing the rest.

mod delimited;
mod table;
#[cfg(test)]
mod tests;
mod workbook;
mod worksheet;

use std::collections::BTreeMap;

use delimited::Delimited;
use table::Table;
use workbook::Workbook;

const HEADINGS: [&str; 3] = ["answer", "source", "status"];
const MAX_QUESTIONS: usize = 5000;

/// What goes under [`HEADINGS`] in one row.
pub type Added = [String; 3];

/// The cells that hold something, by row and column, both from 0.
type Grid = BTreeMap<u32, BTreeMap<u32, String>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the file cannot be read ({0}); save it again as CSV or xlsx")]
    Unreadable(String),
    #[error("a quotation mark in line {0} is never closed; close it, and double any that is part of the text")]
    OpenQuote(u64),
    #[error("no column of questions was found; head it `Question` or `问题`, or name it with the option `column`")]
    NoQuestions,
    #[error("no column is headed `{0}` and has questions below; check the option `column`")]
    NoSuchColumn(String),
    #[error("the questions begin in the first row; insert a row of headings above them")]
    NoHeadings,
    #[error("the file has {0} questions; split it into files of at most {MAX_QUESTIONS}")]
    TooMany(usize),
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(cause.to_string())
}

pub struct Questionnaire<'a> {
    file: File<'a>,
    /// With the number of its sheet.
    tables: Vec<(usize, Table)>,
}

enum File<'a> {
    Delimited(Delimited),
    Workbook(Workbook<'a>),
}

impl<'a> Questionnaire<'a> {
    /// `column` is the heading of the questions, where the user has named it.
    pub fn read(bytes: &'a [u8], column: Option<&str>) -> Result<Self, Error> {
        let (file, grids) = if bytes.starts_with(b"PK\x03\x04") {
            Workbook::read(bytes).map(|(workbook, grids)| (File::Workbook(workbook), grids))?
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(unreadable("it is an old xls file, or has a password"));
        } else {
            Delimited::read(bytes).map(|(delimited, grid)| (File::Delimited(delimited), vec![grid]))?
        };
        let mut tables = table::find(&grids, column);
        if let File::Delimited(delimited) = &file {
            tables.iter_mut().for_each(|(_, table)| delimited.rejoin(table));
        }
        match tables.iter().map(|(_, table)| table.questions.len()).sum() {
            0 => Err(column.map_or(Error::NoQuestions, |name| Error::NoSuchColumn(name.to_owned()))),
            count if count > MAX_QUESTIONS => Err(Error::TooMany(count)),
            _ if matches!(file, File::Workbook(_)) && tables.iter().any(|(_, table)| table.header.is_none()) => {
                Err(Error::NoHeadings)
            }
            _ => Ok(Self { file, tables }),
        }
    }

    pub fn is_workbook(&self) -> bool {
        matches!(self.file, File::Workbook(_))
    }

    /// The names of the visible sheets in which no questions were found.
    pub fn sheets_left_alone(&self) -> Vec<String> {
        let File::Workbook(workbook) = &self.file else { return Vec::new() };
        let others =
            workbook.names.iter().enumerate().filter(|(own, _)| self.tables.iter().all(|(sheet, _)| sheet != own));
        others.map(|(_, name)| name.clone()).collect()
    }

    pub fn questions(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().flat_map(|(_, table)| table.questions.values().map(String::as_str))
    }

    /// The file with the new columns. `rows` are in the order of the questions.
    pub fn fill(&self, rows: impl IntoIterator<Item = Added>) -> Result<Vec<u8>, Error> {
        let mut rows = rows.into_iter();
        let fillings = self.tables.iter().map(|(sheet, table)| {
            let mut added: BTreeMap<u32, Added> = table.questions.keys().copied().zip(&mut rows).collect();
            added.extend(table.header.map(|row| (row, HEADINGS.map(str::to_owned))));
            (*sheet, Filling { table, added })
        });
        let fillings: BTreeMap<usize, Filling> = fillings.collect();
        match &self.file {
            File::Delimited(delimited) => Ok(delimited.fill(fillings.get(&0).ok_or(Error::NoQuestions)?)),
            File::Workbook(workbook) => workbook.fill(&fillings),
        }
    }
}

/// What one sheet gains, by row.
struct Filling<'a> {
    table: &'a Table,
    added: BTreeMap<u32, Added>,
}
