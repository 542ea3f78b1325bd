//! The background work of doc-ops: from accepted bytes to passages, and from passages to vectors.

mod embed;
mod parse;
mod sweep;

use std::sync::Arc;
use std::time::Duration;

use ibid_actor::consume;
use ibid_bus::Delivery;
use ibid_models::{Embedder, Models};
use ibid_parse::Parser;
use ibid_proto::Failure;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, field};

use crate::DocOps;

/// Enough that the cores stay busy between small documents.
const EMBEDDINGS_AT_ONCE: usize = 3;

const RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct Ingest {
    doc_ops: DocOps,
    parser: Parser,
    embedder: Embedder,
    stop: CancellationToken,
}

#[derive(Clone, Copy)]
enum Stage {
    Parse,
    Embed,
}

impl Ingest {
    /// Loads the embedder, and queues whatever an earlier run left unfinished.
    pub async fn start(
        doc_ops: &DocOps,
        parser: Parser,
        models: &Models,
        stop: CancellationToken,
    ) -> Result<Self, Failure> {
        let embedder = models.embedder().await.map_err(Failure::internal)?;
        let ingest = Self { doc_ops: doc_ops.clone(), parser, embedder, stop };
        ingest.resume_unfinished().await?;
        Ok(ingest)
    }

    /// Works until told to stop, and then keeps the vectors made so far.
    pub async fn run(self) {
        let ingest = Arc::new(self);
        let jobs = ingest.doc_ops.jobs.clone();
        let work_through = |queue, stage, at_once| {
            let ingest = ingest.clone();
            consume(queue, at_once, ingest.stop.clone(), move |delivery| ingest.clone().work(stage, delivery))
        };
        tokio::join!(
            work_through(jobs.parse, Stage::Parse, ingest.parser.appetite()),
            work_through(jobs.embed, Stage::Embed, EMBEDDINGS_AT_ONCE),
            ingest.stop.run_until_cancelled(ingest.keep_house()),
        );
    }

    /// Waits out a full disk or a lost bus. Handing the job back would count against the upload, which is not at fault.
    async fn outlasting_outages<T, F>(&self, step: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut delay = RETRY_AFTER;
        loop {
            let failure = match step().await {
                Err(failure) if failure.retry_can_help() => failure,
                outcome => return outcome,
            };
            tracing::warn!(%failure, "work on a document waits for the store");
            self.stop.run_until_cancelled(tokio::time::sleep(delay)).await.ok_or(failure)?;
            delay = (delay + RETRY_AFTER).min(5 * RETRY_AFTER);
        }
    }

    async fn work(self: Arc<Self>, stage: Stage, delivery: Delivery) {
        let span = match stage {
            Stage::Parse => tracing::info_span!(parent: None, "parse"),
            Stage::Embed => {
                tracing::info_span!(parent: None, "embed", passages = field::Empty, embedded = field::Empty)
            }
        };
        let name = String::from_utf8_lossy(&delivery.packet.body);
        let job = async {
            self.outlasting_outages(|| self.doc_ops.catalog().catch_up()).await?;
            match stage {
                Stage::Parse => self.parse(&name, delivery.count).await,
                Stage::Embed => self.embed(&name).await,
            }
        };
        let settled = match job.instrument(ibid_telemetry::continue_trace(span, &delivery.packet.traceparent)).await {
            Ok(()) => delivery.acknowledge().await,
            Err(_) if self.stop.is_cancelled() => delivery.retry_after(Duration::ZERO).await,
            Err(failure) => {
                tracing::warn!(%failure, "work on a document will be tried again");
                let delay = RETRY_AFTER * delivery.count.min(30);
                delivery.retry_after(delay).await
            }
        };
        if let Err(error) = settled {
            tracing::warn!(%error, "a job was not acknowledged and will come again");
        }
    }
}
