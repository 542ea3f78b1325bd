//! The documents that one request may see, and everything that can be asked of them.
//!
//! Statistics are counted over these documents alone, so nothing out of reach or deleted affects a result.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use ibid_language::Language;
use ibid_proto::Failure;

use super::document::Document;
use super::labels::Label;
use super::matches::{Matches, Query};
use super::snapshot::Snapshot;
use super::{Error, blocking};

#[derive(Clone)]
pub struct View {
    pub(super) snapshot: Arc<Snapshot>,
    /// For each of the snapshot's documents.
    pub(super) reached: Arc<[bool]>,
    pub(super) documents: usize,
    pub(super) passages: usize,
    chinese_passages: usize,
    /// The number of terms in all those passages.
    pub(super) length: u64,
    /// How many passages have each term that has been asked about.
    counts: Arc<Mutex<HashMap<String, usize>>>,
}

impl View {
    pub(super) fn new(snapshot: Arc<Snapshot>, reached: Vec<bool>) -> Self {
        let (mut documents, mut passages, mut chinese_passages, mut length) = (0, 0, 0, 0);
        for (outline, _) in snapshot.outlines.iter().zip(&reached).filter(|(_, reached)| **reached) {
            documents += 1;
            passages += outline.passages.len();
            chinese_passages += outline.chinese_passages;
            length += outline.length;
        }
        Self {
            snapshot,
            reached: reached.into(),
            documents,
            passages,
            chinese_passages,
            length,
            counts: Arc::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.passages == 0
    }

    /// The share of the passages that are in this language.
    pub fn share_in(&self, language: Language) -> f32 {
        let own =
            if language == Language::Chinese { self.chinese_passages } else { self.passages - self.chinese_passages };
        own as f32 / self.passages.max(1) as f32
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(View) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Failure> {
        let (view, span) = (self.clone(), tracing::Span::current());
        Ok(blocking(move || span.in_scope(|| work(view))).await?)
    }

    /// The part of this view that is these documents.
    pub fn only(&self, documents: &[Arc<Document>]) -> View {
        let mut reached = vec![false; self.reached.len()];
        documents
            .iter()
            .filter_map(|document| self.number_of(&document.name))
            .for_each(|number| reached[number] = true);
        Self::new(self.snapshot.clone(), reached)
    }

    pub fn document(&self, name: &str) -> Option<Arc<Document>> {
        Some(self.snapshot.documents[self.number_of(name)?].clone())
    }

    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.snapshot.named(name).find(|&number| self.reached[number])
    }

    /// The passages in view.
    pub(super) fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (outline, _) in self.snapshot.outlines.iter().zip(self.reached.iter()).filter(|(_, reached)| **reached) {
            match ranges.last_mut() {
                Some(last) if last.end == outline.passages.start => last.end = outline.passages.end,
                _ => ranges.push(outline.passages.clone()),
            }
        }
        ranges
    }

    /// The passages in view that have each of these terms.
    pub(super) fn with_all(&self, terms: &[String]) -> Result<Vec<Range<usize>>, Error> {
        let counted = terms.iter().map(|term| Ok((self.count(term)?, term)));
        let mut rarest_first = counted.collect::<Result<Vec<_>, Error>>()?;
        rarest_first.sort_unstable();
        let mut common: Option<Vec<u32>> = None;
        for (_, term) in rarest_first {
            let mut passages = Vec::new();
            self.snapshot.passages_with(term, &self.reached, |place, _| {
                if common.as_ref().is_none_or(|common| common.binary_search(&place.passage).is_ok()) {
                    passages.push(place.passage);
                }
            })?;
            passages.sort_unstable();
            if common.insert(passages).is_empty() {
                break;
            }
        }
        Ok(common.into_iter().flatten().map(|passage| passage as usize..passage as usize + 1).collect())
    }

    /// How many passages in view have the term.
    pub(super) fn count(&self, term: &str) -> Result<usize, Error> {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&count) = counts.get(term) {
            return Ok(count);
        }
        let mut count = 0;
        self.snapshot.passages_with(term, &self.reached, |_, _| count += 1)?;
        counts.insert(term.to_owned(), count);
        Ok(count)
    }

    pub async fn search(&self, query: Query) -> Result<Matches, Failure> {
        self.run(move |view| Matches::of(view, &query)).await
    }

    /// For each label, the documents that have it, in name order.
    pub async fn labelled(&self, labels: Vec<Label>) -> Result<Vec<Vec<Arc<Document>>>, Failure> {
        self.run(move |View { snapshot, reached, .. }| {
            let documents =
                |numbers: Vec<usize>| numbers.into_iter().map(|at| snapshot.documents[at].clone()).collect();
            labels.iter().map(|label| snapshot.documents_with(label, &reached).map(documents)).collect()
        })
        .await
    }

    /// For each list of labels, the place in it of the first that any document has.
    pub async fn first_in_use(&self, lists: Vec<Vec<Label>>) -> Result<Vec<Option<usize>>, Failure> {
        self.run(move |View { snapshot, reached, .. }| {
            let first = |labels: &Vec<Label>| {
                for (at, label) in labels.iter().enumerate() {
                    if snapshot.has(label, &reached)? {
                        return Ok(Some(at));
                    }
                }
                Ok(None)
            };
            lists.iter().map(first).collect()
        })
        .await
    }

    /// Each term's inverse frequency among passages, from 0 to 1, or `None` if no passage has it.
    pub async fn rarities(&self, terms: Vec<String>) -> Result<Vec<Option<f32>>, Failure> {
        self.run(move |view| {
            let rarity = |term: &String| {
                let count = view.count(term)?;
                Ok((count > 0).then(|| inverse_frequency(count, view.passages) / inverse_frequency(1, view.passages)))
            };
            terms.iter().map(rarity).collect()
        })
        .await
    }

    /// Whether one passage has all of these terms.
    pub async fn has_together(&self, terms: Vec<String>) -> Result<bool, Failure> {
        self.run(move |view| Ok(!view.with_all(&terms)?.is_empty())).await
    }

    /// The words that begin with `initial` and are `wanted`, each with the number of documents that have it.
    pub async fn spellings(
        &self,
        initial: char,
        wanted: impl Fn(&str) -> bool + Send + 'static,
    ) -> Result<Vec<(String, usize)>, Failure> {
        self.run(move |view| {
            let (mut word, mut spellings) = (initial.to_string(), Vec::new());
            let prefix = Label::spelling(&word);
            let is_wanted = |ending: &str| {
                word.replace_range(initial.len_utf8().., ending);
                wanted(&word)
            };
            for ending in view.snapshot.endings(&prefix, is_wanted)? {
                let word = format!("{initial}{ending}");
                let documents = view.snapshot.documents_with(&Label::spelling(&word), &view.reached)?.len();
                spellings.extend((documents > 0).then_some((word, documents)));
            }
            Ok(spellings)
        })
        .await
    }
}

/// BM25's weight for a term that `count` of `total` texts have. An unknown term weighs as much as the rarest.
pub(super) fn inverse_frequency(count: usize, total: usize) -> f32 {
    let count = count.max(1) as f32;
    (1.0 + ((total as f32 - count).max(0.0) + 0.5) / (count + 0.5)).ln()
}
