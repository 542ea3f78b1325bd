//! Buckets and blobs in SQLite.

use std::path::Path;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use rusqlite::{Connection, OptionalExtension, Row, params};
use tokio::sync::watch;

use super::lock;
use crate::{BlobInfo, Blobs, Bucket, Entry, Error, Key, Result, check_size};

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

/// Reads have a connection of their own, so that a question does not wait for a large upload to reach the disk.
#[derive(Clone)]
pub(super) struct Database {
    writer: Link,
    reader: Link,
    written: watch::Sender<()>,
}

#[derive(Clone)]
struct Link(Arc<Mutex<Connection>>);

impl Link {
    async fn run<T: Send + 'static>(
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
        let writer = Connection::open(path)?;
        writer.execute_batch(PRAGMAS)?;
        match writer.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => writer.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;"))?,
            FORMAT => {}
            newer => return Err(Error::NewerFormat(newer)),
        }
        let link = |connection| Link(Arc::new(Mutex::new(connection)));
        Ok(Self { reader: link(Connection::open(path)?), writer: link(writer), written: watch::Sender::new(()) })
    }

    pub(super) async fn bucket(&self, name: &str) -> Result<Table> {
        let bucket = name.to_owned();
        let id = self.writer.run(move |connection| {
            connection
                .execute("INSERT OR IGNORE INTO buckets VALUES (?1, lower(hex(randomblob(16))), 0)", [&bucket])?;
            connection.query_row("SELECT id FROM buckets WHERE name = ?1", [&bucket], |row| row.get(0))
        });
        Ok(Table { database: self.clone(), name: name.into(), id: id.await? })
    }
}

#[async_trait]
impl Blobs for Database {
    async fn put(&self, id: &str, bytes: Bytes) -> Result<()> {
        let id = id.to_owned();
        let sql = "INSERT INTO blobs VALUES (?1, unixepoch(), ?2)";
        self.writer.run(move |connection| connection.execute(sql, params![id, &bytes[..]]).map(drop)).await
    }

    async fn get(&self, id: &str) -> Result<Option<Bytes>> {
        let id = id.to_owned();
        let sql = "SELECT bytes FROM blobs WHERE id = ?1";
        let bytes = self.reader.run(move |connection| connection.query_row(sql, [id], |row| row.get(0)).optional());
        Ok(bytes.await?.map(|bytes: Vec<u8>| bytes.into()))
    }

    async fn delete(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.writer.run(move |connection| connection.execute("DELETE FROM blobs WHERE id = ?1", [id]).map(drop)).await
    }

    async fn list(&self) -> Result<Vec<BlobInfo>> {
        let info = |row: &Row| Ok(BlobInfo { id: row.get(0)?, created: row.get(1)? });
        let sql = "SELECT id, created FROM blobs";
        self.reader.run(move |connection| connection.prepare(sql)?.query_map([], info)?.collect()).await
    }
}

/// One bucket's rows.
#[derive(Clone)]
pub(super) struct Table {
    database: Database,
    name: Arc<str>,
    id: String,
}

fn revision(row: &Row) -> rusqlite::Result<u64> {
    row.get::<_, i64>(0).map(i64::cast_unsigned)
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry { revision: revision(row)?, value: row.get::<_, Vec<u8>>(1)?.into() })
}

fn current(connection: &Connection, bucket: &str, key: &Key) -> rusqlite::Result<Option<Entry>> {
    let mut select = connection.prepare_cached("SELECT revision, value FROM entries WHERE bucket = ?1 AND key = ?2")?;
    select.query_row([bucket, key.as_str()], entry).optional()
}

impl Table {
    async fn entries_after(&self, after: u64) -> Result<Vec<Entry>> {
        let name = self.name.clone();
        let sql = "SELECT revision, value FROM entries WHERE bucket = ?1 AND revision > ?2 ORDER BY revision";
        let select = move |connection: &mut Connection| {
            connection.prepare_cached(sql)?.query_map(params![&*name, after.cast_signed()], entry)?.collect()
        };
        self.database.reader.run(select).await
    }
}

#[async_trait]
impl Bucket for Table {
    fn id(&self) -> &str {
        &self.id
    }

    async fn get(&self, key: &Key) -> Result<Option<Entry>> {
        let (name, key) = (self.name.clone(), key.clone());
        self.database.reader.run(move |connection| current(connection, &name, &key)).await
    }

    async fn swap(&self, key: &Key, expected: u64, value: Bytes) -> Result<Option<u64>> {
        check_size(&value)?;
        let (name, key, written) = (self.name.clone(), key.clone(), self.database.written.clone());
        let swap = move |connection: &mut Connection| {
            let transaction = connection.transaction()?;
            if current(&transaction, &name, &key)?.map_or(0, |entry| entry.revision) != expected {
                return Ok(None);
            }
            let count = "UPDATE buckets SET revision = revision + 1 WHERE name = ?1 RETURNING revision";
            let next = transaction.query_row(count, [&*name], revision)?;
            let row = params![&*name, key.as_str(), next.cast_signed(), &value[..]];
            transaction.execute("INSERT OR REPLACE INTO entries VALUES (?1, ?2, ?3, ?4)", row)?;
            transaction.commit()?;
            // Here rather than in the caller, which may have been cancelled by now.
            written.send_replace(());
            Ok(Some(next))
        };
        self.database.writer.run(swap).await
    }

    async fn revision(&self) -> Result<u64> {
        let name = self.name.clone();
        let sql = "SELECT revision FROM buckets WHERE name = ?1";
        self.database.reader.run(move |connection| connection.query_row(sql, [&*name], revision)).await
    }

    async fn watch(&self, after: u64) -> Result<BoxStream<'static, Result<Vec<Entry>>>> {
        let start = (self.clone(), self.database.written.subscribe(), after);
        let batches = futures::stream::try_unfold(start, |(table, mut written, after)| async move {
            loop {
                let batch = table.entries_after(after).await?;
                if let Some(last) = batch.last().map(|entry| entry.revision) {
                    return Ok(Some((batch, (table, written, last))));
                }
                if written.changed().await.is_err() {
                    return Ok(None);
                }
            }
        });
        Ok(batches.boxed())
    }
}
