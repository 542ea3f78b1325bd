//! The retriever: finds the passages that bear on a question. It writes no answers.

mod evidence;
mod index;
mod passage;
mod question;
mod ranking;
mod search;

use std::path::PathBuf;
use std::time::Duration;

use ibid_actor::{Agent, Context, Message, Outcome};
use ibid_catalog::Catalog;
use ibid_models::{Embedder, Models, Reranker};
use ibid_proto::{AgentMessage, Failure, FailureKind, Order, Payload, Role, now_millis};
use quick_cache::sync::Cache;
use serde::Deserialize;
use tracing::Instrument;
use tracing::field::Empty;

use crate::index::{Index, View};
use crate::question::Glossary;
use crate::ranking::Effort;

/// Enough for the retries of the questions in flight, which meet the same passages again.
const REMEMBERED_RELEVANCES: usize = 2048;
/// For a message that carries no deadline.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A text file with a group of synonyms on each line.
    pub glossary: Option<PathBuf>,
}

/// The reranker's logits, by a hash of question and text.
type Relevances = Cache<[u8; 32], f32>;

pub struct Retriever {
    catalog: Catalog,
    index: Index,
    embedder: Embedder,
    reranker: Reranker,
    glossary: Glossary,
    relevances: Relevances,
}

/// What one request draws on.
struct Sources<'a> {
    view: View,
    catalog: &'a Catalog,
    embedder: &'a Embedder,
    reranker: &'a Reranker,
    glossary: &'a Glossary,
    relevances: &'a Relevances,
}

impl Retriever {
    /// Returns once the models are loaded and the index has caught up with the catalog.
    pub async fn start(
        settings: &Settings,
        models: &Models,
        catalog: Catalog,
        context: &Context,
    ) -> Result<Self, Failure> {
        let glossary = Glossary::load(settings.glossary.as_deref()).await?;
        let embedder = models.embedder().await.map_err(Failure::internal)?;
        catalog.catch_up().await?;
        let reranker = async { models.reranker().await.map_err(Failure::internal) };
        let (index, reranker) = tokio::try_join!(Index::start(catalog.clone(), embedder.id(), context), reranker)?;
        Ok(Self { catalog, index, embedder, reranker, glossary, relevances: Cache::new(REMEMBERED_RELEVANCES) })
    }

    /// Waits for the index to show every write that the request must see.
    async fn sources(&self, envelope: &AgentMessage) -> Result<Sources<'_>, Failure> {
        // A retry may be due to a document that was replaced after the request began.
        let revision = envelope.catalog_revision.max(if envelope.attempt > 1 { self.catalog.revision() } else { 0 });
        let left = Duration::from_millis(envelope.deadline.saturating_sub(now_millis()).max(0).unsigned_abs());
        let wait = if envelope.deadline == 0 { LONGEST_WAIT } else { left };
        let view = tokio::time::timeout(wait, self.index.view(revision, &envelope.within)).await.map_err(|_| {
            let message = "the retriever is still indexing the latest changes to the documents; try again shortly";
            Failure::new(FailureKind::Timeout, "timeout", message)
        })??;
        let Self { catalog, embedder, reranker, glossary, relevances, .. } = self;
        Ok(Sources { view, catalog, embedder, reranker, glossary, relevances })
    }
}

impl Agent for Retriever {
    const ROLE: Role = Role::Retriever;

    async fn handle(&self, _: &Context, message: Message) -> Result<Outcome, Failure> {
        let sources = self.sources(&message.envelope).await?;
        let mut effort = Effort::default();
        let span = tracing::info_span!("search", keyword = Empty, vector = Empty, graph = Empty, reranked = Empty);
        let outcome = match &message.payload {
            Payload::Question(history) => {
                let order =
                    question::order(message.text(), &sources.view).map(|action| Order { action: action.into() });
                if let Some(referral) = order.and_then(|order| message.refer(Role::DocOps, Payload::Order(order))) {
                    return Ok(referral);
                }
                let evidence = evidence::gather(&message.envelope, history, &sources, &mut effort);
                message.forward(Role::Generator, Payload::Evidence(evidence.instrument(span.clone()).await?))
            }
            Payload::Search(request) => {
                let found = search::search(request, &sources, &mut effort).instrument(span.clone()).await?;
                message.reply(Payload::Found(found))
            }
            _ => return Err(message.unexpected()),
        };
        let Effort { keyword, vector, graph, reranked } = effort;
        span.record("keyword", keyword).record("vector", vector).record("graph", graph).record("reranked", reranked);
        Ok(outcome)
    }
}
