//! Tests through the public interface, on files that they write themselves.

mod files;
mod prose;
mod scans;
mod tables;
mod writer;
