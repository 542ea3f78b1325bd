//! The operator's rules: what to mask, what to block, what to append.
