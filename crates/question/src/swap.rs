//! Notices a true statement about something else: "Basic plan" where the question says "Pro plan".

use ibid_language::{Word, WordKind, is_han};

use crate::{Asked, Found, Term, TermKind, Wording};

/// A term of the question in whose place the text has another word.
pub struct Swap<'a> {
    pub term: &'a Term,
    /// The term with the word that it qualifies, as the terms of both.
    phrase: (&'a str, &'a str),
}

impl Swap<'_> {
    /// Whether the text speaks of the very thing that was asked about, which shows that the documents tell the two
    /// apart and that the words are no synonyms.
    pub fn is_named_in(&self, text: &Wording) -> bool {
        let (first, second) = self.phrase;
        text.pairs().any(|(one, other)| one.term == first && other.term == second)
            || (first.starts_with(is_han) && text.folded.contains(&format!("{first}{second}")))
    }
}

impl Asked {
    /// The terms that `found` lacks and that `text` replaces.
    pub fn swaps<'a>(&'a self, text: &Wording, found: &'a Found) -> Vec<Swap<'a>> {
        self.missing(found).filter_map(|term| Some(Swap { term, phrase: self.replaced(term, text)? })).collect()
    }

    fn replaced<'a>(&'a self, term: &'a Term, text: &Wording) -> Option<(&'a str, &'a str)> {
        let is_number = |word: &Word| word.kind == WordKind::Number;
        let stands_in = |word: &Word| !self.has(word) && is_number(word) == (term.kind == TermKind::Number);
        let beside = self.wording.pairs().find(|(first, second)| {
            text.pairs().any(|(one, other)| {
                let qualifier = first.term == term.term && other.term == second.term && stands_in(one);
                // What follows its noun tells things apart only as a name or number: "Room 12", "Project Heron".
                let label = second.term == term.term && one.term == first.term && stands_in(other);
                qualifier || (label && term.kind != TermKind::Plain && (is_number(other) || text.is_name(other)))
            })
        });
        let phrase = beside.map(|(first, second)| (first.term.as_str(), second.term.as_str()));
        // A Chinese compound ends in what it is a kind of: 年假 and 病假 are both leave.
        let head = term.term.chars().skip(1).last().filter(|last| is_han(*last));
        let sibling =
            |head: char| text.content().any(|word| word.term.chars().skip(1).last() == Some(head) && !self.has(word));
        phrase.or_else(|| head.is_some_and(sibling).then_some((term.term.as_str(), "")))
    }
}
