//! Finding the documents whose stored bytes are damaged, so that `ibid add` sends their files again.

use futures::{StreamExt, TryStreamExt, stream};
use ibid_proto::{Caller, Document, Failure, Right};

use crate::Gateway;

/// Documents that are being read at one time, and as many again for users who have none. Each holds one blob in memory.
pub(crate) const READ_AT_ONCE: usize = 4;

impl Gateway {
    /// Gives each document that is damaged an error which says so.
    pub(crate) async fn verify(&self, caller: &Caller, documents: Vec<Document>) -> Result<Vec<Document>, Failure> {
        self.demand(caller, Right::Write, "document.verify", "")?;
        let _place = self.shares.writes.place(&caller.user)?;
        let verify = |mut document: Document| async move {
            let _turn = self.scanning.take(&caller.user, 0).await;
            if let Some(record) = self.catalog.get(&document.name)
                && self.in_time(self.catalog.is_damaged(&record)).await?
            {
                document.error = Some(ibid_catalog::damaged(&document.name).message);
            }
            Ok::<_, Failure>(document)
        };
        stream::iter(documents).map(verify).buffered(READ_AT_ONCE).try_collect().await
    }
}
