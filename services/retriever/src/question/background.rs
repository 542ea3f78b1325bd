//! Tells the question from what the asker told before or after it: a situation, a pasted log.

use ibid_language::{Word, WordKind, columns, has_question_mark, is_worded_as_question, sentences, terms, words};
use ibid_proto::Failure;

use super::parts::plain;
use crate::index::View;

/// In columns. More than this drowns the question in the models' eyes.
const ROOM: usize = 300;

/// The sentences that ask, and the others. A message in which none asks is all question.
pub fn separate(message: &str) -> (String, Vec<&str>) {
    let all: Vec<&str> = sentences(message).into_iter().map(|range| &message[range]).collect();
    let is_open = |sentence: &str| !sentence.ends_with(['.', '。', '!', '！']) || Some(&sentence) == all.last();
    let asks = |sentence: &&str| match all.iter().any(|any| has_question_mark(any)) {
        true => has_question_mark(sentence),
        false => is_open(sentence) && is_worded_as_question(sentence),
    };
    let (asking, mut others): (Vec<&str>, Vec<&str>) = all.iter().copied().partition(asks);
    if asking.is_empty() {
        return (message.to_owned(), Vec::new());
    }
    // A greeting or thanks tells nothing.
    others.retain(|sentence| !terms(sentence).is_empty() && plain(&format!("{sentence} ?x")) != "?x");
    (asking.join(" "), others)
}

/// What a pasted log comes down to: the code in it that the documents know and that is rarest there. The log's lines
/// are then dropped from what was `told`, since their times and addresses mean nothing to the models.
pub async fn take_code(told: &mut Vec<&str>, view: &View) -> Result<Option<String>, Failure> {
    let is_log =
        |line: &&str| !line.ends_with(['.', '。', '!', '！']) && line.contains(|letter: char| letter.is_ascii_digit());
    let log = told.iter().copied().filter(is_log).collect::<Vec<_>>().join("\n");
    let is_code = |word: &Word| word.kind == WordKind::Identifier && word.term.starts_with(char::is_alphabetic);
    let codes: Vec<Word> = words(&log).into_iter().filter(is_code).collect();
    let rarities = view.rarities(codes.iter().map(|code| code.term.clone()).collect()).await?;
    let known = codes.iter().zip(rarities).filter_map(|(code, rarity)| Some((code, rarity?)));
    let Some((code, _)) = known.max_by(|one, other| one.1.total_cmp(&other.1)) else { return Ok(None) };
    told.retain(|line| !is_log(line));
    Ok(Some(log[code.range.clone()].to_owned()))
}

/// As many of the sentences as there is room for, in their order. Those with most of the documents' words are kept.
pub async fn shorten(told: &[&str], view: &View) -> Result<String, Failure> {
    let mut rated = Vec::new();
    for (at, sentence) in told.iter().enumerate() {
        let known: f32 = view.rarities(terms(sentence)).await?.into_iter().flatten().sum();
        rated.push((known / (columns(sentence) as f32).sqrt(), at));
    }
    rated.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut kept, mut used) = (Vec::new(), 0);
    for (known, at) in rated {
        if kept.is_empty() || known > 0.0 && used + columns(told[at]) <= ROOM {
            used += columns(told[at]);
            kept.push(at);
        }
    }
    kept.sort_unstable();
    Ok(kept.into_iter().map(|at| told[at]).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_question_is_told_from_its_background() {
        for (message, question, told) in [
            ("My van broke down. Who pays for towing? Thanks!", "Who pays for towing?", vec!["My van broke down."]),
            ("Hello! When is lunch?", "When is lunch?", vec![]),
            ("my van broke down\nwho pays for towing", "who pays for towing", vec!["my van broke down"]),
            ("What does this mean?\n\n09:14 error E-7", "What does this mean?", vec!["09:14 error E-7"]),
            ("车在高速上坏了。拖车费谁出？", "拖车费谁出？", vec!["车在高速上坏了。"]),
            ("My van broke down. It is on the motorway.", "My van broke down. It is on the motorway.", vec![]),
        ] {
            assert_eq!(separate(message), (question.to_owned(), told));
        }
    }
}
