//! Progress with an estimate: a bar on a terminal, and now and then a line in a log.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::client::Client;
use crate::output::note;

const LINE_EVERY: Duration = Duration::from_secs(10);
const POLL_EVERY: Duration = Duration::from_millis(100);

/// Listing every document costs more than counting them, so the estimate is renewed less often.
const ESTIMATE_EVERY: Duration = Duration::from_secs(2);

pub(super) struct Progress {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Progress {
    pub(super) fn new(what: &'static str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent:>3}%, {eta} left");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar = ProgressBar::new(total).with_style(style).with_message(what).with_finish(ProgressFinish::AndClear);
        Self { bar, last_line: Cell::new(Instant::now()) }
    }

    pub(super) fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        if self.bar.is_hidden() && self.last_line.get().elapsed() > LINE_EVERY {
            self.last_line.set(Instant::now());
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(1).max(1);
            note(&format!("{}: {percent}%, about {} left", self.bar.message(), HumanDuration(self.bar.eta())));
        }
    }

    pub(super) fn note(&self, text: &str) {
        self.bar.suspend(|| note(text));
    }
}

/// Waits until the documents under the prefixes have their vectors, or for `patience`. Returns how many lack them.
pub async fn await_vectors(client: &Client, prefixes: &[String], patience: Option<Duration>) -> anyhow::Result<usize> {
    let (began, mut estimated) = (Instant::now(), Instant::now());
    let mut progress: Option<(Progress, u64)> = None;
    let mut moved = Instant::now();
    loop {
        let mut left = 0;
        for prefix in prefixes {
            left += client.page(prefix, "", 1).await?.unfinished as usize;
        }
        if left == 0 || patience.is_some_and(|patience| began.elapsed() > patience) {
            return Ok(left);
        }
        if progress.is_none() || estimated.elapsed() > ESTIMATE_EVERY {
            let passages = passages_left(client, prefixes).await?;
            let (bar, before) = progress.get_or_insert_with(|| (Progress::new("Embedding", passages), passages));
            bar.advance(before.saturating_sub(passages));
            if std::mem::replace(before, passages) != passages {
                moved = Instant::now();
            }
            estimated = Instant::now();
        }
        if moved.elapsed() > client.settings.upload_timeout {
            anyhow::bail!("the documents are searchable, but doc-ops makes no vectors for them; see its log");
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
}

async fn passages_left(client: &Client, prefixes: &[String]) -> anyhow::Result<u64> {
    let mut left = 0;
    for prefix in prefixes {
        let documents = client.list(prefix).await?.documents;
        left += documents
            .iter()
            .map(|document| u64::from(document.passages.saturating_sub(document.embedded)))
            .sum::<u64>();
    }
    Ok(left)
}
