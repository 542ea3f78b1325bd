//! CSV and its relatives: fields separated by commas, semicolons, tabs or bars.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use crate::draft::{Draft, Element};
use crate::outline::pattern;
use crate::refusal::Refusal;
use crate::table::{Grid, Shape};
use crate::tidy;

/// Commas come last because they also turn up in prose and in numbers.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_RECORDS: usize = 100;
/// Follows the text. If it does not come back as a record of its own, an open quote has swallowed it.
const END: &str = "\u{1}";

pub fn read(text: &str, extension: &str) -> Result<Draft, Refusal> {
    let (text, delimiter) = match text.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[delimiter, b'\n', ..]) if delimiter.is_ascii() => (&text[6..], delimiter),
        _ => (text, sniff(text, extension)),
    };
    let text = without_space_before_quotes(text, delimiter);
    let mut reader = reader(text.as_bytes().chain(&b"\n"[..]).chain(END.as_bytes()), delimiter);
    let (mut grid, mut record, mut row) = (Grid::new(Shape::Sheet), StringRecord::new(), 0);
    while reader.read_record(&mut record).map_err(Refusal::damaged)? && &record[0] != END {
        let (byte, line) = record.position().map_or((0, 0), |position| (position.byte(), position.line()));
        if record.iter().next_back().is_some_and(|last| last.ends_with(END)) {
            return Err(Refusal::Malformed(format!("a quotation mark in line {line} is never closed")));
        }
        // The reader passes over empty lines, but they set tables apart.
        row += 1 + u32::from(text.as_bytes().get(byte as usize) == Some(&b'\n'));
        for (column, field) in (0..).zip(&record) {
            // Exports write ="007" to make Excel keep the zeros.
            let field = field.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(field);
            grid.put(row, column, field, false);
        }
    }
    Ok(Draft::of(vec![Element::Table(grid)]))
}

/// Whether text that is not named as a table is one, as a sheet saved as "Unicode text" is.
pub fn is_table(top: &str, may_be_any: bool) -> bool {
    let is_indented = top.lines().all(|line| !line.trim_start().contains('\t'));
    let is_list =
        top.lines().filter(|line| crate::outline::list_marker(line).is_some()).count() * 2 > top.lines().count();
    let delimiters = if may_be_any { &b"\t;,"[..] } else { b"\t" };
    let fits = |&delimiter: &u8| {
        (delimiter != b'\t' || !is_indented)
            && !top.contains(", ") | (delimiter == b'\t')
            && regularity(top, delimiter) > 0.8
    };
    top.lines().count() > 1 && !is_list && delimiters.iter().any(fits)
}

fn reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

fn sniff(text: &str, extension: &str) -> u8 {
    let top = tidy::start_of(text, 200_000);
    let scores = DELIMITERS.map(|delimiter| regularity(&without_space_before_quotes(top, delimiter), delimiter));
    let best = scores.into_iter().fold(0.0, f64::max);
    // A title with a comma in it should not outvote the rows.
    let chosen = DELIMITERS.into_iter().zip(scores).find(|&(_, score)| score > 0.0 && score >= best * 0.75);
    match chosen {
        Some((delimiter, score)) if score > 0.15 => delimiter,
        _ if extension == "tsv" => b'\t',
        _ => b',',
    }
}

/// The share of records that have the commonest number of fields above one.
fn regularity(text: &str, delimiter: u8) -> f64 {
    let mut sizes: HashMap<usize, usize> = HashMap::new();
    let mut records = 0;
    for record in reader(text.as_bytes(), delimiter).records().take(SAMPLE_RECORDS).flatten() {
        records += 1;
        // A wrong delimiter leaves the quotes of other fields behind.
        let is_torn = |field: &str| {
            DELIMITERS.iter().any(|&other| {
                other != delimiter && field.contains(&format!("{}\"", other as char)) && !field.contains("\": ")
            })
        };
        if record.len() > 1 && !record.iter().any(is_torn) {
            *sizes.entry(record.len()).or_default() += 1;
        }
    }
    let commonest = sizes.values().copied().max().unwrap_or(0);
    // Ragged rows still count for something.
    (commonest * 3 + sizes.values().sum::<usize>()) as f64 / (records.max(1) * 4) as f64
}

/// People type `a, "b, c"`, where the space would keep the quotes from counting.
fn without_space_before_quotes(text: &str, delimiter: u8) -> Cow<'_, str> {
    let delimiter = char::from(delimiter);
    if !text.contains(&format!("{delimiter} \"")) {
        return text.into();
    }
    let delimiter = regex::escape(&delimiter.to_string());
    pattern(&format!(r#"(?m)(^|{delimiter}) *("(?:[^"]|"")*")"#)).replace_all(text, "$1$2")
}
