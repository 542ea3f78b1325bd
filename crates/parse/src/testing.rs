//! What the tests share.

use ibid_proto::{BlockKind, Content};

use crate::Settings;

pub fn content(name: &str, bytes: impl AsRef<[u8]>) -> Content {
    crate::read(name, bytes.as_ref(), &Settings::default()).unwrap()
}

/// One string for each block, with marks for the kinds that the text does not show.
pub fn blocks_of(content: &Content) -> Vec<String> {
    let blocks = content.pages.iter().flat_map(|page| page.blocks.iter().map(|block| (block, block.text(&page.text))));
    blocks
        .map(|(block, text)| match block.kind() {
            BlockKind::Heading => format!("{} {text}", "#".repeat(block.level as usize)),
            BlockKind::ListItem => format!("{}{text}", "  ".repeat(block.level as usize - 1)),
            BlockKind::Code => format!("`{text}`"),
            BlockKind::Row => format!("| {text}"),
            BlockKind::Paragraph => text.to_owned(),
        })
        .collect()
}

pub fn blocks(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    blocks_of(&content(name, bytes))
}
