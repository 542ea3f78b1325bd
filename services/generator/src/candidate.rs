//! The pieces that might answer, and how each is scored.

use std::collections::HashSet;

use ibid_language::Language;
use ibid_proto::BlockKind;
use ibid_question::{Asked, Found, TermKind, Wording};

use crate::cues::CUES;
use crate::outline::{Outline, Piece, Role};

/// What a term is worth when it is in the title, a heading or the lead-in, and not in the piece itself.
const IN_SETTING: f32 = 0.85;
/// The same for the sentence before: more if the piece begins with a pronoun.
const IN_ANTECEDENT: f32 = 0.8;
const IN_NEIGHBOUR: f32 = 0.4;
/// The reader's margin is held to this range. A sentence that it did not pick counts as the lower end.
const MARGINS: (f32, f32) = (-4.0, 10.0);

pub(crate) struct Candidate<'a> {
    pub outline: &'a Outline<'a>,
    pub index: usize,
    /// The question's terms in the piece itself.
    pub own: Found,
    /// Those in its title, headings, caption and lead-in.
    pub setting: Found,
    /// Those in either, or in the sentence that it refers back to.
    pub found: Found,
    /// The passage is not in the question's language.
    pub foreign: bool,
    /// What can be said for it before any model has seen it alone.
    pub promise: f32,
    /// The reranker's logit for the piece alone.
    pub relevance: Option<f32>,
    /// The embedder's cosine, taken only across languages.
    pub similarity: Option<f32>,
    /// The margin of the reader's best span in the piece.
    pub margin: Option<f32>,
    pub was_read: bool,
    pub debug: Vec<f32>,
}

/// Every piece of the outlines that could be an answer, the most promising first.
pub(crate) fn candidates<'a>(asked: &Asked, outlines: &'a [Outline<'a>]) -> Vec<Candidate<'a>> {
    let mut all: Vec<Candidate> = outlines.iter().flat_map(|outline| of_outline(asked, outline)).collect();
    all.sort_by(|one, other| other.promise.total_cmp(&one.promise));
    // Neighbouring passages bring the same surroundings.
    let mut seen = HashSet::new();
    all.retain(|one| seen.insert((&one.outline.passage.document, one.piece().text, one.piece().headings.last())));
    all
}

fn of_outline<'a>(asked: &Asked, outline: &'a Outline<'a>) -> Vec<Candidate<'a>> {
    let passage = outline.passage;
    let foreign = Language::of(&passage.text) != asked.language;
    let own: Vec<Found> = outline.pieces.iter().map(|piece| asked.find(&piece.wording)).collect();
    let named = asked.find(&Wording::of(&format!(
        "{}\n{}",
        passage.title,
        passage.document.replace(['/', '-', '_', '.'], " ")
    )));
    let mut headed: (&[&str], Found) = (&[], named.clone());
    let mut all = Vec::new();
    for (index, piece) in outline.pieces.iter().enumerate() {
        if matches!(piece.role, Role::Heading | Role::Prompt) {
            continue;
        }
        if headed.0 != piece.headings {
            headed = (&piece.headings, asked.find(&Wording::of(&piece.headings.join("\n"))).or(&named, 1.0));
        }
        let above = piece.under.into_iter().chain(piece.lead_in);
        let setting = above.fold(headed.1.clone(), |found, above| found.or(&own[above], 1.0));
        let mut found = own[index].clone().or(&setting, IN_SETTING);
        if let Some(before) = outline.before(index).filter(|_| piece.refers_back()) {
            found = found.or(&own[before], IN_ANTECEDENT);
        }
        let around = outline.block_of(index).fold(found.clone(), |found, other| found.or(&own[other], IN_NEIGHBOUR));
        let mut candidate = Candidate {
            outline,
            index,
            own: own[index].clone(),
            setting,
            found,
            foreign,
            promise: 0.0,
            relevance: None,
            similarity: None,
            margin: None,
            was_read: false,
            debug: Vec::new(),
        };
        (candidate.promise, candidate.debug) = candidate.weigh(asked, &around);
        all.push(candidate);
    }
    all
}

impl<'a> Candidate<'a> {
    pub fn piece(&self) -> &'a Piece<'a> {
        &self.outline.pieces[self.index]
    }

    /// The weights are in units of the log-odds of being the right piece.
    fn weigh(&self, asked: &Asked, around: &Found) -> (f32, Vec<f32>) {
        let (piece, passage) = (self.piece(), self.outline.passage);
        let is_entry = matches!(piece.kind(), BlockKind::Row | BlockKind::ListItem);
        let lacks_code = asked.missing(around).any(|term| term.kind == TermKind::Code);
        let outside = piece.range.end <= passage.start as usize || piece.range.start >= passage.end as usize;
        let leads_on = piece.announces() && !self.outline.introduced_by(self.index).is_empty();
        let met = asked.is_met_by(&piece.wording).max(if leads_on { 0.5 } else { 0.0 });
        let is_empty = piece.role == Role::Caption || CUES.points_away.is_match(piece.wording.folded());
        let opens = self.outline.section_of(self.index).start == self.index;
        let terms = [
            (0.5, passage.relevance),
            (7.0, asked.share(around)),
            (1.0, asked.phrasing(&piece.wording)),
            (3.0, met),
            (-1.5, f32::from(!asked.swaps(&piece.wording, &self.found).is_empty())),
            (-4.0, f32::from(lacks_code)),
            (-1.0, f32::from(outside)),
            (-2.5, f32::from(is_empty)),
            (0.7, f32::from(opens && !asked.wanted.is_brief())),
            // Of two entries that both have the question's words, the one with fewer others is meant.
            (-0.15, if is_entry { asked.beyond(&piece.wording).count().min(6) as f32 } else { 3.0 }),
        ];
        (terms.iter().map(|(weight, value)| weight * value).sum(), terms.iter().map(|term| term.1).collect())
    }

    /// The promise with what the models said. Only a reranked piece has one.
    pub fn score(&self, asked: &Asked) -> Option<f32> {
        let unread = if self.can_be_read() { MARGINS.0 } else { 0.0 };
        let margin = self.margin.map_or(unread, |margin| margin.clamp(MARGINS.0, MARGINS.1));
        let trust = if asked.wanted.is_brief() { 0.35 } else { 0.1 };
        Some(self.standing()? + trust * margin)
    }

    /// The score without the reader, which is fair to a piece that was not read.
    pub fn standing(&self) -> Option<f32> {
        let similarity = self.similarity.map_or(0.0, |similarity| 3.0 + 6.0 * similarity);
        Some(self.promise + 0.5 * self.relevance? + similarity)
    }

    /// The reader knows English sentences, and neither tables nor code.
    pub fn can_be_read(&self) -> bool {
        !self.foreign && self.piece().is_prose() && Language::of(self.piece().text) == Language::English
    }

    /// The piece as the reranker sees it, with as much around it as it needs to be understood.
    pub fn in_context(&self) -> String {
        let (outline, piece) = (self.outline, self.piece());
        let needed = match piece.kind() {
            BlockKind::Code => piece.lead_in,
            BlockKind::ListItem if piece.opens_block() => {
                piece.lead_in.filter(|lead_in| outline.pieces[*lead_in].announces())
            }
            _ => outline.before(self.index).filter(|_| piece.refers_back()),
        };
        let before = needed.map_or(String::new(), |needed| format!("{} ", outline.pieces[needed].text));
        format!("{}: {before}{}", outline.setting(self.index), piece.text)
    }
}
