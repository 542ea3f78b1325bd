//! What a question asks for, and how much of that a text has. The generator chooses by these measures and the
//! reviewer judges by them, each on its own copy of the text.

mod asked;
mod found;
mod swap;
mod wanted;
mod wording;

pub use asked::{Asked, Term, TermKind};
pub use found::Found;
pub use swap::Swap;
pub use wanted::{Pattern, Wanted};
pub use wording::Wording;

#[cfg(test)]
mod tests;
