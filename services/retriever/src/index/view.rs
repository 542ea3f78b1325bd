//! The documents that one request may see, and everything that can be asked of them.
//!
//! Statistics are counted over these documents alone, so nothing out of reach or deleted affects a result.

use std::sync::Arc;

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
    /// The number of terms in all those passages.
    pub(super) length: u64,
}

impl View {
    pub(super) fn new(snapshot: Arc<Snapshot>, reaches: impl Fn(usize, &Document) -> bool) -> Self {
        let reached: Arc<[_]> = snapshot.documents.iter().enumerate().map(|(at, entry)| reaches(at, entry)).collect();
        let (mut documents, mut passages, mut length) = (0, 0, 0);
        for (document, _) in snapshot.documents.iter().zip(reached.iter()).filter(|(_, reached)| **reached) {
            documents += 1;
            passages += document.lengths.len();
            length += document.length;
        }
        Self { snapshot, reached, documents, passages, length }
    }

    pub fn is_empty(&self) -> bool {
        self.passages == 0
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(View) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Failure> {
        let view = self.clone();
        Ok(blocking(move || work(view)).await?)
    }

    /// The part of this view that is these documents.
    pub async fn only(&self, documents: &[Arc<Document>]) -> Result<View, Failure> {
        let mut keys: Vec<_> = documents.iter().map(|document| document.key).collect();
        keys.sort_unstable();
        self.run(move |view| {
            Ok(View::new(view.snapshot, |at, entry| view.reached[at] && keys.binary_search(&entry.key).is_ok()))
        })
        .await
    }

    pub fn document(&self, name: &str) -> Option<Arc<Document>> {
        let number = self.number_of(name)?;
        self.reached[number].then(|| self.snapshot.documents[number].clone())
    }

    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.snapshot.documents.binary_search_by(|document| document.name.as_str().cmp(name)).ok()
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

    /// Each term's inverse frequency among passages, from 0 to 1, or `None` if no passage has it.
    pub async fn rarities(&self, terms: Vec<String>) -> Result<Vec<Option<f32>>, Failure> {
        self.run(move |view| {
            let rarity = |term: &String| {
                let mut count = 0;
                view.snapshot.passages_with(term, &view.reached, |_, _| count += 1)?;
                Ok((count > 0).then(|| inverse_frequency(count, view.passages) / inverse_frequency(1, view.passages)))
            };
            terms.iter().map(rarity).collect()
        })
        .await
    }

    /// Whether one passage has all of these terms.
    pub async fn has_together(&self, terms: Vec<String>) -> Result<bool, Failure> {
        Ok(self.search(Query::requiring(terms)).await?.leaders().next().is_some())
    }

    /// The words that begin with `initial` and are `wanted`, each with the number of documents that have it.
    pub async fn spellings(
        &self,
        initial: char,
        wanted: impl Fn(&str) -> bool + Send + 'static,
    ) -> Result<Vec<(String, usize)>, Failure> {
        self.run(move |view| {
            let whole = |ending: &str| format!("{initial}{ending}");
            let mut spellings = Vec::new();
            for ending in view.snapshot.endings(&Label::spelling(&whole("")), |ending| wanted(&whole(ending)))? {
                let word = whole(&ending);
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
