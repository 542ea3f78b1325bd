//! Which documents exist, in which version, and where their text and vectors are.
//!
//! Bytes go to a blob, are *accepted*, parsed, *committed*, and then get vectors. Each step is a compare-and-swap on
//! the name's one record, made by a [`Writer`]. Everyone else reads through a [`Catalog`].

mod catalog;
mod damage;
mod mirror;
mod name;
mod notice;
mod passage;
mod record;
mod restores;
mod stored;
#[cfg(test)]
mod tests;
mod vectors;
mod writer;

pub use catalog::Catalog;
pub use damage::{damaged, or_stand_in};
pub use name::DocumentName;
pub use notice::{Notice, Notices};
pub use passage::{passage_text, title_of};
pub use record::{blobs_of, describe, exists, is_narrower};
pub use restores::Restores;
pub use vectors::{push_vector, vector_key, vector_rows};
pub use writer::Writer;

/// The bucket that holds the records.
pub const BUCKET: &str = "catalog";
