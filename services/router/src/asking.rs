//! Tells `Should I update a.md with:` from `update a.md with:`. A new document is saved with no confirmation, so this
//! does not rest on a probability.

use ibid_language::WordList;

use crate::tokens::{Token, tokens};

const WORDS: &str = include_str!("../data/asking.txt");
static QUESTION_WORDS: WordList = WordList::new(WORDS, "question words");
static AUXILIARIES: WordList = WordList::new(WORDS, "auxiliaries");
static CHINESE: WordList = WordList::new(WORDS, "chinese");

pub fn asks(lead: &str) -> bool {
    let tokens = tokens(lead);
    let is_in = |token: &Token, list: &WordList| matches!(token, Token::Word(word) if list.contains(word));
    let is_asker = |token: &Token| matches!(token, Token::Word(word) if word == "i" || word == "we");
    let mut clauses = tokens.split(|token| matches!(token, Token::Mark(_)));
    let han: String =
        tokens.iter().map(|token| if let Token::Han(character) = token { *character } else { ' ' }).collect();
    clauses.any(|clause| clause.first().is_some_and(|first| is_in(first, &QUESTION_WORDS)))
        || tokens.windows(2).any(|pair| is_in(&pair[0], &AUXILIARIES) && is_asker(&pair[1]))
        || CHINESE.lines().flat_map(str::split_whitespace).any(|word| han.contains(word))
}
