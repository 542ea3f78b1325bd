//! Blobs as rows in SQLite.

use async_trait::async_trait;
use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::Database;
use crate::store::check_id;
use crate::{BlobInfo, Blobs, Result};

/// All stores share one table. The ids of documents' blobs stand bare, and the others after `STORE/`.
pub(super) struct Rows {
    pub(super) database: Database,
    pub(super) prefix: String,
}

impl Rows {
    pub(super) async fn stores(database: &Database) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT substr(id, 1, instr(id, '/') - 1) FROM blobs WHERE instr(id, '/') > 0 ORDER BY 1";
        database.reader.run(move |connection| connection.prepare(sql)?.query_map([], |row| row.get(0))?.collect()).await
    }

    fn row(&self, id: &str) -> Result<String> {
        check_id(id).map(|()| format!("{}{id}", self.prefix))
    }
}

#[async_trait]
impl Blobs for Rows {
    async fn put(&self, id: &str, bytes: Bytes) -> Result<()> {
        let (id, sql) = (self.row(id)?, "INSERT OR REPLACE INTO blobs VALUES (?1, unixepoch(), ?2)");
        self.database.writer.run(move |connection| connection.execute(sql, params![id, &bytes[..]]).map(drop)).await
    }

    async fn get(&self, id: &str) -> Result<Option<Bytes>> {
        let (id, sql) = (self.row(id)?, "SELECT bytes FROM blobs WHERE id = ?1");
        let select = move |connection: &mut Connection| connection.query_row(sql, [id], |row| row.get(0)).optional();
        Ok(self.database.reader.run(select).await?.map(|bytes: Vec<u8>| bytes.into()))
    }

    async fn delete(&self, id: &str) -> Result<()> {
        let (id, sql) = (self.row(id)?, "DELETE FROM blobs WHERE id = ?1");
        self.database.writer.run(move |connection| connection.execute(sql, [id])).await?;
        self.database.erase_soon();
        Ok(())
    }

    async fn list(&self) -> Result<Vec<BlobInfo>> {
        let sql = "SELECT substr(id, length(?1) + 1), created FROM blobs WHERE substr(id, 1, instr(id, '/')) = ?1";
        let (prefix, info) = (self.prefix.clone(), |row: &Row| Ok(BlobInfo { id: row.get(0)?, created: row.get(1)? }));
        self.database.reader.run(move |connection| connection.prepare(sql)?.query_map([prefix], info)?.collect()).await
    }
}
