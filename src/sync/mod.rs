//! Bringing the documents in line with files and folders on disk.

mod progress;
mod report;
mod source;
mod syncer;
mod walk;
mod watch;

pub use progress::await_vectors;
pub use report::Report;
pub use source::Source;
pub use syncer::Syncer;
pub use watch::Watcher;
