//! Adds, updates, deletes and lists documents. The catalog's only writer.
//!
//! [`DocOps`] accepts writes and returns at once. [`Ingest`] parses and embeds behind it, from queues of its own, so
//! that a bulk import never stands in front of an order.

mod ingest;
mod jobs;
#[cfg(test)]
mod tests;
mod words;

use ibid_actor::{Agent, Context, Message, Outcome};
use ibid_bus::Bus;
use ibid_catalog::{Catalog, DocumentName, Writer};
use ibid_proto::{Failure, Payload, Readers, Role, Upload, Written};

pub use ingest::Ingest;
use jobs::Jobs;

#[derive(Clone)]
pub struct DocOps {
    writer: Writer,
    jobs: Jobs,
}

impl Agent for DocOps {
    const ROLE: Role = Role::DocOps;

    async fn handle(&self, _: &Context, message: Message) -> Result<Outcome, Failure> {
        match &message.payload {
            Payload::Write(write) => {
                let name = DocumentName::new(&write.name)?;
                let written = match &write.upload {
                    Some(upload) => self.accept(&name, upload, &write.origin, write.readers.as_ref()).await?,
                    None => self.writer.delete(&name, &message.envelope.request_id).await?,
                };
                Ok(message.reply(Payload::Written(written)))
            }
            Payload::Order(order) => {
                self.catalog().reach(message.envelope.catalog_revision).await?;
                self.carry_out(order.action(), &message).await
            }
            _ => Err(message.unexpected()),
        }
    }
}

impl DocOps {
    pub async fn open(bus: &Bus, catalog: Catalog) -> Result<Self, Failure> {
        Ok(Self { writer: Writer::new(catalog), jobs: Jobs::open(bus).await? })
    }

    fn catalog(&self) -> &Catalog {
        self.writer.catalog()
    }

    async fn accept(
        &self,
        name: &DocumentName,
        upload: &Upload,
        origin: &str,
        readers: Option<&Readers>,
    ) -> Result<Written, Failure> {
        let written = self.writer.accept(name, upload, origin, readers).await?;
        if self.catalog().get(name.as_str()).is_some_and(|record| record.pending.contains(upload)) {
            jobs::push(&*self.jobs.parse, name.as_str()).await?;
        }
        Ok(written)
    }
}
