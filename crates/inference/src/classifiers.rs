//! The two models that judge a pair of texts as a whole: the reranker and the entailer.

use crate::encoder::Wanted;
use crate::engine::{Input, Job, Runner};
use crate::error::{Error, Fault};
use crate::scheduler::Priority;
use crate::store::Model;
use crate::tokenizer::Sequence;

/// Scores how well texts answer a query.
#[derive(Clone)]
pub struct Reranker(pub(crate) Runner);

impl Reranker {
    /// A logit for each text; higher is better. A pair is cut to 384 tokens, the longer side first.
    pub async fn score(&self, query: &str, texts: Vec<String>) -> Result<Vec<f32>, Error> {
        let pairs = texts.into_iter().map(|text| (query.to_owned(), text)).collect();
        let logits = self.0.call::<Classify<384>>(pairs, Priority::Question).await?;
        let relevance = |logits: Vec<f32>| match logits[..] {
            [irrelevant, relevant] => relevant - irrelevant,
            _ => logits.iter().sum(),
        };
        Ok(logits.into_iter().map(relevance).collect())
    }

    /// Whether the vocabulary has `word` as one whole piece, which makes it a dictionary of common words.
    pub fn is_word(&self, word: &str) -> bool {
        self.0.model.tokenizer.is_word(word)
    }
}

/// Judges whether a claim follows from a premise.
#[derive(Clone)]
pub struct Entailer(pub(crate) Runner);

/// Probabilities that sum to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Entailment {
    pub entailed: f32,
    pub neutral: f32,
    pub contradicted: f32,
}

impl Entailer {
    /// Judges each (premise, claim). A pair is cut to 512 tokens, the longer side first.
    pub async fn judge(&self, pairs: Vec<(String, String)>) -> Result<Vec<Entailment>, Error> {
        let logits = self.0.call::<Classify<512>>(pairs, Priority::Question).await?;
        let config = &self.0.model.config;
        let labels = [config.label("entail"), config.label("contradict")];
        let judgement = |logits: Vec<f32>| {
            let probability = |own: &f32| logits.iter().map(|other| (other - own).exp()).sum::<f32>().recip();
            let [entailed, contradicted] =
                labels.map(|label| label.and_then(|at| logits.get(at)).map_or(0.0, probability));
            Entailment { entailed, contradicted, neutral: (1.0 - entailed - contradicted).max(0.0) }
        };
        Ok(logits.into_iter().map(judgement).collect())
    }
}

struct Classify<const MAX_TOKENS: usize>;

impl<const MAX_TOKENS: usize> Job for Classify<MAX_TOKENS> {
    type Notes = ();

    fn wanted(_: &Model) -> Wanted {
        Wanted::First
    }

    fn sequences(model: &Model, (first, second): &Input) -> Result<(Vec<Sequence>, ()), Fault> {
        Ok((vec![model.tokenizer.pair(first, second, MAX_TOKENS.min(model.config.max_tokens()))?], ()))
    }

    fn reduce(model: &Model, states: &[f32]) -> Vec<f32> {
        model.head.apply(states)
    }
}
