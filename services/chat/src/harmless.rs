//! Keeps those of a model's sentences that cannot state a fact, because they have only the words of small talk.

use std::collections::HashSet;
use std::sync::LazyLock;

use ibid_language::{WordKind, WordList, fold, is_han, sentences, words};

const LISTS: &str = include_str!("../data/small_talk.txt");
static OPENERS: WordList = WordList::new(LISTS, "openers");
static STATING: WordList = WordList::new(LISTS, "stating");
static MODALS: WordList = WordList::new(LISTS, "modals");
static OFFERS: WordList = WordList::new(LISTS, "offers");
static SET_PHRASES: WordList = WordList::new(LISTS, "set phrases");
static ACTS: WordList = WordList::new(LISTS, "acts");
static TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| WordList::new(LISTS, "words").lines().flat_map(words).map(|word| word.term).collect());
static CHARACTERS: LazyLock<HashSet<char>> =
    LazyLock::new(|| WordList::new(LISTS, "characters").lines().flat_map(str::chars).collect());

const MOST_SENTENCES: usize = 3;
const PUNCTUATION: &str = " ,.!?'’—-，。！？、～";

/// Empty if none is harmless. What is kept has no markup. `heard` is the user's message, whose names may be said back.
pub fn harmless(reply: &str, heard: &str) -> String {
    // Emoji and the like say nothing, and need not cost a sentence.
    let reply: String =
        reply.chars().filter(|character| *character < '\u{1F000}' && *character != '\u{FE0F}').collect();
    let all = sentences(&reply).into_iter().map(|range| &reply[range]);
    let kept: Vec<&str> = all.filter(|sentence| is_harmless(sentence, heard)).take(MOST_SENTENCES).collect();
    kept.join(if reply.contains(is_han) { "" } else { " " })
}

fn is_harmless(sentence: &str, heard: &str) -> bool {
    // "It is." or "You can." would answer whatever the user had slipped in.
    let has_content = words(sentence).iter().any(|word| !word.stop) || sentence.ends_with(['?', '？']);
    has_content
        && sentence.starts_with(char::is_alphabetic)
        && sentence.chars().all(|character| character.is_alphabetic() || PUNCTUATION.contains(character))
        && sentence.split([',', '—', '，']).all(|clause| is_small_talk(&fold(clause.trim()), &fold(heard)))
}

fn is_small_talk(clause: &str, heard: &str) -> bool {
    let clause = &SET_PHRASES.lines().fold(clause.to_owned(), |clause, phrase| clause.replace(phrase, ""));
    let all = words(clause);
    let spelling = |word: &ibid_language::Word| &clause[word.range.clone()];
    let strange: Vec<&str> = all
        .iter()
        .filter(|word| match word.kind {
            WordKind::Han => !spelling(word).chars().all(|character| CHARACTERS.contains(&character)),
            _ => !word.stop && !TERMS.contains(&word.term),
        })
        .map(spelling)
        .collect();
    let has = |list: &WordList| {
        let mut characters = clause.chars().filter(|character| is_han(*character));
        all.iter().any(|word| list.contains(spelling(word))) || characters.any(|one| list.contains(&one.to_string()))
    };
    let opens = all.first().is_some_and(|first| OPENERS.contains(spelling(first)))
        || OPENERS
            .lines()
            .flat_map(str::split_whitespace)
            .any(|opener| !opener.is_ascii() && clause.starts_with(opener));
    match strange[..] {
        [] => !has(&MODALS) || has(&OFFERS) || clause.ends_with('?'),
        [word] => (opens || all.len() <= 2 && heard.contains(word)) && !has(&STATING) && !has(&ACTS),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_talk_is_kept() {
        for reply in [
            "Good morning, Maria! How are you? What can I look up for you today?",
            "You're very welcome. Feel free to ask if you need anything else.",
            "I'm doing well, thanks for asking. Enjoy your holiday!",
            "早上好！很高兴见到你。有什么想查的吗？",
            "不客气，有问题随时问我。",
        ] {
            assert_eq!(harmless(&format!("{reply} 😊"), "Morning, Maria here"), reply);
        }
    }

    #[test]
    fn whatever_could_state_a_fact_is_dropped() {
        for fact in [
            "Employees get 25 days of leave [1].",
            "You get thirty days.",
            "The office is closed today.",
            "Hello, parking is free.",
            "I think lunch is good.",
            "I can confirm that contractors qualify.",
            "I deleted it.",
            "Yes, you can.",
            "It is.",
            "No problem, you can have the day.",
            "Take the day.",
            "今天不用来。",
            "See example.com for help.",
            "Look [here](x).",
            "公司今天放假。",
            "年假有五天。",
            "我已删除文档。",
        ] {
            assert_eq!(harmless(&format!("Hello!\n{fact}"), "hi, is parking free? lunch?"), "Hello!", "{fact}");
        }
    }
}
