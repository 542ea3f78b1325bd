//! Answers a `Question` with `Evidence`: how deep each attempt searches, and which passages it hands on.

use ibid_language::{Language, terms};
use ibid_proto::{AgentMessage, Content, Evidence, Failure, FindingKind, Lookup, Passage, Question};

use crate::index::{Document, Query};
use crate::question::{Adviser, Part, Request, keyword_query, understand};
use crate::ranking::{Ranked, Ranking};
use crate::{Sources, passage};

// On samples of four question sets, these hand on the answer 0 to 5 points less often than reranking eight passages does,
// for a fifth to a third of the tokens.
const WAVE: usize = 2;
/// The most passages that one attempt reranks in waves.
const DEPTH: usize = 6;
/// Reranking stops when the next candidate would need this relevance to come first.
const CLEAR_LEAD: f32 = 1.0;
/// Another document is read, in case it disagrees, if its prior is within this of the leader's.
const RIVAL_GAP: f32 = 1.5;
/// A passage that has only the first step of an answer is seldom more relevant than this.
const DOUBTFUL: f32 = 3.0;
/// Below this relevance a passage is not even on the subject.
const REMOTE: f32 = -3.5;

/// The question is translated if at least this share of the passages in view are in the other language.
const FOREIGN_SHARE: f32 = 0.1;

const MOST_PASSAGES: usize = 4;
/// A passage that scores this much less than the best is not handed on.
const CLOSE: f32 = 6.0;
const SUMMARY_PASSAGES: usize = 12;

pub async fn gather(
    envelope: &AgentMessage,
    history: &Question,
    sources: &Sources<'_>,
    adviser: &mut Adviser<'_>,
) -> Result<Evidence, Failure> {
    let (mut evidence, mut next) = (Evidence { exhausted: true, ..Evidence::default() }, history.clone());
    match understand(envelope, &mut next.reworded, sources, adviser).await? {
        Request::Summary { question, documents } => {
            let summary = Lookup { question, summary: true, ..Lookup::default() };
            evidence.lookups.extend(documents.is_empty().then(|| summary.clone()));
            for document in documents {
                let content = sources.catalog.content(&document.catalog_version()).await?;
                evidence.exhausted &= content.is_some();
                let passages = content.iter().flat_map(|content| {
                    let spread = passage::spread(content, SUMMARY_PASSAGES).into_iter();
                    spread.filter_map(|index| cut(&document, content, index, false, sources))
                });
                evidence.lookups.push(Lookup { passages: passages.collect(), ..summary.clone() });
            }
        }
        Request::Parts { parts, view, widens } => {
            let sources = &Sources { view, ..*sources };
            parts.iter().for_each(|part| adviser.concerns(part.text()));
            for part in &parts {
                let (lookup, exhausted) = look_up(part, history, envelope.attempt, sources, adviser).await?;
                next.searched.extend(lookup.searches.iter().filter(|own| !history.searched.contains(own)).cloned());
                evidence.exhausted &= exhausted && !widens;
                evidence.lookups.push(lookup);
            }
        }
    }
    Ok(Evidence { history: Some(next), ..evidence })
}

