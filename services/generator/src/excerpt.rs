//! Widens the piece that answers into a whole answer: its list, its steps, its exception, its antecedent.

use std::collections::BTreeSet;
use std::ops::Range;

use ibid_proto::BlockKind;
use ibid_question::{Asked, Wanted, Wording};

use crate::candidate::Candidate;
use crate::cues::CUES;
use crate::outline::{Outline, Piece, Role};

/// About four lines: what a reader takes in at a glance. Context that only helps is added up to this width.
pub(crate) const GLANCE: usize = 400;
/// A list that is wider than this is shown by the first sentence of each item, unless its items are steps.
const LIST_WIDTH: usize = 500;
/// No list, procedure or section is quoted beyond this width.
const MOST_WIDTH: usize = 3000;
/// The most rows shown for a table's lead-in, or for a question that several rows answer.
const MOST_ROWS: usize = 12;
/// A heading or FAQ question that has this share of the question's words is answered by all that stands under it.
const NAMES_SECTION: f32 = 0.6;

/// Some pieces of one passage.
pub(crate) struct Excerpt<'a> {
    pub outline: &'a Outline<'a>,
    pub pieces: BTreeSet<usize>,
}

impl<'a> Excerpt<'a> {
    /// What the piece needs comes in any case, and what only helps while the whole stays within `room`.
    pub fn around(asked: &Asked, chosen: &Candidate<'a>, room: usize) -> Self {
        let mut excerpt = Self { outline: chosen.outline, pieces: BTreeSet::from([chosen.index]) };
        let piece = chosen.piece();
        match piece.kind() {
            BlockKind::Row => excerpt.add_like_rows(asked, chosen),
            BlockKind::Code => excerpt.pieces.extend(piece.lead_in),
            BlockKind::ListItem => excerpt.widen_item(asked, chosen, room),
            _ => excerpt.widen_sentence(asked, chosen, room),
        }
        if is_answered_by_section(asked, chosen) {
            excerpt.add_section(asked, chosen);
        }
        excerpt
    }

    pub fn width(&self) -> usize {
        self.outline.width(self.pieces.iter().copied())
    }

    pub fn shows(&self, candidate: &Candidate) -> bool {
        self.outline.passage.document == candidate.outline.passage.document && self.has(candidate.piece())
    }

    pub fn has(&self, piece: &Piece) -> bool {
        self.pieces.iter().any(|index| self.outline.pieces[*index].text == piece.text)
    }

    /// Adds pieces in order for as long as the whole stays within the width.
    fn add_within(&mut self, pieces: impl IntoIterator<Item = usize>, most: usize) {
        let mut width = self.width();
        for index in pieces {
            width += if self.pieces.contains(&index) { 0 } else { self.outline.width([index]) };
            if width > most {
                return;
            }
            self.pieces.insert(index);
        }
    }

    fn widen_sentence(&mut self, asked: &Asked, chosen: &Candidate, room: usize) {
        let (outline, index) = (self.outline, chosen.index);
        let block = outline.block_of(index);
        let defines = asked.wanted == Wanted::Fact && asked.is_defined_by(&chosen.piece().wording);
        let is_open = defines || (!asked.wanted.is_brief() && asked.wanted != Wanted::YesOrNo);
        if let Some(before) = outline.before(index) {
            let earlier = &outline.pieces[before].wording;
            if chosen.piece().refers_back() || CUES.limits.is_match(chosen.piece().wording.folded()) {
                self.add_within([before], GLANCE);
            } else if asked.find(earlier).adds_to(&chosen.found)
                && asked.swaps(earlier, &asked.find(earlier)).is_empty()
            {
                // It names what the chosen sentence leaves unsaid, as Chinese does with no pronoun to show it.
                self.add_within([before], GLANCE);
            }
        }
        let lead_in =
            block.clone().skip_while(|other| *other < index).find(|other| !outline.introduced_by(*other).is_empty());
        if let Some(lead_in) = lead_in {
            let announces = outline.pieces[lead_in].announces();
            let is_answered = asked.wanted.is_quantity() && asked.is_met_by(&chosen.piece().wording) == 1.0;
            let wants_items = matches!(asked.wanted, Wanted::List | Wanted::Procedure);
            if (lead_in == index && announces && !is_answered) || (wants_items && (announces || lead_in <= index + 1)) {
                self.pieces.insert(lead_in);
                return self.add_list(outline.introduced_by(lead_in));
            }
        }
        for next in index + 1..outline.section_of(index).end {
            let piece = &outline.pieces[next];
            let folded = piece.wording.folded();
            let goes_on = is_open || (next == index + 1 && piece.refers_back() && !asked.wanted.is_quantity());
            if CUES.limits.is_match(folded) && piece.kind() == BlockKind::Paragraph {
                self.add_within([next], 2 * GLANCE);
            } else if block.contains(&next) && goes_on && continues(asked, chosen, next) {
                self.add_within([next], room);
            }
            if !self.pieces.contains(&next) {
                break;
            }
        }
        // An exception may come later in a short paragraph, or show itself only by its condition.
        let is_exception = |later: &usize| {
            let text = &outline.pieces[*later].wording;
            let is_conditional = *later == index + 1 && !asked.wanted.is_quantity() && !asked.find(text).is_empty();
            CUES.limits.is_match(text.folded()) || (is_conditional && CUES.conditional.is_match(text.folded()))
        };
        if outline.width(block.clone()) <= GLANCE {
            self.pieces.extend((index + 1..block.end).filter(is_exception));
        }
    }

