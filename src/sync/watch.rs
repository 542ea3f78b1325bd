//! Knowing when to sync again.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::Source;

/// Editors save in several steps, so a change counts once things have been still for this long.
const STILLNESS: Duration = Duration::from_millis(300);

/// A folder that is never still is synced anyway.
const MAX_DELAY: Duration = Duration::from_secs(5);

/// Network file systems send no events, so there is a pass this often regardless.
const RESCAN_EVERY: Duration = Duration::from_secs(30);

pub struct Watcher {
    folders: Vec<(PathBuf, RecursiveMode)>,
    changed: Arc<Notify>,
    _events: RecommendedWatcher,
}

impl Watcher {
    pub fn new(sources: &[Source]) -> anyhow::Result<Self> {
        // Saving often replaces a file with a new one, which only its folder sees.
        let folder = |source: &Source| match source.root.parent() {
            Some(parent) if !source.is_folder => (parent.to_owned(), RecursiveMode::NonRecursive),
            _ => (source.root.clone(), RecursiveMode::Recursive),
        };
        let (folders, changed): (Vec<_>, _) = (sources.iter().map(folder).collect(), Arc::new(Notify::new()));
        Ok(Self { _events: listen(&folders, &changed)?, folders, changed })
    }

    pub async fn next_change(&mut self) {
        if timeout(RESCAN_EVERY, self.changed.notified()).await.is_ok() {
            let settle = async { while timeout(STILLNESS, self.changed.notified()).await.is_ok() {} };
            let _ = timeout(MAX_DELAY, settle).await;
        } else if let Ok(events) = listen(&self.folders, &self.changed) {
            // A folder that was replaced or mounted again has lost its watch.
            self._events = events;
        }
    }
}

fn listen(folders: &[(PathBuf, RecursiveMode)], changed: &Arc<Notify>) -> anyhow::Result<RecommendedWatcher> {
    let changed = changed.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        // A sync's own reading must not set off the next.
        if !event.is_ok_and(|event| event.kind.is_access()) {
            changed.notify_one();
        }
    })?;
    for (folder, mode) in folders {
        let failed = || format!("cannot watch {} (on Linux, raise fs.inotify.max_user_watches)", folder.display());
        watcher.watch(folder, *mode).with_context(failed)?;
    }
    Ok(watcher)
}
