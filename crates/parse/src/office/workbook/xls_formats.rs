//! The number format of each cell in an `.xls` file. `calamine` does not tell it, and without it 15% reads as 0.15.

use std::collections::HashMap;

use super::NumberFormat;

const END: u16 = 0x000a;
const BEGIN: u16 = 0x0809;
const SHEET: u16 = 0x0085;
const FORMAT: u16 = 0x041e;
const STYLE: u16 = 0x00e0;
const FORMULA: u16 = 0x0006;
const NUMBER: u16 = 0x0203;
const SHORT_NUMBER: u16 = 0x027e;
const SHORT_NUMBERS: u16 = 0x00bd;
const EXCEL_97: u16 = 0x0600;

#[derive(Default)]
pub struct XlsFormats {
    styles: Vec<NumberFormat>,
    /// For each sheet, the style at each row and column.
    sheets: Vec<HashMap<(u32, u32), u16>>,
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The records of the part that starts at `offset`, without those of charts inside it.
fn records(stream: &[u8], mut offset: usize) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    let all = std::iter::from_fn(move || {
        let (kind, length) = (word(stream, offset)?, usize::from(word(stream, offset + 2)?));
        offset += 4 + length;
        depth += i32::from(kind == BEGIN) - i32::from(kind == END);
        (depth > 0).then_some((depth, kind, stream.get(offset - length..offset)?))
    });
    all.filter(|&(depth, ..)| depth == 1).map(|(_, kind, body)| (kind, body))
}

impl XlsFormats {
    /// Whatever cannot be understood is left without a format.
    pub fn new(stream: &[u8]) -> Self {
        let mut formats = Self::default();
        if word(stream, 4) != Some(EXCEL_97) {
            return formats;
        }
        let mut codes = HashMap::new();
        for (kind, body) in records(stream, 0) {
            match (kind, body) {
                (FORMAT, [low, high, _, _, flags, text @ ..]) => {
                    let code = if flags & 1 == 1 { encoding_rs::UTF_16LE } else { encoding_rs::WINDOWS_1252 }
                        .decode_without_bom_handling(text)
                        .0;
                    codes.insert(u16::from_le_bytes([*low, *high]), code);
                }
                (STYLE, _) => {
                    let id = word(body, 2).unwrap_or(0);
                    formats.styles.push(NumberFormat::new(id.into(), codes.get(&id).map_or("", |code| code)));
                }
                (SHEET, [a, b, c, d, ..]) => {
                    formats.sheets.push(cells(stream, u32::from_le_bytes([*a, *b, *c, *d]) as usize))
                }
                _ => {}
            }
        }
        formats
    }

    pub fn of(&self, sheet: usize, row: u32, column: u32) -> Option<&NumberFormat> {
        self.styles.get(usize::from(*self.sheets.get(sheet)?.get(&(row, column))?))
    }
}

fn cells(stream: &[u8], offset: usize) -> HashMap<(u32, u32), u16> {
    let mut cells = HashMap::new();
    for (kind, body) in records(stream, offset) {
        let count = match kind {
            FORMULA | NUMBER | SHORT_NUMBER => 1,
            SHORT_NUMBERS => body.len().saturating_sub(6) / 6,
            _ => 0,
        };
        let cell = |index: usize| {
            Some(((word(body, 0)?.into(), u32::from(word(body, 2)?) + index as u32), word(body, 4 + 6 * index)?))
        };
        cells.extend((0..count).filter_map(cell));
    }
    cells
}
