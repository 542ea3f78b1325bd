//! Whether a sentence asks something.

use std::sync::LazyLock;

use crate::list::WORDS;
use crate::{Pattern, WordList, words};

/// Question words, such as "how many" and 哪.
pub static INTERROGATIVE: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::any_of(WordList::new(WORDS, "interrogative").lines()));
/// The verbs that open an English question to which the answer is yes or no.
pub static AUXILIARY: LazyLock<Pattern> = LazyLock::new(|| Pattern::any_of(WordList::new(WORDS, "auxiliary").lines()));

pub fn has_question_mark(text: &str) -> bool {
    text.trim_end().ends_with(['?', '？'])
}

/// Whether the words alone make a question. English puts the asking word first, perhaps after a preposition or an
/// opening phrase; Chinese puts it anywhere.
pub fn is_worded_as_question(text: &str) -> bool {
    let opens = |clause: &str| {
        let asking = INTERROGATIVE.find(clause).is_some_and(|word| {
            !clause[word.clone()].is_ascii() || words(&clause[..word.start]).iter().all(|word| word.stop)
        });
        asking || AUXILIARY.find(clause).is_some_and(|word| word.start == 0)
    };
    text.split([',', '.']).any(|clause| opens(clause.trim_start()))
}
