//! Excel's workbooks, read through `calamine`.

mod number_format;
mod xls_formats;

use std::fmt::Display;
use std::io::Cursor;
use std::sync::LazyLock;

use calamine::{Data, Dimensions, Reader, SheetType, Xls, XlsError, Xlsb, Xlsx};
use regex::bytes::Regex;

pub use self::number_format::NumberFormat;
use self::xls_formats::XlsFormats;
use super::drawing;
use crate::draft::{Draft, Element, Place};
use crate::package::Package;
use crate::reading::Reading;
use crate::refusal::Refusal;
use crate::table::{Grid, Shape};
use crate::xml::{self, Node};

pub fn read_xlsx(bytes: &[u8], package: &Package, main: &str) -> Result<Draft, Refusal> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(Refusal::damaged)?;
    let is_1904 = book.has_1904_epoch();
    let (text, relations) = (package.required(main)?, package.relations(main)?);
    let listing = xml::parse(&text)?;
    let listed = listing.find_all("sheet");
    package.reading.settings.check_pages(listed.len())?;
    let mut styles: Option<Vec<(NumberFormat, bool)>> = None;
    let mut draft = Draft::default();
    for (number, sheet) in (1..).zip(book.sheets_metadata().to_vec()) {
        let (mut grid, mut has_blanks) = (Grid::new(Shape::Sheet), false);
        if sheet.typ == SheetType::WorkSheet {
            let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(Refusal::damaged)?;
            let styles = styles.get_or_insert_with(|| cells.styles().iter().map(style).collect());
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(Refusal::damaged)? {
                let (style, (row, column)) = (styles.get(style), cell.get_position());
                let text = shown(&cell.get_value().clone().into(), style.map(|(format, _)| format), is_1904);
                // A shared string is stored once, however many cells show it.
                package.reading.unpack(text.len() as u64)?;
                has_blanks |= text.is_empty();
                grid.put(row, column, &text, style.is_some_and(|&(_, is_bold)| is_bold));
            }
            drop(cells);
            merge(&mut grid, book.merge_cells_by_sheet_name(&sheet.name))?;
        }
        let mut elements = vec![Element::Table(grid)];
        if let Some(part) =
            listed.iter().find(|node| node.is("name", &sheet.name)).and_then(|node| relations.target(node, "id"))
        {
            remarks(package, part, &mut elements)?;
            if has_blanks && has_uncalculated_formulas(&package.bytes(part)?.unwrap_or_default()) {
                draft.warnings.push(format!(
                    "formulas on the sheet {} have no stored result, so their cells are blank; open the file in a \
                     spreadsheet program and save it",
                    sheet.name
                ));
            }
        }
        draft.pages.push((Place::Sheet(number, sheet.name), elements));
    }
    Ok(draft)
}

/// Programs that write a workbook often leave its formulas for Excel to work out. An empty text is a result.
fn has_uncalculated_formulas(sheet: &[u8]) -> bool {
    static CELL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)<c( [^>]*)?><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")
            .expect("the pattern is valid")
    });
    CELL.captures_iter(sheet)
        .any(|cell| cell.get(1).is_none_or(|own| !own.as_bytes().windows(3).any(|it| it == b"str")))
}

/// `records` is the file's workbook stream.
pub fn read_xls(bytes: &[u8], records: &[u8], reading: &Reading) -> Result<Draft, Refusal> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => Refusal::Encrypted,
        error => Refusal::damaged(error),
    })?;
    let (formats, is_1904) = (XlsFormats::new(records), book.has_1904_epoch());
    let mut draft = Draft::default();
    for (index, name) in book.sheet_names().into_iter().enumerate() {
        let mut grid = grid(&book.worksheet_range(&name).map_err(Refusal::damaged)?, reading, |row, column, value| {
            shown(value, formats.of(index, row, column), is_1904)
        })?;
        merge(&mut grid, book.merge_cells_by_sheet_name(&name))?;
        draft.pages.push((Place::Sheet(index as u32 + 1, name), vec![Element::Table(grid)]));
    }
    Ok(draft)
}

