//! One pass: upload what is new or changed, delete what is gone, and go on past a bad file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use bytes::Bytes;
use futures::StreamExt;
use ibid_proto::{Document, DocumentStatus, Failure, FailureKind};
use sha2::{Digest, Sha256};

use super::progress::Progress;
use super::report::{Failed, Report};
use super::source::Source;
use super::walk::{Found, Stamp, Walk};
use crate::client::Client;
use crate::output::counted;

const UPLOADS_AT_ONCE: usize = 4;

pub struct Syncer<'a> {
    client: &'a Client,
    remove_gone: bool,
    retry_failures: bool,
    /// The groups that may read the documents. `None` leaves each document's as they are.
    readers: Option<Vec<String>>,
    /// What earlier passes made of each file, so that watching a folder does not read it again and again.
    seen: HashMap<PathBuf, Seen>,
}

#[derive(Clone)]
struct Seen {
    stamp: Stamp,
    /// `None` if the file failed.
    sha256: Option<String>,
}

enum Done {
    Added,
    Updated,
    Unchanged,
    FailedBefore,
}

/// A source as it is on disk and in the catalog.
struct Survey<'a> {
    source: &'a Source,
    walk: Walk,
    documents: HashMap<String, Document>,
}

impl<'a> Syncer<'a> {
    pub fn new(client: &'a Client, remove_gone: bool) -> Self {
        Self { client, remove_gone, retry_failures: true, readers: None, seen: HashMap::new() }
    }

    pub fn with_readers(self, readers: Option<Vec<String>>) -> Self {
        let tidy = |groups: Vec<String>| {
            groups.iter().map(|group| group.trim().to_owned()).filter(|group| !group.is_empty()).collect()
        };
        Self { readers: readers.map(tidy), ..self }
    }

    /// A file that failed in an earlier run is left alone until it changes.
    pub fn without_retrying_failures(self) -> Self {
        Self { retry_failures: false, ..self }
    }

    pub async fn sync(&mut self, sources: &[Source]) -> anyhow::Result<Report> {
        let mut report = Report::default();
        for source in sources {
            let outcome = match self.survey(source).await {
                Ok(survey) => self.apply(survey, &mut report).await,
                Err(error) => Err(error),
            };
            match outcome {
                Err(error) if sources.len() > 1 && !ends_the_run(&error) => {
                    fail(&mut report, &Progress::hidden(), source.scope(), &error);
                }
                outcome => outcome?,
            }
        }
        Ok(report)
    }

