//! Gives a message its label, and calls it a question when unsure.

use std::path::Path;

use ibid_models::{Embedder, Priority};
use ibid_proto::{Action, Failure};

use crate::cache::Entry;
use crate::label::{LABELS, Label, Scores, chance_of};
use crate::phrases::Phrase;
use crate::tokens::{Token, lead_in, tokens};
use crate::training::train;
use crate::weights::Weights;

/// The least probability at which a message leaves the knowledge path. A needless search costs a moment, while a
/// question sent elsewhere loses its answer.
const SURE: f32 = 0.6;

pub struct Classifier {
    embedder: Embedder,
    weights: Weights,
}

impl Classifier {
    pub async fn prepare(phrases: Vec<Phrase>, embedder: Embedder, cache: Option<&Path>) -> Result<Self, Failure> {
        let weights = match cache {
            Some(folder) => recall(&Entry::new(folder, &phrases, embedder.id()), phrases, &embedder).await?,
            None => learn(phrases, &embedder).await?,
        };
        Ok(Self { embedder, weights })
    }

    pub async fn classify(&self, text: &str) -> Result<Label, Failure> {
        // The text that follows an order to save it may read like anything, so the order is judged alone.
        if let Some(lead) = lead_in(text).filter(|lead| tokens(lead).contains(&Token::File)) {
            let label = self.label(lead).await?;
            if label == Label::Order(Action::Add) {
                return Ok(label);
            }
        }
        self.label(text).await
    }

    async fn label(&self, text: &str) -> Result<Label, Failure> {
        // Embedded unchanged, so that the retriever finds the same vector in the embedder's cache.
        let vectors =
            self.embedder.embed(vec![text.to_owned()], Priority::Question).await.map_err(Failure::internal)?;
        let vector = vectors.first().ok_or_else(|| Failure::internal("the embedder gave no vector"))?;
        Ok(decide(&self.weights.predict(&tokens(text), vector)))
    }
}

async fn recall(entry: &Entry, phrases: Vec<Phrase>, embedder: &Embedder) -> Result<Weights, Failure> {
    if let Some(weights) = entry.read() {
        return Ok(weights);
    }
    let _turn = entry.take_turn().await;
    if let Some(weights) = entry.read() {
        return Ok(weights);
    }
    let weights = learn(phrases, embedder).await?;
    if let Err(error) = entry.write(&weights) {
        tracing::warn!(%error, "cannot keep the router's weights, so each start trains; make `models.cache` writable");
    }
    Ok(weights)
}

async fn learn(phrases: Vec<Phrase>, embedder: &Embedder) -> Result<Weights, Failure> {
    tracing::info!(phrases = phrases.len(), "training the router");
    let texts = phrases.iter().map(|phrase| phrase.text.clone()).collect();
    let vectors = embedder.embed(texts, Priority::Bulk).await.map_err(Failure::internal)?;
    tokio::task::spawn_blocking(move || train(&phrases, vectors)).await.map_err(Failure::internal)
}

/// The likeliest label of the intent that is sure, if one is.
pub fn decide(chances: &Scores) -> Label {
    let sure = LABELS.into_iter().zip(chances).filter(|(label, _)| chance_of(label.intent(), chances) >= SURE);
    sure.max_by(|a, b| a.1.total_cmp(b.1)).map_or(Label::Question, |(label, _)| label)
}
