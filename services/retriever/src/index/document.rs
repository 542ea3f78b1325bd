//! What the index keeps in memory for one version of one document. Its text stays in the catalog.

use std::sync::{Arc, Mutex, PoisonError};

use ibid_proto::{Vectors, Version};

/// Stored beside the document's passages and in the same commit, so the two always agree.
#[derive(Clone, prost::Message)]
pub struct Card {
    /// Marks this version's entries in the keyword index. It differs between replicas.
    #[prost(uint64, tag = "1")]
    pub key: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(uint32, tag = "3")]
    pub version: u32,
    /// The blob of its content.
    #[prost(string, tag = "4")]
    pub content: String,
    /// The number of terms in each passage.
    #[prost(uint32, repeated, tag = "5")]
    pub lengths: Vec<u32>,
    /// Whether each passage is in Chinese.
    #[prost(bool, repeated, tag = "6")]
    pub chinese: Vec<bool>,
}

/// A document's vectors and the blob that they came from.
pub(super) struct Embedded {
    pub blob: String,
    pub vectors: Vectors,
}

pub struct Document {
    card: Card,
    pub(super) length: u64,
    /// Filled in place, so that vectors arrive without a commit or a new snapshot.
    embedded: Mutex<Option<Arc<Embedded>>>,
}

impl Document {
    pub(super) fn new(card: Card) -> Self {
        let length = card.lengths.iter().copied().map(u64::from).sum();
        Self { card, length, embedded: Mutex::default() }
    }

    /// Enough of the catalog's record to fetch the content.
    pub fn catalog_version(&self) -> Version {
        Version { number: self.version, content: self.content.clone(), ..Version::default() }
    }

    /// The same on every replica, and shared with no other version.
    pub fn passage_id(&self, passage: usize) -> String {
        format!("{}#{passage}", self.content)
    }

    pub(super) fn embedded(&self) -> Option<Arc<Embedded>> {
        self.embedded.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns the vectors that it had before.
    pub(super) fn set_embedded(&self, embedded: Option<Embedded>) -> Option<Arc<Embedded>> {
        std::mem::replace(&mut self.embedded.lock().unwrap_or_else(PoisonError::into_inner), embedded.map(Arc::new))
    }
}

impl std::ops::Deref for Document {
    type Target = Card;

    fn deref(&self) -> &Card {
        &self.card
    }
}
