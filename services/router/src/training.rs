//! Fits the weights to the phrases by stochastic gradient descent. The same phrases always give the same weights.

use std::collections::HashMap;

use fastrand::Rng;

use crate::features::{distinct, features, terms};
use crate::label::{LABELS, Label, Scores, chance_of};
use crate::phrases::Phrase;
use crate::tokens::{Token, tokens};
use crate::weights::{Input, Weights};

const SEED: u64 = 1;
// These and the weights of the features were chosen by cross-validation over the phrases.
const EPOCHS: usize = 20;
const FIRST_STEP: f32 = 0.25;
/// The share of its weights that the model loses in the first epoch, which keeps it unsure far from any phrase.
const DECAY: f32 = 0.08;
/// An operator adds a phrase because it was misread, so it must outweigh the built-in phrases that resemble it.
const ADDED_COPIES: usize = 4;

#[derive(Clone)]
struct Example {
    tokens: Vec<Token>,
    vector: Vec<f32>,
    label: Label,
    /// The terms that this example's own phrase made familiar.
    own_terms: Vec<u32>,
}

/// `vectors` holds the embedder's vector of each phrase.
pub fn train(phrases: &[Phrase], vectors: Vec<Vec<f32>>) -> Weights {
    let mut random = Rng::with_seed(SEED);
    let dimensions = vectors.first().map_or(0, Vec::len);
    let mut uses: HashMap<u32, usize> = HashMap::new();
    let mut examples = Vec::new();
    for (phrase, vector) in phrases.iter().zip(vectors) {
        let tokens = tokens(&phrase.text);
        let own_terms =
            if phrase.label == Label::Question { Vec::new() } else { terms(&tokens, phrase.label.intent()) };
        own_terms.iter().for_each(|&term| *uses.entry(term).or_default() += 1);
        let example = Example { tokens, vector, label: phrase.label, own_terms };
        examples.extend(std::iter::repeat_n(example, if phrase.added { ADDED_COPIES } else { 1 }));
    }
    examples.extend(variations(&examples, &mut random));

    // A phrase's own words do not count as familiar, or no small talk in training would have a strange word.
    let wordings: Vec<_> = examples
        .iter()
        .map(|example| {
            let own = |term| usize::from(example.own_terms.contains(&term));
            features(&example.tokens, |term| uses.get(&term).is_some_and(|&uses| uses > own(term)))
        })
        .collect();
    let features = distinct(wordings.iter().flatten().map(|&(hash, _)| hash).collect());
    let values = vec![0.0; (features.len() + dimensions) * LABELS.len()];
    let mut weights = Weights { features, familiar: distinct(uses.into_keys().collect()), values, probe: Vec::new() };
    let inputs = examples.iter().zip(&wordings);
    let inputs = inputs.map(|(example, wording)| (weights.input(wording, &example.vector), example.label)).collect();
    descend(&mut weights, inputs, &mut random);
    weights
}

/// Each example again as people also type it: with other punctuation at its end, or after a pleasantry.
fn variations(examples: &[Example], random: &mut Rng) -> Vec<Example> {
    let is_chinese = |example: &Example| example.tokens.iter().any(|token| matches!(token, Token::Han(_)));
    let (chinese, english): (Vec<&Example>, Vec<&Example>) = examples
        .iter()
        .filter(|example| matches!(example.label, Label::Chat("greeting" | "thanks" | "acknowledgement")))
        .partition(|example| is_chinese(example));
    let mut variations = Vec::new();
    for example in examples {
        let mut marked = example.clone();
        if marked.tokens.pop_if(|last| *last == Token::Mark('?')).is_none() {
            marked.tokens.push(Token::Mark('?'));
        }
        variations.push(marked);
        // A file name before a colon must not in itself mean "save this".
        if example.label == Label::Question && example.tokens.last() == Some(&Token::File) {
            variations.push(Example { tokens: [&example.tokens[..], &[Token::Mark(':')]].concat(), ..example.clone() });
        }
        // Small talk takes one too, or the comma alone would come to mean a question.
        let opening = random.choice(if is_chinese(example) { &chinese } else { &english });
        variations.extend(opening.map(|opening| joined(opening, example)));
    }
    variations
}

/// The embedder averages over tokens, so the vector of two texts in a row is near the mean of theirs by length.
fn joined(opening: &Example, main: &Example) -> Example {
    let (first, second) = (opening.tokens.len() as f32, main.tokens.len() as f32);
    let sum: Vec<f32> = opening.vector.iter().zip(&main.vector).map(|(a, b)| a * first + b * second).collect();
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
    Example {
        tokens: [&opening.tokens[..], &[Token::Mark(',')], &main.tokens].concat(),
        vector: sum.into_iter().map(|value| value / length).collect(),
        ..main.clone()
    }
}

fn descend(weights: &mut Weights, mut inputs: Vec<(Input, Label)>, random: &mut Rng) {
    for epoch in 0..EPOCHS {
        let remaining = 1.0 - epoch as f32 / EPOCHS as f32;
        weights.values.iter_mut().for_each(|weight| *weight *= 1.0 - DECAY * remaining);
        random.shuffle(&mut inputs);
        for (input, label) in &inputs {
            let step = gradient(&weights.chances(input), *label).map(|slope| slope * FIRST_STEP * remaining);
            let (rows, _) = weights.values.as_chunks_mut::<{ LABELS.len() }>();
            for &(row, value) in input {
                rows[row].iter_mut().zip(step).for_each(|(weight, step)| *weight -= step * value);
            }
        }
    }
}

/// Of the log loss on the label plus the log loss on its intent: the wrong path costs more than the wrong topic.
fn gradient(chances: &Scores, right: Label) -> Scores {
    let of_intent = chance_of(right.intent(), chances).max(f32::MIN_POSITIVE);
    std::array::from_fn(|at| {
        let (label, chance) = (LABELS[at], chances[at]);
        let within_intent = if label.intent() == right.intent() { chance / of_intent } else { 0.0 };
        2.0 * chance - f32::from(label == right) - within_intent
    })
}
