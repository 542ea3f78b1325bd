//! The pieces that might answer, and how each is scored.

mod signals;

use std::collections::HashSet;
use std::sync::LazyLock;

use ibid_language::Language;
use ibid_proto::BlockKind;
use ibid_question::{Asked, Found, Weights, Wording};

pub(crate) use self::signals::{MARGINS, of_models, of_span};
use self::signals::{Signals, of_words};
use crate::outline::{Outline, Piece, Role};

/// What a term is worth when it is in the title, a heading or the lead-in, and not in the piece itself.
const IN_SETTING: f32 = 0.9;
/// The same for the sentence before: more if the piece begins with a pronoun.
const IN_ANTECEDENT: f32 = 0.8;
const IN_NEIGHBOUR: f32 = 0.4;

/// In units of the log-odds of being the right piece.
static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| Weights::built_in(include_str!("../data/choice.toml")));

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
    /// What its words and its place say for it.
    pub signals: Signals,
    /// Their weighted sum, which decides whether a model sees it.
    pub promise: f32,
    /// The reranker's logit for the piece alone.
    pub relevance: Option<f32>,
    /// The embedder's cosine, taken only across languages.
    pub similarity: Option<f32>,
    /// The margin of the reader's best span in the piece.
    pub margin: Option<f32>,
    /// That span.
    pub span: Option<Wording>,
    pub was_read: bool,
}

/// Every piece of the outlines that could be an answer, the most promising first.
pub(crate) fn candidates<'a>(asked: &Asked, outlines: &'a [Outline<'a>]) -> Vec<Candidate<'a>> {
    let mut all: Vec<Candidate> =
        outlines.iter().enumerate().flat_map(|(rank, outline)| of_outline(asked, outline, rank)).collect();
    all.sort_by(|one, other| other.promise.total_cmp(&one.promise));
    // Neighbouring passages bring the same surroundings.
    let mut seen = HashSet::new();
    all.retain(|one| seen.insert((&one.outline.passage.document, one.piece().text, one.piece().headings.last())));
    // The models are easily drawn to the small van's price when asked for the large one's.
    if let Some(first) = all.first().filter(|first| is_exact(asked, first)) {
        let named = &first.piece().wording;
        all.retain(|one| !asked.swaps(&one.piece().wording, &one.found).iter().any(|swap| swap.is_named_in(named)));
    }
    all
}

/// Whether the piece gives the amount that is wanted, for the one thing that was asked about.
fn is_exact(asked: &Asked, one: &Candidate) -> bool {
    let is_whole = asked.missing(&one.found).all(|term| term.is_light);
    asked.wanted.is_quantity() && !asked.names_two() && is_whole && one.signal("met") == 1.0
}

fn of_outline<'a>(asked: &Asked, outline: &'a Outline<'a>, rank: usize) -> Vec<Candidate<'a>> {
    let passage = outline.passage;
    let foreign = Language::of(&passage.text) != asked.language;
    let own: Vec<Found> = outline.pieces.iter().map(|piece| asked.find(&piece.wording)).collect();
    let name = passage.document.replace(['/', '-', '_', '.'], " ");
    let named = asked.find(&Wording::of(&format!("{}\n{name}", passage.title)));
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
            signals: Vec::new(),
            promise: 0.0,
            relevance: None,
            similarity: None,
            margin: None,
            span: None,
            was_read: false,
        };
        let before = outline.before(index).map(|before| &own[before]);
        candidate.signals = of_words(asked, &candidate, &around, before, rank);
        candidate.promise = WEIGHTS.weigh("promise", candidate.signals.iter().copied());
        all.push(candidate);
    }
    all
}

impl<'a> Candidate<'a> {
    pub fn piece(&self) -> &'a Piece<'a> {
        &self.outline.pieces[self.index]
    }

    pub fn signal(&self, name: &str) -> f32 {
        self.signals.iter().find(|(own, _)| *own == name).map_or(0.0, |(_, value)| *value)
    }

    /// Its words with what the models said. Only a reranked piece has a score.
    pub fn score(&self, asked: &Asked) -> Option<f32> {
        self.weigh(asked, true)
    }

    /// The score without the reader, which is fair to a piece that was not read.
    pub fn standing(&self, asked: &Asked) -> Option<f32> {
        self.weigh(asked, false)
    }

    fn weigh(&self, asked: &Asked, with_reader: bool) -> Option<f32> {
        let signals = self.signals.iter().copied().chain(of_models(asked, self, with_reader)?);
        Some(WEIGHTS.weigh("score", signals))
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
