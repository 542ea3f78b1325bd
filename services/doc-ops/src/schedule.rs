//! What one replica has in hand at one stage, and which work may overtake the queue.
//!
//! The queue is first come, first served, which shares work between replicas but not between users. So a replica also
//! remembers the jobs that it queued itself. While it is too busy to fetch more, it does some of them out of turn, and
//! their jobs find nothing left to do. No other replica knows of them, so work is seldom done twice.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;

use tokio::sync::watch;

/// Work that a document needs.
#[derive(Clone)]
pub(crate) struct Due {
    pub(crate) user: String,
    /// Bytes to parse, or passages to embed.
    pub(crate) size: u64,
}

/// The two ways past the queue. Each takes one document at a time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shortcut {
    /// Anyone's work, given up unless it is quick.
    Quick,
    /// The work of users who have no job in hand, however long it takes.
    OtherUsers,
}

#[derive(Clone, Default)]
pub(crate) struct Schedule(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The user of each job that has been fetched from the queue.
    fetched: Vec<String>,
    /// The documents that are being worked on.
    busy: HashSet<String>,
    /// For each [`Shortcut`].
    offered: [Offers; 2],
}

#[derive(Default)]
struct Offers {
    /// Sizes and names.
    by_user: BTreeMap<String, BTreeSet<(u64, String)>>,
    served_last: String,
}

/// A job in hand, until it is dropped.
pub(crate) struct Fetched(Schedule, String);

/// The sole right to work on a document, until it is dropped.
pub(crate) struct Busy(Schedule, String);

impl Schedule {
    pub(crate) fn offer(&self, name: &str, due: Due) {
        self.0.send_modify(|state| {
            for offers in &mut state.offered {
                offers.by_user.entry(due.user.clone()).or_default().insert((due.size, name.to_owned()));
            }
        });
    }

    /// Forgets the offers of work that has been done since.
    pub(crate) fn keep_offers(&self, is_due: impl Fn(&str) -> bool) {
        self.0.send_modify(|state| {
            for offers in &mut state.offered {
                offers.by_user.values_mut().for_each(|names| names.retain(|(_, name)| is_due(name)));
                offers.by_user.retain(|_, names| !names.is_empty());
            }
        });
    }

    pub(crate) fn fetched(&self, user: String) -> Fetched {
        self.0.send_modify(|state| state.fetched.push(user.clone()));
        Fetched(self.clone(), user)
    }

    /// The next document for a shortcut, once `at_once` jobs are in hand. With fewer, the queue is not holding any up.
    pub(crate) async fn next(&self, shortcut: Shortcut, at_once: usize) -> String {
        self.when(|State { fetched, offered, .. }| {
            let is_eligible = |user: &String| shortcut == Shortcut::Quick || !fetched.contains(user);
            if fetched.len() < at_once { None } else { offered[shortcut as usize].take(is_eligible) }
        })
        .await
    }

    pub(crate) fn is_busy_with(&self, name: &str) -> bool {
        self.0.borrow().busy.contains(name)
    }

    /// Waits until nothing else in this replica works on the document.
    pub(crate) async fn begin(&self, name: &str) -> Busy {
        self.when(|state| state.busy.insert(name.to_owned()).then(|| Busy(self.clone(), name.to_owned()))).await
    }

    async fn when<T>(&self, take: impl Fn(&mut State) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        loop {
            let mut taken = None;
            // Taking something gives nobody else a reason to look again.
            self.0.send_if_modified(|state| {
                taken = take(state);
                false
            });
            if let Some(taken) = taken {
                return taken;
            }
            // This cannot fail while `self` is the sender.
            let _ = changes.changed().await;
        }
    }
}

impl Offers {
    /// The smallest offer of the next user in turn.
    fn take(&mut self, is_eligible: impl Fn(&String) -> bool) -> Option<String> {
        let later = self.by_user.range::<String, _>((Bound::Excluded(&self.served_last), Bound::Unbounded));
        self.served_last = later.chain(&self.by_user).map(|(user, _)| user).find(|user| is_eligible(user))?.clone();
        let names = self.by_user.get_mut(&self.served_last)?;
        let (_, name) = names.pop_first()?;
        if names.is_empty() {
            self.by_user.remove(&self.served_last);
        }
        Some(name)
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| {
            if let Some(index) = state.fetched.iter().position(|user| *user == self.1) {
                state.fetched.swap_remove(index);
            }
        });
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| state.busy.retain(|name| *name != self.1));
    }
}
