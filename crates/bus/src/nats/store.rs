//! Buckets and blobs in JetStream's key-value and object stores.
//!
//! Their streams are made here rather than by the client library, which turns on direct reads: any replica answers
//! those, and one that lags would miss a write that has already returned.

use std::time::Duration;

use async_nats::jetstream::object_store::{DeleteErrorKind, GetErrorKind, ObjectStore};
use async_nats::jetstream::{kv, stream};
use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::{Streams, failed};
use crate::{BlobInfo, Blobs, Bucket, Entry, Key, Result, check_size};

/// A batch ends when the server reports nothing pending or, should that count be out of date, after this silence.
const BATCH_SILENCE: Duration = Duration::from_secs(1);

/// A read gives up after this long without a chunk, as happens when the blob is deleted meanwhile.
const READ_SILENCE: Duration = Duration::from_secs(5);

pub(super) struct KeyValue {
    store: kv::Store,
    stream: stream::Stream,
    id: String,
}

impl KeyValue {
    pub(super) async fn open(streams: &Streams, name: &str) -> Result<Self> {
        let bucket = format!("ibid-{name}");
        let config = stream::Config {
            name: format!("KV_{bucket}"),
            subjects: vec![format!("$KV.{bucket}.>")],
            max_messages_per_subject: 1,
            allow_rollup: true,
            deny_delete: true,
            ..Default::default()
        };
        let stream = streams.open(config).await?;
        let id = stream.cached_info().created.unix_timestamp_nanos().to_string();
        Ok(Self { store: streams.context.get_key_value(bucket).await.map_err(failed)?, stream, id })
    }
}

fn entry(entry: kv::Entry) -> Entry {
    Entry { value: entry.value, revision: entry.revision }
}

async fn next_batch(watch: &mut kv::Watch) -> Result<Vec<Entry>> {
    let mut batch = Vec::new();
    loop {
        match timeout(BATCH_SILENCE, watch.next()).await {
            Ok(next) => {
                let next = next.ok_or_else(|| failed("the watch ended"))?.map_err(failed)?;
                let pending = next.delta;
                batch.push(entry(next));
                if pending == 0 {
                    return Ok(batch);
                }
            }
            Err(_) if batch.is_empty() => {}
            Err(_) => return Ok(batch),
        }
    }
}

#[async_trait]
impl Bucket for KeyValue {
    fn id(&self) -> &str {
        &self.id
    }

    async fn get(&self, key: &Key) -> Result<Option<Entry>> {
        Ok(self.store.entry(key.as_str()).await.map_err(failed)?.map(entry))
    }

    async fn swap(&self, key: &Key, expected: u64, value: Bytes) -> Result<Option<u64>> {
        check_size(&value)?;
        match self.store.update(key.as_str(), value, expected).await {
            Ok(revision) => Ok(Some(revision)),
            Err(error) if error.kind() == kv::UpdateErrorKind::WrongLastRevision => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    async fn revision(&self) -> Result<u64> {
        Ok(self.stream.get_info().await.map_err(failed)?.state.last_sequence)
    }

    async fn watch(&self, after: u64) -> Result<BoxStream<'static, Result<Vec<Entry>>>> {
        let watch = self.store.watch_all_from_revision(after + 1).await.map_err(failed)?;
        let next = |mut watch| async move { Ok(Some((next_batch(&mut watch).await?, watch))) };
        Ok(futures::stream::try_unfold(watch, next).boxed())
    }
}

pub(super) struct Objects {
    store: ObjectStore,
    stream: stream::Stream,
}

impl Objects {
    pub(super) async fn open(streams: &Streams) -> Result<Self> {
        let bucket = "ibid-blobs";
        let config = stream::Config {
            name: format!("OBJ_{bucket}"),
            subjects: vec![format!("$O.{bucket}.C.>"), format!("$O.{bucket}.M.>")],
            allow_rollup: true,
            ..Default::default()
        };
        let stream = streams.open(config).await?;
        Ok(Self { store: streams.context.get_object_store(bucket).await.map_err(failed)?, stream })
    }

    pub(super) async fn round_trip(&self) -> Result<()> {
        self.stream.get_info().await.map(drop).map_err(failed)
    }
}

#[async_trait]
impl Blobs for Objects {
    async fn put(&self, id: &str, bytes: Bytes) -> Result<()> {
        self.store.put(id, &mut &bytes[..]).await.map(drop).map_err(failed)
    }

    async fn get(&self, id: &str) -> Result<Option<Bytes>> {
        let mut object = match self.store.get(id).await {
            Ok(object) => object,
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(failed(error)),
        };
        let size = object.info().size;
        let mut bytes = Vec::with_capacity(size);
        while bytes.len() < size {
            if timeout(READ_SILENCE, object.read_buf(&mut bytes)).await.map_err(failed)?.map_err(failed)? == 0 {
                return Err(failed("a blob ended early"));
            }
        }
        Ok(Some(bytes.into()))
    }

    async fn delete(&self, id: &str) -> Result<()> {
        match self.store.delete(id).await {
            Err(error) if error.kind() != DeleteErrorKind::NotFound => Err(failed(error)),
            _ => Ok(()),
        }
    }

    async fn list(&self) -> Result<Vec<BlobInfo>> {
        let mut objects = self.store.list().await.map_err(failed)?;
        let mut found = Vec::new();
        while let Some(object) = timeout(READ_SILENCE, objects.try_next()).await.map_err(failed)?.map_err(failed)? {
            let created = object.modified.map_or_else(ibid_proto::now_seconds, |time| time.unix_timestamp());
            found.push(BlobInfo { id: object.name, created });
        }
        Ok(found)
    }
}
