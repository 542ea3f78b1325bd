//! What a data directory has seen, kept outside the store so that a lost store is not taken for a new one.
//!
//! Each fact is an empty file, which can be made on a full disk and cannot be half written.

use std::fs::File;

use super::DataDir;

#[derive(Clone, Copy)]
pub enum Seen {
    /// An ibid that notes what it sees.
    History,
    Database,
    KeysInDatabase,
    KeysInNats,
}

impl Seen {
    fn file(self) -> &'static str {
        match self {
            Self::History => "seen",
            Self::Database => "seen-database",
            Self::KeysInDatabase => "seen-keys",
            Self::KeysInNats => "seen-nats-keys",
        }
    }
}

impl DataDir {
    pub fn has_seen(&self, seen: Seen) -> bool {
        self.0.join(seen.file()).exists()
    }

    /// A directory that cannot be written still serves commands that only read.
    pub fn note(&self, seen: Seen) {
        if !self.has_seen(seen)
            && let Err(error) = File::create(self.0.join(seen.file()))
        {
            tracing::warn!(%error, "cannot write to the data directory, so a lost store may pass for a new one");
        }
    }

    /// Format 1 noted nothing, so a directory that it has used is taken to have had a database.
    pub(super) fn begin_history(&self) {
        // Looked for first: a process that starts beside this one makes them only after its own note.
        let was_used = self.0.join("lock").exists() || self.has_cache_locks();
        if was_used && !self.has_seen(Seen::History) {
            self.note(Seen::Database);
        }
        self.note(Seen::History);
    }

    /// An empty `cache` may be no more than a mounted volume.
    fn has_cache_locks(&self) -> bool {
        let mut entries = self.0.join(super::CACHE).read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "lock"))
    }
}
