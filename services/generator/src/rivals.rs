//! Finds other documents that answer as well as the best does, and differently.

use std::collections::BTreeSet;

use ibid_evidence::{Asked, Term, TermKind};
use ibid_language::Text;
use ibid_language::{Quantity, Word, fold};

use crate::candidate::Candidate;
use ibid_evidence::CUES;

/// How far a rival's score may be behind the best's. The same fact in other words costs about this much.
const BEHIND: f32 = 6.0;
/// The share of the question that each side must have, lest two half answers be taken for a disagreement. Sentences
/// that are alike but for their amounts need less.
const LEAST_SHARE: f32 = 0.6;
/// A piece with the best's very terms, and this share of the question, is a rival whatever its score.
const TWIN_SHARE: f32 = 0.9;
/// Names are compared only between sentences that have at most this many words beyond the question's.
const SHORT_ANSWER: usize = 3;
/// The relevance and the share that a rival needs if it gives an amount in the same unit.
const REWORDED: (f32, f32) = (0.0, 0.3);
const MOST_SIDES: usize = 4;

pub(crate) enum Rivals<'c, 'a> {
    None,
    /// They speak of the same thing. Newest first.
    Conflict(Vec<&'c Candidate<'a>>),
    /// They speak of different things, and the question does not say which is meant.
    Alternatives(Vec<&'c Candidate<'a>>),
}

pub(crate) fn rivals<'c, 'a>(asked: &Asked, ranked: &'c [Candidate<'a>]) -> Rivals<'c, 'a> {
    let Some((best, others)) = ranked.split_first() else { return Rivals::None };
    let mut sides = vec![best];
    for other in others.iter().filter(|other| answers_as_well(asked, best, other)) {
        if sides.len() < MOST_SIDES
            && sides.iter().all(|side| stand_apart(asked, side, other) && differ(asked, side, other))
        {
            sides.push(other);
        }
    }
    if sides.len() == 1 {
        return Rivals::None;
    }
    if sides.iter().skip(1).any(|side| have_own_subjects(asked, best, side)) {
        return Rivals::Alternatives(sides);
    }
    sides.sort_by(|one, other| other.outline.passage.date.cmp(&one.outline.passage.date));
    Rivals::Conflict(sides)
}

/// A document is not taken to disagree with itself, though its sections may give amounts for different things.
fn stand_apart(asked: &Asked, one: &Candidate, other: &Candidate) -> bool {
    one.outline.passage.document != other.outline.passage.document
        || (one.piece().headings != other.piece().headings
            && beyond(asked, one) == beyond(asked, other)
            && have_own_subjects(asked, one, other))
}

fn answers_as_well(asked: &Asked, best: &Candidate, other: &Candidate) -> bool {
    let is_close = other.behind(best) <= BEHIND;
    let is_alike = beyond(asked, best) == beyond(asked, other) || asked.share(&other.own) >= TWIN_SHARE;
    let is_twin = !other.own.is_empty() && other.own == best.own && is_alike;
    let answers = is_twin || (is_close && asked.share(&other.found) >= LEAST_SHARE) || rewords(asked, best, other);
    answers && !lacks_subject(asked, best, other)
}

/// The same measure of the same thing in other words, which score far lower: a newer rule is seldom worded like the old.
fn rewords(asked: &Asked, best: &Candidate, other: &Candidate) -> bool {
    let same_unit = |ours: &Quantity| asked.amounts(other.piece().analysis()).any(|theirs| theirs.unit == ours.unit);
    other.outline.passage.relevance >= REWORDED.0
        && asked.share(&other.found) >= REWORDED.1
        && asked.amounts(best.piece().analysis()).any(|ours| ours.unit.is_some() && same_unit(ours))
}

