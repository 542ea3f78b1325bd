//! Finds tables, by their rules or by how their text lines up, and decides which rows name the columns.

mod aligned;
mod grid;
mod records;
mod ruled;

pub use self::aligned::aligned;
pub use self::grid::mend;
pub use self::ruled::ruled;
use crate::Element;
use crate::geometry::{Rect, share};
use crate::sheet::Span;
use crate::text::{is_figure, join_line};

/// Longer text, in Latin letters, is not the name of a column.
const LONGEST_NAME: usize = 100;

#[derive(Debug, Clone, Default, PartialEq)]
struct Cell {
    text: String,
    bold: bool,
    /// It is part of a merged cell that starts further left, or further up.
    joins_left: bool,
    joins_above: bool,
}

impl Cell {
    fn add(&mut self, line: &Span) {
        self.bold = line.bold && (self.bold || self.text.is_empty());
        join_line(&mut self.text, &line.text);
    }

    /// A figure other than a year, which can name a column.
    fn is_value(&self) -> bool {
        let is_year = |part: &str| part.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        let dated = self.text.split(['-', '–', '/', '^']).next().is_some_and(is_year) && self.text.len() < 10;
        is_figure(&self.text) && !dated
    }
}

#[derive(Debug, Clone)]
pub struct Table {
    pub rect: Rect,
    /// Its place in the order of drawing.
    order: u32,
    /// Rows merged across all columns above the header, such as a title.
    captions: Vec<String>,
    header: Vec<String>,
    /// How many of `rows` make up `header`.
    header_rows: usize,
    rows: Vec<Vec<Cell>>,
    /// Its boxes are a form's, which keep to no columns.
    is_form: bool,
}

fn filled(row: &[Cell]) -> impl Iterator<Item = &Cell> {
    row.iter().filter(|cell| !cell.text.is_empty() && !cell.joins_left)
}

impl Table {
    /// `rows` all have the same length.
    fn new(rect: Rect, order: u32, mut rows: Vec<Vec<Cell>>) -> Self {
        let starts_here = |cell: &Cell| !(cell.text.is_empty() || cell.joins_left || cell.joins_above);
        rows.retain(|row| row.iter().any(starts_here));
        for column in (0..rows.first().map_or(0, Vec::len)).rev() {
            if !rows.iter().any(|row| starts_here(&row[column])) {
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        let is_caption = |row: &&Vec<Cell>| row.len() > 1 && filled(row).count() == 1 && row[row.len() - 1].joins_left;
        let count = rows.iter().take_while(|row| is_caption(row) && !row[0].text.is_empty()).count();
        let captions = rows.drain(..count).map(|row| row[0].text.clone()).collect();
        let merged = share(rows.iter().flatten(), |cell| cell.joins_left);
        let is_form = merged > 0.35 && !rows.iter().any(|row| filled(row).count() * 5 >= row.len() * 4);
        let header_rows = if is_form { 0 } else { header_rows(&rows) };
        Self { rect, order, captions, header: names(&rows[..header_rows]), header_rows, rows, is_form }
    }

    fn columns(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    pub fn placeholder(&self) -> Span {
        let (rect, first) = (self.rect, self.order);
        Span { rect, baseline: rect.top, size: 1.0, first, last: first, ..Span::default() }
    }

    /// Takes the header of the table that ends the page before, if this is the rest of that table.
    pub fn continue_from(&mut self, before: &Table) {
        let alike = self.columns() == before.columns()
            && self.captions.is_empty()
            && (self.rect.width() - before.rect.width()).abs() < 0.2 * before.rect.width();
        let own = &self.rows[..self.header_rows];
        let has_values = |column: usize| self.rows.iter().any(|row| row[column].is_value());
        let names_values = own.first().is_some_and(|row| {
            filled(row).all(|cell| cell.bold)
                || (0..row.len()).any(|column| has_values(column) && row[column].text.chars().count() > 3)
        });
        if alike && self.header != before.header && !names_values {
            (self.header, self.header_rows) = (before.header.clone(), 0);
        }
    }

    pub fn into_elements(self) -> Vec<Element> {
        let mut elements: Vec<Element> = self.captions.into_iter().map(Element::Paragraph).collect();
        let rows = self.rows.into_iter().skip(self.header_rows);
        if self.is_form {
            let line = |row: Vec<Cell>| {
                let own = filled(&row).filter(|cell| !cell.joins_above);
                own.map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(" | ")
            };
            elements.extend(rows.map(line).map(Element::Paragraph));
        } else if rows.len() > 0 {
            let rows = rows.map(|row| row.into_iter().map(|cell| cell.text).collect()).collect();
            elements.push(Element::Table { header: self.header, rows });
        }
        elements
    }
}

/// How many rows at the top name the columns.
fn header_rows(rows: &[Vec<Cell>]) -> usize {
    let [first, _, ..] = rows else { return 0 };
    let all_bold = |row: &[Cell]| filled(row).all(|cell| cell.bold);
    let could_name =
        |row: &[Cell]| filled(row).all(|cell| !cell.is_value() && ibid_language::width(&cell.text) <= LONGEST_NAME);
    let stands_out = all_bold(first) && !rows.iter().all(|row| all_bold(row));
    let is_label = |cell: &Cell| cell.text.ends_with([':', '：']);
    let over_values = (1..first.len()).any(|column| share(&rows[1..], |row| row[column].is_value()) > 0.6);
    // Two columns are as often labels with their values, which have no header.
    let is_header = stands_out && filled(first).count() > 1
        || could_name(first) && !is_label(&first[0]) && (first.len() > 2 || over_values);
    if !is_header {
        return 0;
    }
    // A name merged across columns, or down into the next row, has more names under it.
    let has_more = |at: usize| {
        let (above, row) = (&rows[at - 1], &rows[at]);
        let parts = |(upper, lower): (&Cell, &Cell)| upper.joins_left && !upper.text.is_empty() && !lower.joins_left;
        let is_section = filled(row).count() == 1 && !row[0].text.is_empty();
        let under_group = above.iter().zip(row).any(parts);
        !is_section
            && (row.iter().any(|cell| cell.joins_above) && (under_group || could_name(row))
                || could_name(row) && (under_group || over_values && row[0].text.is_empty()))
    };
    1 + (1..(rows.len() - 1).min(4)).take_while(|&at| has_more(at)).count()
}

fn names(rows: &[Vec<Cell>]) -> Vec<String> {
    let name = |column: usize| {
        let mut parts: Vec<&str> = rows.iter().map(|row| row[column].text.as_str()).collect();
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        parts.join(" ")
    };
    (0..rows.first().map_or(0, Vec::len)).map(name).collect()
}
