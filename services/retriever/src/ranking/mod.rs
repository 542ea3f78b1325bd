//! Finds candidates by keyword, vector and graph search, and reranks as few of them as will do.

mod angle;
mod graph;
mod window;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use ibid_catalog::passage_text;
use ibid_language::terms;
use ibid_proto::{Chunk, Content, Failure};
use tracing::Instrument;

use self::angle::Angle;
use crate::Sources;
use crate::index::{Match, Query};

/// Logits taken from a document in the other language whose twin in the asker's language is a candidate too.
const TRANSLATED: f32 = 5.0;
/// Once the twin has a passage of this relevance, the other document stays this far behind it: too far to be handed on.
const TWIN_ANSWERS: f32 = -1.0;
const BEHIND_TWIN: f32 = 7.0;
/// A neighbour is looked for only if the passage lacks this share of the question's weight.
const UNANSWERED_SHARE: f32 = 0.15;
const NEIGHBOURS: usize = 2;
/// How far a neighbour's score is drawn towards that of the passage that led to it, by the strongest kind of edge.
const PULL: f32 = 0.6;

pub struct Candidate {
    pub found: Match,
    pub prior: f32,
    /// The angle that gave it that prior.
    angle: usize,
}

pub struct Ranked {
    pub found: Match,
    pub content: Arc<Content>,
    pub chunk: Chunk,
    /// The reranker's logit.
    pub relevance: f32,
    /// What passages are ordered by: relevance and prior together.
    pub score: f32,
    /// It is a neighbour that has what a better passage leaves open.
    pub completes: bool,
    prior: f32,
}

pub struct Ranking<'a> {
    sources: &'a Sources<'a>,
    /// The question's own, then those of its other wordings.
    angles: Vec<Angle>,
    /// From a document in the other language to its twin in the asker's.
    translated: HashMap<String, String>,
    /// In the order in which they are to be reranked.
    pub waiting: VecDeque<Candidate>,
    /// Best first.
    pub ranked: Vec<Ranked>,
    /// A candidate's document was replaced during the search.
    pub stale: bool,
}

impl<'a> Ranking<'a> {
    /// Runs the first stage for a question, and for each of the `others` that may find its answer.
    pub async fn new(
        question: String,
        context: &Query,
        others: &[String],
        sources: &'a Sources<'a>,
    ) -> Result<Self, Failure> {
        let mut angles = vec![Angle::search(question, context, sources).await?];
        for other in others {
            angles.push(Angle::search(other.clone(), &Query::default(), sources).await?);
        }
        let translated = graph::translations(angles.iter().flat_map(|angle| &angle.leaders), angles[0].chinese);
        let mut ranking =
            Self { sources, angles, translated, waiting: VecDeque::new(), ranked: Vec::new(), stale: false };
        let mut candidates = Vec::new();
        for (number, angle) in ranking.angles.iter().enumerate() {
            candidates.extend(angle.leaders.iter().map(|found| ranking.candidate(found.clone(), number)));
        }
        candidates.sort_by(|a, b| b.prior.total_cmp(&a.prior).then_with(|| a.found.place().cmp(&b.found.place())));
        let mut listed = HashSet::new();
        candidates.retain(|candidate| listed.insert((candidate.found.document.key, candidate.found.passage)));
        ranking.waiting = candidates.into();
        Ok(ranking)
    }

    fn candidate(&self, found: Match, angle: usize) -> Candidate {
        let is_translated = self.translated.contains_key(&found.document.name);
        Candidate { prior: self.angles[angle].prior(&found) - TRANSLATED * f32::from(is_translated), found, angle }
    }

    /// The question's embedding, if it needed one.
    pub fn vector(&self) -> &[f32] {
        &self.angles[0].vector
    }

    /// The relevance that the next candidate would need to come first. `None` if there is no next.
    pub fn lead(&self) -> Option<f32> {
        let next = self.waiting.front()?;
        Some(self.ranked.first().map_or(f32::MIN, |best| best.score - next.prior))
    }

    pub fn best_relevance(&self) -> f32 {
        self.ranked.iter().map(|ranked| ranked.relevance).fold(f32::MIN, f32::max)
    }

    pub async fn rerank_next(&mut self, count: usize) -> Result<(), Failure> {
        let wave = self.waiting.drain(..count.min(self.waiting.len())).collect();
        self.rerank(wave).await
    }

