//! What the generator knows of its choice, for the reviewer to weigh.

use std::collections::BTreeMap;

use ibid_question::{Asked, TermKind, Wording};

use crate::candidate::{Candidate, MARGINS, of_span};
use crate::excerpt::Excerpt;

/// What a piece is taken to lose for not having been worth a model's time.
const UNSEEN: f32 = 1.0;
/// The right subject alone earns about this relevance, so what lies above it says more.
const HIGH_RELEVANCE: f32 = 6.0;
/// Beyond this lead, more says nothing more.
const CLEAR_LEAD: f32 = 8.0;

/// How far the best is ahead by their scores or, if the models did not see the other, by their words.
pub(super) fn lead(asked: &Asked, best: &Candidate, other: &Candidate) -> f32 {
    let scores = best.score(asked).zip(other.score(asked));
    scores.map_or((best.promise - other.promise).max(0.0) + UNSEEN, |(best, other)| best - other).min(CLEAR_LEAD)
}

/// What the models said of the best piece, which is the first of `all`, and how far what is shown stands out.
pub(super) fn signals(asked: &Asked, best: &Candidate, all: &[Candidate], shown: &[Excerpt]) -> BTreeMap<String, f32> {
    let passage = best.outline.passage;
    let is_shown = |one: &&Candidate| shown.iter().any(|excerpt| excerpt.shows(one));
    let top = all.iter().map(|one| one.promise).fold(f32::MIN, f32::max);
    let odds = |one: &Candidate| (one.promise - top).exp();
    let margin = all.iter().filter(is_shown).filter_map(|one| one.margin).fold(MARGINS.0, f32::max);
    let lead_over = |counts: &dyn Fn(&&Candidate) -> bool| {
        all.iter().skip(1).filter(counts).map(|other| lead(asked, best, other)).fold(CLEAR_LEAD, f32::min)
    };
    let always = [
        ("passage_relevance", passage.relevance),
        ("passage_keywords", passage.keyword_score),
        ("lead", lead_over(&|one| !is_shown(one))),
        ("own_lead", lead_over(&|one| one.outline.passage.document == passage.document)),
        ("stands_out", all.iter().filter(is_shown).map(odds).sum::<f32>() / all.iter().map(odds).sum::<f32>()),
        ("shortlisted", all.iter().filter(|one| one.relevance.is_some()).count() as f32),
        ("statements", f32::from(shown.len() > 1)),
        ("own_terms", best.signal("beyond_setting") * (1.0 - asked.share(&best.setting))),
        ("terms", (asked.terms.len() as f32).ln_1p()),
        ("titled_elsewhere", f32::from(is_titled_elsewhere(asked, best, all, shown))),
        ("empty", best.signal("empty")),
    ];
    let of_models = [
        ("relevance", best.relevance),
        ("relevance_high", best.relevance.map(|relevance| (relevance - HIGH_RELEVANCE).max(0.0))),
        ("similarity", best.similarity),
        ("reader_margin", best.was_read.then_some(margin.min(MARGINS.1))),
    ];
    let measured = of_models.into_iter().filter_map(|(name, value)| Some((name, value?)));
    measured.chain(always).chain(of_span(asked, best)).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Whether a name that the passages shown lack is in the title or headings of another: the question is about Leeds,
/// there is a page on Leeds, and the answer comes from the page on Porto.
fn is_titled_elsewhere(asked: &Asked, best: &Candidate, all: &[Candidate], shown: &[Excerpt]) -> bool {
    let texts = shown.iter().map(|excerpt| asked.find(&Wording::of(&excerpt.outline.passage.text)));
    let here = texts.fold(best.found.clone(), |found, more| found.or(&more, 1.0));
    let is_titled = |word: &str| all.iter().any(|other| asked.missing(&other.setting).all(|term| term.word != word));
    !best.foreign
        && asked.missing(&here).any(|term| (term.kind == TermKind::Name || term.qualifies) && is_titled(&term.word))
}
