//! A trained classifier: logistic regression over a message's vector and features.

use crate::features::{Feature, features};
use crate::label::{LABELS, Scores};
use crate::tokens::Token;

#[derive(Clone, PartialEq, prost::Message)]
pub struct Weights {
    /// The hashes of the features seen in training, in order.
    #[prost(fixed32, repeated, tag = "1")]
    pub features: Vec<u32>,
    /// The terms of small talk and orders, in order.
    #[prost(fixed32, repeated, tag = "2")]
    pub familiar: Vec<u32>,
    /// Rows of a weight for each label: one row for each of `features`, then one for each dimension of the vector.
    #[prost(float, repeated, tag = "3")]
    pub values: Vec<f32>,
    /// A fixed text's vector when these were trained.
    #[prost(float, repeated, tag = "4")]
    pub probe: Vec<f32>,
}

/// A message as rows of [`Weights::values`], each with the number that multiplies it.
pub type Input = Vec<(usize, f32)>;

/// How much the embedder's vector counts beside the wording.
const MEANING: f32 = 1.5;

impl Weights {
    /// The probability of each label.
    pub fn predict(&self, tokens: &[Token], vector: &[f32]) -> Scores {
        let features = features(tokens, |term| self.familiar.binary_search(&term).is_ok());
        self.chances(&self.input(&features, vector))
    }

    pub fn input(&self, features: &[Feature], vector: &[f32]) -> Input {
        let wording =
            features.iter().filter_map(|(hash, value)| Some((self.features.binary_search(hash).ok()?, *value)));
        wording.chain((self.features.len()..).zip(vector.iter().map(|value| value * MEANING))).collect()
    }

    pub fn chances(&self, input: &Input) -> Scores {
        let (rows, _) = self.values.as_chunks::<{ LABELS.len() }>();
        let mut scores = Scores::default();
        for (row, value) in input.iter().filter_map(|&(row, value)| Some((rows.get(row)?, value))) {
            for (score, weight) in scores.iter_mut().zip(row) {
                *score += weight * value;
            }
        }
        let highest = scores.into_iter().fold(f32::MIN, f32::max);
        let odds = scores.map(|score| (score - highest).exp());
        let total: f32 = odds.iter().sum();
        odds.map(|odds| odds / total)
    }
}
