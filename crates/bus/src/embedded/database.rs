//! The SQLite database that holds buckets and blobs.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::watch;

use super::lock;
use crate::{Error, Result};

const FORMAT: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE buckets (name TEXT PRIMARY KEY, id TEXT NOT NULL, revision INTEGER NOT NULL);
    CREATE TABLE entries (
        bucket TEXT NOT NULL, key TEXT NOT NULL, revision INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (bucket, key)
    );
    CREATE INDEX entries_in_order ON entries (bucket, revision);
    CREATE TABLE blobs (id TEXT PRIMARY KEY, created INTEGER NOT NULL, bytes BLOB NOT NULL);
";

/// A write that returned is on disk, and deleted text is overwritten. The log shrinks again after a large blob.
const PRAGMAS: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 8388608;
";

/// Deletions that come this close together share one emptying of the log.
const ERASE_AFTER: Duration = Duration::from_secs(1);

/// Reads have a connection of their own, so that a question does not wait for a large upload to reach the disk.
#[derive(Clone)]
pub(super) struct Database {
    pub(super) writer: Link,
    pub(super) reader: Link,
    pub(super) written: watch::Sender<()>,
    /// The log may still hold something that was deleted.
    unerased: Arc<AtomicBool>,
}

#[derive(Clone)]
pub(super) struct Link(Arc<Mutex<Connection>>);

impl Link {
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let connection = self.0.clone();
        let task = tokio::task::spawn_blocking(move || work(&mut lock(&connection)));
        Ok(task.await.map_err(|error| Error::Database(error.to_string()))??)
    }
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut writer = Connection::open(path)?;
        // A transaction that began by reading could not write once another process had.
        writer.set_transaction_behavior(TransactionBehavior::Immediate);
        writer.execute_batch(PRAGMAS)?;
        match writer.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => writer.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;"))?,
            FORMAT => {}
            newer => return Err(Error::NewerFormat(newer)),
        }
        let link = |connection| Link(Arc::new(Mutex::new(connection)));
        // A crash may have come between a deletion and its erasure. A full disk must not keep the database shut.
        let _ = empty_log(&mut writer);
        let (reader, writer) = (link(Connection::open(path)?), link(writer));
        Ok(Self { reader, writer, written: watch::Sender::new(()), unerased: Arc::default() })
    }

    /// Call it after a deletion: the log holds the old pages until it is emptied.
    pub(super) fn erase_soon(&self) {
        if !self.unerased.swap(true, SeqCst) {
            let database = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(ERASE_AFTER).await;
                database.erase().await;
            });
        }
    }

    pub(super) async fn erase(&self) {
        if self.unerased.swap(false, SeqCst) && !self.writer.run(empty_log).await.unwrap_or(false) {
            self.erase_soon();
        }
    }
}

/// False if a reader, such as a backup, still needs the log. It is not waited for, as writes would wait too.
fn empty_log(connection: &mut Connection) -> rusqlite::Result<bool> {
    let patience: u32 = connection.pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
    connection.busy_timeout(Duration::from_millis(100))?;
    let blocked = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(Duration::from_millis(patience.into()))?;
    Ok(!blocked?)
}
