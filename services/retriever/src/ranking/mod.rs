//! Finds candidates by keyword, vector and graph search, and reranks as few of them as will do.

mod graph;
mod window;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use ibid_catalog::passage_text;
use ibid_language::{Language, terms};
use ibid_models::Priority;
use ibid_proto::{Chunk, Content, Failure};
use sha2::{Digest, Sha256};

use crate::Sources;
use crate::index::{Match, Matches, Query};
use crate::question::Part;

// A candidate's prior is its cosine plus these multiples of its keyword scores, in the reranker's logits once scaled.
const KEYWORDS: f32 = 0.6;
const DOCUMENT_KEYWORDS: f32 = 0.4;
/// For a document whose title the question has.
const TITLED: f32 = 0.1;
const LOGITS_PER_PRIOR: f32 = 8.0;
/// A passage with no vector yet is taken to be as similar as the one at this rank.
const ASSUMED_RANK: usize = 5;
/// The best passage in the other language is read early if its cosine is within this of the best of all.
const OTHER_LANGUAGE_GAP: f32 = 0.15;

/// A neighbour is looked for only if the passage lacks this share of the question's weight.
const UNANSWERED_SHARE: f32 = 0.15;
const NEIGHBOURS: usize = 2;
/// How far a neighbour's score is drawn towards that of the passage that led to it.
const PULL: f32 = 0.6;

pub struct Candidate {
    pub found: Match,
    pub prior: f32,
}

pub struct Ranked {
    pub found: Match,
    pub content: Arc<Content>,
    pub chunk: Chunk,
    /// The reranker's logit.
    pub relevance: f32,
    /// What passages are ordered by: relevance and prior together.
    pub score: f32,
}

impl Ranked {
    fn terms(&self) -> HashSet<String> {
        terms(&passage_text(&self.found.document.name, &self.content, &self.chunk)).into_iter().collect()
    }
}

/// The work done for a request, for its span.
#[derive(Default)]
pub struct Effort {
    pub keyword: bool,
    pub vector: bool,
    pub graph: bool,
    pub reranked: usize,
}

pub struct Ranking<'a> {
    sources: &'a Sources<'a>,
    effort: &'a mut Effort,
    question: String,
    /// The question's terms, each with its weight times its rarity.
    wanted: Vec<(String, f32)>,
    matches: Matches,
    assumed_similarity: f32,
    titled: HashSet<String>,
    /// The ids of passages that have been reranked.
    taken: HashSet<String>,
    /// In the order in which they are to be reranked.
    pub waiting: VecDeque<Candidate>,
    /// Best first.
    pub ranked: Vec<Ranked>,
    /// A candidate's document was replaced during the search.
    pub stale: bool,
}

impl<'a> Ranking<'a> {
    /// Runs the first stage.
    pub async fn new(
        part: &Part,
        mut query: Query,
        sources: &'a Sources<'a>,
        effort: &'a mut Effort,
    ) -> Result<Self, Failure> {
        let (question, own) = (part.with_synonyms(), part.own_query().terms);
        let rarities = sources.view.rarities(own.keys().cloned().collect()).await?;
        effort.keyword |= rarities.iter().any(Option::is_some);
        let wanted =
            own.into_iter().zip(rarities).map(|((term, weight), rarity)| (term, weight * rarity.unwrap_or(1.0)));
        let wanted = wanted.collect();
        if part.has_meaning() && !sources.view.is_empty() {
            let vectors = sources.embedder.embed(vec![question.clone()], Priority::Question).await;
            query.vector = vectors.map_err(Failure::internal)?.pop();
        }
        let matches = sources.view.search(query).await?;
        let mut similarities: Vec<_> = matches.leaders().filter_map(|found| found.similarity).collect();
        similarities.sort_by(|a, b| b.total_cmp(a));
        effort.vector |= !similarities.is_empty();
        let titled = graph::titled_in(&question, &sources.view).await?;
        let mut ranking = Self {
            sources,
            effort,
            question,
            wanted,
            matches,
            assumed_similarity: similarities.iter().take(ASSUMED_RANK).next_back().copied().unwrap_or(0.0),
            titled: titled.iter().map(|document| document.name.clone()).collect(),
            taken: HashSet::new(),
            waiting: VecDeque::new(),
            ranked: Vec::new(),
            stale: false,
        };
        ranking.waiting = ranking.in_order(ranking.matches.leaders()).into();
        ranking.advance_other_language();
        Ok(ranking)
    }

    /// The passages not yet taken, the highest prior first.
    fn in_order(&self, matches: impl Iterator<Item = Match>) -> Vec<Candidate> {
        let candidates = matches.filter(|found| !self.taken.contains(&found.id())).map(|found| {
            let prior = found.similarity.unwrap_or(self.assumed_similarity)
                + KEYWORDS * found.keywords
                + DOCUMENT_KEYWORDS * found.document_keywords
                + TITLED * f32::from(self.titled.contains(&found.document.name));
            Candidate { found, prior: LOGITS_PER_PRIOR * prior }
        });
        let mut candidates: Vec<_> = candidates.collect();
        candidates.sort_by(|a, b| b.prior.total_cmp(&a.prior).then_with(|| a.found.place().cmp(&b.found.place())));
        candidates
    }

