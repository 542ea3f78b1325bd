//! One commit of the keyword index, with documents and passages numbered in name order.
//!
//! The numbers hide how the index happens to be laid out on disk, so results are the same on every replica.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{InvertedIndexReader, Searcher, Term};

use super::Error;
use super::document::Document;
use super::keywords::{Fields, KEY, PASSAGE};
use super::labels::Label;

/// Whose an entry of the keyword index is.
#[derive(Clone, Copy)]
pub struct Place {
    pub document: u32,
    /// Among all passages. Meaningless for a card.
    pub passage: u32,
}

const DELETED: Place = Place { document: u32::MAX, passage: u32::MAX };

struct Segment {
    terms: Arc<InvertedIndexReader>,
    labels: Arc<InvertedIndexReader>,
    places: Vec<Place>,
}

pub struct Snapshot {
    fields: Fields,
    segments: Vec<Segment>,
    pub documents: Vec<Arc<Document>>,
    /// The number of each document's first passage.
    pub starts: Vec<usize>,
    /// The number of terms in each passage.
    pub lengths: Vec<u32>,
}

impl Snapshot {
    pub(super) fn new(searcher: &Searcher, fields: Fields, documents: Vec<Arc<Document>>) -> Result<Self, Error> {
        let (mut starts, mut lengths) = (Vec::with_capacity(documents.len()), Vec::new());
        for document in &documents {
            starts.push(lengths.len());
            lengths.extend_from_slice(&document.lengths);
        }
        let numbers: HashMap<_, _> = documents.iter().enumerate().map(|(number, entry)| (entry.key, number)).collect();
        let mut segments = Vec::new();
        for reader in searcher.segment_readers() {
            let (keys, passages) = (reader.fast_fields().u64(KEY)?, reader.fast_fields().u64(PASSAGE)?);
            let mut places = vec![DELETED; reader.max_doc() as usize];
            for entry in reader.doc_ids_alive() {
                let document = keys.first(entry).and_then(|key| numbers.get(&key));
                let (Some(&document), Some(passage)) = (document, passages.first(entry)) else {
                    return Err(Error::Unusable("holds a passage of no document"));
                };
                let passage = starts[document] + passage.saturating_sub(1) as usize;
                places[entry as usize] = Place { document: document as u32, passage: passage as u32 };
            }
            let (terms, labels) = (reader.inverted_index(fields.terms)?, reader.inverted_index(fields.labels)?);
            segments.push(Segment { terms, labels, places });
        }
        Ok(Self { fields, segments, documents, starts, lengths })
    }

    /// Visits each passage that has `term` and lies in a `reached` document, with the number of times it has it.
    pub(super) fn passages_with(
        &self,
        term: &str,
        reached: &[bool],
        visit: impl FnMut(Place, u32),
    ) -> Result<(), Error> {
        self.visit(self.fields.terms, term, reached, visit)
    }

    /// The numbers of the `reached` documents that have `label`, in order.
    pub(super) fn documents_with(&self, label: &Label, reached: &[bool]) -> Result<Vec<usize>, Error> {
        let mut documents = Vec::new();
        self.visit(self.fields.labels, label.as_str(), reached, |place, _| documents.push(place.document as usize))?;
        documents.sort_unstable();
        Ok(documents)
    }

    /// What follows `prefix` in each label that begins with it, if `wanted`. Deleted documents' labels may be there too.
    pub(super) fn endings(&self, prefix: &Label, wanted: impl Fn(&str) -> bool) -> Result<BTreeSet<String>, Error> {
        let mut endings = BTreeSet::new();
        for segment in &self.segments {
            let mut labels = segment.labels.terms().range().ge(prefix.as_str()).into_stream()?;
            while labels.advance() {
                let Some(ending) = labels.key().strip_prefix(prefix.as_str().as_bytes()) else { break };
                endings.extend(str::from_utf8(ending).ok().filter(|ending| wanted(ending)).map(str::to_owned));
            }
        }
        Ok(endings)
    }

    fn visit(
        &self,
        field: Field,
        text: &str,
        reached: &[bool],
        mut visit: impl FnMut(Place, u32),
    ) -> Result<(), Error> {
        let term = Term::from_field_text(field, text);
        for segment in &self.segments {
            let (index, record) = if field == self.fields.terms {
                (&segment.terms, IndexRecordOption::WithFreqs)
            } else {
                (&segment.labels, IndexRecordOption::Basic)
            };
            let Some(mut block) = index.read_block_postings(&term, record)? else { continue };
            while !block.docs().is_empty() {
                for (at, &entry) in block.docs().iter().enumerate() {
                    let place = segment.places.get(entry as usize).copied().unwrap_or(DELETED);
                    if reached.get(place.document as usize) == Some(&true) {
                        visit(place, block.freq(at));
                    }
                }
                block.advance();
            }
        }
        Ok(())
    }
}
