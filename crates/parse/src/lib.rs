//! Turns a file's bytes into pages, blocks and passages.