pub fn read_xlsb(bytes: &[u8], reading: &Reading) -> Result<Draft, Refusal> {
    let mut book = Xlsb::new(Cursor::new(bytes)).map_err(Refusal::damaged)?;
    let mut draft = Draft::default();
    for (number, sheet) in
        (1..).zip(book.sheets_metadata().to_vec()).filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet)
    {
        let cells = book.worksheet_range(&sheet.name).map_err(Refusal::damaged)?;
        let grid = grid(&cells, reading, |_, _, value| shown(value, None, false))?;
        draft.pages.push((Place::Sheet(number, sheet.name), vec![Element::Table(grid)]));
    }
    Ok(draft)
}

/// Such as `B7`, from a row and column that count from 0.
pub fn cell_name(row: u32, column: u32) -> String {
    let letters = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    letters
        .fold((u64::from(row) + 1).to_string(), |name, rest| format!("{}{name}", char::from(b'A' + (rest % 26) as u8)))
}

fn style(style: &calamine::Style) -> (NumberFormat, bool) {
    let format = style.number_format.as_ref();
    let format = NumberFormat::new(
        format.and_then(|format| format.format_id).unwrap_or(0),
        format.map_or("", |format| &format.format_code),
    );
    (format, style.font.as_ref().is_some_and(calamine::Font::is_bold))
}

fn grid(
    cells: &calamine::Range<Data>,
    reading: &Reading,
    show: impl Fn(u32, u32, &Data) -> String,
) -> Result<Grid, Refusal> {
    let (top, left) = cells.start().unwrap_or_default();
    let mut grid = Grid::new(Shape::Sheet);
    for (row, column, value) in cells.used_cells() {
        let (row, column) = (top + row as u32, left + column as u32);
        let text = show(row, column, value);
        reading.unpack(text.len() as u64)?;
        grid.put(row, column, &text, false);
    }
    Ok(grid)
}

fn merge(grid: &mut Grid, merges: Result<Vec<Dimensions>, impl Display>) -> Result<(), Refusal> {
    for Dimensions { start, end } in merges.map_err(Refusal::damaged)? {
        grid.merge(start.0..=end.0, start.1..=end.1);
    }
    Ok(())
}

fn shown(value: &Data, format: Option<&NumberFormat>, is_1904: bool) -> String {
    let number = |number: f64| format.unwrap_or(&NumberFormat::General).show(number, is_1904);
    match value {
        Data::Int(integer) => number(*integer as f64),
        Data::Float(float) => number(*float),
        Data::DateTime(moment) if format.is_some_and(|format| !matches!(format, NumberFormat::General)) => {
            number(moment.as_f64())
        }
        Data::DateTime(moment) if moment.is_duration() => NumberFormat::Elapsed.show(moment.as_f64(), false),
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, ..) = moment.to_ymd_hms_milli();
            let (date, time) = (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}"));
            if moment.as_f64() < 1.0 {
                time
            } else if moment.as_f64().fract() == 0.0 {
                date
            } else {
                format!("{date} {time}")
            }
        }
        Data::DateTimeIso(moment) => moment.trim_end_matches('Z').trim_end_matches("T00:00:00").replace('T', " "),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        other => other.to_string(),
    }
}

/// The text boxes and comments on a sheet. Its charts only repeat its cells.
fn remarks(package: &Package, sheet: &str, elements: &mut Vec<Element>) -> Result<(), Refusal> {
    let relations = package.relations(sheet)?;
    for part in relations.of_kind("drawing") {
        elements.extend(
            xml::parse(&package.text(part)?)?
                .find_all("txBody")
                .into_iter()
                .flat_map(|body| drawing::paragraphs(body, false)),
        );
    }
    for part in relations.of_kind("comments") {
        for comment in xml::parse(&package.text(part)?)?.find_all("comment") {
            let text: String = comment.find_all("t").into_iter().map(Node::text).collect();
            // Excel puts a notice for its older versions before a threaded comment.
            let text = text
                .split_once("\nComment:\n")
                .filter(|_| text.starts_with("[Threaded"))
                .map_or(&*text, |(_, own)| own);
            elements.push(Element::comment(&format!("{}: {text}", comment.attribute("ref").unwrap_or_default())));
        }
    }
    Ok(())
}