    /// Makes sure that a passage of another document than the leader's is reranked, if its prior is within `gap`.
    pub async fn rerank_rival(&mut self, gap: f32) -> Result<(), Failure> {
        let Some(best) = self.ranked.first() else { return Ok(()) };
        let is_rival = |found: &Match| found.document.name != best.found.document.name;
        let close = |next: &Candidate| is_rival(&next.found) && next.prior >= best.prior - gap;
        let rival = self.waiting.iter().position(close).filter(|_| !self.ranked.iter().any(|own| is_rival(&own.found)));
        let wave = rival.and_then(|at| self.waiting.remove(at)).into_iter().collect();
        self.rerank(wave).await
    }

    async fn rerank(&mut self, wave: Vec<Candidate>) -> Result<(), Failure> {
        let mut readings: Vec<_> = self.angles.iter().map(|_| (Vec::new(), Vec::new())).collect();
        for Candidate { found, prior, angle } in wave {
            let content = self.sources.catalog.content(&found.document.catalog_version()).await?;
            let Some((chunk, content)) = content.and_then(|own| Some((own.passages.get(found.passage)?.clone(), own)))
            else {
                self.stale = true;
                continue;
            };
            // Other words may find a passage, but only the question itself, or its translation, says how well it fits.
            let in_its_language = self.angles.iter().position(|angle| angle.chinese == found.is_chinese());
            let (unscored, texts) = &mut readings[in_its_language.unwrap_or(0)];
            texts.push(window::excerpt(&found.document.name, &content, &chunk, &self.angles[angle].wanted));
            unscored.push(Ranked { found, content, chunk, relevance: 0.0, score: 0.0, completes: false, prior });
        }
        for (angle, (unscored, texts)) in self.angles.iter().zip(readings).filter(|(_, (_, texts))| !texts.is_empty()) {
            let span = tracing::info_span!("rerank", passages = texts.len() as i64);
            let relevances = self.sources.reranker.score(&angle.text, texts).instrument(span).await;
            let scored = unscored.into_iter().zip(relevances.map_err(Failure::internal)?);
            self.ranked.extend(scored.map(|(own, relevance)| Ranked {
                relevance,
                score: own.prior + relevance,
                ..own
            }));
        }
        self.sort();
        Ok(())
    }

    fn sort(&mut self) {
        for at in 0..self.ranked.len() {
            let Some(twin) = self.translated.get(&self.ranked[at].found.document.name) else { continue };
            let twins =
                self.ranked.iter().filter(|own| own.found.document.name == *twin && own.relevance >= TWIN_ANSWERS);
            if let Some(best) = twins.map(|own| own.score).reduce(f32::max) {
                self.ranked[at].score = self.ranked[at].score.min(best - BEHIND_TWIN);
            }
        }
        self.ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.found.place().cmp(&b.found.place())));
    }

    /// If the passage at this rank leaves part of the question open, brings in its neighbours in the graph.
    pub async fn follow_graph(&mut self, rank: usize) -> Result<(), Failure> {
        let (Some(seed), angle) = (self.ranked.get(rank), &self.angles[0]) else { return Ok(()) };
        let held: HashSet<_> =
            terms(&passage_text(&seed.found.document.name, &seed.content, &seed.chunk)).into_iter().collect();
        let open: Vec<_> = angle.wanted.iter().filter(|(term, _)| !held.contains(term)).collect();
        let total: f32 = angle.wanted.iter().map(|(_, weight)| weight).sum();
        if open.iter().map(|(_, weight)| weight).sum::<f32>() <= UNANSWERED_SHARE * total {
            return Ok(());
        }
        let open = Query::default().with(open.into_iter().map(|(term, _)| term.clone()), 1.0);
        let search = graph::search(seed, &angle.matches, open, &self.sources.view);
        let mut reached = search.instrument(tracing::info_span!("graph")).await?;
        reached.truncate(NEIGHBOURS);

        let seed_score = seed.score;
        self.waiting.retain(|candidate| reached.iter().all(|next| next.found.place() != candidate.found.place()));
        let new = reached.iter().filter(|next| self.ranked.iter().all(|own| own.found.place() != next.found.place()));
        self.rerank(new.map(|next| self.candidate(next.found.clone(), 0)).collect()).await?;
        for graph::Reached { found, strength, completes } in reached {
            let neighbour = self.ranked.iter_mut().find(|own| own.found.place() == found.place());
            // A translation links to its original, and is no second source.
            if let Some(own) = neighbour.filter(|own| !self.translated.contains_key(&own.found.document.name)) {
                own.completes |= completes;
                own.score += PULL * strength * (seed_score - own.score).max(0.0);
            }
        }
        self.sort();
        Ok(())
    }
}
