//! What a sync did.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::output::counted;

/// The summary names no more types of skipped file than this.
const MOST_TYPES: usize = 8;

#[derive(Default, Serialize)]
pub struct Report {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub removed: usize,
    /// Files of a type that ibid does not read.
    pub skipped: usize,
    /// Their extensions, so that the user can tell whether any matter.
    #[serde(skip)]
    pub(super) skipped_types: BTreeSet<String>,
    pub failed: Vec<Failed>,
    /// Failures that an earlier pass has reported, of files that have not changed since.
    #[serde(skip)]
    pub failed_before: usize,
}

#[derive(Serialize)]
pub struct Failed {
    pub name: String,
    pub error: String,
}

impl Report {
    pub fn changed(&self) -> bool {
        self.added + self.updated + self.removed + self.failed.len() > 0
    }

    pub fn summary(&self) -> String {
        let counts = [
            (self.added, "added"),
            (self.updated, "updated"),
            (self.unchanged, "unchanged"),
            (self.removed, "removed"),
            (self.failed.len() + self.failed_before, "failed"),
        ];
        let parts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        let mut summary =
            if parts.is_empty() { "No documents.".to_owned() } else { format!("Documents: {}.", parts.join(", ")) };
        if self.skipped > 0 {
            let mut types: Vec<&str> = self.skipped_types.iter().map(String::as_str).take(MOST_TYPES).collect();
            types.extend((self.skipped_types.len() > MOST_TYPES).then_some("..."));
            let (files, types) = (counted(self.skipped, "file"), types.join(", "));
            summary += &format!(" Skipped {files} of a type that ibid does not read ({types}).");
        }
        summary
    }
}
