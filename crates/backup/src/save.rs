//! Writing an archive while ibid runs. Nothing is locked: each record is taken as it was at some moment after the
//! start, and each document with exactly the blobs of that moment.

use std::collections::HashSet;
use std::io::Write;

use bytes::Bytes;
use ibid_bus::{Bucket, Bus, Entry, Key};
use ibid_catalog::{blobs_of, exists};
use ibid_proto::{CatalogRecord, Failure, now_seconds};
use prost::Message;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use crate::RESTORING;
use crate::archive::{FORMAT, Item, MANIFEST, Manifest};

/// Buckets and blob stores about requests under way, which mean nothing elsewhere.
const LEFT_OUT: &[&str] = &["dead-letters", "messages", RESTORING];

/// A record that changes meanwhile is left for a further pass, with the new records that it may refer to.
const PASSES: usize = 4;

/// Streams the archive to `output`, and says what it holds.
pub async fn save(bus: &Bus, output: impl Write) -> Result<Manifest, Failure> {
    let (id, ibid) = (uuid::Uuid::new_v4().to_string(), env!("CARGO_PKG_VERSION").to_owned());
    let manifest = Manifest { format: FORMAT, id, ibid, created: now_seconds(), ..Manifest::default() };
    let mut saver = Saver { bus, zip: ZipWriter::new_stream(output), manifest };

    let is_kept = |name: &String| !LEFT_OUT.contains(&name.as_str());
    let mut buckets: Vec<String> = bus.buckets().await?.into_iter().filter(is_kept).collect();
    // Keys go first, so that a store is never open to all while it is being restored.
    buckets.sort_by_key(|name| name != "keys");
    for name in buckets {
        saver.save_bucket(&name).await?;
    }
    for store in bus.blob_stores().await?.into_iter().filter(is_kept) {
        let blobs = bus.blob_store(&store).await?;
        for blob in blobs.list().await? {
            if let Some(bytes) = blobs.get(&blob.id).await? {
                saver.add(Item::OtherBlob { store: store.clone(), id: blob.id }, &bytes)?;
            }
        }
    }
    saver.write(MANIFEST, &serde_json::to_vec_pretty(&saver.manifest).map_err(Failure::internal)?)?;
    saver.zip.finish().map_err(unwritten)?.flush().map_err(unwritten)?;
    Ok(saver.manifest)
}

fn unwritten(cause: impl std::fmt::Display) -> Failure {
    Failure::internal(format!("the backup could not be written: {cause}; check the space where it goes"))
}

struct Saver<'a, W: Write> {
    bus: &'a Bus,
    zip: ZipWriter<StreamWriter<W>>,
    manifest: Manifest,
}

impl<W: Write> Saver<'_, W> {
    /// Keeps the order of the writes, by which lists are sorted and old records expire.
    async fn save_bucket(&mut self, name: &str) -> Result<(), Failure> {
        let (bucket, mut saved) = (self.bus.bucket(name).await?, HashSet::new());
        for pass in 1..=PASSES {
            let mut keys = bucket.keys(None).await?;
            keys.retain(|(key, _)| !saved.contains(key));
            if keys.is_empty() {
                break;
            }
            for (key, revision) in keys {
                let entry = bucket.get(&key).await?.filter(|entry| entry.revision == revision || pass == PASSES);
                let Some(entry) = entry.filter(|_| saved.insert(key.clone())) else { continue };
                let value = if name == ibid_catalog::BUCKET {
                    self.save_blobs(&*bucket, &key, entry).await?
                } else {
                    entry.value
                };
                self.add(Item::Record { bucket: name.to_owned(), key }, &value)?;
            }
        }
        Ok(())
    }

    /// Saves a document's blobs, and gives the record that they belong to. A blob goes when its version is replaced,
    /// and then this starts over with the newer record.
    async fn save_blobs(&mut self, catalog: &dyn Bucket, key: &Key, mut entry: Entry) -> Result<Bytes, Failure> {
        loop {
            let record = CatalogRecord::decode(entry.value.clone())
                .map_err(|error| Failure::internal(format!("the catalog is damaged ({error}); restore it")))?;
            let (needed, mut found, mut failure) = (blobs_of(&record), Vec::new(), None);
            for id in &needed {
                match self.bus.blobs().get(id).await {
                    Ok(bytes) => found.extend(bytes.map(|bytes| (id.clone(), bytes))),
                    // On NATS, that is also how a deletion in mid-read shows.
                    Err(error) => failure = Some(error),
                }
            }
            if found.len() < needed.len() {
                if let Some(newer) = catalog.get(key).await?.filter(|latest| latest.revision != entry.revision) {
                    entry = newer;
                    continue;
                }
                failure.map_or(Ok(()), Err)?;
                self.manifest.damaged.push(record.name.clone());
            }
            self.manifest.documents += u64::from(exists(&record));
            for (id, bytes) in found {
                self.add(Item::DocumentBlob { id }, &bytes)?;
            }
            return Ok(entry.value);
        }
    }

    fn add(&mut self, item: Item, bytes: &[u8]) -> Result<(), Failure> {
        match &item {
            Item::Record { bucket, .. } => *self.manifest.records.entry(bucket.clone()).or_default() += 1,
            _ => self.manifest.blobs += 1,
        }
        self.write(&item.to_string(), bytes)
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<(), Failure> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        self.zip.start_file(path, options.compression_level(Some(3))).map_err(unwritten)?;
        self.zip.write_all(bytes).map_err(unwritten)
    }
}
