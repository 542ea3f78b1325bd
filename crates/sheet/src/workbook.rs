//! An xlsx file. Only the sheets with questions are rewritten; every other part is copied byte for byte.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use calamine::{Data, Reader as _, SheetType, SheetVisible, Xlsx};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::worksheet::{self, attribute};
use crate::{Error, Filling, Grid, unreadable};

const MAX_UNPACKED_BYTES: u64 = 100 << 20;
/// One long shared text can stand in any number of cells.
const MAX_TEXT_BYTES: usize = 50 << 20;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(crate) struct Workbook<'a> {
    archive: Archive<'a>,
    /// The part that holds each visible sheet.
    parts: Vec<String>,
    pub names: Vec<String>,
}

impl<'a> Workbook<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<(Self, Vec<Grid>), Error> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        // Measured, since a zip file's own account of its sizes may be false.
        let mut left = MAX_UNPACKED_BYTES;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(unreadable)?;
            left -= std::io::copy(&mut entry.take(left), &mut std::io::sink()).map_err(unreadable)?;
            if left == 0 {
                return Err(unreadable("it unpacks to more than 100 MB"));
            }
        }
        let sheets = elements(&text(&archive, "xl/workbook.xml")?, "sheet")?;
        let relations = elements(&text(&archive, "xl/_rels/workbook.xml.rels")?, "Relationship")?;
        let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        let (mut parts, mut names, mut grids, mut size) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for sheet in book.sheets_metadata().to_vec() {
            if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
                continue;
            }
            let id = sheets
                .iter()
                .find(|tag| attribute(tag, "name").as_ref() == Some(&sheet.name))
                .and_then(|tag| attribute(tag, "id"));
            let target =
                relations.iter().find(|tag| attribute(tag, "Id") == id).and_then(|tag| attribute(tag, "Target"));
            let target = target.ok_or_else(|| unreadable("a sheet is missing"))?;
            parts.push(target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned));

            let (mut grid, mut cells) = (Grid::new(), book.worksheet_cells_reader(&sheet.name).map_err(unreadable)?);
            while let Some(cell) = cells.next_cell_with_formula().map_err(unreadable)? {
                let (row, column) = cell.pos;
                // A program that writes a workbook takes any text after `=` for a formula, and stores no value.
                let text = match (Data::from(cell.value), cell.formula) {
                    (Data::Empty, Some(formula)) => format!("={formula}"),
                    (value, _) => value.to_string(),
                };
                size += text.len();
                if size > MAX_TEXT_BYTES {
                    return Err(unreadable("it holds more than 50 MB of text"));
                }
                if !text.trim().is_empty() {
                    grid.entry(row).or_default().insert(column, text.trim().to_owned());
                }
            }
            grids.push(grid);
            names.push(sheet.name.clone());
        }
        Ok((Self { archive, parts, names }, grids))
    }

    pub(crate) fn fill(&self, fillings: &BTreeMap<usize, Filling>) -> Result<Vec<u8>, Error> {
        let mut changed = BTreeMap::new();
        for (sheet, filling) in fillings {
            let part = &self.parts[*sheet];
            let index = self.archive.index_for_name(part).ok_or_else(|| unreadable("a sheet is missing"))?;
            changed.insert(index, (part, worksheet::fill(&text(&self.archive, part)?, filling)?));
        }
        let (mut archive, mut copy) = (self.archive.clone(), ZipWriter::new(Cursor::new(Vec::new())));
        for index in 0..archive.len() {
            match changed.get(&index) {
                Some((part, xml)) => {
                    copy.start_file(part, SimpleFileOptions::default()).map_err(unreadable)?;
                    copy.write_all(xml.as_bytes()).map_err(unreadable)?;
                }
                None => copy.raw_copy_file(archive.by_index_raw(index).map_err(unreadable)?).map_err(unreadable)?,
            }
        }
        Ok(copy.finish().map_err(unreadable)?.into_inner())
    }
}

fn text(archive: &Archive, part: &str) -> Result<String, Error> {
    let (mut archive, mut text) = (archive.clone(), String::new());
    let mut entry = archive.by_name(part).map_err(|_| unreadable("it is not an Excel workbook"))?;
    entry.read_to_string(&mut text).map_err(unreadable)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn elements(xml: &str, name: &str) -> Result<Vec<BytesStart<'static>>, Error> {
    let (mut reader, mut found) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().map_err(unreadable)? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().into_inner() == name => {
                found.push(tag.into_owned())
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}
