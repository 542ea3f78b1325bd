//! The local models: an embedder, a reranker, a reader and an entailer, run on the CPU by one BERT engine.
//!
//! `source` finds a model's files, `store` prepares them once and maps the result, and `engine` takes each call
//! through the caches and the `scheduler` to the `encoder`.

mod archive;
mod checkpoint;
mod classifiers;
mod config;
mod digest;
mod embedder;
mod encoder;
mod engine;
mod error;
mod head;
mod memo;
mod reader;
mod scan;
mod scheduler;
mod source;
mod store;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::{OnceCell, oneshot};

pub use crate::classifiers::{Entailer, Entailment, Reranker};
use crate::config::Task;
pub use crate::embedder::Embedder;
use crate::encoder::Kernel;
use crate::engine::{Engine, Runner};
pub use crate::error::Error;
use crate::error::Fault;
pub use crate::reader::{Reader, Reading, Span};
pub use crate::scan::{WeightedBits, dot_rows};
pub use crate::scheduler::Priority;
use crate::source::{Hub, pinned};
use crate::store::Store;

/// The `[models]` settings. Each model is a name on the hub, or a folder.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub embedder: String,
    pub reranker: String,
    pub reader: String,
    pub entailer: String,
    /// Where downloads and prepared weights are kept, if not in the user's cache folder.
    pub cache: Option<PathBuf>,
    /// Threads for inference, if not one a core.
    pub threads: Option<usize>,
    /// The vector instructions to use, if not the fastest that the processor has.
    pub instructions: Option<String>,
    /// For tuning: a folder in which model outputs are remembered from run to run.
    pub memo: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            embedder: pinned::EMBEDDER.name.into(),
            reranker: pinned::RERANKER.name.into(),
            reader: pinned::READER.name.into(),
            entailer: pinned::ENTAILER.name.into(),
            cache: None,
            threads: None,
            instructions: None,
            memo: None,
        }
    }
}

/// The four models. Each is loaded when it is first asked for, and clones share them and their threads.
#[derive(Clone)]
pub struct Models(Arc<Shared>);

struct Shared {
    settings: Settings,
    store: Store,
    engine: OnceCell<Arc<Engine>>,
    /// By task.
    runners: [OnceCell<Runner>; 4],
}

impl Models {
    /// Loads nothing yet.
    pub fn new(settings: &Settings) -> Models {
        Models::with_hub(settings, Hub::from_variables(|name| std::env::var(name).ok()))
    }

    fn with_hub(settings: &Settings, hub: Hub) -> Models {
        let store = Store::new(settings.cache.clone(), hub);
        Models(Arc::new(Shared {
            settings: settings.clone(),
            store,
            engine: OnceCell::new(),
            runners: Default::default(),
        }))
    }

    /// The per-user cache, for whatever else is derived from the models. It may not exist yet, or be read-only.
    pub fn cache(&self) -> Option<&Path> {
        self.0.store.folder().ok()
    }

    pub async fn embedder(&self) -> Result<Embedder, Error> {
        self.runner(Task::Embed, &self.0.settings.embedder).await.map(Embedder)
    }

    pub async fn reranker(&self) -> Result<Reranker, Error> {
        self.runner(Task::Rerank, &self.0.settings.reranker).await.map(Reranker)
    }

    pub async fn reader(&self) -> Result<Reader, Error> {
        self.runner(Task::Read, &self.0.settings.reader).await.map(Reader)
    }

    pub async fn entailer(&self) -> Result<Entailer, Error> {
        self.runner(Task::Entail, &self.0.settings.entailer).await.map(Entailer)
    }

    async fn runner(&self, task: Task, setting: &str) -> Result<Runner, Error> {
        let runner = self.0.runners[task as usize].get_or_try_init(|| self.load(task, setting)).await;
        runner.cloned().map_err(|fault| fault.of(setting))
    }

    async fn load(&self, task: Task, setting: &str) -> Result<Runner, Fault> {
        let Settings { threads, instructions, memo, .. } = &self.0.settings;
        let kernel = Kernel::choose(instructions.as_deref())?;
        let engine = self.0.engine.get_or_try_init(async || Engine::start(*threads, memo.as_deref()).map(Arc::new));
        let engine = engine.await?.clone();
        // A thread of its own, because the runtime would wait for a blocking task's download before it shut down.
        let (shared, setting, (sender, receiver)) = (self.0.clone(), setting.to_owned(), oneshot::channel());
        std::thread::Builder::new().name("model-load".into()).spawn(move || {
            let _ = sender.send(shared.store.load(&setting, task, kernel));
        })?;
        Ok(Runner { model: Arc::new(receiver.await.map_err(|_| Fault::Stopped)??), engine })
    }
}
