//! Reads tables whose cells are drawn, with rules or with shades.

use std::collections::BTreeMap;

use super::grid::{Grid, grids, mend};
use super::records::{Entry, records};
use super::{Cell, Table};
use crate::geometry::{Rect, share};
use crate::layout::phrases::phrases;
use crate::sheet::{Span, rows};
use crate::text::is_figure;

/// Finds the tables of the text that runs in the direction `turn`, and takes their words.
pub fn ruled(words: &mut Vec<Span>, turn: u8, rules: &[Rect], shades: &[Rect]) -> Vec<Table> {
    let mut tables = Vec::new();
    let mut read = |grid: Grid| {
        let centre = |word: &Span| word.rect.turned(4 + turn - word.turn).centre();
        let mut cells = BTreeMap::<usize, Vec<Span>>::new();
        for word in words.iter().filter(|word| grid.rect().contains(centre(word))) {
            cells.entry(grid.cell_at(centre(word))).or_default().push(word.clone());
        }
        if share(cells.values().flatten(), |word| word.turn == turn) > 0.5
            && let Some(table) = table(&grid, cells)
        {
            words.retain(|word| !grid.rect().contains(centre(word)));
            tables.push(table);
        }
    };
    grids(rules).into_iter().for_each(&mut read);
    // Shades count only where rules gave no table, because Word also shades each line within a cell.
    let outermost = |shade: &&Rect| {
        let holds = |other: &Rect| other.union(**shade) == *other && other.width() < shade.width() + 30.0;
        !shades.iter().any(|other| other != *shade && holds(other))
    };
    if (4..2000).contains(&shades.len()) {
        let sides = shades.iter().filter(outermost).flat_map(|&shade| {
            let Rect { left, top, right, bottom } = shade;
            [
                Rect { right: left, ..shade },
                Rect { left: right, ..shade },
                Rect { bottom: top, ..shade },
                Rect { top: bottom, ..shade },
            ]
        });
        let all = mend(sides.chain(rules.iter().copied()).collect());
        grids(&all).into_iter().filter(|grid| grid.rows() >= 3).for_each(&mut read);
    }
    tables
}

/// A cell's phrases, line by line.
type Lines = Vec<Vec<Span>>;

fn table(grid: &Grid, words: BTreeMap<usize, Vec<Span>>) -> Option<Table> {
    let order = words.values().flatten().map(|word| word.first).min()?;
    let cells: BTreeMap<usize, Lines> =
        words.into_iter().map(|(cell, words)| (cell, rows(phrases(words, &[]), 0.45))).collect();
    if !is_table(grid, &cells) {
        return None;
    }
    let whole: BTreeMap<usize, Cell> = (cells.iter())
        .map(|(&owner, lines)| {
            let mut cell = Cell::default();
            lines.iter().filter_map(Span::joined).for_each(|line| cell.add(&line));
            (owner, cell)
        })
        .collect();
    let mut table = Vec::new();
    for row in 0..grid.rows() {
        let band: Vec<Cell> = (0..grid.columns())
            .map(|column| {
                let owner = grid.owner(row, column);
                Cell {
                    joins_left: column > 0 && grid.owner(row, column - 1) == owner,
                    joins_above: row > 0 && grid.owner(row - 1, column) == owner,
                    ..whole.get(&owner).cloned().unwrap_or_default()
                }
            })
            .collect();
        let is_own = |column: &usize| {
            let goes_down = row + 1 < grid.rows() && grid.owner(row + 1, *column) == grid.owner(row, *column);
            !(band[*column].joins_left || band[*column].joins_above || goes_down)
        };
        let own = (0..grid.columns()).filter(is_own);
        let own: Vec<(usize, &Lines)> = own.filter_map(|at| Some((at, cells.get(&grid.owner(row, at))?))).collect();
        match holds_records(&own, grid.rows()) {
            true => table.extend(split_band(&band, &own)),
            false => table.push(band),
        }
    }
    Some(Table::new(grid.rect(), order, table)).filter(|table| table.columns() >= 2)
}

/// Rules also frame pages, draw charts, and part only some of a table's columns.
fn is_table(grid: &Grid, cells: &BTreeMap<usize, Lines>) -> bool {
    let length = |lines: &Lines| lines.iter().flatten().map(|phrase| phrase.text.len()).sum::<usize>();
    let (longest, total) = (cells.values().map(length).max().unwrap_or(0), cells.values().map(length).sum::<usize>());
    let is_frame = cells.values().any(|lines| lines.len() > 12) && longest * 2 > total && cells.len() < 8;
    let is_parted = |line: &&Vec<Span>| line.len() > 1;
    // Read line by line, a cell that has columns of its own would be scrambled.
    let has_columns =
        |lines: &Lines| lines.iter().filter(is_parted).count() >= 4 && share(lines, |line| is_parted(&line)) > 0.4;
    let inner: usize = cells.values().filter(|lines| has_columns(lines)).map(length).sum();
    let with_figures = |line: &Vec<Span>| line.iter().filter(|phrase| is_figure(&phrase.text)).count() > 1;
    let under_ruled = share(cells.values(), |lines| lines.iter().any(with_figures)) > 0.25;
    let one_line = grid.rows() == 1 && cells.values().all(|lines| lines.len() == 1) && cells.len() < 3;
    cells.len() >= 2 && !is_frame && !under_ruled && !one_line && inner * 4 < total
}

/// Whether the space between two level rules holds several rows of the table.
fn holds_records(cells: &[(usize, &Lines)], bands: usize) -> bool {
    let figures = |lines: &Lines| lines.iter().filter(|line| line.len() == 1 && is_figure(&line[0].text)).count();
    // A long number wraps in a narrow cell and leaves a short tail.
    let is_stack = |lines: &Lines| match lines.as_slice() {
        [a, b] => figures(lines) == 2 && a[0].text.len() < b[0].text.len() + 3 && !a[0].text.ends_with(['-', '/', '~']),
        _ => figures(lines) >= 3 && figures(lines) * 2 > lines.len(),
    };
    let stacks = cells.iter().filter(|(_, lines)| is_stack(lines)).count();
    let tall = cells.iter().filter(|(_, lines)| lines.len() >= 3).count();
    let starts_afresh = |line: &Vec<Span>| line[0].text.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit());
    let listed = cells.iter().filter(|(_, lines)| lines.len() >= 4 && share(*lines, starts_afresh) > 0.8).count();
    stacks >= 2 || stacks == 1 && tall >= 2 || bands <= 3 && listed >= 2
}

fn split_band(band: &[Cell], cells: &[(usize, &Lines)]) -> Vec<Vec<Cell>> {
    let mut entries: Vec<Entry> = Vec::new();
    for &(column, lines) in cells {
        entries.extend(lines.iter().filter_map(Span::joined).map(|span| Entry { span, columns: column..column + 1 }));
    }
    entries.sort_by(|a, b| a.span.baseline.total_cmp(&b.span.baseline));
    let lines = entries.chunk_by(|a, b| b.span.baseline - a.span.baseline < 0.4 * a.span.size);
    let mut rows = records(&lines.map(<[Entry]>::to_vec).collect::<Vec<_>>(), band.len(), &[]);
    for row in &mut rows {
        // A cell merged with other bands, or one label for the whole band, holds for each row.
        let is_shared = |column: &usize| match cells.iter().find(|(own, _)| own == column) {
            Some((_, lines)) => *column == 0 && lines.len() == 1,
            None => !band[*column].joins_left,
        };
        (0..band.len()).filter(is_shared).for_each(|column| row[column] = band[column].clone());
    }
    rows
}
