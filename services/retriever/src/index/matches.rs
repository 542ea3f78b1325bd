//! Scores every passage in view against a query: by BM25 over its terms, and by the cosine of its vector.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use super::Error;
use super::document::Document;
use super::view::{View, inverse_frequency};

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;

#[derive(Clone, Default)]
pub struct Query {
    /// With their weights.
    pub terms: BTreeMap<String, f32>,
    /// A passage must have all of these.
    pub required: Vec<String>,
    pub vector: Option<Vec<f32>>,
}

impl Query {
    pub fn requiring(terms: Vec<String>) -> Self {
        Self { required: terms.clone(), ..Self::default() }.with(terms, 1.0)
    }

    /// Adds terms. One that is there already keeps the higher weight.
    pub fn with(mut self, terms: impl IntoIterator<Item = String>, weight: f32) -> Self {
        for term in terms {
            let own = self.terms.entry(term).or_default();
            *own = own.max(weight);
        }
        self
    }
}

#[derive(Clone)]
pub struct Match {
    pub document: Arc<Document>,
    /// An index into the content's passages.
    pub passage: usize,
    /// BM25, scaled so that a passage of usual length that has each term once scores 1.
    pub keywords: f32,
    /// The same for the passage's whole document.
    pub document_keywords: f32,
    /// `None` if the query or the passage has no vector.
    pub similarity: Option<f32>,
}

impl Match {
    pub fn id(&self) -> String {
        self.document.passage_id(self.passage)
    }

    pub fn is_chinese(&self) -> bool {
        self.document.chinese.get(self.passage) == Some(&true)
    }

    /// An order for breaking ties that is the same on every replica.
    pub fn place(&self) -> (&str, usize) {
        (&self.document.name, self.passage)
    }
}

/// How many passages each list of leaders holds. Reranking never goes deeper, and a search returns at most 100.
const LEADERS: usize = 100;

pub struct Matches {
    view: View,
    keywords: Vec<f32>,
    document_keywords: Vec<f32>,
    /// Not a number where there is no vector.
    similarities: Vec<f32>,
    /// The numbers of documents and of their passages.
    leaders: Vec<(usize, usize)>,
}

impl Matches {
    pub(super) fn of(view: View, query: &Query) -> Result<Self, Error> {
        let (documents, passages) = (view.snapshot.documents.len(), view.snapshot.lengths.len());
        let mut matches = Self {
            view,
            keywords: vec![0.0; passages],
            document_keywords: vec![0.0; documents],
            similarities: vec![f32::NAN; passages],
            leaders: Vec::new(),
        };
        matches.score_terms(&query.terms)?;
        if let Some(vector) = &query.vector {
            matches.score_vector(vector);
        }
        matches.choose_leaders(&query.required)?;
        Ok(matches)
    }

    fn score_terms(&mut self, terms: &BTreeMap<String, f32>) -> Result<(), Error> {
        let view = &self.view;
        let saturate = |count: u32, length: f32, texts: usize| {
            let relative = length * texts as f32 / view.length.max(1) as f32;
            count as f32 * (SATURATION + 1.0) / (count as f32 + SATURATION * (1.0 + LENGTH_EFFECT * (relative - 1.0)))
        };
        let (mut ideal, mut document_ideal) = (0.0, 0.0);
        let mut counts = vec![0; self.document_keywords.len()];
        for (term, weight) in terms {
            let (mut passages, mut documents) = (Vec::new(), Vec::new());
            view.snapshot.passages_with(term, &view.reached, |place, count| {
                passages.push((place.passage as usize, count));
                if counts[place.document as usize] == 0 {
                    documents.push(place.document as usize);
                }
                counts[place.document as usize] += count;
            })?;
            let worth = weight * inverse_frequency(passages.len(), view.passages);
            ideal += worth;
            for (passage, count) in passages {
                self.keywords[passage] += worth * saturate(count, view.snapshot.lengths[passage] as f32, view.passages);
            }
            let worth = weight * inverse_frequency(documents.len(), view.documents);
            document_ideal += worth;
            for document in documents {
                let (count, length) = (std::mem::take(&mut counts[document]), view.snapshot.documents[document].length);
                self.document_keywords[document] += worth * saturate(count, length as f32, view.documents);
            }
        }
        if ideal > 0.0 {
            self.keywords.iter_mut().for_each(|score| *score /= ideal);
            self.document_keywords.iter_mut().for_each(|score| *score /= document_ideal);
        }
        Ok(())
    }

