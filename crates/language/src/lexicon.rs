//! What words mean, read from `data/lexicon.txt`: negations, light words, people, synonyms, spellings and opposites.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::{Pattern, Text, WordList, is_han, words};

const FILE: &str = include_str!("../data/lexicon.txt");

pub static NEGATION: WordList = WordList::new(FILE, "negation");
/// Negations of "may".
pub static FORBIDDEN: WordList = WordList::new(FILE, "forbidden");
/// Negations of "must".
pub static EXEMPT: WordList = WordList::new(FILE, "exempt");
/// Words that only look like negations, as 无线 does.
pub static NOT_NEGATION: WordList = WordList::new(FILE, "plain");

static LIGHT: LazyLock<HashSet<String>> = LazyLock::new(|| terms("light"));
static PEOPLE: LazyLock<HashSet<String>> = LazyLock::new(|| terms("people"));
static OUTSIDERS: LazyLock<HashSet<String>> = LazyLock::new(|| terms("outsiders"));
static SYNONYMS: LazyLock<Vec<Vec<Phrase>>> =
    LazyLock::new(|| WordList::new(FILE, "synonyms").lines().map(phrases).collect());
static OPPOSED: LazyLock<Vec<[Vec<Phrase>; 2]>> = LazyLock::new(|| {
    let sides = WordList::new(FILE, "opposed").lines().filter_map(|line| line.split_once('/'));
    sides.flat_map(|(one, other)| [[one, other].map(phrases), [other, one].map(phrases)]).collect()
});
static NEGATIONS_AND_LOOKALIKES: LazyLock<Pattern> = LazyLock::new(|| {
    let lines = [&NEGATION, &FORBIDDEN, &EXEMPT, &NOT_NEGATION].into_iter().flat_map(WordList::lines);
    let mut all: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    all.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
    let bounded = |phrase: &str| if phrase.is_ascii() { format!(r"\b{phrase}\b") } else { phrase.to_owned() };
    Pattern::any_of(all.into_iter().map(|phrase| bounded(phrase).replace('_', " ")))
});

/// The terms of a word or a few.
pub struct Phrase(Vec<String>);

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
    /// Its term, if it is one word.
    pub fn term(&self) -> Option<&str> {
        self.0.first().filter(|_| self.0.len() == 1).map(String::as_str)
    }

    pub fn is_in(&self, text: &Text) -> bool {
        match self.0.as_slice() {
            [] => false,
            [term] if term.starts_with(is_han) => text.folded.contains(term),
            terms => text.words.windows(terms.len()).any(|run| run.iter().map(|word| &word.term).eq(terms)),
        }
    }
}

pub(crate) fn negates(folded: &str) -> bool {
    NEGATIONS_AND_LOOKALIKES.matches(folded).any(|found| !NOT_NEGATION.contains(&found.replace(' ', "_")))
}

/// Whether a term only shapes a question, as "need" and "exactly" do.
pub fn is_light(term: &str) -> bool {
    LIGHT.contains(term)
}

pub fn names_people(term: &str) -> bool {
    PEOPLE.contains(term) || OUTSIDERS.contains(term)
}

/// Whether a word names people to whom the staff's rules may not apply. The stemmer makes "intern" of "internal" and
/// "international" too, so the spelling decides.
pub fn names_outsiders(term: &str, spelling: &str) -> bool {
    OUTSIDERS.contains(term) && !spelling.to_lowercase().starts_with("interna")
}

/// What can stand for a term, other than itself.
pub fn synonyms(term: &str) -> Vec<&'static Phrase> {
    let is_own = |phrase: &Phrase| phrase.term() == Some(term);
    SYNONYMS.iter().filter(|group| group.iter().any(is_own)).flatten().filter(|phrase| !is_own(phrase)).collect()
}

/// How the other side of the Atlantic might spell a word in lower case. Most of the guesses are no words at all.
pub fn other_spellings(word: &str) -> Vec<String> {
    /// Shorter words with such an ending are other words: "four", "tour", "rise".
    const SHORTEST_STEM: usize = 3;
    let endings = WordList::new(FILE, "spellings").lines().flat_map(str::split_whitespace);
    let pairs = endings.filter_map(|pair| pair.split_once('/')).flat_map(|(one, other)| [(one, other), (other, one)]);
    let respelled = pairs.filter_map(|(ending, other)| {
        // A final "e" is dropped before "-ing".
        let (ending, other) = ending.strip_suffix('e').zip(other.strip_suffix('e')).unwrap_or((ending, other));
        let at = word.rfind(ending).filter(|at| *at >= SHORTEST_STEM)?;
        Some(format!("{}{other}{}", &word[..at], &word[at + ending.len()..]))
    });
    respelled.collect()
}

/// Whether the question takes one side of a pair of opposites and the text only the other.
pub fn are_opposed(question: &Text, text: &Text) -> bool {
    let has = |side: &[Phrase], text: &Text| side.iter().any(|phrase| phrase.is_in(text));
    OPPOSED
        .iter()
        .any(|[one, other]| has(one, question) && !has(other, question) && has(other, text) && !has(one, text))
}
