//! The life of one name's record, with no storage in sight.

use ibid_proto::{
    CatalogRecord, Document, DocumentStatus, FailedUpload, Failure, FailureKind, RecentWrite, Upload, Version, Wait,
};

/// A write is remembered for longer than any request may live, since only a live request is redelivered.
const REMEMBER_SECONDS: i64 = 2 * 60 * 60;
const MAX_REMEMBERED: usize = 512;
const MAX_PENDING: usize = 64;

/// False for a tombstone.
pub fn exists(record: &CatalogRecord) -> bool {
    record.live.is_some() || !record.pending.is_empty() || record.failed.is_some()
}

/// The record as callers see it: the newest upload while any is pending, and otherwise the version in use.
pub fn describe(record: &CatalogRecord) -> Document {
    let live = record.live.clone().unwrap_or_default();
    let (status, upload) = match (record.pending.last(), &record.live) {
        (Some(pending), _) => (DocumentStatus::Pending, pending.clone()),
        (None, Some(_)) if live.vectors.is_empty() => (DocumentStatus::Searchable, live.upload.unwrap_or_default()),
        (None, Some(_)) => (DocumentStatus::Ready, live.upload.unwrap_or_default()),
        (None, None) => {
            let sha256 = record.failed.as_ref().map(|failed| failed.sha256.clone()).unwrap_or_default();
            (DocumentStatus::Failed, Upload { sha256, ..Upload::default() })
        }
    };
    Document {
        name: record.name.clone(),
        version: live.number + record.pending.len() as u32,
        sha256: upload.sha256,
        status: status.into(),
        passages: live.passages,
        embedded: live.embedded,
        warnings: live.warnings,
        readers: record.readers.clone(),
        error: record.failed.as_ref().and_then(|failed| failed.failure.as_ref()).map(ToString::to_string),
        size: upload.size,
        origin: record.origin.clone(),
    }
}

/// What became of an accepted upload; `None` until it has got as far as `until`.
pub(crate) fn outcome(record: &CatalogRecord, upload: &Upload, until: Wait) -> Option<Result<Document, Failure>> {
    if record.pending.contains(upload) {
        return (until == Wait::None).then(|| Ok(describe(record)));
    }
    let write = record.recent.iter().find(|recent| recent.id == upload.blob);
    match (write.and_then(|write| write.failure.clone()), &record.live) {
        (Some(_), _) if until == Wait::None => Some(Ok(describe(record))),
        (Some(failure), _) => Some(Err(failure)),
        (None, Some(live)) if write.is_none_or(|write| write.version > 0) => {
            let without_later_uploads = CatalogRecord { pending: Vec::new(), failed: None, ..record.clone() };
            (until != Wait::Ready || !live.vectors.is_empty()).then(|| Ok(describe(&without_later_uploads)))
        }
        (None, _) => {
            let message = format!("`{}` was deleted while it was being read; upload it again to keep it", record.name);
            Some(Err(Failure::new(FailureKind::Conflict, "deleted", message)))
        }
    }
}

/// Every blob that the record needs.
pub(crate) fn blobs(record: &CatalogRecord) -> Vec<String> {
    let made = record.live.iter().flat_map(|live| [&live.content, &live.vectors, &live.reusable_vectors]);
    let uploads = record.live.iter().flat_map(|live| &live.upload).chain(&record.pending);
    made.chain(uploads.map(|upload| &upload.blob)).filter(|id| !id.is_empty()).cloned().collect()
}

pub(crate) fn has_seen(record: &CatalogRecord, write: &str) -> bool {
    record.recent.iter().any(|recent| recent.id == write)
}

fn remember(record: &mut CatalogRecord, write: &str, now: i64) {
    record.recent.retain(|recent| now - recent.accepted < REMEMBER_SECONDS);
    record.recent.push(RecentWrite { id: write.to_owned(), accepted: now, ..RecentWrite::default() });
    record.recent.drain(..record.recent.len().saturating_sub(MAX_REMEMBERED));
}

/// Gives an upload its place in the name's order.
pub(crate) fn accept(record: &mut CatalogRecord, upload: Upload, now: i64) -> Result<(), Failure> {
    if record.pending.len() >= MAX_PENDING {
        return Err(Failure::unavailable("too many uploads of this document are waiting; try again shortly"));
    }
    remember(record, &upload.blob, now);
    record.pending.push(upload);
    skip_unchanged(record);
    Ok(())
}

/// Leaves a tombstone. Uploads accepted earlier go too, so none of them can bring the document back.
pub(crate) fn delete(record: &mut CatalogRecord, write: &str, now: i64) {
    let (name, recent) = (std::mem::take(&mut record.name), std::mem::take(&mut record.recent));
    *record = CatalogRecord { format: record.format, name, recent, ..CatalogRecord::default() };
    remember(record, write, now);
}

/// Makes the oldest pending upload the live version, given what is known of its content, or notes why
/// it could not be read. Does nothing if `upload` is no longer that one.
pub(crate) fn settle(record: &mut CatalogRecord, upload: &str, read: Result<Version, Failure>) {
    if record.pending.first().is_none_or(|oldest| oldest.blob != upload) {
        return;
    }
    match read {
        Ok(read) => {
            let old = record.live.take().unwrap_or_default();
            record.live = Some(Version {
                number: old.number + 1,
                upload: record.pending.first().cloned(),
                reusable_vectors: if old.vectors.is_empty() { old.reusable_vectors } else { old.vectors },
                ..read
            });
            finish_oldest(record, None);
        }
        Err(failure) => finish_oldest(record, Some(failure)),
    }
    skip_unchanged(record);
}

fn skip_unchanged(record: &mut CatalogRecord) {
    let live = record.live.as_ref().and_then(|live| live.upload.as_ref()).map(|upload| upload.sha256.clone());
    while record.pending.first().is_some_and(|oldest| Some(&oldest.sha256) == live.as_ref()) {
        finish_oldest(record, None);
    }
}

fn finish_oldest(record: &mut CatalogRecord, failure: Option<Failure>) {
    let upload = record.pending.remove(0);
    if let Some(recent) = record.recent.iter_mut().find(|recent| recent.id == upload.blob) {
        recent.version = record.live.as_ref().map_or(0, |live| live.number);
        recent.failure = failure.clone();
    }
    record.failed = failure.map(|failure| FailedUpload { sha256: upload.sha256, failure: Some(failure) });
}
