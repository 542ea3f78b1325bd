//! The catalog's records in memory, kept current by watching the bucket.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use ibid_bus::{Bucket, Entry};
use ibid_proto::{CatalogRecord, Failure};
use tokio::sync::watch;

use crate::stored::Stored;

const WATCH_AGAIN_AFTER: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Mirror {
    pub(crate) revision: u64,
    /// Each record with the revision that wrote it. Tombstones stay.
    pub(crate) by_name: BTreeMap<String, (u64, Arc<CatalogRecord>)>,
    pub(crate) by_revision: BTreeMap<u64, Arc<CatalogRecord>>,
    /// Set for good by a record that cannot be read: going on without it could serve a deleted document.
    pub(crate) broken: Option<Failure>,
}

impl Mirror {
    fn apply(&mut self, entry: Entry) {
        if entry.revision <= self.revision {
            return;
        }
        self.revision = entry.revision;
        let record = match CatalogRecord::open(entry.value) {
            Ok(record) => Arc::new(record),
            Err(failure) => return self.broken = Some(failure),
        };
        if let Some((earlier, _)) = self.by_name.insert(record.name.clone(), (entry.revision, record.clone())) {
            self.by_revision.remove(&earlier);
        }
        self.by_revision.insert(entry.revision, record);
    }
}

pub(crate) async fn follow(bucket: Arc<dyn Bucket>, mirror: watch::Sender<Mirror>) {
    loop {
        match copy_changes(&*bucket, &mirror).await {
            Err(error) if error.is_damage() => return mirror.send_modify(|mirror| mirror.broken = Some(error.into())),
            Err(error) => tracing::warn!(%error, "lost sight of the catalog; watching it again"),
            Ok(()) => {}
        }
        tokio::time::sleep(WATCH_AGAIN_AFTER).await;
    }
}

async fn copy_changes(bucket: &dyn Bucket, mirror: &watch::Sender<Mirror>) -> ibid_bus::Result<()> {
    let after = mirror.borrow().revision;
    let mut batches = bucket.watch(after).await?;
    while let Some(batch) = batches.try_next().await? {
        let batch: Vec<_> = batch.into_iter().map(crate::or_stand_in).collect();
        mirror.send_modify(|mirror| {
            for entry in batch {
                match entry {
                    Ok(entry) => mirror.apply(entry),
                    Err(failure) => mirror.broken = Some(failure),
                }
            }
        });
    }
    Ok(())
}
