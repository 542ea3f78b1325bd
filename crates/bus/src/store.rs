//! What is kept: small values with compare-and-swap, and blobs that never change.

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use sha2::{Digest, Sha256};

use crate::Result;

/// A key that is safe in any back end, whatever it was made from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key(String);

impl Key {
    pub fn of(text: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(Sha256::digest(text)))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub value: Bytes,
    /// Grows with each write to the bucket, from 1.
    pub revision: u64,
}

#[async_trait]
pub trait Bucket: Send + Sync {
    /// Tells this bucket from another of the same name, such as one made after a wipe.
    fn id(&self) -> &str;

    /// The latest value, never a stale replica's.
    async fn get(&self, key: &Key) -> Result<Option<Entry>>;

    /// Writes if the key is still at revision `expected` (0 for a new key). Returns the new revision, or `None` if
    /// another write came first.
    async fn swap(&self, key: &Key, expected: u64, value: Bytes) -> Result<Option<u64>>;

    /// The revision of the latest write to any key.
    async fn revision(&self) -> Result<u64>;

    /// The writes after a revision, in order, for ever. A value that has been overwritten may be left out, so only
    /// the end of a batch is a state that the bucket was really in.
    async fn watch(&self, after: u64) -> Result<BoxStream<'static, Result<Vec<Entry>>>>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct BlobInfo {
    pub id: String,
    /// Seconds since 1970.
    pub created: i64,
}

#[async_trait]
pub trait Blobs: Send + Sync {
    /// Stores the bytes under an id that has not been used before.
    async fn put(&self, id: &str, bytes: Bytes) -> Result<()>;

    async fn get(&self, id: &str) -> Result<Option<Bytes>>;

    /// Deleting a blob that is not there succeeds.
    async fn delete(&self, id: &str) -> Result<()>;

    async fn list(&self) -> Result<Vec<BlobInfo>>;
}
