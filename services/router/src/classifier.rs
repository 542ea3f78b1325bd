//! Gives a message its label, and calls it a question when unsure.

use std::path::Path;

use ibid_models::{Embedder, Priority};
use ibid_proto::{Action, Failure, Intent};

use crate::cache::Entry;
use crate::label::{LABELS, Label, Scores, chance_of};
use crate::phrases::Phrase;
use crate::tokens::{Token, after_opening, lead_in, tokens};
use crate::training::train;
use crate::weights::Weights;

/// The least probability at which a message leaves the knowledge path. A needless search costs a moment, while a
/// question sent elsewhere loses its answer. In cross-validation, going higher lost more of the rest than it saved.
const SURE: f32 = 0.6;
/// For a verdict on part of a message. A new document is saved with no confirmation, and a fragment of small talk
/// ("thanks, that settles it") leans towards a question.
const VERY_SURE: f32 = 0.8;

const ADD: Label = Label::Order(Action::Add);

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
        let lead = lead_in(text).filter(|lead| may_be_order(lead));
        if let Some(lead) = lead {
            let chances = self.chances(lead).await?;
            if decide(&chances) == ADD && chance_of(Intent::DocMgmt, &chances) >= VERY_SURE {
                return Ok(ADD);
            }
        }
        let label = decide(&self.chances(text).await?);
        let is_question = match (label, after_opening(text)) {
            (ADD, _) => lead.is_some(),
            // A greeting dominates the vector of a short message, and can hide the question that follows it.
            (Label::Chat(_), Some(rest)) => chance_of(Intent::KbQuery, &self.chances(rest).await?) >= VERY_SURE,
            _ => false,
        };
        Ok(if is_question { Label::Question } else { label })
    }

    async fn chances(&self, text: &str) -> Result<Scores, Failure> {
        // Embedded unchanged, so that the retriever finds the same vector in the embedder's cache.
        let vectors =
            self.embedder.embed(vec![text.to_owned()], Priority::Question).await.map_err(Failure::internal)?;
        let vector = vectors.first().ok_or_else(|| Failure::internal("the embedder gave no vector"))?;
        Ok(self.weights.predict(&tokens(text), vector))
    }
}

/// Rules out a mere tag, as in "Update: it still fails", and the first line of a question that was wrapped.
fn may_be_order(lead: &str) -> bool {
    let tokens = tokens(lead);
    tokens.contains(&Token::File) || (tokens.len() > 3 && tokens.last() == Some(&Token::Mark(':')))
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
