//! Finding the column of questions, under whatever titles and notes stand above it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ibid_language::{is_han, width};

use crate::Grid;

const HEADINGS: &str = include_str!("../data/headings.txt");
/// How many rows of titles and notes may stand above the headings.
const TOP_ROWS: usize = 50;
const LONGEST_HEADING: usize = 40;
/// A column of shorter texts holds numbers or codes, whatever its heading says.
const SHORTEST_QUESTION: usize = 8;

/// A way to know a sheet's questions.
type Sign<'a> = &'a dyn Fn(&Grid) -> Option<Table>;

pub(crate) struct Table {
    pub header: Option<u32>,
    pub column: u32,
    /// By row.
    pub questions: BTreeMap<u32, String>,
}

/// The tables of all sheets that the surest sign finds, so that a sheet of instructions is left alone.
pub(crate) fn find(grids: &[Grid], column: Option<&str>) -> Vec<(usize, Table)> {
    let all = |find: Sign| -> Vec<_> {
        grids.iter().enumerate().filter_map(|(sheet, grid)| Some((sheet, find(grid)?))).collect()
    };
    if let Some(name) = column.map(plain) {
        return all(&|grid| headed(grid, |heading| u8::from(plain(heading) == name)));
    }
    let signs: [Sign; 3] = [&|grid| headed(grid, |heading| likeness(heading, 0)), &by_question_marks, &|grid| {
        headed(grid, |heading| likeness(heading, 1))
    }];
    signs.into_iter().map(all).find(|tables| !tables.is_empty()).unwrap_or_default()
}

fn plain(text: &str) -> String {
    let lower = text.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn asks(text: &str) -> bool {
    text.contains(['?', '？'])
}

/// 2 if the heading is one of the words on that line of the list, and 1 if it holds one.
fn likeness(heading: &str, line: usize) -> u8 {
    if width(heading) > LONGEST_HEADING || asks(heading) {
        return 0;
    }
    let heading = plain(heading);
    let holds =
        |word: &str| heading.split(' ').any(|own| own == word) || (word.chars().all(is_han) && heading.contains(word));
    let words = HEADINGS.lines().filter(|line| !line.starts_with('#')).nth(line).unwrap_or_default().split(' ');
    words.map(|word| if heading == word { 2 } else { u8::from(holds(word)) }).max().unwrap_or(0)
}

/// The rows at the top that could be headings. A title is one cell above rows of several.
fn top_rows(grid: &Grid) -> impl Iterator<Item = (&u32, &BTreeMap<u32, String>)> {
    let is_wide = grid.values().filter(|cells| cells.len() > 1).count() * 2 > grid.len();
    grid.iter().take(TOP_ROWS).filter(move |(_, cells)| cells.len() > 1 || !is_wide)
}

fn table(grid: &Grid, header: Option<u32>, column: u32) -> Table {
    let heading = header.and_then(|row| grid.get(&row)?.get(&column));
    let below =
        grid.range(header.map_or(0, |row| row + 1)..).filter_map(|(row, cells)| Some((*row, cells.get(&column)?)));
    // Long questionnaires repeat their headings for each section.
    let questions = below.filter(|(_, text)| Some(*text) != heading && text.chars().any(char::is_alphanumeric));
    Table { header, column, questions: questions.map(|(row, text)| (row, text.clone())).collect() }
}

fn headed(grid: &Grid, rank: impl Fn(&str) -> u8) -> Option<Table> {
    // A heading that is the very word counts even alone in its row, where other columns have none.
    let exact = grid.iter().take(TOP_ROWS).map(|row| (row, 2));
    let rows = top_rows(grid).map(|row| (row, 1)).chain(exact);
    let cells =
        rows.flat_map(|((row, cells), least)| cells.iter().map(move |(column, text)| (*row, *column, text, least)));
    let candidates =
        cells.filter(|(_, _, text, least)| rank(text) >= *least).filter_map(|(row, column, text, least)| {
            let table = table(grid, Some(row), column);
            let texts = || table.questions.values();
            let is_prose =
                texts().filter(|text| width(text) >= SHORTEST_QUESTION && text.chars().any(char::is_alphabetic));
            let is_asking = texts().any(|text| asks(text));
            let score =
                (is_asking, least == 1, rank(text), Reverse(row), texts().map(|text| width(text)).sum::<usize>());
            (is_asking || is_prose.count() * 2 > table.questions.len()).then_some((score, table))
        });
    candidates.max_by_key(|(score, _)| *score).map(|(_, table)| table)
}

fn by_question_marks(grid: &Grid) -> Option<Table> {
    let mut counts = BTreeMap::<u32, (usize, usize)>::new();
    for (column, text) in grid.values().flatten() {
        let (asking, all) = counts.entry(*column).or_default();
        (*asking, *all) = (*asking + usize::from(asks(text)), *all + 1);
    }
    let likely = counts.into_iter().filter(|(_, (asking, all))| asking * 3 >= *all);
    let (column, _) = likely.max_by_key(|(column, (asking, _))| (*asking, Reverse(*column)))?;
    let cells = || top_rows(grid).filter_map(|(row, cells)| Some((*row, cells.get(&column)?)));
    let is_heading = |text: &str| width(text) <= LONGEST_HEADING && !text.ends_with(['.', '。']);
    let header = cells().take_while(|(_, text)| !asks(text)).filter(|(_, text)| is_heading(text)).last();
    let header = header.map(|(row, _)| row).or_else(|| cells().next()?.0.checked_sub(1));
    Some(table(grid, header, column))
}
