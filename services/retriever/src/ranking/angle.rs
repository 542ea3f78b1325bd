//! The first stage: keyword and vector search for one wording of a question, and the prior that they give a passage.

use std::collections::HashSet;

use ibid_inference::Priority;
use ibid_language::{Language, WordKind, words};
use ibid_proto::Failure;
use ibid_question::simplified;

use super::graph;
use crate::Sources;
use crate::index::{Match, Matches, Query};
use crate::question::keyword_query;

// A candidate's prior is its cosine plus these multiples of its keyword scores, in the reranker's logits once scaled.
const KEYWORDS: f32 = 0.6;
const DOCUMENT_KEYWORDS: f32 = 0.4;
/// For a document whose title the question has.
const TITLED: f32 = 0.1;
const LOGITS_PER_PRIOR: f32 = 8.0;
/// A passage with no vector yet is taken to be as similar as the one at this rank.
const ASSUMED_RANK: usize = 5;
/// The question's words cannot occur in the other language, so a passage in it is given at least this keyword score.
const ASSUMED_KEYWORDS: f32 = 0.35;

pub struct Angle {
    pub text: String,
    pub chinese: bool,
    /// Its terms, each with its weight times its rarity.
    pub wanted: Vec<(String, f32)>,
    /// Empty if it was searched for by keyword alone.
    pub vector: Vec<f32>,
    pub matches: Matches,
    pub leaders: Vec<Match>,
    assumed_similarity: f32,
    titled: HashSet<String>,
}

impl Angle {
    /// `context` has the terms that the conversation and the reviewer add to the text's own.
    pub async fn search(text: String, context: &Query, sources: &Sources<'_>) -> Result<Self, Failure> {
        let text = simplified(&text);
        let (view, Query { terms: own, alike, .. }) = (&sources.view, keyword_query(&text));
        // Identifiers and numbers mean nothing to an embedding.
        let has_meaning = words(&text).iter().any(|word| matches!(word.kind, WordKind::Latin | WordKind::Han));
        let texts = (has_meaning && !view.is_empty()).then(|| text.clone()).into_iter().collect();
        let embedding = async { sources.embedder.embed(texts, Priority::Question).await.map_err(Failure::internal) };
        let (mut vectors, rarities, titled) =
            tokio::try_join!(embedding, view.rarities(own.keys().cloned().collect()), graph::titled_in(&text, view))?;
        let vector = vectors.pop();
        let query = own.iter().fold(context.clone(), |query, (term, weight)| query.with([term.clone()], *weight));
        let matches = view.search(Query { vector: vector.clone(), alike, ..query }).await?;
        let leaders: Vec<_> = matches.leaders().collect();
        let mut similarities: Vec<_> = leaders.iter().filter_map(|found| found.similarity).collect();
        similarities.sort_by(|a, b| b.total_cmp(a));
        let wanted =
            own.into_iter().zip(rarities).map(|((term, weight), rarity)| (term, weight * rarity.unwrap_or(1.0)));
        Ok(Self {
            chinese: Language::of(&text) == Language::Chinese,
            text,
            wanted: wanted.collect(),
            vector: vector.unwrap_or_default(),
            matches,
            leaders,
            assumed_similarity: similarities.iter().take(ASSUMED_RANK).next_back().copied().unwrap_or(0.0),
            titled: titled.iter().map(|document| document.name.clone()).collect(),
        })
    }

    pub fn prior(&self, found: &Match) -> f32 {
        let is_foreign = found.is_chinese() != self.chinese && found.similarity.is_some();
        let least = if is_foreign { ASSUMED_KEYWORDS } else { 0.0 };
        let prior = found.similarity.unwrap_or(self.assumed_similarity)
            + KEYWORDS * found.keywords.max(least)
            + DOCUMENT_KEYWORDS * found.document_keywords.max(least)
            + TITLED * f32::from(self.titled.contains(&found.document.name));
        LOGITS_PER_PRIOR * prior
    }
}
