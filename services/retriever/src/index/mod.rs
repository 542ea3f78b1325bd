//! This replica's search indexes: a cache of the catalog, seen only through a [`View`].

mod document;
mod follower;
mod keywords;
mod labels;
mod matches;
mod merging;
mod names;
mod sketches;
mod snapshot;
mod vectors;
mod view;

use std::sync::Arc;

use ibid_actor::Context;
use ibid_catalog::Catalog;
use ibid_proto::{Caller, Failure};
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

pub use document::Document;
use follower::Follower;
pub use labels::Label;
pub use matches::{Match, Matches, Query};
pub use names::unqualified;
use snapshot::Snapshot;
pub use view::View;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("the search index failed: {0}")]
    Keywords(#[from] tantivy::TantivyError),
    #[error("the search index cannot use its folder: {0}; check that the data directory is writable and has room")]
    Disk(#[from] std::io::Error),
    #[error("the search index {0}")]
    Unusable(&'static str),
    #[error("the search index was interrupted: {0}")]
    Interrupted(#[from] tokio::task::JoinError),
    #[error(transparent)]
    Catalog(#[from] Failure),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Catalog(failure) => failure,
            other => Failure::internal(other),
        }
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await?
}

/// What can be searched now, and the catalog revision that it reflects.
#[derive(Clone)]
struct Published {
    revision: u64,
    snapshot: Arc<Snapshot>,
}

pub struct Index {
    published: watch::Receiver<Published>,
    /// The highest revision that a request has waited for. Raising it hurries the next commit.
    wanted: watch::Sender<u64>,
    _following: DropGuard,
}

impl Index {
    /// Opens or builds the indexes, and returns once they have caught up. Only vectors made by `embedder` are used.
    pub async fn start(catalog: Catalog, embedder: &str, context: &Context) -> Result<Self, Failure> {
        let follower = Follower::open(catalog, embedder.to_owned(), context.directory().join("index")).await?;
        let (publisher, published) = watch::channel(follower.published());
        let (wanted, waiting) = watch::channel(0);
        let stopping = context.stopping().child_token();
        tokio::spawn(follower.follow(publisher, waiting, stopping.clone()));
        Ok(Self { published, wanted, _following: stopping.drop_guard() })
    }

    /// Waits for the catalog's `revision`, then gives what the caller may read under any of the prefixes, if any.
    pub async fn view(&self, revision: u64, caller: &Caller, within: &[String]) -> Result<View, Failure> {
        self.wanted.send_if_modified(|wanted| {
            let raised = revision > *wanted;
            *wanted = revision.max(*wanted);
            raised
        });
        let mut published = self.published.clone();
        let snapshot = match published.wait_for(|published| published.revision >= revision).await {
            Ok(published) => published.snapshot.clone(),
            Err(_) => return Err(Failure::unavailable("the retriever is stopping; try again")),
        };
        Ok(View::of(snapshot, caller, within))
    }
}
