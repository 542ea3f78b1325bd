//! Documents by name. Writes go through doc-ops; reads come straight from the catalog.

use std::sync::Arc;

use bytes::Bytes;
use ibid_actor::Message;
use ibid_catalog::{DocumentName, describe, exists};
use ibid_proto::{
    CatalogRecord, Document, DocumentList, DocumentText, Failure, FailureKind, ListDocumentsRequest, Page, PageText,
    Payload, PutDocumentRequest, Role, Upload, Version, Write, Written, now_seconds,
};

use crate::Gateway;
use crate::progress::Listener;
use crate::questions::check_limit;

const DEFAULT_LISTED: u32 = 1000;
const MAX_LISTED: u32 = 10_000;

/// For `origin` and `readers` together, which every replica keeps in memory.
const MAX_LABEL_BYTES: usize = 16 * 1024;

pub(crate) struct Stored {
    pub(crate) document: Document,
    pub(crate) created: bool,
}

impl Gateway {
    /// Stores `content`, which is awaited only when there is room for it, under the request's name.
    pub(crate) async fn put(
        &self,
        request: PutDocumentRequest,
        content: impl Future<Output = Result<Bytes, Failure>>,
    ) -> Result<Stored, Failure> {
        let (name, wait) = (DocumentName::new(&request.name)?, request.wait());
        let groups = request.readers.iter().flat_map(|readers| &readers.groups);
        if groups.chain([&request.origin]).map(String::len).sum::<usize>() > MAX_LABEL_BYTES {
            let message = format!("`readers` and `origin` may have {MAX_LABEL_BYTES} bytes together; shorten them");
            return Err(Failure::invalid("too_long", message));
        }
        let upload = self.stage(content, request.modified.unwrap_or_else(now_seconds)).await?;
        let write = Write {
            upload: Some(upload.clone()),
            name: request.name,
            origin: request.origin,
            readers: request.readers,
        };
        let written = self.write(write).await?;
        self.in_time(self.catalog.reach(written.revision)).await?;

        let outcome = tokio::time::timeout(self.limits.upload_timeout, self.catalog.outcome_of(&name, &upload, wait));
        match self.stop.run_until_cancelled(outcome).await {
            Some(Ok(document)) => Ok(Stored { document: document?, created: written.created }),
            Some(Err(_)) => {
                let message = format!("`{name}` was accepted, but doc-ops has not finished it; check its status later");
                Err(Failure::new(FailureKind::Timeout, "role_timeout", message))
            }
            None => Err(Failure::unavailable(format!("`{name}` was accepted, but the gateway is stopping; try again"))),
        }
    }

    async fn stage(
        &self,
        content: impl Future<Output = Result<Bytes, Failure>>,
        modified: i64,
    ) -> Result<Upload, Failure> {
        let staging = async {
            let _place = self.uploads.acquire().await.map_err(Failure::internal)?;
            let bytes = content.await?;
            if bytes.len() > self.max_upload_bytes() {
                return Err(too_large(self.limits.max_upload_megabytes));
            }
            self.catalog.stage(bytes, modified).await
        };
        let slow =
            |_| Failure::new(FailureKind::Timeout, "upload_timeout", "the file did not arrive in time; send it again");
        tokio::time::timeout(self.limits.upload_timeout, staging).await.map_err(slow)?
    }

    pub(crate) fn max_upload_bytes(&self) -> usize {
        usize::try_from(self.limits.max_upload_megabytes.saturating_mul(1 << 20)).unwrap_or(usize::MAX)
    }

    pub(crate) async fn delete(&self, name: &str) -> Result<(), Failure> {
        self.write(Write { name: DocumentName::new(name)?.to_string(), ..Write::default() }).await.map(drop)
    }

    async fn write(&self, write: Write) -> Result<Written, Failure> {
        match self.request(Role::DocOps, Message::new("", Payload::Write(write)), &Listener::default()).await? {
            Message { payload: Payload::Written(written), .. } => Ok(written),
            other => Err(other.unexpected()),
        }
    }

    pub(crate) async fn list(&self, request: ListDocumentsRequest) -> Result<DocumentList, Failure> {
        let limit = check_limit(request.limit.unwrap_or(DEFAULT_LISTED))?.min(MAX_LISTED) as usize;
        self.in_time(self.catalog.catch_up()).await?;
        let all = self.catalog.list(&DocumentName::prefix(request.prefix()));
        let after = DocumentName::prefix(request.after());
        let rest = &all[all.partition_point(|record| record.name <= after)..];
        let documents: Vec<Document> = rest.iter().take(limit).map(|record| describe(record)).collect();
        let unfinished = |record: &&Arc<CatalogRecord>| {
            !record.pending.is_empty() || record.live.as_ref().is_some_and(|live| live.vectors.is_empty())
        };
        Ok(DocumentList {
            next: documents.last().filter(|_| rest.len() > limit).map(|last| last.name.clone()),
            total: all.len() as u32,
            unfinished: all.iter().filter(unfinished).count() as u32,
            documents,
        })
    }

    pub(crate) async fn document(&self, name: &str) -> Result<Document, Failure> {
        Ok(describe(&*self.record(name).await?))
    }

    pub(crate) async fn text(&self, name: &str) -> Result<DocumentText, Failure> {
        let content = self.read_live(name, |version| async move { self.catalog.content(&version).await }).await?;
        let page =
            |page: &Page| PageText { page: page.number, text: page.text.clone(), location: page.location.clone() };
        Ok(DocumentText { pages: content.pages.iter().map(page).collect() })
    }

    pub(crate) async fn original(&self, name: &str) -> Result<Bytes, Failure> {
        self.read_live(name, |version| async move { self.catalog.original(&version.upload.unwrap_or_default()).await })
            .await
    }

    async fn record(&self, name: &str) -> Result<Arc<CatalogRecord>, Failure> {
        let name = DocumentName::new(name)?;
        self.in_time(self.catalog.catch_up()).await?;
        self.catalog.get(name.as_str()).filter(|record| exists(record)).ok_or_else(|| name.not_found())
    }

    /// Reads something of the live version, and starts over if that version is replaced meanwhile.
    async fn read_live<T, F>(&self, name: &str, read: impl Fn(Version) -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<Option<T>, Failure>>,
    {
        let mut tried = None;
        loop {
            let record = self.record(name).await?;
            let version = record.live.clone().ok_or_else(|| unread(&record))?;
            if tried.replace(version.content.clone()).as_ref() == Some(&version.content) {
                return Err(Failure::internal(format!(
                    "the stored copy of `{name}` is missing; delete it and add it again"
                )));
            }
            if let Some(found) = read(version).await? {
                return Ok(found);
            }
        }
    }
}

/// Why a document has no version to show.
fn unread(record: &CatalogRecord) -> Failure {
    let failure =
        record.failed.as_ref().filter(|_| record.pending.is_empty()).and_then(|failed| failed.failure.clone());
    let message = format!("`{}` is still being read; try again shortly", record.name);
    failure.unwrap_or_else(|| Failure::new(FailureKind::Conflict, "pending", message))
}

/// The refusal of a file over the size limit.
pub fn too_large(megabytes: u64) -> Failure {
    let message = format!("the file is larger than {megabytes} MB; split it, or raise `max_megabytes` under [parse]");
    Failure::new(FailureKind::TooLarge, "too_large", message)
}