    /// Keywords cannot find a passage in the other language, so it is credited with those of the best in the asker's.
    fn advance_other_language(&mut self) {
        let chinese = Language::of(&self.question) == Language::Chinese;
        let similarity = |candidate: &Candidate| candidate.found.similarity.unwrap_or(f32::MIN);
        let best = self.waiting.iter().map(similarity).fold(f32::MIN, f32::max);
        let other = self.waiting.iter().position(|candidate| {
            candidate.found.is_chinese() != chinese
                && candidate.found.similarity.is_some_and(|own| own >= best - OTHER_LANGUAGE_GAP)
        });
        if let Some(mut candidate) = other.filter(|&at| at > 1).and_then(|at| self.waiting.remove(at)) {
            candidate.prior = self.waiting[1].prior;
            self.waiting.insert(1, candidate);
        }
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

    /// Reranks the best candidate outside the leader's document if there is none yet and it is within `gap` of the leader.
    pub async fn rerank_rival(&mut self, gap: f32) -> Result<(), Failure> {
        let Some(best) = self.ranked.first() else { return Ok(()) };
        let is_rival = |found: &Match| found.document.name != best.found.document.name;
        let close = |next: &Candidate| is_rival(&next.found) && next.prior >= best.score - best.relevance - gap;
        let rival = self.waiting.iter().position(close).filter(|_| !self.ranked.iter().any(|own| is_rival(&own.found)));
        let wave = rival.and_then(|at| self.waiting.remove(at)).into_iter().collect();
        self.rerank(wave).await
    }

    async fn rerank(&mut self, wave: Vec<Candidate>) -> Result<(), Failure> {
        let (mut unscored, mut texts) = (Vec::new(), Vec::new());
        for Candidate { found, prior } in wave {
            self.taken.insert(found.id());
            let content = self.sources.catalog.content(&found.document.catalog_version()).await?;
            let Some((chunk, content)) = content.and_then(|own| Some((own.passages.get(found.passage)?.clone(), own)))
            else {
                self.stale = true;
                continue;
            };
            let text = window::excerpt(&found.document.name, &content, &chunk, &self.wanted);
            let key =
                Sha256::new().chain_update(&self.question).chain_update([0xff]).chain_update(&text).finalize().into();
            let ranked = Ranked { found, content, chunk, relevance: 0.0, score: prior };
            match self.sources.relevances.get(&key) {
                Some(relevance) => self.admit(ranked, relevance),
                None => {
                    unscored.push((key, ranked));
                    texts.push(text);
                }
            }
        }
        if !texts.is_empty() {
            self.effort.reranked += texts.len();
            let relevances = self.sources.reranker.score(&self.question, texts).await.map_err(Failure::internal)?;
            for ((key, ranked), relevance) in unscored.into_iter().zip(relevances) {
                self.sources.relevances.insert(key, relevance);
                self.admit(ranked, relevance);
            }
        }
        self.sort();
        Ok(())
    }

    fn admit(&mut self, ranked: Ranked, relevance: f32) {
        let Match { keywords, document_keywords, similarity, .. } = ranked.found;
        tracing::trace!(
            passage = ranked.found.id(),
            keywords,
            document_keywords,
            similarity,
            prior = ranked.score,
            relevance,
            "reranked"
        );
        self.ranked.push(Ranked { relevance, score: ranked.score + relevance, ..ranked });
    }

    fn sort(&mut self) {
        self.ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.found.place().cmp(&b.found.place())));
    }

    /// If the passage at this rank leaves part of the question open, brings in its neighbours in the graph.
    pub async fn follow_graph(&mut self, rank: usize) -> Result<(), Failure> {
        let Some(seed) = self.ranked.get(rank) else { return Ok(()) };
        let (held, view, seed_score) = (seed.terms(), &self.sources.view, seed.score);
        let open: Vec<_> = self.wanted.iter().filter(|(term, _)| !held.contains(term)).collect();
        let total: f32 = self.wanted.iter().map(|(_, weight)| weight).sum();
        if open.iter().map(|(_, weight)| weight).sum::<f32>() <= UNANSWERED_SHARE * total {
            return Ok(());
        }
        self.effort.graph = true;
        let (document, text) = (&seed.found.document, seed.content.text_of(&seed.chunk));
        let rest = view.search(Query::default().with(open.into_iter().map(|(term, _)| term.clone()), 1.0)).await?;
        let mut reached = Vec::new();
        for neighbour in graph::neighbours(document, &seed.content, text, view).await? {
            let pairs = self.matches.within(&neighbour).zip(rest.within(&neighbour));
            let merits = pairs.map(|(found, rest)| (rest.keywords + found.similarity.unwrap_or(0.0), found));
            reached.extend(merits.reduce(|best, next| if next.0 > best.0 { next } else { best }));
        }
        reached.sort_by(|a, b| b.0.total_cmp(&a.0));
        let reached: Vec<_> = reached.into_iter().take(NEIGHBOURS).map(|(_, found)| found).collect();
        let ids: Vec<_> = reached.iter().map(Match::id).collect();
        self.waiting.retain(|candidate| !ids.contains(&candidate.found.id()));
        self.rerank(self.in_order(reached.into_iter())).await?;
        for ranked in self.ranked.iter_mut().filter(|ranked| ids.contains(&ranked.found.id())) {
            ranked.score += PULL * (seed_score - ranked.score).max(0.0);
        }
        self.sort();
        Ok(())
    }
}
