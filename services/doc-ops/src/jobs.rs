//! The queues of background work. A job is only a document's name: what is left to do is read from the catalog, so
//! a repeated job does no harm, and a lost one is made again.

use std::sync::Arc;

use ibid_bus::{Bus, Packet, Queue};
use ibid_proto::Failure;

#[derive(Clone)]
pub(crate) struct Jobs {
    pub(crate) parse: Arc<dyn Queue>,
    pub(crate) embed: Arc<dyn Queue>,
}

impl Jobs {
    pub(crate) async fn open(bus: &Bus) -> Result<Self, Failure> {
        Ok(Self { parse: bus.queue("work.parse").await?, embed: bus.queue("work.embed").await? })
    }
}

pub(crate) async fn push(queue: &dyn Queue, name: &str) -> Result<(), Failure> {
    let job = Packet { id: String::new(), traceparent: ibid_telemetry::traceparent(), body: name.to_owned().into() };
    Ok(queue.push(job).await?)
}
