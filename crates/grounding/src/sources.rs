//! The sources of a review, and the parts of them that a claim is about.

use std::collections::{HashMap, HashSet};

use ibid_language::{sentences, width};

use crate::lexicon::Sense;
use crate::sentence::{Sentence, Token, share};

/// A longer sentence is cut, in bytes. Comparing two sentences takes the product of their lengths.
pub(crate) const LONGEST_SENTENCE: usize = 900;
/// How many sentences are compared with a claim clause by clause.
const NEAREST: usize = 8;
/// The most that a model reads for one claim, in `width`: about 140 tokens.
const PREMISE_WIDTH: usize = 600;

pub(crate) struct Sources {
    pub sentences: Vec<Sentence>,
    /// The sentences that hold each term.
    by_term: HashMap<String, Vec<usize>>,
    pairs: HashSet<(String, String)>,
    senses: HashSet<Sense>,
    quantities: Vec<Token>,
    names: HashSet<String>,
}

/// A text in pieces of at most `LONGEST_SENTENCE`, cut at a comma or a space where there is one.
pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &text[..text.floor_char_boundary(LONGEST_SENTENCE)];
        let cut = head.rfind(['，', '；', ';']).or_else(|| head.rfind(' '));
        let (piece, rest) =
            text.split_at(cut.filter(|&cut| head.len() < text.len() && cut > head.len() / 2).unwrap_or(head.len()));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

impl Sources {
    pub fn new(texts: &[String]) -> Self {
        let mut seen = HashSet::new();
        let written = texts.iter().flat_map(|text| sentences(text).into_iter().flat_map(|range| pieces(&text[range])));
        let sentences: Vec<Sentence> = written.filter(|text| seen.insert(*text)).map(Sentence::new).collect();
        let mut by_term: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, sentence) in sentences.iter().enumerate() {
            for token in &sentence.tokens {
                let holders = by_term.entry(token.term.clone()).or_default();
                if holders.last() != Some(&index) {
                    holders.push(index);
                }
            }
        }
        let tokens = || sentences.iter().flat_map(|sentence| &sentence.tokens);
        let pairs = sentences.iter().flat_map(|sentence| sentence.tokens.windows(2));
        Self {
            by_term,
            pairs: pairs.map(|pair| (pair[0].term.clone(), pair[1].term.clone())).collect(),
            senses: tokens().filter_map(|token| token.sense).collect(),
            quantities: tokens().filter(|token| token.quantity.is_some()).cloned().collect(),
            names: tokens().filter(|token| token.name).map(|token| token.term.clone()).collect(),
            sentences,
        }
    }

    pub fn hold(&self, token: &Token) -> bool {
        if token.quantity.is_some() {
            return token.is_in(&self.quantities);
        }
        self.by_term.contains_key(&token.term) || token.sense.is_some_and(|sense| self.senses.contains(&sense))
    }

    pub fn hold_pair(&self, first: &Token, second: &Token) -> bool {
        self.pairs.contains(&(first.term.clone(), second.term.clone()))
    }

    /// Whether they write this word as a name, which the start of a sentence cannot show.
    pub fn name(&self, token: &Token) -> bool {
        self.names.contains(&token.term)
    }

    /// The sentences that share most with a claim, best first. Rare words count for more.
    pub fn nearest(&self, claim: &Sentence) -> Vec<usize> {
        let mut scores = vec![0.0; self.sentences.len()];
        for token in claim.tokens.iter().filter(|token| token.content) {
            let holders = self.by_term.get(&token.term).map_or(&[][..], Vec::as_slice);
            for &index in holders {
                scores[index] += token.weight() / (1.0 + (holders.len() as f32).ln() / 2.0);
            }
        }
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&left, &right| scores[right].total_cmp(&scores[left]));
        order.truncate(NEAREST);
        order
    }

    /// The few sentences that together hold most of a claim, in the sources' order.
    pub fn premise(&self, claim: &Sentence, nearest: &[usize]) -> Vec<usize> {
        let mut chosen: Vec<usize> = Vec::new();
        let mut room = PREMISE_WIDTH;
        while chosen.len() < 4 {
            let gain = |index: usize| {
                let is_in = |token: &Token, index: usize| token.is_in(&self.sentences[index].tokens);
                share(&claim.tokens, |token| is_in(token, index) && !chosen.iter().any(|&taken| is_in(token, taken)))
            };
            let fitting =
                nearest.iter().rev().filter(|&&index| chosen.is_empty() || width(&self.sentences[index].text) <= room);
            let best = fitting.map(|&index| (index, gain(index))).max_by(|left, right| left.1.total_cmp(&right.1));
            let Some((index, _)) = best.filter(|&(_, gain)| gain > 0.0 || chosen.is_empty()) else { break };
            room = room.saturating_sub(width(&self.sentences[index].text));
            chosen.push(index);
        }
        chosen.sort_unstable();
        chosen
    }

    pub fn text(&self, chosen: &[usize]) -> String {
        chosen.iter().map(|&index| self.sentences[index].text.as_str()).collect::<Vec<_>>().join(" ")
    }
}
