//! Trained weights on disk, so that only the first start trains. A cache that cannot be used costs time and no more.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use prost::Message;
use sha2::{Digest, Sha256};

use crate::phrases::Phrase;
use crate::weights::Weights;

/// The code that gives weights their meaning. It is part of the key, so no change to it can meet stale weights.
const RECIPE: [&str; 7] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("../data/extensions.txt"),
    include_str!("features.rs"),
    include_str!("label.rs"),
    include_str!("tokens.rs"),
    include_str!("training.rs"),
    include_str!("weights.rs"),
];

/// How long to wait for another process's training before training here as well.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(50);
/// Each edit of a phrase file leaves an entry of about a megabyte; the newest are kept.
const KEPT: usize = 16;
const EXTENSION: &str = "weights";

/// The place for the weights of one set of phrases and one embedder.
pub struct Entry {
    folder: PathBuf,
    path: PathBuf,
}

impl Entry {
    pub fn new(folder: &Path, phrases: &[Phrase], embedder: &str) -> Self {
        let mut key = Sha256::new();
        RECIPE.iter().chain([&embedder]).for_each(|part| key.update(part));
        for Phrase { text, label, added } in phrases {
            key.update(format!("\n{label:?} {added} {text}"));
        }
        let name = hex::encode(&key.finalize()[..16]);
        Self { folder: folder.to_owned(), path: folder.join(name).with_extension(EXTENSION) }
    }

    /// `None` if the entry is missing or damaged.
    pub fn read(&self) -> Option<Weights> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, body) = bytes.split_at_checked(Sha256::output_size())?;
        (Sha256::digest(body)[..] == *checksum).then(|| Weights::decode(body).ok())?
    }

    /// Waits while another process trains. The turn lasts until the file is dropped, or the process dies.
    pub async fn take_turn(&self) -> Option<File> {
        fs::create_dir_all(&self.folder).ok()?;
        let lock = File::create(self.folder.join("lock")).ok()?;
        let began = Instant::now();
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && began.elapsed() < PATIENCE {
            tokio::time::sleep(POLL).await;
        }
        Some(lock)
    }

    /// Readers see the whole entry or none of it.
    pub fn write(&self, weights: &Weights) -> io::Result<()> {
        let body = weights.encode_to_vec();
        // Opened the ordinary way, not for its owner alone: an image may be built by one user and run by another.
        let mut file = tempfile::Builder::new().make_in(&self.folder, |path| File::create_new(path))?;
        file.write_all(&Sha256::digest(&body))?;
        file.write_all(&body)?;
        file.persist(&self.path)?;
        self.prune()
    }

    fn prune(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| Some(entry.ok()?.path()))
            .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION) && *path != self.path)
            .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
            .collect();
        entries.sort();
        entries.iter().rev().skip(KEPT - 1).try_for_each(|(_, path)| fs::remove_file(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::label::Label;

    fn entry(folder: &Path, text: &str, embedder: &str) -> Entry {
        Entry::new(folder, &[Phrase { text: text.into(), label: Label::Question, added: false }], embedder)
    }

    fn weights() -> Weights {
        Weights { features: vec![7], familiar: vec![3], values: vec![0.5; 16], probe: vec![1.0] }
    }

    #[test]
    fn weights_are_found_only_for_the_same_phrases_and_embedder() {
        let folder = tempfile::tempdir().unwrap();
        entry(folder.path(), "a", "x").write(&weights()).unwrap();
        assert_eq!(entry(folder.path(), "a", "x").read(), Some(weights()));
        assert_eq!(entry(folder.path(), "b", "x").read(), None);
        assert_eq!(entry(folder.path(), "a", "y").read(), None);
    }

    #[test]
    fn a_cut_or_altered_entry_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let entry = entry(folder.path(), "a", "x");
        entry.write(&weights()).unwrap();
        let whole = fs::read(&entry.path).unwrap();
        for at in 0..whole.len() {
            let mut altered = whole.clone();
            altered[at] ^= 1;
            for damaged in [&altered[..], &whole[..at]] {
                fs::write(&entry.path, damaged).unwrap();
                assert_eq!(entry.read(), None);
            }
        }
    }

    #[test]
    fn old_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..KEPT + 3 {
            let entry = entry(folder.path(), &number.to_string(), "x");
            entry.write(&weights()).unwrap();
            assert!(entry.read().is_some());
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), KEPT);
    }

    #[tokio::test]
    async fn a_second_starter_waits_for_the_first_ones_weights() {
        let folder = tempfile::tempdir().unwrap();
        let entry = entry(folder.path(), "a", "x");
        let turn = entry.take_turn().await.unwrap();
        let second = async {
            let _turn = entry.take_turn().await;
            entry.read()
        };
        let first = async {
            entry.write(&weights()).unwrap();
            drop(turn);
        };
        assert_eq!(tokio::join!(biased; second, first).0, Some(weights()));
    }
}
