//! When the keyword index rewrites its files.

use tantivy::index::SegmentMeta;
use tantivy::indexer::{LogMergePolicy, MergeCandidate, MergePolicy};

/// A larger segment grows no further, which bounds what one deletion makes the index rewrite.
const LARGEST_MERGED: usize = 30_000;

/// Merges small segments as usual, and rewrites every other one that has a deleted entry. Until then the entry would
/// only be marked, with its words still on disk.
#[derive(Debug)]
pub struct Purging(LogMergePolicy);

impl Default for Purging {
    fn default() -> Self {
        let mut usual = LogMergePolicy::default();
        usual.set_max_docs_before_merge(LARGEST_MERGED);
        Self(usual)
    }
}

impl MergePolicy for Purging {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let mut merges = self.0.compute_merge_candidates(segments);
        for segment in segments.iter().filter(|segment| segment.has_deletes()) {
            if !merges.iter().any(|merge| merge.0.contains(&segment.id())) {
                merges.push(MergeCandidate(vec![segment.id()]));
            }
        }
        merges
    }
}
