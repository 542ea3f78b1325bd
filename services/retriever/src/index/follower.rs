//! Keeps the indexes in step with the catalog.
//!
//! No position in the catalog is stored. Each start compares the stored cards with the catalog's records and mends the
//! difference, so an index left behind by a crash, at any moment, is merely a little out of date.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use ibid_catalog::Catalog;
use ibid_proto::{CatalogRecord, Failure, Vectors, Version};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::document::{Card, Document, Embedded};
use super::keywords::Keywords;
use super::snapshot::{Listed, Snapshot};
use super::vectors::VectorFiles;
use super::{Error, Published, blocking};

/// Raise this when what is stored for a document changes.
const FORMAT: u32 = 3;
/// Its terms go into the stamp, so that a change in how text becomes terms rebuilds the index.
const PROBE: &str = "The cafés' policies were running on db.t3-micro since 2026. 員工請假須經ＨＲ批准";
/// How long changes wait for others to share a commit with, while no request needs them.
const COMMIT_DELAY: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const FETCHES_AT_ONCE: usize = 4;
/// How often to look again for a document that was replaced while it was being fetched.
const ROUNDS: usize = 4;

pub struct Follower {
    catalog: Catalog,
    embedder: String,
    folder: PathBuf,
    keywords: Arc<Keywords>,
    files: Arc<VectorFiles>,
    documents: BTreeMap<String, Listed>,
    next_key: u64,
    /// The catalog revision that `documents` reflects.
    revision: u64,
    /// When changes that are not yet committed must be.
    commit_due: Option<Instant>,
    snapshot: Arc<Snapshot>,
}

impl Follower {
    pub async fn open(catalog: Catalog, embedder: String, folder: PathBuf) -> Result<Self, Error> {
        let (id, policy) = (catalog.id(), catalog.policy().fingerprint());
        let terms = ibid_language::terms(PROBE).join(" ");
        let stamp = format!("{FORMAT} {}\n{id}\n{policy}\n{terms}\n", env!("CARGO_PKG_VERSION"));
        let root = folder.clone();
        let (keywords, files, documents, snapshot) = blocking(move || {
            let (keywords, cards) = Keywords::open(&root.join("keywords"), &stamp)?;
            // Readers come from the catalog, before anything is published.
            let documents: BTreeMap<_, _> = cards.into_iter().map(|card| listed(card, &[])).collect();
            let snapshot = keywords.snapshot(documents.values().cloned().collect(), None)?;
            Ok((Arc::new(keywords), Arc::new(VectorFiles::open(root.join("vectors"))?), documents, Arc::new(snapshot)))
        })
        .await?;
        let next_key = documents.values().map(|listed| listed.document.key + 1).max().unwrap_or(0);
        let mut follower = Self {
            catalog,
            embedder,
            folder,
            keywords,
            files,
            documents,
            next_key,
            revision: 0,
            commit_due: None,
            snapshot,
        };
        follower.reconcile().await?;
        Ok(follower)
    }

    async fn reconcile(&mut self) -> Result<(), Error> {
        let (records, _) = self.catalog.changes(0);
        let names: HashSet<_> = records.iter().map(|record| &record.name).collect();
        let forgotten: Vec<_> = self.documents.keys().filter(|name| !names.contains(name)).cloned().collect();
        for name in forgotten {
            self.remove(&name).await?;
        }
        self.catch_up().await?;
        self.commit().await?;
        let blobs: Vec<_> =
            self.documents.values().filter_map(|listed| Some(listed.document.embedded()?.blob.clone())).collect();
        let files = self.files.clone();
        blocking(move || files.sweep(&blobs)).await
    }

    pub fn published(&self) -> Published {
        Published { revision: self.revision, snapshot: self.snapshot.clone() }
    }

    /// Follows the catalog until told to stop. After a failure it starts over from what is on disk.
    pub async fn follow(
        mut self,
        publisher: watch::Sender<Published>,
        mut wanted: watch::Receiver<u64>,
        stopping: CancellationToken,
    ) {
        loop {
            let outcome = stopping.run_until_cancelled(self.keep_up(&publisher, &mut wanted)).await;
            let (catalog, embedder, folder) = (self.catalog.clone(), self.embedder.clone(), self.folder.clone());
            // Closing the writer waits for its threads.
            _ = tokio::task::spawn_blocking(move || drop(self)).await;
            let Some(mut cause) = outcome else { return };
            self = loop {
                tracing::warn!(%cause, "the search index fell behind the catalog; opening it again");
                let again = async {
                    sleep(PAUSE_AFTER_FAILURE).await;
                    Self::open(catalog.clone(), embedder.clone(), folder.clone()).await
                };
                match stopping.run_until_cancelled(again).await {
                    Some(Ok(follower)) => break follower,
                    Some(Err(next)) => cause = next,
                    None => return,
                }
            };
        }
    }

    /// Returns only on failure.
    async fn keep_up(&mut self, publisher: &watch::Sender<Published>, wanted: &mut watch::Receiver<u64>) -> Error {
        loop {
            if self.commit_due.is_none() {
                publisher.send_replace(self.published());
            }
            let (published, due) = (publisher.borrow().revision, self.commit_due);
            let must_commit = tokio::select! {
                biased;
                () = async { _ = wanted.wait_for(|&wanted| wanted > published).await }, if due.is_some() => true,
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => true,
                changed = self.catalog.changed(self.revision) => match changed {
                    Ok(()) => false,
                    Err(cause) => return cause.into(),
                },
            };
            let outcome = if must_commit { self.commit().await } else { self.catch_up().await };
            if let Err(cause) = outcome {
                return cause;
            }
        }
    }