    fn score_vector(&mut self, vector: &[f32]) {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
        let query: Vec<_> = vector.iter().map(|value| (value / scale).round() as i8).collect();
        let snapshot = &self.view.snapshot;
        for (number, document) in snapshot.documents.iter().enumerate().filter(|(at, _)| self.view.reached[*at]) {
            let Some(embedded) = document.embedded().filter(|own| own.vectors.dimensions as usize == query.len())
            else {
                continue;
            };
            let products = ibid_models::dot_rows(&query, &embedded.vectors.values);
            let similarities = self.similarities[snapshot.starts[number]..].iter_mut();
            for ((similarity, product), own_scale) in similarities.zip(products).zip(&embedded.vectors.scales) {
                *similarity = product as f32 * own_scale * scale;
            }
        }
    }

    /// Keeps the best by keywords, and the best by vector in each language, so that one cannot crowd out the other.
    fn choose_leaders(&mut self, required: &[String]) -> Result<(), Error> {
        let View { snapshot, reached, .. } = &self.view;
        let mut held = vec![0; if required.is_empty() { 0 } else { self.keywords.len() }];
        for term in required {
            snapshot.passages_with(term, reached, |place, _| held[place.passage as usize] += 1)?;
        }
        let (mut by_keywords, mut by_vector) = (Leaders::default(), [Leaders::default(), Leaders::default()]);
        for (number, document) in snapshot.documents.iter().enumerate().filter(|(at, _)| reached[*at]) {
            for (passage, &chinese) in document.chinese.iter().enumerate() {
                let at = snapshot.starts[number] + passage;
                if held.get(at).is_none_or(|&held| held == required.len()) {
                    by_keywords.offer(self.keywords[at], (number, passage));
                    by_vector[usize::from(chinese)].offer(self.similarities[at], (number, passage));
                }
            }
        }
        self.leaders = by_vector.into_iter().chain([by_keywords]).flat_map(|list| list.0).map(|(_, at)| at).collect();
        self.leaders.sort_unstable();
        self.leaders.dedup();
        Ok(())
    }

    fn at(&self, number: usize, passage: usize) -> Match {
        let at = self.view.snapshot.starts[number] + passage;
        Match {
            document: self.view.snapshot.documents[number].clone(),
            passage,
            keywords: self.keywords[at],
            document_keywords: self.document_keywords[number],
            similarity: Some(self.similarities[at]).filter(|similarity| !similarity.is_nan()),
        }
    }

    /// The passages that lead by either method, in name order.
    pub fn leaders(&self) -> impl Iterator<Item = Match> {
        self.leaders.iter().map(|&(number, passage)| self.at(number, passage))
    }

    /// Every passage of a document in view, however it scored.
    pub fn within(&self, document: &Document) -> impl Iterator<Item = Match> {
        let number = self.view.number_of(&document.name).filter(|&number| self.view.reached[number]);
        number.into_iter().flat_map(move |number| {
            (0..self.view.snapshot.documents[number].lengths.len()).map(move |passage| self.at(number, passage))
        })
    }
}

/// The passages with the highest positive scores, the worst on top. Among equals the earlier name wins.
#[derive(Default)]
struct Leaders(BinaryHeap<(Reverse<u32>, (usize, usize))>);

impl Leaders {
    fn offer(&mut self, score: f32, place: (usize, usize)) {
        // The bits of positive numbers sort as the numbers do.
        let entry = (Reverse(score.to_bits()), place);
        if score > 0.0 && (self.0.len() < LEADERS || self.0.peek().is_some_and(|worst| entry < *worst)) {
            self.0.push(entry);
            if self.0.len() > LEADERS {
                self.0.pop();
            }
        }
    }
}