    fn widen_item(&mut self, asked: &Asked, chosen: &Candidate, room: usize) {
        let (outline, piece) = (self.outline, chosen.piece());
        let lead_in = piece.lead_in.filter(|lead_in| outline.pieces[*lead_in].announces());
        let has_own_list = outline.block_of(chosen.index).any(|index| !outline.introduced_by(index).is_empty());
        let is_step = piece.is_step(outline.passage);
        let wants_all = match asked.wanted {
            Wanted::Procedure if is_step => true,
            wanted => !wanted.is_quantity() && !has_own_list && !chosen.own.adds_to(&chosen.setting),
        };
        if wants_all {
            self.pieces.extend(lead_in);
            return self.add_list(list_around(outline, chosen.index));
        }
        self.add_within([outline.block_of(chosen.index).start], GLANCE);
        // "Do not bring:" turns the meaning of its items.
        let turns = lead_in.is_some_and(|lead_in| outline.pieces[lead_in].wording.negates());
        let is_fragment = !piece.text.ends_with(['.', '。']) && !has_own_list && !asked.wanted.is_quantity();
        self.add_within(lead_in.filter(|_| turns || is_fragment), if turns { MOST_WIDTH } else { GLANCE });
        self.widen_sentence(asked, chosen, room);
    }

    fn add_list(&mut self, list: Range<usize>) {
        let outline = self.outline;
        let Some(first) = outline.pieces.get(list.start) else { return };
        if first.kind() == BlockKind::Row {
            self.add_within(list.take(MOST_ROWS), MOST_WIDTH);
        } else if first.is_step(outline.passage) || outline.width(list.clone()) <= LIST_WIDTH {
            self.add_within(list, MOST_WIDTH);
        } else {
            self.add_within(list.filter(|index| outline.pieces[*index].opens_block()), MOST_WIDTH);
        }
    }

    /// Adds the rows that the question picks out by the same cells: everyone in Finance, not only the first.
    fn add_like_rows(&mut self, asked: &Asked, chosen: &Candidate) {
        let outline = self.outline;
        // Which band an amount falls into is left to the reader, who is shown them all.
        if asked.is_ranged_by(&chosen.piece().wording) {
            return self.add_within(list_around(outline, chosen.index).take(MOST_ROWS), MOST_WIDTH);
        }
        let picked_by = |index: usize| -> Vec<(&str, &str)> {
            let cells = outline.pieces[index].block.named_cells(&outline.passage.text);
            cells.filter(|(_, value)| !asked.find(&Wording::of(value)).is_empty()).collect()
        };
        let cells = picked_by(chosen.index);
        if cells.is_empty() && (chosen.foreign || asked.wanted.is_brief()) {
            return;
        }
        let alike = list_around(outline, chosen.index).filter(|index| picked_by(*index) == cells);
        self.add_within(alike.take(MOST_ROWS), MOST_WIDTH);
    }

    fn add_section(&mut self, asked: &Asked, chosen: &Candidate) {
        let section = self.outline.section_of(chosen.index);
        let has_steps = section.clone().any(|index| self.outline.pieces[index].is_step(self.outline.passage));
        if chosen.piece().role == Role::Caption {
            self.pieces.extend(section.clone().take(1));
        }
        self.add_within(section, if has_steps && asked.wanted == Wanted::Procedure { MOST_WIDTH } else { GLANCE });
    }
}

/// Whether the question is about what a heading, caption or FAQ question names, more than about one sentence under it.
fn is_answered_by_section(asked: &Asked, chosen: &Candidate) -> bool {
    let piece = chosen.piece();
    if piece.role == Role::Caption {
        return asked.beyond(&piece.wording).count() < 2;
    }
    let under = piece.under.map(|under| &chosen.outline.pieces[under]);
    let Some(title) = under.map(|under| under.text).or(piece.headings.last().copied()) else { return false };
    let is_faq = title.ends_with(['?', '？']);
    (is_faq || !asked.wanted.is_brief())
        && asked.share(&asked.find(&Wording::of(title))) >= NAMES_SECTION
        && (is_faq || !chosen.own.adds_to(&chosen.setting))
}

/// Whether a later sentence of the paragraph stays on the subject.
fn continues(asked: &Asked, chosen: &Candidate, next: usize) -> bool {
    let piece = &chosen.outline.pieces[next];
    let shares_words =
        || piece.wording.content().any(|word| chosen.piece().wording.content().any(|own| own.term == word.term));
    piece.role == Role::Body
        && !CUES.points_away.is_match(piece.wording.folded())
        && !piece.announces()
        && (piece.refers_back()
            || (shares_words() && asked.swaps(&piece.wording, &asked.find(&piece.wording)).is_empty()))
}

/// The unbroken list or table that holds the piece.
fn list_around(outline: &Outline, index: usize) -> Range<usize> {
    let piece = &outline.pieces[index];
    let belongs = |other: &usize| {
        let other = &outline.pieces[*other];
        match piece.kind() {
            BlockKind::Row => other.kind() == BlockKind::Row,
            _ => {
                other.kind() == BlockKind::Code
                    || (other.kind() == BlockKind::ListItem && other.block.level >= piece.block.level)
            }
        }
    };
    let start = (0..index).rev().take_while(belongs).last().unwrap_or(index);
    start..(index..outline.pieces.len()).take_while(belongs).last().unwrap_or(index) + 1
}