    async fn catch_up(&mut self) -> Result<(), Error> {
        for _ in 0..ROUNDS {
            let (records, revision) = self.catalog.changes(self.revision);
            let whole = self.index_keywords(&records).await?;
            self.load_vectors(&records).await?;
            self.revision = revision;
            if whole {
                break;
            }
        }
        Ok(())
    }

    /// False if some content was gone before it could be read.
    async fn index_keywords(&mut self, records: &[Arc<CatalogRecord>]) -> Result<bool, Error> {
        let mut fetches = Vec::new();
        for record in records {
            if let (Some(Listed { document, readers }), Some(live)) =
                (self.documents.get_mut(&record.name), &record.live)
                && (&document.content, document.version) == (&live.content, live.number)
            {
                if **readers != record.readers {
                    *readers = record.readers.as_slice().into();
                    self.commit_due.get_or_insert_with(|| Instant::now() + COMMIT_DELAY);
                }
                continue;
            }
            self.remove(&record.name).await?;
            fetches.extend(record.live.clone().map(|live| (self.catalog.clone(), record.clone(), live)));
        }
        let fetch = |(catalog, record, live): (Catalog, Arc<CatalogRecord>, Version)| async move {
            (readable(catalog.content(&live).await), record, live)
        };
        let mut contents = stream::iter(fetches).map(fetch).buffered(FETCHES_AT_ONCE);
        let mut whole = true;
        while let Some((content, record, live)) = contents.next().await {
            let Some(content) = content? else {
                whole = false;
                continue;
            };
            let (keywords, key, name) = (self.keywords.clone(), self.next_key, record.name.clone());
            self.next_key += 1;
            let card = blocking(move || keywords.add(key, name, &live, &content)).await?;
            self.documents.extend([listed(card, &record.readers)]);
            self.commit_due.get_or_insert_with(|| Instant::now() + COMMIT_DELAY);
        }
        Ok(whole)
    }

    async fn remove(&mut self, name: &str) -> Result<(), Error> {
        let Some(Listed { document, .. }) = self.documents.remove(name) else { return Ok(()) };
        self.commit_due.get_or_insert_with(|| Instant::now() + COMMIT_DELAY);
        let (keywords, files) = (self.keywords.clone(), self.files.clone());
        blocking(move || {
            keywords.remove(document.key);
            if let Some(embedded) = document.embedded() {
                files.remove(&embedded.blob);
            }
            Ok(())
        })
        .await
    }

    async fn load_vectors(&self, records: &[Arc<CatalogRecord>]) -> Result<(), Error> {
        let mut loads = Vec::new();
        for record in records {
            let (Some(live), Some(Listed { document, .. })) = (&record.live, self.documents.get(&record.name)) else {
                continue;
            };
            let usable = !live.vectors.is_empty() && live.embedder == self.embedder;
            if document.embedded().as_ref().map(|embedded| &embedded.blob) != usable.then_some(&live.vectors) {
                loads.push(self.replace_vectors(document.clone(), usable.then(|| live.clone())));
            }
        }
        let mut loads = stream::iter(loads).buffer_unordered(FETCHES_AT_ONCE);
        while let Some(outcome) = loads.next().await {
            outcome?;
        }
        Ok(())
    }

    async fn replace_vectors(&self, document: Arc<Document>, version: Option<Version>) -> Result<(), Error> {
        let vectors = match &version {
            Some(version) => self.fetch_vectors(version).await?,
            None => None,
        };
        let (files, snapshot) = (self.files.clone(), self.snapshot.clone());
        blocking(move || {
            let passages = document.lengths.len();
            let embedded =
                version.zip(vectors).and_then(|(live, vectors)| Embedded::new(live.vectors, vectors, passages));
            if let Some(old) = document.set_embedded(embedded) {
                files.remove(&old.blob);
            }
            snapshot.number_of(&document.name).into_iter().for_each(|number| snapshot.sketch(number));
            Ok(())
        })
        .await
    }

    async fn fetch_vectors(&self, version: &Version) -> Result<Option<Vectors>, Error> {
        let (files, blob) = (self.files.clone(), version.vectors.clone());
        if let Some(vectors) = blocking(move || Ok(files.read(&blob))).await? {
            return Ok(Some(vectors));
        }
        let Some(Vectors { dimensions, scales, values, .. }) = readable(self.catalog.vectors(version).await)? else {
            return Ok(None);
        };
        let vectors = Vectors { dimensions, scales, values, ..Vectors::default() };
        let (files, blob) = (self.files.clone(), version.vectors.clone());
        blocking(move || files.write(&blob, &vectors).map(|()| Some(vectors))).await
    }

    async fn commit(&mut self) -> Result<(), Error> {
        if self.commit_due.is_none() {
            return Ok(());
        }
        let (keywords, documents) = (self.keywords.clone(), self.documents.values().cloned().collect());
        let earlier = self.snapshot.clone();
        let commit = move || keywords.commit().and_then(|()| keywords.snapshot(documents, Some(&earlier)));
        self.snapshot = Arc::new(blocking(commit).await?);
        self.commit_due = None;
        Ok(())
    }
}

fn listed(card: Card, readers: &[String]) -> (String, Listed) {
    (card.name.clone(), Listed { document: Arc::new(Document::new(card)), readers: readers.into() })
}

/// A blob that can never be read costs its own document, and does not hold up the rest.
fn readable<T>(fetched: Result<Option<T>, Failure>) -> Result<Option<T>, Failure> {
    match fetched {
        Err(cause) if !cause.retry_can_help() => {
            tracing::error!(%cause, "a stored document cannot be indexed; add it again");
            Ok(None)
        }
        other => other,
    }
}