    async fn survey<'s>(&self, source: &'s Source) -> anyhow::Result<Survey<'s>> {
        let walked = source.clone();
        let mut walk = tokio::task::spawn_blocking(move || Walk::of(&walked)).await??;
        // The first pass hashes every file, and likewise has the store's copies checked, so that it mends them.
        let mut documents = match self.seen.keys().any(|path| path.starts_with(&source.root)) {
            true => self.client.list(source.scope()).await?.documents,
            false => self.client.list_verified(source.scope()).await?,
        };
        documents.retain(|document| source.covers(document));
        let (root, prefix) = (source.root.display(), source.scope());

        let own = documents.iter().filter(|document| source.is_origin_of(document)).count();
        if source.is_folder
            && !source.chosen
            && own == 0
            && let Some(other) = documents.iter().find(|document| !document.origin.is_empty())
        {
            bail!(
                "`{prefix}` already holds documents from another folder, such as {}; add {root} under a name of its own \
                 with `--as PREFIX`, or use `--as {prefix}` if the folder has moved",
                other.origin
            );
        }
        for link in std::mem::take(&mut walk.dead_links) {
            let is_under = |origin: &Path| origin != link && origin.starts_with(&link);
            if documents.iter().any(|document| is_under(Path::new(&document.origin))) {
                walk.unreadable.push((link, "the folder that it links to is missing".to_owned()));
            }
        }
        if walk.files.is_empty() && walk.unreadable.is_empty() && self.remove_gone && own > 0 {
            bail!(
                "{root} holds no documents now, so its {} under `{prefix}` stayed; mount it or, if it is meant to be \
                 empty, delete them with `ibid rm`",
                counted(own, "document")
            );
        }
        let documents = documents.into_iter().map(|document| (document.name.clone(), document)).collect();
        Ok(Survey { source, walk, documents })
    }

    async fn apply(&mut self, survey: Survey<'_>, report: &mut Report) -> anyhow::Result<()> {
        let Survey { source, walk, documents } = survey;
        let progress = Progress::new("Reading", walk.files.iter().map(|file| file.stamp.size).sum());
        report.skipped += walk.skipped.len();
        report.skipped_types.extend(walk.skipped.iter().cloned());
        for (path, cause) in &walk.unreadable {
            let error = anyhow::anyhow!("{cause}; check that it is mounted and that you may read it");
            fail(report, &progress, &path.to_string_lossy(), &error);
        }

        let mut seen = Vec::new();
        let uploads =
            walk.files.iter().map(async |file| (file, self.update(file, documents.get(&file.name), &progress).await));
        let mut uploads = futures::stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE);
        while let Some((file, result)) = uploads.next().await {
            match &result {
                Ok((Done::Added, _)) => report.added += 1,
                Ok((Done::Updated, _)) => report.updated += 1,
                Ok((Done::Unchanged, _)) => report.unchanged += 1,
                Ok((Done::FailedBefore, _)) => report.failed_before += 1,
                Err(error) if ends_the_run(error) => return result.map(drop),
                Err(error) => fail(report, &progress, &file.name, error),
            }
            seen.push((
                file.path.clone(),
                Seen { stamp: file.stamp, sha256: result.ok().and_then(|(_, sha256)| sha256) },
            ));
            progress.advance(file.stamp.size);
        }
        drop(uploads);
        self.seen.retain(|path, _| !path.starts_with(&source.root));
        self.seen.extend(seen);

        let present: HashSet<&str> = walk.files.iter().map(|file| file.name.as_str()).collect();
        let is_gone = |document: &&Document| {
            let out_of_sight = walk.unreadable.iter().any(|(path, _)| Path::new(&document.origin).starts_with(path));
            source.is_origin_of(document) && !present.contains(document.name.as_str()) && !out_of_sight
        };
        for document in documents.values().filter(|_| self.remove_gone).filter(is_gone) {
            match self.client.delete(&document.name).await {
                Err(error) if kind_of(&error) != Some(FailureKind::NotFound) => return Err(error),
                _ => report.removed += 1,
            }
        }
        Ok(())
    }

    /// What was done with the file, and its hash unless it failed. Narrower readers come first, so that they hold for
    /// the version in use even if the file then fails. Others come last, so that they never see the old text.
    async fn update(
        &self,
        file: &Found,
        existing: Option<&Document>,
        progress: &Progress,
    ) -> anyhow::Result<(Done, Option<String>)> {
        let own = existing.filter(|document| Path::new(&document.origin) == file.path);
        let differ = |wanted: &&Vec<String>| {
            own.is_some_and(|document| BTreeSet::from_iter(&document.readers) != BTreeSet::from_iter(*wanted))
        };
        let new_readers = self.readers.as_ref().filter(differ);
        if let Some((readers, document)) = new_readers.zip(own)
            && ibid_catalog::is_narrower(readers, &document.readers)
        {
            self.client.set_readers(&file.name, readers).await?;
        }
        Ok(match (self.upload(file, existing, progress).await?, new_readers) {
            // An upload carries its readers, but there may have been none.
            ((Done::Unchanged, sha256), Some(readers)) => {
                self.client.set_readers(&file.name, readers).await?;
                (Done::Updated, sha256)
            }
            (outcome, _) => outcome,
        })
    }

    async fn upload(
        &self,
        file: &Found,
        existing: Option<&Document>,
        progress: &Progress,
    ) -> anyhow::Result<(Done, Option<String>)> {
        let origin = file.path.to_string_lossy();
        let is_current = |sha256: &str| {
            existing.is_some_and(|document| {
                let is_read = matches!(document.status(), DocumentStatus::Searchable | DocumentStatus::Ready);
                is_read && document.error.is_none() && document.sha256 == sha256 && document.origin == origin
            })
        };
        match self.seen.get(&file.path).filter(|seen| seen.stamp == file.stamp).map(|seen| &seen.sha256) {
            Some(None) => return Ok((Done::FailedBefore, None)),
            Some(Some(sha256)) if is_current(sha256) => return Ok((Done::Unchanged, Some(sha256.clone()))),
            _ => {}
        }

        let (bytes, sha256) = self.read(file).await?;
        if is_current(&sha256) {
            return Ok((Done::Unchanged, Some(sha256)));
        }
        if let Some(document) = existing {
            let same_bytes = document.sha256 == sha256;
            if !same_bytes && document.origin != origin && Path::new(&document.origin).exists() {
                bail!(
                    "this name belongs to {}; add the file with `--as PREFIX`, or `ibid rm` the other first",
                    document.origin
                );
            }
            if same_bytes && document.status() == DocumentStatus::Failed && !self.retry_failures {
                return Ok((Done::FailedBefore, None));
            }
        }
        let stored = self.client.put(&file.name, bytes, &origin, file.stamp.modified, self.readers.as_deref()).await?;
        for warning in &stored.warnings {
            progress.note(&format!("warning: {}: {warning}", file.name));
        }
        let done = match existing.filter(|document| document.status() != DocumentStatus::Failed) {
            None => Done::Added,
            Some(document) if document.version == stored.version && !was_damaged(document) => Done::Unchanged,
            Some(_) => Done::Updated,
        };
        Ok((done, Some(sha256)))
    }

    async fn read(&self, file: &Found) -> anyhow::Result<(Bytes, String)> {
        let most = self.client.settings.parse.max_megabytes;
        if file.stamp.size > most.saturating_mul(1 << 20) {
            bail!(ibid_gateway::too_large(most));
        }
        let path = file.path.clone();
        let read = move || std::fs::read(path).map(|bytes| (hex::encode(Sha256::digest(&bytes)), bytes));
        let (sha256, bytes) =
            tokio::task::spawn_blocking(read).await?.context("cannot open it (check its permissions)")?;
        Ok((bytes.into(), sha256))
    }
}

fn was_damaged(document: &Document) -> bool {
    document.error.as_ref() == Some(&ibid_catalog::damaged(&document.name).message)
}

fn kind_of(error: &anyhow::Error) -> Option<FailureKind> {
    error.downcast_ref::<Failure>().map(Failure::kind)
}

/// The server or the key is at fault rather than the file, so the next file would fare no better.
fn ends_the_run(error: &anyhow::Error) -> bool {
    use FailureKind::{Timeout, TooOften, Unauthenticated, Unavailable};
    error.is::<reqwest::Error>() || matches!(kind_of(error), Some(Unavailable | Timeout | Unauthenticated | TooOften))
}

fn fail(report: &mut Report, progress: &Progress, name: &str, error: &anyhow::Error) {
    let failed = Failed { name: name.to_owned(), error: format!("{error:#}") };
    progress.note(&format!("failed: {}: {}", failed.name, failed.error));
    report.failed.push(failed);
}
