//! Reading a document's pending uploads, oldest first.

use ibid_proto::{Content, Failure, Upload};

use super::Ingest;
use crate::jobs;

/// After this many deliveries of its job an upload fails, so that no document stays pending for ever.
const MAX_TRIES: u32 = 10;

impl Ingest {
    pub(super) async fn parse(&self, name: &str, tries: u32) -> Result<(), Failure> {
        let doc_ops = &self.doc_ops;
        let mut give_up = tries > MAX_TRIES;
        while let Some(upload) = doc_ops.catalog().get(name).and_then(|record| record.pending.first().cloned()) {
            let read = if std::mem::take(&mut give_up) {
                Err(Failure::internal(format!(
                    "reading was cut short {MAX_TRIES} times; see the doc-ops log, and upload it again"
                )))
            } else {
                let stopped = || Failure::unavailable("doc-ops is stopping");
                self.stop.run_until_cancelled(self.read(name, &upload)).await.ok_or_else(stopped)?
            };
            match read {
                Err(failure) if failure.retry_can_help() => return Err(failure),
                read => self.outlasting_outages(|| doc_ops.writer.settle(name, &upload, read.clone())).await?,
            }
        }
        jobs::push(&*doc_ops.jobs.embed, name).await
    }

    async fn read(&self, name: &str, upload: &Upload) -> Result<Content, Failure> {
        // Bytes are missing when the document has just been deleted, and then this failure is not recorded.
        let missing = || Failure::internal("the uploaded bytes are no longer stored; upload the file again");
        let bytes = self.outlasting_outages(|| self.doc_ops.catalog().original(upload)).await?.ok_or_else(missing)?;
        self.parser.read(name, bytes).await
    }
}
