//! Drafts the answer to one part of a question.

use std::collections::BTreeMap;

use ibid_models::Error;
use ibid_proto::{DraftPart, Lookup};
use ibid_question::Asked;

use crate::candidate::{Candidate, candidates};
use crate::choose::Chooser;
use crate::excerpt::{Excerpt, GLANCE};
use crate::outline::Outline;
use crate::rivals::{Rivals, rivals};
use crate::summary::summarise;

/// How many passages are looked into, and how far the reranker may have put them behind the best.
const PASSAGES: (usize, f32) = (6, 7.0);
/// A piece whose score is this close to the best's is about as likely to be the answer, and is shown after it.
const CLOSE_BEHIND: f32 = 1.5;
/// The lead that is reported when nothing else was worth a look.
const CLEAR_LEAD: f32 = 6.0;

pub(crate) async fn draft(chooser: &Chooser, lookup: &Lookup) -> Result<DraftPart, Error> {
    let asked = Asked::new(&lookup.question, &lookup.keywords);
    let mut part = DraftPart {
        question: lookup.question.clone(),
        summary: lookup.summary,
        keywords: lookup.keywords.clone(),
        ..DraftPart::default()
    };
    if lookup.summary {
        part.statements = summarise(&asked, &lookup.passages.iter().map(Outline::of).collect::<Vec<_>>());
        return Ok(part);
    }
    let least = lookup.passages.first().map_or(0.0, |best| best.relevance - PASSAGES.1);
    let passages = lookup.passages.iter().take(PASSAGES.0).filter(|passage| passage.relevance >= least);
    let outlines: Vec<Outline> = passages.map(Outline::of).collect();
    let ranked = chooser.rank(&lookup.question, &asked, candidates(&asked, &outlines)).await?;
    let Some(best) = ranked.first() else { return Ok(part) };

    let whole = |sides: Vec<_>| sides.into_iter().map(|side| Excerpt::around(&asked, side)).collect();
    let rivals = rivals(&asked, &ranked);
    part.conflict = matches!(rivals, Rivals::Conflict(_));
    part.alternatives = matches!(rivals, Rivals::Alternatives(_));
    let excerpts: Vec<Excerpt> = match rivals {
        Rivals::Conflict(sides) | Rivals::Alternatives(sides) => whole(sides),
        Rivals::None => with_runner_up(&asked, best, &ranked),
    };
    part.signals = signals(&asked, best, ranked.iter().find(|other| !excerpts.iter().any(|shown| shown.shows(other))));
    part.statements = excerpts.iter().map(|excerpt| excerpt.statement(&asked)).collect();
    Ok(part)
}

/// The best piece's excerpt, and the next one's if the two cannot be told apart and both fit in a glance.
fn with_runner_up<'a>(asked: &Asked, best: &Candidate<'a>, ranked: &[Candidate<'a>]) -> Vec<Excerpt<'a>> {
    let mut first = Excerpt::around(asked, best);
    let runner_up = ranked.iter().find(|other| !first.shows(other)).filter(|other| {
        lead(asked, best, other) <= CLOSE_BEHIND
            && other.piece().is_prose()
            && other.piece().text != best.piece().text
            && (best.foreign || other.found.adds_to(&best.found) || !best.found.adds_to(&other.found))
    });
    let Some(other) = runner_up.filter(|other| first.width() + other.outline.width([other.index]) <= GLANCE) else {
        return vec![first];
    };
    let mut second = Excerpt::around(asked, other);
    if std::ptr::eq(first.outline, second.outline) && first.width() + second.width() <= GLANCE {
        first.pieces.append(&mut second.pieces);
        return vec![first];
    }
    second.pieces.retain(|index| {
        first.pieces.iter().all(|shown| first.outline.pieces[*shown].text != other.outline.pieces[*index].text)
    });
    vec![first, second]
}

fn lead(asked: &Asked, best: &Candidate, other: &Candidate) -> f32 {
    best.score(asked).zip(other.score(asked)).map_or(CLEAR_LEAD, |(best, other)| (best - other).min(CLEAR_LEAD))
}

/// What the models said of the best piece. `unshown` is the best of those that the answer leaves out.
fn signals(asked: &Asked, best: &Candidate, unshown: Option<&Candidate>) -> BTreeMap<String, f32> {
    let passage = best.outline.passage;
    let signals = [
        ("passage_relevance", Some(passage.relevance)),
        ("passage_similarity", Some(passage.similarity)),
        ("keyword_score", Some(passage.keyword_score)),
        ("relevance", best.relevance),
        ("similarity", best.similarity),
        ("reader_margin", best.was_read.then(|| best.margin.unwrap_or(-20.0))),
        ("lead", Some(unshown.map_or(CLEAR_LEAD, |other| lead(asked, best, other)))),
    ];
    signals.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
