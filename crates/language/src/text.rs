//! A text, analysed once: its words, names, quantities and negation.

use std::sync::LazyLock;

use crate::{Pattern, Quantity, QuantityKind, Word, WordKind, fold, lexicon, quantities, terms, words};

#[derive(Default)]
pub struct Text {
    pub written: String,
    pub folded: String,
    pub words: Vec<Word>,
    pub quantities: Vec<Quantity>,
    /// The terms of the letters and digits inside identifiers: `max_size` has "max" and "size".
    pub parts: Vec<String>,
}

impl Text {
    pub fn of(text: &str) -> Self {
        let words = words(text);
        let identifiers = words.iter().filter(|word| word.kind == WordKind::Identifier);
        let parts = identifiers.filter_map(|word| text.get(word.range.clone())).flat_map(terms).collect();
        Self { written: text.to_owned(), folded: fold(text), words, quantities: quantities(text), parts }
    }

    pub fn negates(&self) -> bool {
        lexicon::negates(&self.folded)
    }

    /// The years that it names, alone or in dates. A number with a unit is none.
    pub fn years(&self) -> impl Iterator<Item = u32> {
        self.quantities.iter().filter_map(|quantity| match quantity.kind {
            QuantityKind::Date => Some((quantity.value / 1e4) as u32).filter(|year| *year > 0),
            QuantityKind::Number => {
                self.written[quantity.range.clone()].parse().ok().filter(|year| (1000..2100).contains(year))
            }
            _ => None,
        })
    }

    /// The words that carry meaning and are no part of a quantity.
    pub fn content(&self) -> impl Iterator<Item = &Word> {
        let counted = |word: &Word| self.quantities.iter().any(|quantity| quantity.range.contains(&word.range.start));
        self.words.iter().filter(move |word| !word.stop && word.kind != WordKind::Number && !counted(word))
    }

    /// The word as it is written.
    pub fn spelling(&self, word: &Word) -> &str {
        self.written.get(word.range.clone()).unwrap_or_default()
    }

    pub fn is_name(&self, word: &Word) -> bool {
        is_name(&self.written, word)
    }

    /// The content words that follow one another with nothing between but a space, or the "is" of a passive.
    pub fn pairs(&self) -> impl Iterator<Item = (&Word, &Word)> {
        let content = self.words.iter().filter(|word| !word.stop);
        content.clone().zip(content.skip(1)).filter(|(first, second)| {
            let between = self.written.get(first.range.end..second.range.start).unwrap_or_default();
            matches!(between, "" | " " | "-" | " is " | " are ")
        })
    }
}

/// Whether a word of the text is an identifier, or has a capital that its place does not explain.
pub fn is_name(text: &str, word: &Word) -> bool {
    let (before, written) = (text[..word.range.start].trim_end_matches(' '), &text[word.range.clone()]);
    let opens = before.chars().next_back().is_none_or(|before| ".?!:\n\"“(-–|*".contains(before));
    let has_capital = written.chars().skip(usize::from(opens)).any(char::is_uppercase);
    !word.stop
        && (has_capital || written.contains(|c: char| c.is_ascii_digit() || c == '_') && word.kind != WordKind::Number)
}

/// The clauses of a sentence. No quantity is cut, so `1,000` and `May 1, 2026` stay whole.
pub fn clauses(text: &str) -> Vec<&str> {
    static BREAK: LazyLock<Pattern> =
        LazyLock::new(|| Pattern::any_of([r"[,;()—]", r" \| ", " (?:and|but|while|whereas) "]));
    let amounts = quantities(text);
    let (mut clauses, mut from) = (Vec::new(), 0);
    for at in BREAK.find_all(text) {
        if !amounts.iter().any(|amount| amount.range.contains(&at.start)) {
            clauses.push(&text[from..at.start]);
            from = at.end;
        }
    }
    clauses.push(&text[from..]);
    clauses.into_iter().map(str::trim).filter(|clause| clause.contains(char::is_alphanumeric)).collect()
}