/// Also says whether another attempt would be in vain.
async fn look_up(
    part: &Part,
    history: &Question,
    attempt: u32,
    sources: &Sources<'_>,
    adviser: &mut Adviser<'_>,
) -> Result<(Lookup, bool), Failure> {
    let other = if Language::of(part.text()) == Language::Chinese { Language::English } else { Language::Chinese };
    let into = Some(other).filter(|&other| sources.view.share_in(other) >= FOREIGN_SHARE);
    let searches = adviser.searches(part.text(), into, history).await;
    let context = context(part, history, sources).await?;
    // If no passage has the words that the source lacked, a wider search finds nothing: it answered none of 234 such
    // questions. Repeating the first one costs next to nothing, since the models remember it.
    let lacked = history.findings.first().is_some_and(|finding| finding.kind() == FindingKind::MissingTerms);
    let may_repeat = lacked && searches.is_empty();
    let first_wave = async |context: &Query| {
        let mut ranking = Ranking::new(part.with_synonyms(), context, &searches, sources).await?;
        ranking.rerank_next(WAVE).await.map(|()| ranking)
    };
    let mut ranking = if may_repeat && context.required.is_empty() { None } else { Some(first_wave(&context).await?) };
    // Nor does it if the best passages that have those words are on another subject.
    ranking.take_if(|ranking| may_repeat && !ranking.stale && ranking.best_relevance() <= REMOTE);
    let repeats = ranking.is_none();
    let mut ranking = match ranking {
        Some(ranking) => ranking,
        None => first_wave(&part.conversation()).await?,
    };
    let is_retry = attempt > 1;
    let goes_deeper = is_retry && !repeats && (context.required.is_empty() || !searches.is_empty());
    let (depth, clear) = if goes_deeper { (2 * DEPTH, CLEAR_LEAD + 4.0) } else { (DEPTH, CLEAR_LEAD) };
    while ranking.ranked.len() < depth && ranking.lead().is_some_and(|lead| lead < clear) {
        ranking.rerank_next(WAVE).await?;
    }
    if ranking.best_relevance() > REMOTE {
        ranking.rerank_rival(if part.compares() { CLOSE } else { RIVAL_GAP }).await?;
        if is_retry && !repeats || ranking.best_relevance() < DOUBTFUL {
            ranking.follow_graph(0).await?;
        }
    }

    // A passage that has the missing terms is worth a second look.
    let chosen = choose(&ranking.ranked, if context.required.is_empty() && !repeats { &history.seen } else { &[] });
    // A file's time may only be that of its upload, so it is not set against a date that a document states.
    let is_dated = chosen.iter().any(|ranked| !ranked.content.date.is_empty());
    let best_keywords = ranking.ranked.iter().map(|ranked| ranked.found.keywords).fold(f32::MIN_POSITIVE, f32::max);
    let passages = chosen.iter().filter_map(|ranked| {
        let Ranked { found, content, relevance, .. } = ranked;
        let (similarity, keyword_score) = (found.similarity.unwrap_or(0.0), found.keywords / best_keywords);
        let passage = cut(&found.document, content, found.passage, true, sources)?;
        let date = if is_dated { content.date.clone() } else { passage.date.clone() };
        Some(Passage { date, relevance: *relevance, similarity, keyword_score, ..passage })
    });
    let keywords = part.keywords(&sources.view).await?;
    let nothing_left = ranking.waiting.is_empty() && chosen.len() == ranking.ranked.len();
    // A model may think of other words, for as long as it has new ones.
    let has_ideas = adviser.is_at_hand() && (!is_retry || searches.iter().any(|own| !history.searched.contains(own)));
    let is_in_vain = nothing_left || !has_ideas && (is_retry || ranking.best_relevance() <= REMOTE);
    let (question, passages, vector) = (part.text().to_owned(), passages.collect(), ranking.vector().to_vec());
    Ok((Lookup { question, passages, summary: false, keywords, vector, searches }, is_in_vain && !ranking.stale))
}

/// What is searched for besides the question's own words: a little of the conversation and, on a retry, the terms that
/// the last draft's source lacked. Those are required, if any passage has them all.
async fn context(part: &Part, history: &Question, sources: &Sources<'_>) -> Result<Query, Failure> {
    let (own, context) = (keyword_query(&part.with_synonyms()), part.conversation());
    let findings = history.findings.iter().filter(|finding| finding.kind() == FindingKind::MissingTerms);
    let mut missing: Vec<_> = findings.flat_map(|finding| &finding.terms).flat_map(|word| terms(word)).collect();
    missing.retain(|term| own.terms.contains_key(term));
    if missing.is_empty() {
        return Ok(context);
    }
    let required = if sources.view.has_together(missing.clone()).await? { missing.clone() } else { Vec::new() };
    Ok(Query { required, ..context.with(missing, 2.0) })
}

/// The best few, with a place kept for the best from another document, which may disagree.
/// Of the passages `seen` in earlier attempts only the best of all is handed on again.
fn choose<'a>(ranked: &'a [Ranked], seen: &[String]) -> Vec<&'a Ranked> {
    let Some(best) = ranked.first() else { return Vec::new() };
    let unseen = ranked[1..].iter().filter(|next| !seen.contains(&next.found.id()));
    let mut close: Vec<_> =
        std::iter::once(best).chain(unseen.filter(|next| next.completes || next.score >= best.score - CLOSE)).collect();
    let rival = close.iter().position(|next| next.found.document.name != best.found.document.name);
    if let Some(rival) = rival.filter(|&rival| rival >= MOST_PASSAGES) {
        close.swap(rival, MOST_PASSAGES - 1);
    }
    close.truncate(MOST_PASSAGES);
    close
}

fn cut(
    document: &Document,
    content: &Content,
    index: usize,
    surrounded: bool,
    sources: &Sources<'_>,
) -> Option<Passage> {
    let record = sources.catalog.get(&document.name);
    let modified = record.and_then(|record| Some(record.live.as_ref()?.upload.as_ref()?.modified));
    passage::cut(document, content, index, modified, surrounded)
}
