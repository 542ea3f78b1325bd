//! Light words, near synonyms and opposites, read from `data/words.txt`.

use std::collections::HashSet;
use std::sync::LazyLock;

use ibid_language::{WordList, is_han, words};

use crate::Wording;

const FILE: &str = include_str!("../data/words.txt");

/// The terms of a word or a few.
pub(crate) struct Phrase(Vec<String>);

static LIGHT: LazyLock<HashSet<String>> = LazyLock::new(|| terms("light"));
static GROUPS: LazyLock<HashSet<String>> = LazyLock::new(|| terms("groups"));
static AKIN: LazyLock<Vec<Vec<Phrase>>> = LazyLock::new(|| WordList::new(FILE, "akin").lines().map(phrases).collect());
static OPPOSED: LazyLock<Vec<[Vec<Phrase>; 2]>> = LazyLock::new(|| {
    let sides = WordList::new(FILE, "opposed").lines().filter_map(|line| line.split_once('/'));
    sides.flat_map(|(one, other)| [[one, other].map(phrases), [other, one].map(phrases)]).collect()
});

fn terms(section: &'static str) -> HashSet<String> {
    WordList::new(FILE, section).lines().flat_map(phrases).flat_map(|phrase| phrase.0).collect()
}

fn phrases(line: &str) -> Vec<Phrase> {
    let terms = |written: &str| match written.starts_with(is_han) {
        true => vec![written.to_owned()],
        false => words(&written.replace('_', " ")).into_iter().map(|word| word.term).collect(),
    };
    line.split_whitespace().map(|written| Phrase(terms(written))).collect()
}

impl Phrase {
    fn is(&self, term: &str) -> bool {
        self.0 == [term]
    }

    pub fn is_in(&self, text: &Wording) -> bool {
        match self.0.as_slice() {
            [] => false,
            [term] if term.starts_with(is_han) => text.folded.contains(term),
            terms => text.words.windows(terms.len()).any(|run| run.iter().map(|word| &word.term).eq(terms)),
        }
    }
}

pub(crate) fn is_light(term: &str) -> bool {
    LIGHT.contains(term)
}

/// The stemmer makes "intern" of "internal" and "international" too, so the spelling decides.
pub(crate) fn is_group(term: &str, spelling: &str) -> bool {
    GROUPS.contains(term) && !spelling.to_lowercase().starts_with("interna")
}

pub(crate) fn akin_to(term: &str) -> Vec<&'static Phrase> {
    AKIN.iter().filter(|group| group.iter().any(|phrase| phrase.is(term))).flatten().collect()
}

/// Whether the question takes one side of a pair of opposites and the text only the other.
pub(crate) fn are_opposed(question: &Wording, text: &Wording) -> bool {
    let has = |side: &[Phrase], wording: &Wording| side.iter().any(|phrase| phrase.is_in(wording));
    OPPOSED
        .iter()
        .any(|[one, other]| has(one, question) && !has(other, question) && has(other, text) && !has(one, text))
}
