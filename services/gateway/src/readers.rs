//! Changing who may read a document or a folder, with no upload.

use ibid_catalog::DocumentName;
use ibid_proto::{Caller, ChangeReaders, Failure, FailureKind, Payload, Right};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Gateway;
use crate::access::checked_groups;

/// Few enough for doc-ops to write them to a slow disk well within the timeout.
const NAMES_AT_ONCE: usize = 50;

const ACTION: &str = "document.readers";

/// Has one of `name` and `prefix`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadersRequest {
    pub name: Option<String>,
    /// Every document whose name begins with this, such as `hr/`, and that the caller may read.
    pub prefix: Option<String>,
    /// Groups. None opens the documents to every caller.
    pub readers: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReadersChanged {
    /// The documents that had other readers before.
    pub changed: usize,
}

impl Gateway {
    /// Each document changes by itself. After a failure the same request does the rest.
    pub(crate) async fn set_readers(
        &self,
        caller: &Caller,
        request: ReadersRequest,
    ) -> Result<ReadersChanged, Failure> {
        let target = request.name.as_deref().or(request.prefix.as_deref()).unwrap_or_default();
        self.demand(caller, Right::Write, ACTION, target)?;
        let readers = checked_groups("readers", request.readers)?;
        let _place = self.shares.writes.place(&caller.user)?;
        let mut records = match (&request.name, &request.prefix) {
            (Some(name), None) => vec![self.record(caller, name, ACTION).await?],
            (None, Some(prefix)) => {
                self.in_time(self.catalog.catch_up()).await?;
                self.catalog.list_for(caller, &DocumentName::prefix(prefix))
            }
            _ => return Err(Failure::invalid("invalid_json", "give either `name` or `prefix`")),
        };
        // A mistyped folder must not pass for a locked one.
        if records.is_empty() {
            let message = format!("no document's name begins with `{target}`; list the documents to see their names");
            return Err(Failure::new(FailureKind::NotFound, "not_found", message));
        }
        records.retain(|record| record.readers != readers || !record.pending_readers.is_empty());
        for batch in records.chunks(NAMES_AT_ONCE) {
            let names = batch.iter().map(|record| record.name.clone()).collect();
            self.write(caller, Payload::ChangeReaders(ChangeReaders { names, readers: readers.clone() })).await?;
        }
        Ok(ReadersChanged { changed: records.len() })
    }
}
