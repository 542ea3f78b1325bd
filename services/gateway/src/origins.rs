//! What files were stored as before, so that a sync can keep the readers of one that is renamed or comes back.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use ibid_catalog::{Catalog, Entry, exists, folders_above, known_by, own_readers};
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SoughtFile {
    /// The name that it is about to get.
    pub name: String,
    pub sha256: String,
    pub file_id: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Origins {
    /// The documents with one of the files' names, hashes or ids. Those in use come first, and then the newer.
    pub documents: Vec<KnownFile>,
    /// The names of the files that were stored before for readers whom the caller is not among.
    pub hidden: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct KnownFile {
    pub name: String,
    pub origin: String,
    pub sha256: String,
    pub file_id: String,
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
        if request.files.len() > OriginsRequest::MAX_FILES {
            let message = format!("give at most {} `files` at a time", OriginsRequest::MAX_FILES);
            return Err(Failure::invalid("too_many_files", message));
        }
        let _place = self.shares.writes.place(&caller.user)?;
        self.in_time(self.catalog.catch_up()).await?;
        let (catalog, caller) = (self.catalog.clone(), caller.clone());
        tokio::task::spawn_blocking(move || find(&catalog, &caller, &request)).await.map_err(Failure::internal)
    }
}

fn find(catalog: &Catalog, caller: &Caller, OriginsRequest { root, files }: &OriginsRequest) -> Origins {
    let set = |part: fn(&SoughtFile) -> &str| files.iter().map(part).filter(|part| !part.is_empty()).collect();
    let [names, hashes, ids]: [HashSet<&str>; 3] =
        [set(|file| &file.name), set(|file| &file.sha256), set(|file| &file.file_id)];
    let mut entries = catalog.changes(0).0;
    entries.retain(|entry| {
        let (sha256, file_id) = known_by(entry);
        names.contains(entry.name.as_str()) || hashes.contains(sha256) || ids.contains(file_id)
    });
    let time = |entry: &Entry| entry.deleted.as_ref().map_or(entry.created, |deleted| deleted.time);
    entries.sort_by_key(|entry| Reverse((exists(entry), time(entry))));
    let (shown, hidden): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| caller.may_read(&entry.readers));

    // A hash alone would tell anyone who holds a file that it is stored, so it counts only beside the file's folder.
    let is_near = |entry: &Entry| Path::new(&entry.origin).starts_with(root) && Path::new(root).parent().is_some();
    let near = hidden.iter().filter(|entry| is_near(entry)).map(|entry| known_by(entry).0);
    let mut marks: HashSet<&str> = hidden.iter().map(|entry| known_by(entry).1).chain(near).collect();
    // The caller has been given that very file under its present name.
    let in_use = shown.iter().filter(|entry| entry.live.is_some()).map(|entry| known_by(entry));
    for mark in in_use.flat_map(<[&str; 2]>::from).chain([""]) {
        marks.remove(mark);
    }
    let is_hidden = |file: &&SoughtFile| marks.contains(file.sha256.as_str()) || marks.contains(file.file_id.as_str());
    Origins {
        documents: shown.into_iter().map(|entry| known_file(catalog, caller, entry)).collect(),
        hidden: files.iter().filter(is_hidden).map(|file| file.name.clone()).collect(),
    }
}

fn known_file(catalog: &Catalog, caller: &Caller, entry: &Entry) -> KnownFile {
    let rule = |folder: &str| Some(FolderRule { folder: folder.to_owned(), readers: catalog.rule(folder)? });
    let (sha256, file_id) = known_by(entry);
    KnownFile {
        name: entry.name.clone(),
        origin: entry.origin.clone(),
        sha256: sha256.to_owned(),
        file_id: file_id.to_owned(),
        deleted: !exists(entry),
        readers: entry.readers.clone(),
        has_own: own_readers(entry).is_some(),
        rules: folders_above(&entry.name).filter_map(rule).filter(|rule| caller.may_read(&rule.readers)).collect(),
    }
}
