//! Finds a quote in the catalog, so that what stands around it is taken from there and not from the draft.

use std::ops::Range;

use ibid_actor::Message;
use ibid_catalog::{Catalog, title_of};
use ibid_proto::{Block, BlockKind, Chunk, Citation, Content, Failure, Page};

/// How many bytes on either side of a quote count as near it: a paragraph or so.
const NEAR: usize = 600;
/// A quote that a page repeats is looked for under its headings in this many places.
const MOST_PLACES: usize = 256;

/// A quote that stands in a current document.
pub(crate) struct Source {
    pub quote: String,
    /// The document's name and title, and the headings above the quote.
    pub setting: String,
    /// The caption, question or lead-in that the quote stands under, if any.
    pub lead_in: String,
    /// The quote and the text on either side.
    pub surroundings: String,
    /// The cells' values, if the quote begins with a table row that is not its table's only one.
    pub cells: Option<String>,
    pub is_prose: bool,
    /// The width of the block in which the quote begins.
    pub paragraph_width: usize,
}

/// `None` unless the quote is verbatim, on that page and under those headings, in the current version of a document
/// that the request may see.
pub(crate) async fn look_up(
    catalog: &Catalog,
    message: &Message,
    citation: &Citation,
) -> Result<Option<Source>, Failure> {
    let caller = message.envelope.caller.clone().unwrap_or_default();
    let record = catalog.readable(&caller, &citation.document).filter(|_| message.reaches(&citation.document));
    let live = record.as_ref().and_then(|record| record.live.as_ref());
    let Some(version) = live.filter(|live| live.number == citation.version) else { return Ok(None) };
    Ok(catalog.content(version).await?.and_then(|content| find(&content, citation)))
}

fn find(content: &Content, citation: &Citation) -> Option<Source> {
    if citation.quote.trim().is_empty() {
        return None;
    }
    let pages = (0..).zip(&content.pages).filter(|(_, page)| page.number == citation.page);
    let places =
        pages.flat_map(|(index, page)| page.text.match_indices(&citation.quote).map(move |(at, _)| (index, page, at)));
    let (_, page, start) = places.take(MOST_PLACES).find(|(index, page, at)| {
        // The headings that the passage there came with, and those that stand on the page before the quote.
        let before = |chunk: &Chunk| (chunk.page, chunk.end as usize + 4 * NEAR) < (*index, *at);
        let reaches =
            |chunk: &&Chunk| chunk.page == *index && chunk.start as usize <= at + citation.quote.len() + 4 * NEAR;
        let near = content.passages[content.passages.partition_point(before)..].iter().take_while(reaches);
        let inherited: Vec<&String> = near.flat_map(|chunk| &chunk.headings).collect();
        let above = &page.blocks[..page.blocks.partition_point(|block| block.start as usize <= *at)];
        let is_written = |heading: &str| {
            above.iter().rev().any(|block| block.kind() == BlockKind::Heading && block.text(&page.text) == heading)
        };
        citation.headings.iter().all(|heading| inherited.contains(&heading) || is_written(heading))
    })?;
    let first = page.blocks.partition_point(|block| block.end as usize <= start);
    let kind = page.blocks.get(first).map(Block::kind);
    let name = citation.document.replace(['/', '-', '_', '.'], " ");
    Some(Source {
        quote: citation.quote.clone(),
        setting: format!("{name}\n{}\n{}", title_of(&citation.document, content), citation.headings.join("\n")),
        lead_in: lead_in(page, first, start).to_owned(),
        surroundings: around(&page.text, start..start + citation.quote.len()).to_owned(),
        cells: cells(page, first),
        paragraph_width: page.blocks.get(first).map_or(0, |block| ibid_language::width(block.text(&page.text))),
        is_prose: !matches!(kind, Some(BlockKind::Row | BlockKind::Code)),
    })
}

fn around(text: &str, quote: Range<usize>) -> &str {
    let range = text.floor_char_boundary(quote.start.saturating_sub(NEAR))..text.floor_char_boundary(quote.end + NEAR);
    text.get(range).unwrap_or_default()
}

fn lead_in(page: &Page, block: usize, start: usize) -> &str {
    let Some(own) = page.blocks.get(block) else { return "" };
    let is_question = |text: &&str| text.trim_end().ends_with(['?', '？']);
    if let Some(question) = page.text.get(own.start as usize..start).map(without_label).filter(is_question) {
        return question;
    }
    let mut before = page.blocks.iter().take(block).rev();
    let above = match own.kind() {
        BlockKind::Paragraph => before.next(),
        kind => before.find(|other| other.kind() != kind || other.level < own.level),
    };
    let text = above.filter(|above| above.kind() != BlockKind::Heading).map_or("", |above| above.text(&page.text));
    let is_caption = !text.contains(|letter: char| letter.is_numeric() || ".。:：".contains(letter));
    if own.kind() != BlockKind::Paragraph || is_question(&text) || is_caption { text } else { "" }
}

/// The text without the "A:" that stands between an FAQ's question and its reply.
fn without_label(text: &str) -> &str {
    let unlabelled = text.trim_end().strip_suffix([':', '：']);
    let labels = ["Answer", "A", "回答", "答"];
    unlabelled.and_then(|text| labels.iter().find_map(|label| text.strip_suffix(label))).map_or(text, str::trim_end)
}

fn cells(page: &Page, block: usize) -> Option<String> {
    let row_at = |index: usize| page.blocks.get(index).filter(|block| block.kind() == BlockKind::Row);
    let row = row_at(block)?;
    row_at(block + 1).or_else(|| row_at(block.checked_sub(1)?))?;
    Some(row.named_cells(&page.text).map(|(_, value)| value).collect::<Vec<_>>().join("\n"))
}
