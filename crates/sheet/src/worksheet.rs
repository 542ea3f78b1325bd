//! Adding cells to a sheet's XML by splicing, so that formulas, styles and all that is not understood stay as they are.

use std::collections::BTreeMap;
use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::{Added, Error, Filling, unreadable};

const WIDTHS: [u32; 3] = [60, 36, 14];
/// Excel's limits.
const MAX_COLUMNS: u32 = 16_384;
const MAX_CELL_CHARACTERS: usize = 16_000;

/// An element, and where it is in the XML.
struct Element<'a> {
    tag: BytesStart<'a>,
    whole: Range<usize>,
    inner: Range<usize>,
}

/// Replacements of parts of the XML. None overlaps another.
type Edits = Vec<(Range<usize>, String)>;

pub(crate) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|found| found.key.into_inner().rsplit(':').next() == Some(name))?;
    Some(unescape(&found.value).ok()?.into_owned())
}

fn children<'a>(xml: &'a str, within: &Range<usize>) -> Result<Vec<Element<'a>>, Error> {
    let (mut reader, mut found) = (Reader::from_str(&xml[within.clone()]), Vec::new());
    let place = |offset: u64| within.start + offset as usize;
    loop {
        let start = place(reader.buffer_position());
        match reader.read_event().map_err(unreadable)? {
            Event::Start(tag) => {
                let inner = reader.read_to_end(tag.name()).map_err(unreadable)?;
                found.push(Element {
                    tag,
                    whole: start..place(reader.buffer_position()),
                    inner: place(inner.start)..place(inner.end),
                });
            }
            Event::Empty(tag) => {
                let end = place(reader.buffer_position());
                found.push(Element { tag, whole: start..end, inner: end..end });
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

impl Element<'_> {
    fn is(&self, name: &str) -> bool {
        self.tag.local_name().into_inner() == name
    }

    fn number(&self, name: &str) -> Option<u32> {
        attribute(&self.tag, name)?.parse().ok()
    }

    /// The attributes as written, less some.
    fn attributes_but(&self, left_out: &[&str]) -> String {
        let kept = self.tag.attributes().flatten().filter(|found| !left_out.contains(&found.key.into_inner()));
        kept.map(|found| format!(" {}=\"{}\"", found.key.into_inner(), found.value.replace('"', "&quot;"))).collect()
    }
}

/// Row and column, from 0, of a reference such as `AB12`.
fn position(reference: &str) -> Option<(u32, u32)> {
    let (letters, digits) =
        reference.split_at(reference.find(|c: char| !c.is_ascii_uppercase()).filter(|end| *end <= 3)?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    digits.parse::<u32>().ok()?.checked_sub(1).zip(column.checked_sub(1))
}

fn reference(row: u32, column: u32) -> String {
    let letters = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<char> = letters.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}

/// Elements by row or column. One that does not give its own follows the one before.
fn numbered<'a>(
    elements: Vec<Element<'a>>,
    name: &str,
    own: impl Fn(&Element) -> Option<u32>,
) -> BTreeMap<u32, Element<'a>> {
    let mut next = 0;
    let number = |element: Element<'a>| {
        let number = own(&element).unwrap_or(next);
        next = number.saturating_add(1);
        (number, element)
    };
    elements.into_iter().filter(|element| element.is(name)).map(number).collect()
}

