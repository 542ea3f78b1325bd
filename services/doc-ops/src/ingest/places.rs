//! Shares the parser's workers between slow files and quick ones, and between users.
//!
//! Only reading a file shows that it is slow: a PDF may be text or a scan. So one worker is kept for short tries. A file
//! that outlasts its try gives that worker up, and starts again on one of the others.

use std::pin::pin;
use std::time::Duration;

use ibid_actor::Turns;

/// How often a file whose try is over looks whether another wants its worker.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(super) struct Places {
    long: Turns,
    short: Turns,
}

impl Places {
    pub(super) fn new(workers: usize) -> Self {
        Self { long: Turns::new(workers.saturating_sub(1).max(1), 0), short: Turns::new(1, 0) }
    }

    /// Runs `read` to its end, starting it twice at most. `is_slow` completes once its try is over.
    pub(super) async fn run<T, F: Future<Output = T>>(
        &self,
        user: &str,
        size: u64,
        read: impl Fn() -> F,
        is_slow: impl Future<Output = ()>,
    ) -> T {
        // In order of arrival, or a user's small files could keep their large one out for good.
        let mut long = pin!(self.long.take(user, 0));
        let short = tokio::select! {
            biased;
            _long = &mut long => return read().await,
            short = self.short.take(user, size) => short,
        };
        let must_make_way = async {
            is_slow.await;
            while !self.short.is_wanted() {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let mut reading = Box::pin(read());
        tokio::select! {
            outcome = &mut reading => return outcome,
            _long = &mut long => {
                drop(short);
                return reading.await;
            }
            () = must_make_way => drop((reading, short)),
        }
        let _long = long.await;
        read().await
    }

    /// Gives `read` only its try.
    pub(super) async fn try_briefly<T>(
        &self,
        user: &str,
        size: u64,
        read: impl Future<Output = T>,
        is_slow: impl Future<Output = ()>,
    ) -> Option<T> {
        let _short = self.short.take(user, size).await;
        tokio::select! {
            outcome = read => Some(outcome),
            () = is_slow => None,
        }
    }
}
