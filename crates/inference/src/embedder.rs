//! Turns a text into a unit vector.

use crate::encoder::Wanted;
use crate::engine::{Input, Job, Runner};
use crate::error::{Error, Fault};
use crate::head::dot;
use crate::scheduler::Priority;
use crate::store::Model;
use crate::tokenizer::Sequence;

/// Embeds texts, so that those with like meanings have a high dot product.
#[derive(Clone)]
pub struct Embedder(pub(crate) Runner);

impl Embedder {
    /// Identifies the weights, wherever they came from. Vectors are comparable only under the same id.
    pub fn id(&self) -> &str {
        &self.0.model.id
    }

    pub fn dimensions(&self) -> usize {
        self.0.model.config.hidden_size
    }

    /// One vector of unit length for each text. Only the start of a long text counts: 256 tokens by default.
    pub async fn embed(&self, texts: Vec<String>, priority: Priority) -> Result<Vec<Vec<f32>>, Error> {
        self.0.call::<Embed>(texts.into_iter().map(|text| (text, String::new())).collect(), priority).await
    }

    /// Takes the vector that another process made of `text`, so that embedding it soon after costs nothing. One from
    /// an embedder of another [`id`](Self::id), or one that is no unit vector of the right size, is ignored.
    pub fn remember(&self, text: &str, id: &str, vector: Vec<f32>) {
        if id == self.id() && vector.len() == self.dimensions() && (dot(&vector, &vector) - 1.0).abs() < 1e-3 {
            self.0.remember(&(text.to_owned(), String::new()), vector);
        }
    }
}

struct Embed;

impl Job for Embed {
    type Notes = ();

    fn wanted(model: &Model) -> Wanted {
        if model.pooling.first_token { Wanted::First } else { Wanted::All }
    }

    fn sequences(model: &Model, (text, _): &Input) -> Result<(Vec<Sequence>, ()), Fault> {
        let room = model.tokenizer.room(model.pooling.max_tokens.min(model.config.max_tokens()), false);
        Ok((vec![model.tokenizer.sequence(&model.tokenizer.tokens(text, room)?, None)], ()))
    }

    fn reduce(model: &Model, states: &[f32]) -> Vec<f32> {
        let mut total = vec![0.0; model.config.hidden_size];
        for state in states.chunks_exact(total.len()) {
            total.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        let length = dot(&total, &total).sqrt().max(f32::MIN_POSITIVE);
        total.iter().map(|sum| sum / length).collect()
    }
}
