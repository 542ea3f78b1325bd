//! What files were stored as before, so that a sync can keep the readers of one that is renamed or comes back.

mod elsewhere;
mod find;

use ibid_proto::{Caller, Failure, Right};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Gateway;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OriginsRequest {
    /// The folder on disk that the files are in.
    pub root: String,
    /// At most 1,000.
    pub files: Vec<SoughtFile>,
}

impl OriginsRequest {
    pub const MAX_FILES: usize = 1000;
}

/// As its upload would describe it. All but the name may be empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SoughtFile {
    pub name: String,
    pub origin: String,
    pub sha256: String,
    pub file_id: String,
    pub folder_id: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Origins {
    /// The documents with one of the files' names, hashes or ids, and one from each of their directories that was stored
    /// as another folder. Those in use come first, and then the newer.
    pub documents: Vec<KnownFile>,
    /// The other names that the files have, or would get from a sync of a directory above them.
    pub elsewhere: Vec<KnownFile>,
    /// The names of the files that were stored under another name, for readers whom the caller is not among.
    pub hidden: Vec<String>,
    /// The names that the caller may not store a document under.
    pub closed: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct KnownFile {
    pub name: String,
    pub origin: String,
    pub sha256: String,
    pub file_id: String,
    /// Empty unless it stands for a directory that has been renamed.
    pub folder_id: String,
    /// It was deleted, or other bytes have taken its name.
    pub deleted: bool,
    pub readers: Vec<String>,
    /// Whether `readers` are its own.
    pub has_own: bool,
    /// The rules above it that the caller may read, the nearest first.
    pub rules: Vec<FolderRule>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FolderRule {
    pub folder: String,
    pub readers: Vec<String>,
}

impl Gateway {
    pub(crate) async fn origins(&self, caller: &Caller, request: OriginsRequest) -> Result<Origins, Failure> {
        self.demand(caller, Right::Write, "document.origins", "")?;
        let is_too_long =
            |file: &SoughtFile| file.name.len().max(file.origin.len()) > crate::documents::MAX_ORIGIN_BYTES;
        if request.files.len() > OriginsRequest::MAX_FILES || request.files.iter().any(is_too_long) {
            let message = format!("give at most {} `files` at a time, with paths of 8 kB", OriginsRequest::MAX_FILES);
            return Err(Failure::invalid("too_many_files", message));
        }
        self.in_time(self.catalog.catch_up()).await?;
        let turn = self.in_time(async { Ok::<_, Failure>(self.scanning.take(&caller.user, 0).await) }).await?;
        let (catalog, caller) = (self.catalog.clone(), caller.clone());
        let find = move || {
            let _turn = turn;
            find::origins(&catalog, &caller, &request)
        };
        tokio::task::spawn_blocking(find).await.map_err(Failure::internal)
    }
}
