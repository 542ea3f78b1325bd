//! English and Chinese text: sentences, words, search terms and quantities.
//!
//! Offsets are UTF-8 bytes. Every function takes time in proportion to its input.

mod list;
mod markdown;
mod quantity;
mod script;
mod sentence;
mod word;

pub use list::WordList;
pub use markdown::{code_span, escape_markdown};
pub use quantity::{Quantity, QuantityKind, quantities};
pub use script::{Language, fold, is_han, width};
pub use sentence::sentences;
pub use word::{Word, WordKind, terms, words};

#[cfg(test)]
mod tests;
