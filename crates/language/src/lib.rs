//! English and Chinese text: sentences, clauses, words, names, negation, questions and quantities.
//!
//! Offsets are UTF-8 bytes. Every function takes time in proportion to its input.

pub mod lexicon;
mod list;
mod markdown;
mod pattern;
mod quantity;
mod question;
mod script;
mod sentence;
mod text;
mod word;

pub use list::WordList;
pub use markdown::{code_span, escape_markdown};
pub use pattern::Pattern;
pub use quantity::{Quantity, QuantityKind, quantities};
pub use question::{AUXILIARY, INTERROGATIVE, has_question_mark, is_worded_as_question};
pub use script::{Language, columns, fold, is_han, simplified, width};
pub use sentence::sentences;
pub use text::{Text, clauses, is_name};
pub use word::{Word, WordKind, is_numbered_label, terms, words};

#[cfg(test)]
mod tests;
