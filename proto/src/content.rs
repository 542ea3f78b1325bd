//! Reading text through the offsets that blocks, cells and chunks hold. Offsets that do not fit give empty text.

use crate::{Block, Chunk, Content};

fn slice(text: &str, start: u32, end: u32) -> &str {
    text.get(start as usize..end as usize).unwrap_or_default()
}

impl Block {
    /// This block's part of the page or passage text that it belongs to.
    pub fn text<'a>(&self, whole: &'a str) -> &'a str {
        slice(whole, self.start, self.end)
    }

    /// A row's column names and values. A name is empty where the table has no header.
    pub fn named_cells<'a>(&'a self, whole: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let row = self.text(whole);
        self.cells.iter().map(move |cell| {
            let name = slice(row, cell.start, cell.value);
            (name.strip_suffix(": ").unwrap_or(name), slice(row, cell.value, cell.end))
        })
    }
}

impl Content {
    pub fn text_of(&self, chunk: &Chunk) -> &str {
        self.pages.get(chunk.page as usize).map_or("", |page| slice(&page.text, chunk.start, chunk.end))
    }
}
