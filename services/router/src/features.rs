//! What the classifier sees of a message's wording: hashed words, pairs and character runs, and its shape.

use ibid_proto::Intent;

use crate::tokens::Token;

/// A hash that names the feature, and its value.
pub type Feature = (u32, f32);

/// The length of each group of features as a vector, so that a long message weighs no more than a short one.
const WORDS: f32 = 1.0;
const SPELLING: f32 = 0.6;
/// The value of each feature of the shape.
const SHAPE: f32 = 0.35;

/// `familiar` says whether one of the [`terms`] occurs in its intent's phrases. Small talk and orders use few words,
/// while questions can be about anything, so strange words point to a question even on a subject that no phrase has.
pub fn features(tokens: &[Token], familiar: impl Fn(u32) -> bool) -> Vec<Feature> {
    let names: Vec<String> = tokens.iter().map(name).collect();
    let bounded: Vec<&str> = ["^"].into_iter().chain(names.iter().map(String::as_str)).chain(["$"]).collect();
    let words = names.iter().map(|name| hash(&["word", name])).chain(bounded.windows(2).map(hash));

    let mut features = Vec::new();
    add_group(&mut features, words.collect(), WORDS);
    add_group(&mut features, spelling(tokens), SPELLING);
    features.extend(shape(tokens, familiar).iter().map(|name| (hash(&["shape", name]), SHAPE)));
    features
}

/// The hashes of a message's words and Han characters, as entries in one intent's vocabulary.
pub fn terms(tokens: &[Token], intent: Intent) -> Vec<u32> {
    // Han characters that run into an extension may be a file's name, which says nothing about the intent.
    let in_name = |at| tokens.iter().skip(at).find(|token| !matches!(token, Token::Han(_))) == Some(&Token::File);
    let terms = tokens.iter().enumerate().filter(|&(at, token)| match token {
        Token::Word(_) => true,
        Token::Han(_) => !in_name(at),
        _ => false,
    });
    distinct(terms.map(|(_, token)| hash(&[intent.as_str_name(), &name(token)])).collect())
}

fn name(token: &Token) -> String {
    match token {
        Token::Word(word) => word.clone(),
        Token::Han(character) | Token::Mark(character) => character.to_string(),
        Token::File => "<file>".into(),
        Token::Folder => "<folder>".into(),
        Token::Code => "<code>".into(),
    }
}

/// Runs of four letters, which carry over to other forms of a word and to typos, and of three Han characters.
fn spelling(tokens: &[Token]) -> Vec<u32> {
    let mut runs = Vec::new();
    for token in tokens {
        if let Token::Word(word) = token {
            let letters: Vec<char> = format!("<{word}>").chars().collect();
            runs.extend(letters.windows(4).map(|run| hash(&["run", &String::from_iter(run)])));
        }
    }
    for run in tokens.windows(3) {
        if let [Token::Han(a), Token::Han(b), Token::Han(c)] = run {
            runs.push(hash(&["run", &String::from_iter([a, b, c])]));
        }
    }
    runs
}

fn shape(tokens: &[Token], familiar: impl Fn(u32) -> bool) -> Vec<String> {
    let mut shape = vec!["any".to_owned()];
    for intent in [Intent::DocMgmt, Intent::Chat] {
        let terms = terms(tokens, intent);
        let strange = terms.iter().filter(|&&term| !familiar(term)).count();
        let thirds = 3 * strange / terms.len().max(1);
        shape.extend((1..=strange.min(4)).map(|count| format!("{count} strange to {intent:?}")));
        shape.extend((1..=thirds).map(|count| format!("{count}/3 strange to {intent:?}")));
    }
    shape.extend([8, 14, 24].iter().filter(|&&length| tokens.len() > length).map(|length| format!("over {length}")));
    shape.extend([Token::File, Token::Folder, Token::Code].iter().filter(|kind| tokens.contains(kind)).map(name));
    shape
}

fn add_group(features: &mut Vec<Feature>, hashes: Vec<u32>, length: f32) {
    let hashes = distinct(hashes);
    let value = length / (hashes.len() as f32).sqrt();
    features.extend(hashes.into_iter().map(|hash| (hash, value)));
}

pub fn distinct(mut hashes: Vec<u32>) -> Vec<u32> {
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// FNV-1a. The standard library's hash may change between releases, and these hashes are stored.
fn hash(parts: &[&str]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