/// A rival may use other words than the question does. It may not lack a name that the best has, put another word in
/// a term's place, or lack what only the best's title supplies: then the question has said which of them it means.
fn lacks_subject(asked: &Asked, best: &Candidate, other: &Candidate) -> bool {
    let best_has = |term: &Term| asked.missing(&best.found).all(|missing| missing.word != term.word);
    // "Room 5 has 7 chairs" has both words of "room 7".
    let has_number = asked.terms.iter().any(|term| term.kind == TermKind::Number);
    let phrasing = |one: &Candidate| asked.phrasing(&Text::of(&one.in_context()));
    asked.missing(&other.found).any(|term| best_has(term) && term.kind != TermKind::Plain)
        || (has_number
            && best.outline.passage.document == other.outline.passage.document
            && phrasing(other) < phrasing(best))
        || asked.swaps(&Text::of(&other.in_context()), &other.found).iter().any(|swap| best_has(swap.term))
        || (best.setting.adds_to(&other.found) && have_own_subjects(asked, best, other))
}

fn differ(asked: &Asked, one: &Candidate, other: &Candidate) -> bool {
    let (first, second) = (one.piece().analysis(), other.piece().analysis());
    if asked.wanted.is_quantity() && asked.amounts(first).next().is_some() {
        return disagree(asked.amounts(first).collect(), asked.amounts(second).collect());
    }
    let (said, also_said) = (beyond(asked, one), beyond(asked, other));
    if said.len().max(also_said.len()) > SHORT_ANSWER && said.symmetric_difference(&also_said).count() > 2 {
        return false;
    }
    // A general word, such as "finance", may be the whole of one side's answer.
    let [ours, theirs] = [first, second].map(|text| asked.beyond(text).map(|word| &word.term).collect::<BTreeSet<_>>());
    let names_another = said != also_said && !ours.is_subset(&theirs) && !theirs.is_subset(&ours);
    first.negates() != second.negates()
        || disagree(asked.numbers(first).collect(), asked.numbers(second).collect())
        || (names_another && asked.wanted.is_brief())
}

/// Whether each side has a quantity that the other gives differently. Two weeks and 14 days agree.
fn disagree(ours: Vec<&Quantity>, theirs: Vec<&Quantity>) -> bool {
    let has_own = |these: &[&Quantity], those: &[&Quantity]| {
        these.iter().any(|this| {
            those.iter().any(|that| that.kind == this.kind)
                && !those.iter().any(|that| this.follows_from(that) || that.follows_from(this))
        })
    };
    has_own(&ours, &theirs) && has_own(&theirs, &ours)
}

/// The piece's telling words that the question does not have.
fn beyond<'a>(asked: &'a Asked, side: &'a Candidate) -> BTreeSet<&'a str> {
    let terms = asked.beyond(side.piece().analysis()).map(|word| word.term.as_str());
    terms.filter(|term| !CUES.general_words.contains(*term)).collect()
}

/// Whether each side names something that the other does not: Berlin and Shanghai, staff and contractors.
fn have_own_subjects(asked: &Asked, one: &Candidate, other: &Candidate) -> bool {
    // Any two documents have different titles. Only those of one pattern, or of one word, name different subjects.
    let [ours, theirs] = [one, other].map(|side| Text::of(&side.outline.setting(side.index)));
    let are_parallel = ours.content().any(|word| theirs.content().any(|same| same.term == word.term))
        || (ours.content().count() == 1 && theirs.content().count() == 1);
    let has_own = |side: &Candidate, opposite: &Candidate| {
        let elsewhere = Text::of(&opposite.in_context());
        let is_own = |word: &&Word| {
            !CUES.general_words.contains(&word.term)
                && !word.term.contains(char::is_numeric)
                && elsewhere.content().all(|theirs| theirs.term != word.term)
        };
        // Beside an amount, a name or a lone first word says what the amount is for. Elsewhere it may be the answer.
        let wording = side.piece().analysis();
        let own: Vec<&Word> = wording.content().filter(is_own).collect();
        let is_subject = |word: &&Word| wording.is_name(word) || (own.len() <= 2 && word.range.start == 0);
        let is_beside_amount = asked.amounts(wording).next().is_some();
        (is_beside_amount && own.iter().any(is_subject))
            || (are_parallel && Text::of(&side.outline.setting(side.index)).content().any(|word| is_own(&word)))
    };
    let [first, second] = [one, other].map(|side| fold(&side.outline.setting(side.index)));
    let are_numbered =
        CUES.numbered.matches(&first).next().zip(CUES.numbered.matches(&second).next()).is_some_and(|(a, b)| a != b);
    are_numbered || (has_own(one, other) && has_own(other, one))
}
