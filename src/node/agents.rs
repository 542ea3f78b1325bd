//! How each role's agent is made.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use futures::FutureExt;
use futures::future::BoxFuture;
use ibid_actor::Context;
use ibid_chat::Chat;
use ibid_doc_ops::{DocOps, Ingest};
use ibid_generator::Generator;
use ibid_parse::Parser;
use ibid_proto::Role;
use ibid_retriever::Retriever;
use ibid_reviewer::Reviewer;
use ibid_router::Router;
use tokio_util::sync::CancellationToken;

use super::Surroundings;

/// An agent that is ready, as the future that runs it until the runtime is told to stop.
type Work = BoxFuture<'static, anyhow::Result<()>>;

/// `None` for the gateway, which has no queue.
pub(super) async fn start(role: Role, ingest: bool, surroundings: Arc<Surroundings>) -> anyhow::Result<Option<Work>> {
    let started = prepare(role, ingest, &surroundings).await;
    started.with_context(|| format!("the {role} cannot start"))
}

async fn prepare(role: Role, ingest: bool, surroundings: &Surroundings) -> anyhow::Result<Option<Work>> {
    let Surroundings { settings, models, .. } = surroundings;
    let (runtime, private) = (surroundings.runtime.clone(), surroundings.data.private(role)?);
    let context = Context::new(&private.path, CancellationToken::new());
    let work = match role {
        Role::Gateway | Role::Unspecified | Role::Supervisor | Role::Worker => return Ok(None),
        Role::Router => runtime.run(Router::start(&settings.router, models, &context).await?, context).boxed(),
        Role::Chat => runtime.run(Chat::new(), context).boxed(),
        Role::Generator => runtime.run(Generator::start(models).await?, context).boxed(),
        Role::Retriever => {
            let retriever = Retriever::start(&settings.retriever, models, surroundings.catalog().await?, &context);
            runtime.run(retriever.await?, context).boxed()
        }
        Role::Reviewer => {
            let reviewer = Reviewer::start(&settings.reviewer, models, surroundings.catalog().await?);
            runtime.run(reviewer.await?, context).boxed()
        }
        Role::DocOps => {
            let doc_ops = DocOps::open(&surroundings.bus, surroundings.catalog().await?).await?;
            if ingest {
                let parser = Parser::new(this_program()?, vec!["parse-worker".to_owned()], settings.parse.clone());
                let ingest = Ingest::start(&doc_ops, parser, models, context.stopping().clone()).await?;
                futures::future::join(runtime.run(doc_ops, context), ingest.run()).map(|(ended, ())| ended).boxed()
            } else {
                runtime.run(doc_ops, context).boxed()
            }
        }
    };
    Ok(Some(Box::pin(async move {
        let _private = private;
        Ok(work.await?)
    })))
}

/// On Linux, a path that still leads to this very program after an upgrade has replaced its file.
fn this_program() -> std::io::Result<PathBuf> {
    let running = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}
