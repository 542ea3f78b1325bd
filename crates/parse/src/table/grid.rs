//! The cells of a table or sheet. Only filled cells take room, and a merged cell's text is kept once.

use std::ops::RangeInclusive;

use crate::tidy;

/// How much the format says about a grid's header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Row 0 names the columns.
    Named,
    /// Row 0 names the columns, and was typed from a template: the name of an empty column tells nothing.
    Typed,
    /// No row names the columns.
    Unnamed,
    /// One table in a document, which may or may not have a header.
    Drawn,
    /// A sheet or CSV file, which may hold titles, notes and several tables.
    Sheet,
}

#[derive(Debug, Clone)]
pub struct Grid {
    pub(super) shape: Shape,
    text: String,
    /// The rows that are not empty, in order.
    pub(super) rows: Vec<Row>,
}

#[derive(Debug, Clone)]
pub(super) struct Row {
    pub index: u32,
    /// Never empty; in order of column.
    pub slots: Vec<Slot>,
}

/// A filled cell. A cell merged downwards has a slot in each row, all with the same `start`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub first: u32,
    pub last: u32,
    pub start: u32,
    end: u32,
    /// Bold, or declared to be a header cell.
    pub marked: bool,
}

impl Grid {
    pub fn new(shape: Shape) -> Self {
        Self { shape, text: String::new(), rows: Vec::new() }
    }

    pub fn from_rows(shape: Shape, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let mut grid = Self::new(shape);
        for (row, cells) in (0..).zip(rows) {
            (0..).zip(cells).for_each(|(column, text)| grid.put(row, column, &text, false));
        }
        grid
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn put(&mut self, row: u32, column: u32, text: &str, marked: bool) {
        let text = tidy::line(text);
        let (Ok(start), Ok(end)) = (self.text.len().try_into(), (self.text.len() + text.len()).try_into()) else {
            // The text is far past any limit, and is refused when it is laid out.
            return;
        };
        if text.is_empty() {
            return;
        }
        self.text.push_str(&text);
        let at = match self.rows.last() {
            Some(last) if last.index == row => self.rows.len() - 1,
            _ => self.rows.partition_point(|above| above.index < row),
        };
        if self.rows.get(at).is_none_or(|found| found.index != row) {
            let expected = self.rows.last().map_or(0, |last| last.slots.len());
            self.rows.insert(at, Row { index: row, slots: Vec::with_capacity(expected) });
        }
        self.rows[at].insert(Slot { first: column, last: column, start, end, marked });
    }

    /// Spreads the top left cell over the range. Call it once all cells are in.
    pub fn merge(&mut self, rows: RangeInclusive<u32>, columns: RangeInclusive<u32>) {
        let top = self.rows.partition_point(|above| above.index < *rows.start());
        let origin =
            self.rows.get(top).filter(|row| row.index == *rows.start()).and_then(|row| row.at(*columns.start()));
        let Some(&origin) = origin else { return };
        for row in self.rows[top..].iter_mut().take_while(|row| row.index <= *rows.end()) {
            row.insert(Slot { last: origin.last.max(*columns.end()), ..origin });
        }
    }

    pub(super) fn text(&self, slot: &Slot) -> &str {
        &self.text[slot.start as usize..slot.end as usize]
    }

    pub(super) fn same_text(&self, one: &Row, other: &Row) -> bool {
        one.slots.len() == other.slots.len()
            && one.slots.iter().zip(&other.slots).all(|(one, other)| self.text(one) == self.text(other))
    }
}

impl Row {
    /// Replaces whatever the slot covers.
    fn insert(&mut self, slot: Slot) {
        let from = self.slots.partition_point(|left| left.last < slot.first);
        let to = self.slots.partition_point(|left| left.first <= slot.last);
        if from == self.slots.len() {
            self.slots.push(slot);
        } else {
            self.slots.splice(from..to, [slot]);
        }
    }

    pub fn at(&self, column: u32) -> Option<&Slot> {
        self.slots.get(self.slots.partition_point(|left| left.last < column)).filter(|slot| slot.first <= column)
    }

    pub fn first_column(&self) -> u32 {
        self.slots.first().map_or(0, |slot| slot.first)
    }

    /// The number of columns that are filled.
    pub fn coverage(&self) -> usize {
        self.slots.iter().map(|slot| (slot.last - slot.first) as usize + 1).sum()
    }

    pub fn is_marked(&self) -> bool {
        self.slots.iter().all(|slot| slot.marked)
    }
}
