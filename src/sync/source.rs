//! A file or folder to add, the names that its files get, and walking it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, bail};
use ibid_catalog::DocumentName;
use ibid_proto::Document;
use ignore::WalkBuilder;

use crate::client::Client;

#[derive(Clone)]
pub struct Source {
    /// Absolute, with links resolved.
    pub(super) root: PathBuf,
    pub(super) is_folder: bool,
    /// A file's name, or the beginning of the names of a folder's files.
    name: String,
    /// The user chose the prefix, and so may share it between folders.
    pub(super) chosen: bool,
}

/// What shows that a file has changed without reading it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub(super) size: u64,
    pub(super) modified: Option<SystemTime>,
}

pub(super) struct Found {
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Walk {
    pub(super) files: Vec<Found>,
    /// Files of a type that ibid does not read.
    pub(super) skipped: usize,
    /// What could not be looked at, and why. Nothing under these counts as gone.
    pub(super) unreadable: Vec<(PathBuf, String)>,
}

impl Source {
    pub fn new(path: &Path, prefix: Option<&str>) -> anyhow::Result<Self> {
        let root = path.canonicalize().with_context(|| missing(path))?;
        // A link is named as the user knows it, and `.` as the folder that it is.
        let own_name = path.file_name().or(root.file_name()).unwrap_or_default().to_string_lossy();
        let is_folder = root.is_dir();
        let folder = |name: &str| if matches!(name, "" | ".") { String::new() } else { format!("{name}/") };
        let name = match (prefix.map(|prefix| folder(prefix.trim_matches('/'))), is_folder) {
            (Some(prefix), true) => prefix,
            (None, true) => folder(&own_name),
            (prefix, false) => prefix.unwrap_or_default() + &own_name,
        };
        DocumentName::new(&format!("{name}x"))?;
        Ok(Self { root, is_folder, name: DocumentName::prefix(&name), chosen: prefix.is_some() })
    }

    /// The source under its own name or, where another has that, the first of `docs-2/`, `docs-3/`, ... that is free.
    pub async fn under_free_name(client: &Client, path: &Path) -> anyhow::Result<Self> {
        let first = Self::new(path, None)?;
        let (stem, rest) =
            first.name.split_at(first.name.rfind(if first.is_folder { '/' } else { '.' }).unwrap_or(first.name.len()));
        let listed = client.list(stem).await?.documents;
        let numbered = (2..1000).map(|number| Self { name: format!("{stem}-{number}{rest}"), ..first.clone() });
        let candidates: Vec<Self> = std::iter::once(first.clone()).chain(numbered).collect();
        let under = |source: &Self| listed.iter().filter(|document| source.covers(document)).collect::<Vec<_>>();
        let in_use =
            candidates.iter().find(|source| under(source).iter().any(|document| source.is_origin_of(document)));
        let chosen = in_use.or_else(|| candidates.iter().find(|source| under(source).is_empty()));
        Ok(Self { chosen: true, ..chosen.context("too many folders have this name; use `ibid add --as`")?.clone() })
    }

    /// What the names of all its documents begin with.
    pub fn scope(&self) -> &str {
        &self.name
    }

    pub(super) fn covers(&self, document: &Document) -> bool {
        if self.is_folder { document.name.starts_with(&self.name) } else { document.name == self.name }
    }

    /// Whether the document is one that adding this source makes.
    pub fn is_origin_of(&self, document: &Document) -> bool {
        self.name_of(Path::new(&document.origin)).is_some_and(|name| name == document.name)
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        let parts: Vec<_> = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(DocumentName::prefix(&format!("{}{}", self.name, parts.join("/"))))
    }

    pub(super) fn walk(&self) -> anyhow::Result<Walk> {
        if !self.root.exists() {
            bail!(missing(&self.root));
        }
        // Outside a repository, a `.gitignore` above the folder was not written with it in mind.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let mut walker = WalkBuilder::new(&self.root);
        walker.require_git(in_repository).parents(in_repository).git_global(false).follow_links(true);
        let mut walk = Walk::default();
        for entry in walker.sort_by_file_path(Path::cmp).build() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() => {
                    let stamp = Stamp { size: metadata.len(), modified: metadata.modified().ok() };
                    let is_lock_file = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("~$"));
                    match self.name_of(&path) {
                        _ if is_lock_file && self.is_folder => {}
                        Some(name) if !self.is_folder || ibid_parse::is_document_name(&name) => {
                            walk.files.push(Found { path, name, stamp });
                        }
                        _ => walk.skipped += 1,
                    }
                }
                Ok(_) if !self.is_folder => {
                    bail!("{} is neither a file nor a folder; save it as a file", self.root.display())
                }
                Ok(_) => {}
                // A loop of links, a link to nothing, or a file deleted during the walk.
                Err(error) if error.io_error().is_none_or(|error| error.kind() == ErrorKind::NotFound) => {}
                Err(error) => {
                    let cause = error.io_error().map(|error| error.kind().to_string()).unwrap_or_default();
                    walk.unreadable.push((path_of(&error).unwrap_or(&self.root).to_owned(), cause));
                }
            }
        }
        Ok(walk)
    }
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}

fn missing(path: &Path) -> String {
    format!("cannot find {}, so nothing was changed (check the path, and that its disk is mounted)", path.display())
}
