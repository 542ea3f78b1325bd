//! Answers a `Question` with `Evidence`: how deep each attempt searches, and which passages it hands on.

use ibid_language::terms;
use ibid_proto::{AgentMessage, Content, Evidence, Failure, FindingKind, Lookup, Passage, Question};

use crate::index::{Document, Query};
use crate::question::{Part, Request, understand};
use crate::ranking::{Effort, Ranked, Ranking};
use crate::{Sources, passage};

const FIRST_WAVE: usize = 2;
const WAVE: usize = 2;
/// The most passages that one attempt reranks in waves.
const DEPTH: usize = 8;
/// Reranking stops when the next candidate would need this relevance to come first.
const CLEAR_LEAD: f32 = 3.0;
/// Another document is read, in case it disagrees, if its prior is within this of the leader's.
const RIVAL_GAP: f32 = 1.5;
/// Below this relevance a passage is not even on the subject.
const REMOTE: f32 = -4.0;

const MOST_PASSAGES: usize = 4;
/// A passage that scores this much less than the best is not handed on.
const CLOSE: f32 = 6.0;
const SUMMARY_PASSAGES: usize = 12;

pub async fn gather(
    envelope: &AgentMessage,
    history: &Question,
    sources: &Sources<'_>,
    effort: &mut Effort,
) -> Result<Evidence, Failure> {
    let mut evidence = Evidence { history: Some(history.clone()), lookups: Vec::new(), exhausted: true };
    match understand(envelope, sources).await? {
        Request::Summary { question, document } => {
            let mut lookup = Lookup { question, summary: true, ..Lookup::default() };
            if let Some(document) = document {
                let content = sources.catalog.content(&document.catalog_version()).await?;
                evidence.exhausted = content.is_some();
                for content in content.iter() {
                    let spread = passage::spread(content, SUMMARY_PASSAGES).into_iter();
                    lookup.passages.extend(spread.filter_map(|index| cut(&document, content, index, false, sources)));
                }
            }
            evidence.lookups.push(lookup);
        }
        Request::Parts { parts, view, widens } => {
            let sources = &Sources { view, ..*sources };
            for part in &parts {
                let (lookup, exhausted) = look_up(part, history, envelope.attempt, sources, effort).await?;
                evidence.exhausted &= exhausted && !widens;
                evidence.lookups.push(lookup);
            }
        }
    }
    Ok(evidence)
}

/// Also says whether another attempt would be in vain.
async fn look_up(
    part: &Part,
    history: &Question,
    attempt: u32,
    sources: &Sources<'_>,
    effort: &mut Effort,
) -> Result<(Lookup, bool), Failure> {
    let query = query(part, history, sources).await?;
    let narrowed = !query.required.is_empty();
    let mut ranking = Ranking::new(part, query, sources, effort).await?;
    ranking.rerank_next(FIRST_WAVE).await?;
    let is_retry = attempt > 1;
    let (depth, clear) = if is_retry && !narrowed { (2 * DEPTH, 2.0 * CLEAR_LEAD) } else { (DEPTH, CLEAR_LEAD) };
    while ranking.ranked.len() < depth && ranking.lead().is_some_and(|lead| lead < clear) {
        ranking.rerank_next(WAVE).await?;
    }
    if ranking.best_relevance() > REMOTE {
        ranking.rerank_rival(RIVAL_GAP).await?;
        if is_retry || ranking.best_relevance() < CLEAR_LEAD {
            ranking.follow_graph(0).await?;
        }
    }

    let chosen = choose(&ranking.ranked, &history.seen);
    let best_keywords = ranking.ranked.iter().map(|ranked| ranked.found.keywords).fold(f32::MIN_POSITIVE, f32::max);
    let passages = chosen.iter().filter_map(|ranked| {
        let Ranked { found, content, relevance, .. } = ranked;
        let (similarity, keyword_score) = (found.similarity.unwrap_or(0.0), found.keywords / best_keywords);
        let passage = cut(&found.document, content, found.passage, true, sources)?;
        Some(Passage { relevance: *relevance, similarity, keyword_score, ..passage })
    });
    let keywords = part.keywords(&sources.view).await?;
    let lookup = Lookup { question: part.text().to_owned(), passages: passages.collect(), summary: false, keywords };
    let nothing_left = ranking.waiting.is_empty() && chosen.len() == ranking.ranked.len();
    Ok((lookup, !ranking.stale && (nothing_left || is_retry || ranking.best_relevance() <= REMOTE)))
}

/// On a retry, the question's terms that the last draft's source lacked are required, if any passage has them all.
async fn query(part: &Part, history: &Question, sources: &Sources<'_>) -> Result<Query, Failure> {
    let query = part.query();
    let findings = history.findings.iter().filter(|finding| finding.kind() == FindingKind::MissingTerms);
    let mut missing: Vec<_> = findings.flat_map(|finding| &finding.terms).flat_map(|word| terms(word)).collect();
    missing.retain(|term| query.terms.contains_key(term));
    if missing.is_empty() {
        return Ok(query);
    }
    let required = if sources.view.has_together(missing.clone()).await? { missing.clone() } else { Vec::new() };
    Ok(Query { required, ..query.with(missing, 2.0) })
}

/// The best few, with a place kept for the best from another document, which may disagree.
/// Of the passages `seen` in earlier attempts only the best of all is handed on again.
fn choose<'a>(ranked: &'a [Ranked], seen: &[String]) -> Vec<&'a Ranked> {
    let Some(best) = ranked.first() else { return Vec::new() };
    let unseen = ranked[1..].iter().filter(|next| !seen.contains(&next.found.id()));
    let mut close: Vec<_> =
        std::iter::once(best).chain(unseen.filter(|next| next.score >= best.score - CLOSE)).collect();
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
