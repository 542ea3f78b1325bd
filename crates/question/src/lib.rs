//! What a question asks for, and how much of that a text has. The generator chooses by these measures and the
//! reviewer judges by them, each on its own copy of the text.

mod asked;
mod found;
mod lexicon;
mod shape;
mod swap;
mod wanted;
mod weights;
mod wording;

pub use asked::{Asked, Term, TermKind};
pub use found::Found;
pub use swap::Swap;
pub use wanted::{Pattern, Wanted};
pub use weights::Weights;
pub use wording::{Wording, simplified};

#[cfg(test)]
mod tests;
