//! Completes a fragment such as "And in Porto?" by putting it in the place of its counterpart in the question before.

use std::collections::HashSet;
use std::ops::Range;

use ibid_catalog::title_of;
use ibid_language::{WordKind, fold, is_han, sentences, terms};
use ibid_models::Priority;
use ibid_proto::Failure;

use super::Sources;
use super::follow_up::loose_pronoun;
use super::phrases::{AUXILIARY, ELLIPSIS, INTERROGATIVE};
use super::wording::{Wording, qualified};
use crate::index::Query;

/// In words. Anything longer says enough to be searched for as it is.
const LONGEST_FRAGMENT: usize = 6;
const LONGEST_COUNTERPART: usize = 4;
const MOST_COUNTERPARTS: usize = 32;

// A counterpart's fit is its cosine to the fragment plus the two bonuses below. They and the thresholds were set by
// hand, on the cosines that the default embedder gives for places, roles, products and kinds of expense.
/// The documents do not have the counterpart where they have the fragment.
const ABSENT: f32 = 0.3;
/// Both are names, or both are numbers.
const SAME_KIND: f32 = 0.25;
/// Enough after "what about" and the like, which say that the question goes on.
const FITS: f32 = 0.55;
/// Needed otherwise, since a few bare words may well be a new topic.
const FITS_UNMARKED: f32 = 0.85;

/// The earlier question, changed as `text` says; `None` if `text` is no such fragment.
pub async fn substitute(text: &str, earlier: &str, sources: &Sources<'_>) -> Result<Option<String>, Failure> {
    let markers = ELLIPSIS.find_all(text);
    let (fragment, frame) = (Wording::new(text), Wording::new(earlier));
    let in_marker = |at: usize| markers.iter().any(|marker| marker.contains(&fragment.words[at].range.start));
    let meaningful: Vec<_> = fragment.phrases().into_iter().flatten().filter(|&at| !in_marker(at)).collect();
    let phrases = fragment.runs(|at| meaningful.contains(&at));
    let rest = ELLIPSIS.strip(text).unwrap_or_else(|| text.to_owned());
    let asking = INTERROGATIVE.find(&rest).map(|word| fold(&rest[word]));
    let is_clause = asking.is_some() || AUXILIARY.is_in(&rest);
    // "And how long is it in Porto?" is a whole clause, yet asks what was asked before.
    let asks_again = phrases.len() == 1
        && asking.is_some_and(|word| fold(earlier).contains(&word))
        && (!markers.is_empty() || loose_pronoun(&fragment).is_some());
    if !(1..=LONGEST_FRAGMENT).contains(&meaningful.len()) || frame.phrases().is_empty() || is_clause && !asks_again {
        return Ok(None);
    }
    let is_marked = !markers.is_empty() && !is_clause;
    let beside = terms_beside(&rest, earlier, sources).await?;
    let counterparts = counterparts(&frame);
    let texts =
        phrases.iter().map(|run| fragment.written(run)).chain(counterparts.iter().map(|run| frame.written(run)));
    let vectors = sources.embedder.embed(texts.map(str::to_owned).collect(), Priority::Question).await;
    let vectors = vectors.map_err(Failure::internal)?;

    let (mut replaced, mut added) = (Vec::<(Range<usize>, &str)>::new(), Vec::new());
    for (phrase, vector) in phrases.iter().zip(&vectors) {
        let own: Vec<_> = fragment.words[phrase.clone()].iter().map(|word| &word.term).collect();
        let fit = |(run, other): (&Range<usize>, &Vec<f32>)| {
            let differing: Vec<_> = frame.words[run.clone()].iter().filter(|word| !own.contains(&&word.term)).collect();
            let absent = differing.iter().filter(|word| !beside.contains(&word.term)).count();
            let same_kind = kind(&frame, run).is_some_and(|other| kind(&fragment, phrase) == Some(other));
            let cosine: f32 = vector.iter().zip(other).map(|(a, b)| a * b).sum();
            let absent = absent as f32 / differing.len().max(1) as f32;
            (cosine + ABSENT * absent + SAME_KIND * f32::from(same_kind), frame.range(run))
        };
        let fits = counterparts.iter().zip(vectors.iter().skip(phrases.len())).map(fit);
        let free = fits.filter(|(_, new)| replaced.iter().all(|(old, _)| old.end <= new.start || new.end <= old.start));
        match free.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((fit, range)) if fit >= if is_marked { FITS } else { FITS_UNMARKED } => {
                replaced.push((range, fragment.written(phrase)));
            }
            _ if is_marked => added.push(fragment.written(phrase)),
            _ => return Ok(None),
        }
    }
    replaced.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut question = earlier.to_owned();
    for (range, phrase) in replaced {
        question.replace_range(range, phrase);
    }
    Ok(Some(added.into_iter().fold(question, |question, phrase| qualified(&question, None, phrase))))
}

/// The short runs of the question's phrases that do not cut a name in two.
fn counterparts(frame: &Wording<'_>) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    for phrase in frame.phrases() {
        let is_edge =
            |at: usize| at == phrase.start || at == phrase.end || !(frame.is_name(at - 1) && frame.is_name(at));
        for start in phrase.clone().filter(|&at| is_edge(at)) {
            runs.extend(
                (start + 1..=phrase.end).filter(|&at| is_edge(at)).take(LONGEST_COUNTERPART).map(|end| start..end),
            );
        }
    }
    // A lone Han character inside a phrase is more often part of a word than a word.
    let is_piece = |run: &Range<usize>| {
        let written = frame.written(run);
        written.chars().count() == 1 && written.starts_with(is_han) && !frame.phrases().contains(run)
    };
    runs.retain(|run| !is_piece(run));
    runs.truncate(MOST_COUNTERPARTS);
    runs
}

fn kind(wording: &Wording<'_>, run: &Range<usize>) -> Option<WordKind> {
    let first = wording.words[run.start].kind;
    (first == WordKind::Number || run.clone().all(|at| wording.is_name(at))).then_some(first)
}

/// The terms of the sentence or row, with its headings, that best matches the fragment and the earlier question together.
async fn terms_beside(fragment: &str, earlier: &str, sources: &Sources<'_>) -> Result<HashSet<String>, Failure> {
    let own = terms(fragment);
    // The fragment outweighs all of the earlier question, which only chooses among the places that have it.
    let query = Query::default().with(terms(earlier), 0.1).with(own, 1.0);
    let Some((best, content)) = sources.best_by_keywords(query.clone()).await? else { return Ok(HashSet::new()) };
    let Some(chunk) = content.passages.get(best.passage) else { return Ok(HashSet::new()) };
    let (text, above) =
        (content.text_of(chunk), format!("{} {}", title_of(&best.document.name, &content), chunk.headings.join(" ")));
    let held =
        sentences(text).into_iter().map(|sentence| HashSet::from_iter(terms(&format!("{above} {}", &text[sentence]))));
    let worth = |held: &HashSet<String>| {
        query.terms.iter().filter(|(term, _)| held.contains(*term)).map(|(_, weight)| weight).sum::<f32>()
    };
    Ok(held.max_by(|a, b| worth(a).total_cmp(&worth(b))).unwrap_or_default())
}
