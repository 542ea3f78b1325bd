//! A passage as the pieces that can be quoted, and how they hang together.

use std::ops::Range;

use ibid_language::{sentences, width};
use ibid_proto::{Block, BlockKind, Passage};
use ibid_question::Wording;

use crate::cues::CUES;

/// A longer line with no full stop is more often a sentence than a title.
const CAPTION_WIDTH: usize = 60;
/// Text without punctuation is cut at this width, so that no answer is a wall of it.
const PIECE_WIDTH: usize = 900;

pub(crate) struct Outline<'a> {
    pub passage: &'a Passage,
    pub pieces: Vec<Piece<'a>>,
}

/// A sentence, table row, code block or heading.
pub(crate) struct Piece<'a> {
    pub text: &'a str,
    pub wording: Wording,
    pub range: Range<usize>,
    pub block: &'a Block,
    pub role: Role,
    pub headings: Vec<&'a str>,
    /// The heading, caption or question that this stands under, if the passage shows it.
    pub under: Option<usize>,
    /// The sentence that introduces the list, table or code that this is part of.
    pub lead_in: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Heading,
    /// A short line that looks like a heading and is not marked as one.
    Caption,
    /// The question of an FAQ.
    Prompt,
    Body,
}

impl Piece<'_> {
    pub fn kind(&self) -> BlockKind {
        self.block.kind()
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.kind(), BlockKind::Paragraph | BlockKind::ListItem)
    }

    pub fn opens_block(&self) -> bool {
        self.range.start == self.block.start as usize
    }

    pub fn shares_block(&self, other: &Self) -> bool {
        self.block.start == other.block.start
    }

    /// Whether this is in a numbered list item.
    pub fn is_step(&self, passage: &Passage) -> bool {
        self.kind() == BlockKind::ListItem && self.block.text(&passage.text).starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn refers_back(&self) -> bool {
        CUES.refers_back.is_match(self.wording.folded())
    }

    pub fn announces(&self) -> bool {
        self.is_prose() && CUES.announces.is_match(self.wording.folded())
    }
}

/// A list item's marker, with its space, and the rest.
pub(crate) fn split_marker(item: &str) -> (&str, &str) {
    let after_digits = item.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let rest = if after_digits.len() < item.len() { after_digits.strip_prefix(". ") } else { item.strip_prefix("- ") };
    item.split_at(item.len() - rest.unwrap_or(item).len())
}

impl<'a> Outline<'a> {
    pub fn of(passage: &'a Passage) -> Self {
        let mut outline = Self { passage, pieces: Vec::new() };
        let mut headings: Vec<(u32, &str)> = (1..).zip(passage.headings.iter().map(String::as_str)).collect();
        let mut under = None;
        for block in &passage.blocks {
            let text = block.text(&passage.text);
            if block.kind() == BlockKind::Heading {
                enter(&mut headings, block.level, text, block.start <= passage.start);
            }
            let lead_in = outline.lead_in_for(block);
            for range in cut(block, text) {
                let is_reply = outline.pieces.last().is_some_and(|last| last.role == Role::Prompt);
                let label = text.get(range.clone()).filter(|_| is_reply).map_or(0, reply_label);
                let range = range.start + label..range.end;
                let Some(own) = text.get(range.clone()).filter(|own| !own.trim().is_empty()) else { continue };
                let role = role_of(block, text, own);
                let marker = if block.kind() == BlockKind::ListItem { split_marker(own).0.len() } else { 0 };
                outline.pieces.push(Piece {
                    text: own,
                    wording: Wording::of(own.get(marker..).unwrap_or(own)),
                    range: block.start as usize + range.start..block.start as usize + range.end,
                    block,
                    role,
                    headings: headings.iter().map(|(_, heading)| *heading).collect(),
                    under: under.filter(|_| role == Role::Body),
                    lead_in,
                });
                if role != Role::Body {
                    under = Some(outline.pieces.len() - 1);
                }
            }
        }
        outline
    }

    fn lead_in_for(&self, block: &Block) -> Option<usize> {
        let last = self.pieces.len().checked_sub(1)?;
        if matches!(block.kind(), BlockKind::Paragraph | BlockKind::Heading) {
            return None;
        }
        let mut earlier = last;
        loop {
            let piece = &self.pieces[earlier];
            let is_parent = match (piece.kind(), block.kind()) {
                (BlockKind::Heading, _) => return None,
                (BlockKind::Paragraph, _) => true,
                (BlockKind::ListItem, BlockKind::ListItem) => piece.block.level < block.level,
                (BlockKind::ListItem, _) => true,
                _ => false,
            };
            if is_parent {
                let announcing = self.block_of(earlier).rev().find(|index| self.pieces[*index].announces());
                return Some(announcing.unwrap_or(earlier));
            }
            earlier = piece.lead_in.or_else(|| earlier.checked_sub(1))?;
        }
    }

