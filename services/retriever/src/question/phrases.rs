//! The patterns and word lists of `data/phrases.txt`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use ibid_language::{WordList, fold, words};
use regex::Regex;

const PHRASES: &str = include_str!("../../data/phrases.txt");

pub static COURTESY: Pattern = Pattern::new("courtesy");
pub static TELLING: Pattern = Pattern::new("telling");
pub static INTERROGATIVE: Pattern = Pattern::new("interrogative");
pub static AUXILIARY: Pattern = Pattern::new("auxiliary");
pub static JOINT: Pattern = Pattern::new("joint");
pub static COMPARISON: Pattern = Pattern::new("comparison");
pub static MEASURE: Pattern = Pattern::new("measure");
pub static ELLIPSIS: Pattern = Pattern::new("ellipsis");
pub static CONDITION: Pattern = Pattern::new("condition");
pub static DEFINITION: Pattern = Pattern::new("definition");
pub static PRONOUN: Pattern = Pattern::new("pronoun");
pub static EMPTY_PRONOUN: Pattern = Pattern::new("empty pronoun");
pub static POINTING: Pattern = Pattern::new("pointing");
pub static CLAUSE_BREAK: Pattern = Pattern::new("clause break");
pub static SUMMARY: Pattern = Pattern::new("summary");
pub static CONTENTS: Pattern = Pattern::new("contents");
pub static ABOUT: Pattern = Pattern::new("about");
pub static BEFORE_FILE: Pattern = Pattern::new("before file");
pub static AFTER_FILE: Pattern = Pattern::new("after file");
pub static DELETE_ORDER: Pattern = Pattern::new("delete order");
pub static LIST_ORDER: Pattern = Pattern::new("list order");

pub static IDLE: WordList = WordList::new(PHRASES, "idle");
pub static DOCUMENT: WordList = WordList::new(PHRASES, "document");
pub static DOER: WordList = WordList::new(PHRASES, "doer");
pub static HELPER: WordList = WordList::new(PHRASES, "helper");
pub static PARTICIPLE: WordList = WordList::new(PHRASES, "participle");
pub static PEOPLE: WordList = WordList::new(PHRASES, "people");
pub static PLACE: WordList = WordList::new(PHRASES, "place");
pub static CONFUSED: WordList = WordList::new(PHRASES, "confused");
pub static ASKING: WordList = WordList::new(PHRASES, "asking");

/// Groups of terms that may stand for one another.
pub static ALIKE: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    static GROUPS: WordList = WordList::new(PHRASES, "alike");
    GROUPS.lines().map(|line| words(line).into_iter().map(|word| word.term).collect()).collect()
});

/// Matches folded text, and answers with ranges of the text as it was written.
pub struct Pattern {
    lines: WordList,
    regex: OnceLock<Regex>,
}

impl Pattern {
    const fn new(section: &'static str) -> Self {
        Self { lines: WordList::new(PHRASES, section), regex: OnceLock::new() }
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            // To a Unicode word boundary, Chinese and the Latin word beside it would be one word.
            let source = self.lines.lines().collect::<Vec<_>>().join("|").replace(r"\b", r"(?-u:\b)");
            Regex::new(&source).expect("the built-in phrases are valid, as a test checks")
        })
    }

    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, character) in text.char_indices() {
            folded.push_str(&fold(character.encode_utf8(&mut [0; 4])));
            origins.resize(folded.len(), at);
        }
        origins.push(text.len());
        let counted = self.regex().captures_iter(&folded).filter_map(|groups| groups.iter().flatten().last());
        counted.map(|found| origins[found.start()]..origins[found.end()]).collect()
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.find_all(text).into_iter().next()
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// The text less every match, or `None` if there is none.
    pub fn strip(&self, text: &str) -> Option<String> {
        let found = self.find_all(text);
        let mut rest = text.to_owned();
        found.iter().rev().for_each(|range| rest.replace_range(range.clone(), ""));
        (!found.is_empty()).then(|| rest.trim().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_needs_some_text() {
        let wording = [&COURTESY, &TELLING, &INTERROGATIVE, &AUXILIARY, &JOINT, &ELLIPSIS, &CLAUSE_BREAK];
        let references = [&PRONOUN, &EMPTY_PRONOUN, &POINTING, &COMPARISON, &MEASURE, &CONDITION, &DEFINITION];
        let files = [&SUMMARY, &CONTENTS, &ABOUT, &BEFORE_FILE, &AFTER_FILE, &DELETE_ORDER, &LIST_ORDER];
        for pattern in wording.into_iter().chain(references).chain(files) {
            assert!(!pattern.is_in(""), "{}", pattern.regex());
        }
    }
}
