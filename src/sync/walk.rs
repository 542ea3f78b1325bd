//! Finding the files of a source on disk.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::bail;
use ignore::WalkBuilder;

use super::source::{Source, missing};

/// Enough of a file to tell a PDF or an office file by.
const SIGNATURE_BYTES: u64 = 64;

/// What shows that a file has changed without reading it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub(super) size: u64,
    /// Seconds since 1970.
    pub(super) modified: i64,
    /// Unlike `modified`, this moves with the permissions too, and no copying program can set it back.
    touched: (i64, i64),
}

pub(super) struct Found {
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Walk {
    pub(super) files: Vec<Found>,
    /// The extension of each file of a type that ibid does not read.
    pub(super) skipped: Vec<String>,
    /// What could not be looked at, and why. Nothing under these counts as gone.
    pub(super) unreadable: Vec<(PathBuf, String)>,
    /// Links to nothing, which is how a linked disk looks while it is not mounted.
    pub(super) dead_links: Vec<PathBuf>,
}

impl Walk {
    pub(super) fn of(source: &Source) -> anyhow::Result<Self> {
        if !source.root.exists() {
            bail!(missing(&source.root));
        }
        // Outside a repository, a `.gitignore` above the folder was not written with it in mind.
        let in_repository = source.root.ancestors().any(|folder| folder.join(".git").exists());
        let mut walker = WalkBuilder::new(&source.root);
        walker.require_git(in_repository).parents(in_repository).git_global(false).follow_links(true);
        let mut walk = Self::default();
        for entry in walker.sort_by_file_path(Path::cmp).build() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() => walk.add(source, path, &metadata),
                Ok(_) if !source.is_folder => {
                    bail!("{} is neither a file nor a folder; save it as a file", source.root.display())
                }
                Ok(_) => {}
                Err(error) => {
                    let path = path_of(&error).unwrap_or(&source.root).to_owned();
                    match error.io_error().map(std::io::Error::kind) {
                        Some(ErrorKind::NotFound) if path.is_symlink() => walk.dead_links.push(path),
                        // A loop of links, or a file deleted during the walk.
                        None | Some(ErrorKind::NotFound) => {}
                        Some(cause) => walk.unreadable.push((path, cause.to_string())),
                    }
                }
            }
        }
        Ok(walk)
    }

    fn add(&mut self, source: &Source, path: PathBuf, metadata: &Metadata) {
        if source.is_folder && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("~$")) {
            return;
        }
        let extension = extension(&path);
        let is_document =
            |name: &String| ibid_parse::is_document_name(name) || extension.is_none() && holds_a_document(&path);
        match source.name_of(&path).filter(|name| !source.is_folder || is_document(name)) {
            Some(name) => {
                let touched = (metadata.ctime(), metadata.ctime_nsec());
                let stamp = Stamp { size: metadata.len(), modified: metadata.mtime(), touched };
                self.files.push(Found { path, name, stamp });
            }
            None => self.skipped.push(extension.unwrap_or_else(|| "no extension".to_owned())),
        }
    }
}

/// With its dot. The end of `Minutes 3.2026` or `Plan v1.2 final` is none.
fn extension(path: &Path) -> Option<String> {
    let ending = path.extension()?.to_str()?;
    let is_extension = ending.chars().all(|letter| letter.is_ascii_alphanumeric())
        && ending.chars().any(|letter| letter.is_ascii_alphabetic());
    is_extension.then(|| format!(".{}", ending.to_lowercase()))
}

/// Text without an extension is not taken: it is as often a script or a private key as it is a document.
fn holds_a_document(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut start)).is_ok()
        && ibid_parse::begins_like_a_document(&start)
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}
