//! Whether a sentence follows from its sources.
