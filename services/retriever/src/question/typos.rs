//! Mends typing mistakes against the words of the documents in view.

use std::cmp::Reverse;

use ibid_language::{WordKind, words};
use ibid_proto::Failure;
use strsim::osa_distance;

use super::phrases::ASKING;
use super::{Sources, wording};

/// Shorter words are too close to one another to guess between.
const SHORTEST: usize = 4;
/// From this length a name may be mended by more than a swap of two letters.
const LONG_NAME: usize = 7;
/// From this length a word may have two mistakes.
const LONG_WORD: usize = 9;
/// Each unknown word costs a walk through part of the vocabulary.
const MOST_MENDED: usize = 6;

/// Leaves alone numbers, identifiers, acronyms, and any word that the documents, the glossary or the language has.
pub async fn mend(text: &str, sources: &Sources<'_>) -> Result<String, Failure> {
    let mut suspects = words(text);
    suspects.retain(|word| {
        let written = &text[word.range.clone()];
        let ordinary = written.is_ascii() && written.bytes().skip(1).all(|letter| letter.is_ascii_lowercase());
        word.kind == WordKind::Latin && !word.stop && ordinary && written.len() >= SHORTEST
    });
    let rarities = sources.view.rarities(suspects.iter().map(|word| word.term.clone()).collect()).await?;
    let unknown = suspects.iter().zip(rarities).filter(|(word, rarity)| {
        let typed = text[word.range.clone()].to_ascii_lowercase();
        rarity.is_none() && !sources.glossary.has_term(&word.term) && !is_real(&typed, sources)
    });
    let unknown: Vec<_> = unknown.map(|(word, _)| word).take(MOST_MENDED).collect();
    let mut mended = text.to_owned();
    for word in unknown.into_iter().rev() {
        let written = &text[word.range.clone()];
        let typed = written.to_ascii_lowercase();
        if let Some(mut meant) = nearest(&typed, wording::is_name(text, word), sources).await? {
            if written != typed {
                meant[..1].make_ascii_uppercase();
            }
            mended.replace_range(word.range.clone(), &meant);
        }
    }
    Ok(mended)
}

/// The reranker's vocabulary serves as a dictionary. It lacks many inflected forms, so those are traced back.
fn is_real(word: &str, sources: &Sources<'_>) -> bool {
    const ENDINGS: [(&str, &str); 8] =
        [("", ""), ("s", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", "")];
    let mut bases = ENDINGS.iter().filter_map(|(ending, base)| Some(format!("{}{base}", word.strip_suffix(ending)?)));
    ASKING.contains(word) || bases.any(|base| sources.reranker.is_word(&base))
}

async fn nearest(typed: &str, is_name: bool, sources: &Sources<'_>) -> Result<Option<String>, Failure> {
    let allowed = if typed.len() >= LONG_WORD && !is_name { 2 } else { 1 };
    let near = {
        let typed = typed.to_owned();
        move |word: &str| word.len().abs_diff(typed.len()) <= allowed && osa_distance(word, &typed) <= allowed
    };
    let asking = ASKING.lines().flat_map(str::split_whitespace).filter(|word| near(word) && word[..1] == typed[..1]);
    let mut candidates: Vec<_> = asking.map(|word| (word.to_owned(), usize::MAX)).collect();
    // People seldom miss the first letter, except by swapping it with the second.
    for (at, initial) in typed.chars().take(2).enumerate() {
        let spellings = sources.view.spellings(initial, near.clone()).await?;
        candidates.extend(spellings.into_iter().filter(|(word, _)| at == 0 || same_letters(word, typed)));
    }
    candidates.retain(|(word, _)| !is_name || typed.len() >= LONG_NAME || same_letters(word, typed));
    // A letter swapped, dropped or doubled is likelier than any one wrong letter.
    let best = candidates.into_iter().min_by_key(|(word, documents)| {
        let substituted = word.len() == typed.len() && !same_letters(word, typed);
        (osa_distance(word, typed), substituted, Reverse(*documents), word.clone())
    });
    Ok(best.map(|(word, _)| word))
}

fn same_letters(one: &str, other: &str) -> bool {
    let sorted = |word: &str| {
        let mut letters = word.as_bytes().to_vec();
        letters.sort_unstable();
        letters
    };
    sorted(one) == sorted(other)
}
