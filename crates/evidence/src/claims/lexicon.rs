//! The words that negate, oblige, bound or exclude each other, read from the data files.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ibid_language::lexicon::{EXEMPT, FORBIDDEN, NEGATION, NOT_NEGATION};
use ibid_language::{WordKind, WordList, is_han, words};

const MARKERS: &str = include_str!("../../data/markers.txt");
pub(crate) static SYMMETRIC: WordList = WordList::new(MARKERS, "symmetric");
pub(crate) static PARTIES: WordList = WordList::new(MARKERS, "parties");
pub(crate) static YES: WordList = WordList::new(MARKERS, "yes");
pub(crate) static NO: WordList = WordList::new(MARKERS, "no");
pub(crate) static AFTER_NUMBERS: WordList = WordList::new(MARKERS, "after numbers");
pub(crate) static COUNTERS: WordList = WordList::new(MARKERS, "counters");
pub(crate) static TITLES: WordList = WordList::new(MARKERS, "titles");

static CONNECTIVES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    WordList::new(MARKERS, "connectives").lines().flat_map(keys).map(|key| key.replace(' ', "")).collect()
});

pub(crate) fn is_connective(term: &str) -> bool {
    CONNECTIVES.contains(term)
}

/// The most tokens in a phrase of the data files.
pub(crate) const LONGEST_PHRASE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Force {
    Must,
    Should,
    May,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bound {
    Lower,
    Upper,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Marker {
    Mood { negates: bool, force: Option<Force> },
    BeforeNumber(Bound),
    AfterNumber(Bound),
    Plain,
}

/// A meaning: which line of `senses.txt`, and which part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sense {
    pub line: usize,
    pub part: usize,
}

/// Phrases by their tokens, joined with spaces. Markers go by spelling, as "optional" and "option" have one stem;
/// senses go by term.
pub(crate) type Phrases<T> = HashMap<String, T>;

pub(crate) static MARKER_PHRASES: LazyLock<Phrases<Marker>> = LazyLock::new(|| {
    let mood = |negates, force| Marker::Mood { negates, force };
    let sections = [
        ("must", mood(false, Some(Force::Must))),
        ("should", mood(false, Some(Force::Should))),
        ("may", mood(false, Some(Force::May))),
        ("at least", Marker::BeforeNumber(Bound::Lower)),
        ("at most", Marker::BeforeNumber(Bound::Upper)),
        ("or more", Marker::AfterNumber(Bound::Lower)),
        ("or less", Marker::AfterNumber(Bound::Upper)),
    ];
    let mut phrases = Phrases::new();
    for (section, marker) in sections {
        phrases.extend(WordList::new(MARKERS, section).lines().flat_map(spellings).map(|key| (key, marker)));
    }
    let negations = [
        (&NEGATION, mood(true, None)),
        (&FORBIDDEN, mood(true, Some(Force::May))),
        (&EXEMPT, mood(true, Some(Force::Must))),
        (&NOT_NEGATION, Marker::Plain),
    ];
    for (list, marker) in negations {
        phrases.extend(list.lines().flat_map(spellings).map(|key| (key, marker)));
    }
    phrases
});

/// Words that set a limit outright (true), or may imply one.
pub(crate) static LIMIT_PHRASES: LazyLock<Phrases<bool>> = LazyLock::new(|| {
    let phrases =
        |section, outright| WordList::new(MARKERS, section).lines().flat_map(spellings).map(move |key| (key, outright));
    phrases("limits", true).chain(phrases("like limits", false)).collect()
});

pub(crate) static SENSE_PHRASES: LazyLock<Phrases<Sense>> = LazyLock::new(|| {
    let mut phrases = Phrases::new();
    for (line, text) in WordList::new(include_str!("../../data/senses.txt"), "senses").lines().enumerate() {
        for (part, text) in text.split('|').enumerate() {
            phrases.extend(keys(text).map(|key| (key, Sense { line, part })));
        }
    }
    phrases
});

fn spellings(line: &str) -> impl Iterator<Item = String> {
    line.split_whitespace()
        .map(|phrase| phrase.split('_').flat_map(|word| word.split_inclusive(is_han)).collect::<Vec<_>>().join(" "))
}

fn keys(line: &str) -> impl Iterator<Item = String> {
    line.split_whitespace().map(|phrase| {
        let terms = words(&phrase.replace('_', " ")).into_iter().flat_map(|word| match word.kind {
            WordKind::Han => word.term.chars().map(String::from).collect(),
            _ => vec![word.term],
        });
        terms.collect::<Vec<_>>().join(" ")
    })
}