pub(crate) fn fill(xml: &str, filling: &Filling) -> Result<String, Error> {
    let root = children(xml, &(0..xml.len()))?.pop().ok_or_else(|| unreadable("a sheet is empty"))?;
    let parts = children(xml, &root.inner)?;
    let part = |name: &str| parts.iter().find(|part| part.is(name));
    let data = part("sheetData").ok_or_else(|| unreadable("a sheet has no cells"))?;
    let prefix = data.tag.name().into_inner().trim_end_matches("sheetData");
    let rows = numbered(children(xml, &data.inner)?, "row", |row| row.number("r")?.checked_sub(1));
    let cells_of = |row: &Element| {
        Ok::<_, Error>(numbered(children(xml, &row.inner)?, "c", |cell| Some(position(&attribute(&cell.tag, "r")?)?.1)))
    };

    // The new columns follow all that the table uses. Cells that are only formatted do not count.
    let (top, mut first) = (filling.table.header.unwrap_or(0), 0);
    for (_, row) in rows.range(top..) {
        first = cells_of(row)?
            .iter()
            .filter(|(_, cell)| !cell.inner.is_empty())
            .fold(first, |first, (column, _)| first.max(column + 1));
    }
    for merged in part("mergeCells").map(|merges| children(xml, &merges.inner)).transpose()?.unwrap_or_default() {
        let corner = attribute(&merged.tag, "ref").and_then(|range| position(range.rsplit(':').next()?));
        first = corner.filter(|(row, _)| *row >= top).map_or(first, |(_, column)| first.max(column + 1));
    }
    let first = filling.table.prepared.unwrap_or(first);
    if first + 3 > MAX_COLUMNS {
        return Err(unreadable("it has no room for three more columns"));
    }

    let mut edits = Edits::new();
    for (&number, added) in &filling.added {
        let Some(row) = rows.get(&number) else {
            let place = rows.range(number..).next().map_or(data.inner.end, |(_, next)| next.whole.start);
            let cells = new_cells(prefix, number, first, None, added);
            edits.push((place..place, format!("<{prefix}row r=\"{}\">{cells}</{prefix}row>", number + 1)));
            continue;
        };
        let cells = cells_of(row)?;
        let style = cells.get(&filling.table.column).and_then(|cell| cell.number("s"));
        let before = cells.range(..first).next_back().map_or(row.inner.start, |(_, cell)| cell.whole.end);
        let after = cells.range(..first + 3).next_back().map_or(before, |(_, cell)| cell.whole.end);
        let (start, end) = (&xml[row.inner.start..before], &xml[after..row.inner.end]);
        let (kept, new) = (row.attributes_but(&["spans"]), new_cells(prefix, number, first, style, added));
        edits.push((row.whole.clone(), format!("<{prefix}row{kept}>{start}{new}{end}</{prefix}row>")));
    }
    if let Some(dimension) = part("dimension") {
        let corner =
            attribute(&dimension.tag, "ref").and_then(|range| position(range.rsplit(':').next()?)).unwrap_or_default();
        let corner = reference(rows.keys().fold(corner.0, |last, row| last.max(*row)), corner.1.max(first + 2));
        edits.push((dimension.whole.clone(), format!("<{prefix}dimension ref=\"A1:{corner}\"/>")));
    }
    let (place, widths) = match part("cols") {
        Some(columns) => (columns.whole.clone(), children(xml, &columns.inner)?),
        None => (data.whole.start..data.whole.start, Vec::new()),
    };
    edits.push((place, columns(prefix, &widths, first)));

    edits.sort_by_key(|(place, _)| (place.start, place.end));
    let (mut filled, mut copied) = (String::new(), 0);
    for (place, text) in edits {
        filled.extend([&xml[copied..place.start], &text]);
        copied = place.end;
    }
    Ok(filled + &xml[copied..])
}

/// Inline strings, which no spreadsheet takes for a formula, in the style of the row's question.
fn new_cells(prefix: &str, row: u32, first: u32, style: Option<u32>, added: &Added) -> String {
    let style = style.map(|style| format!(" s=\"{style}\"")).unwrap_or_default();
    let cell = |(column, text): (u32, &String)| {
        let is_allowed = |c: &char| (!c.is_control() || "\n\t".contains(*c)) && !"\u{fffe}\u{ffff}".contains(*c);
        let text: String = text.chars().filter(is_allowed).take(MAX_CELL_CHARACTERS).collect();
        let inline =
            format!("<{prefix}is><{prefix}t xml:space=\"preserve\">{}</{prefix}t></{prefix}is>", escape(&text));
        format!("<{prefix}c r=\"{}\"{style} t=\"inlineStr\">{inline}</{prefix}c>", reference(row, column))
    };
    (first..).zip(added).filter(|(_, text)| !text.is_empty()).map(cell).collect()
}

/// The sheet's column settings with ours cut in. Templates often hide every column after their last.
fn columns(prefix: &str, existing: &[Element], first: u32) -> String {
    let ours = (first + 1..)
        .zip(WIDTHS)
        .map(|(column, width)| (column, column, format!(" width=\"{width}\" customWidth=\"1\"")));
    let mut all: Vec<_> = ours.collect();
    for column in existing {
        let (Some(min), Some(max)) = (column.number("min"), column.number("max")) else { continue };
        let pieces = [(min, max.min(first)), (min.max(first + 4), max)].into_iter().filter(|(min, max)| min <= max);
        all.extend(pieces.map(|(min, max)| (min, max, column.attributes_but(&["min", "max"]))));
    }
    all.sort();
    let all: String =
        all.iter().map(|(min, max, rest)| format!("<{prefix}col min=\"{min}\" max=\"{max}\"{rest}/>")).collect();
    format!("<{prefix}cols>{all}</{prefix}cols>")
}