    /// The pieces of the block that holds this one.
    pub fn block_of(&self, index: usize) -> Range<usize> {
        let start = self.pieces[index].block.start;
        self.pieces.partition_point(|piece| piece.block.start < start)
            ..self.pieces.partition_point(|piece| piece.block.start <= start)
    }

    /// The sentence before, if it is in the same block.
    pub fn before(&self, index: usize) -> Option<usize> {
        let shares = |before: &usize| self.pieces[*before].shares_block(&self.pieces[index]);
        index.checked_sub(1).filter(shares).filter(|before| self.pieces[*before].role == Role::Body)
    }

    /// The text around this piece, as far as the nearest heading, caption or question on either side.
    pub fn section_of(&self, index: usize) -> Range<usize> {
        let is_title = |piece: &Piece| piece.role != Role::Body;
        let start = self.pieces[..=index].iter().rposition(is_title).map_or(0, |title| title + 1);
        start..start + self.pieces[start..].iter().take_while(|piece| !is_title(piece)).count()
    }

    /// The list, table or code that this sentence introduces, with all that is nested in it.
    pub fn introduced_by(&self, index: usize) -> Range<usize> {
        let start = self.block_of(index).end;
        let inside = |piece: &&Piece| {
            std::iter::successors(piece.lead_in, |lead_in| self.pieces[*lead_in].lead_in)
                .any(|lead_in| lead_in == index)
        };
        start..start + self.pieces[start..].iter().take_while(inside).count()
    }

    /// What a model needs to know of where the piece stands: the title, and the nearest heading and caption.
    pub fn setting(&self, index: usize) -> String {
        let piece = &self.pieces[index];
        let caption = piece.under.map(|under| self.pieces[under].text);
        let mut parts: Vec<&str> = [Some(self.passage.title.as_str()), piece.headings.last().copied(), caption]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty())
            .collect();
        parts.dedup();
        parts.join(" - ")
    }

    pub fn width(&self, pieces: impl IntoIterator<Item = usize>) -> usize {
        pieces.into_iter().map(|index| width(self.pieces[index].text) + 1).sum()
    }
}

/// A heading at or before the passage's start may be among those that the passage came with.
fn enter<'a>(headings: &mut Vec<(u32, &'a str)>, level: u32, text: &'a str, may_be_known: bool) {
    match headings.iter_mut().rfind(|(_, heading)| may_be_known && *heading == text) {
        Some(known) => known.0 = level,
        None => {
            headings.retain(|(outer, _)| *outer < level);
            headings.push((level, text));
        }
    }
}

/// The length of the "A:" before an FAQ's answer, with the space after it.
fn reply_label(sentence: &str) -> usize {
    let rest =
        ["Answer", "A", "回答", "答"].iter().find_map(|label| sentence.strip_prefix(label)?.strip_prefix([':', '：']));
    rest.map_or(0, |rest| sentence.len() - rest.trim_start().len())
}

fn cut(block: &Block, text: &str) -> Vec<Range<usize>> {
    let marker = match block.kind() {
        BlockKind::Paragraph => 0,
        BlockKind::ListItem => split_marker(text).0.len(),
        _ => return std::iter::once(0..text.len()).collect(),
    };
    let body = text.get(marker..).unwrap_or_default();
    let mut ranges = Vec::new();
    for sentence in sentences(body) {
        let (mut start, end) = (if ranges.is_empty() { 0 } else { marker + sentence.start }, marker + sentence.end);
        while let Some(length) = text.get(start..end).and_then(overlong) {
            ranges.push(start..start + length);
            start += length;
        }
        ranges.push(start..end);
    }
    ranges
}

/// Where to cut a sentence that is too long: after a clause if possible, or else after a word.
fn overlong(sentence: &str) -> Option<usize> {
    let head = sentence.get(..sentence.floor_char_boundary(PIECE_WIDTH)).filter(|head| head.len() < sentence.len())?;
    let after = |marks: &[&str]| marks.iter().filter_map(|mark| Some(head.rfind(mark)? + mark.len())).max();
    after(&["; ", ", ", "；", "，"]).or_else(|| after(&[" "])).or(Some(head.len()))
}

fn role_of(block: &Block, whole: &str, sentence: &str) -> Role {
    let is_bare = |text: &str| !text.contains(|c: char| c.is_numeric() || ".。!！:：;；,，@".contains(c));
    match block.kind() {
        BlockKind::Heading => Role::Heading,
        BlockKind::Paragraph | BlockKind::ListItem if sentence.ends_with(['?', '？']) => Role::Prompt,
        BlockKind::Paragraph if whole == sentence && width(whole) <= CAPTION_WIDTH && is_bare(whole) => Role::Caption,
        _ => Role::Body,
    }
}
