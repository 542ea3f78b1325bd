//! A text, analysed once so that many terms can be looked for in it.

use ibid_language::{Quantity, Word, WordKind, fold, is_han, quantities, words};

use crate::wanted::negates;

#[derive(Default)]
pub struct Wording {
    pub(crate) text: String,
    pub(crate) folded: String,
    pub(crate) words: Vec<Word>,
    /// The terms of the letters and digits inside identifiers: `max_size` has "max" and "size".
    pub(crate) parts: Vec<String>,
    pub(crate) quantities: Vec<Quantity>,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let all = words(text);
        let identifiers = all.iter().filter(|word| word.kind == WordKind::Identifier);
        let parts =
            identifiers.filter_map(|word| text.get(word.range.clone())).flat_map(ibid_language::terms).collect();
        Self { text: text.to_owned(), folded: fold(text), words: all, parts, quantities: quantities(text) }
    }

    pub fn folded(&self) -> &str {
        &self.folded
    }

    pub fn negates(&self) -> bool {
        negates(&self.folded)
    }

    pub fn has_year(&self) -> bool {
        self.folded.split(|letter: char| !letter.is_ascii_digit()).any(is_year)
    }

    /// The words that carry meaning and are no part of a quantity.
    pub fn content(&self) -> impl Iterator<Item = &Word> {
        let counted = |word: &Word| self.quantities.iter().any(|quantity| quantity.range.contains(&word.range.start));
        self.words.iter().filter(move |word| !word.stop && word.kind != WordKind::Number && !counted(word))
    }

    /// The word as it is written.
    pub fn spelling(&self, word: &Word) -> &str {
        self.text.get(word.range.clone()).unwrap_or_default()
    }

    /// Whether the word has a capital that its place in the sentence does not explain.
    pub fn is_name(&self, word: &Word) -> bool {
        let before = self.text.get(..word.range.start).unwrap_or_default().trim_end();
        let opens = before.is_empty() || before.ends_with(['.', '?', '!']);
        self.spelling(word).chars().skip(usize::from(opens)).any(char::is_uppercase)
    }

    /// The content words that follow one another with nothing between but a space, or the "is" of a passive.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&Word, &Word)> {
        let content = self.words.iter().filter(|word| !word.stop);
        content.clone().zip(content.skip(1)).filter(|(first, second)| {
            let between = self.text.get(first.range.end..second.range.start).unwrap_or_default();
            matches!(between, "" | " " | "-" | " is " | " are ")
        })
    }
}

/// A year of the kind that dates a rule or a figure.
pub(crate) fn is_year(digits: &str) -> bool {
    digits.parse().is_ok_and(|year: u32| (1990..2100).contains(&year))
}

/// The text with only its traditional characters changed. The models match a word poorly across the two scripts.
pub fn simplified(text: &str) -> String {
    let mut simplified = String::with_capacity(text.len());
    for piece in text.split_inclusive(|character| !is_han(character)) {
        let han = piece.trim_end_matches(|character| !is_han(character));
        simplified.extend([fold(han).as_str(), &piece[han.len()..]]);
    }
    simplified
}
