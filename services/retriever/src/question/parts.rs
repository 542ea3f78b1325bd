//! Takes the courtesies off a message and cuts it into its questions.

use std::sync::LazyLock;

use ibid_language::{Language, fold, has_question_mark, is_worded_as_question, words};
use regex::Regex;

use super::phrases::{COURTESY, ELLIPSIS, INTERROGATIVE, JOINT, TELLING};
use super::phrasing::Phrasing;

/// Each part costs a search of its own. What follows the last stays with it.
pub const MOST_PARTS: usize = 3;
const MOST_COURTESIES: usize = 6;

/// The message without greetings, thanks and "could you tell me". One that is nothing else is left as it is.
pub fn plain(message: &str) -> String {
    let mut text = message.split_whitespace().collect::<Vec<_>>().join(" ");
    for _ in 0..MOST_COURTESIES {
        match COURTESY.strip(&text) {
            Some(rest) if !words(&rest).is_empty() => text = rest.trim_start_matches([',', ':', ' ']).to_owned(),
            _ => break,
        }
    }
    if let Some(telling) = TELLING.find(&text) {
        let asks = INTERROGATIVE.find(text[telling.end..].trim_start()).is_some_and(|word| word.start == 0);
        text =
            if asks { text[telling.end..].trim_start().to_owned() } else { format!("What is{}", &text[telling.end..]) };
    }
    text
}

pub fn split(text: &str) -> Vec<String> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for joint in JOINT.find_all(text) {
        let (left, right) = (&text[start..joint.start], &text[joint.end..]);
        let marked = has_question_mark(left);
        if parts.len() + 1 == MOST_PARTS || !(marked || is_worded_as_question(left)) || !asks(right) {
            continue;
        }
        let has_subject = |text: &str| words(text).iter().any(|word| !word.stop);
        if !has_subject(left) {
            // "When and where is lunch served?" asks two things of one statement.
            let shared = INTERROGATIVE.find(right).filter(|word| word.start == 0 && !marked && left.is_ascii());
            if let Some(word) = shared {
                parts.push(format!("{left}{}", &right[word.end..]));
                start = joint.end;
            }
        } else if marked || !continues_clause(left, right) {
            parts.push(if marked { left.to_owned() } else { format!("{left}{}", question_mark(left)) });
            start = joint.end;
        }
    }
    parts.push(text[start..].to_owned());
    parts
}

/// The same question for each of two things: "Compare the cap in Paris and Oslo", or 甲和乙的价格分别是多少.
pub fn for_each(text: &str) -> Option<Vec<String>> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)^compare (.+ (?:in|for|at|of)) (.+?) (?:and|with|vs\.?) (.+?)[.?]*$",
            "^(.+?)([和与與])(.+?)(?:分[别別]|各自)(.+)$",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    if let Some((_, [thing, one, other])) = PATTERNS[0].captures(text).map(|groups| groups.extract()) {
        return Some([one, other].map(|each| format!("What is {thing} {each}?")).into());
    }
    let (_, [one, joint, other, asked]) = PATTERNS[1].captures(text)?.extract();
    // 和 is also part of words, such as 共和国.
    words(text).iter().find(|word| word.range == (one.len()..one.len() + joint.len()))?;
    let (other, shared) = other.split_at(other.rfind('的').filter(|_| !one.contains('的')).unwrap_or(other.len()));
    Some([one, other].map(|each| format!("{each}{shared}{asked}")).into())
}

pub fn question_mark(text: &str) -> char {
    if Language::of(text) == Language::Chinese { '？' } else { '?' }
}

fn asks(text: &str) -> bool {
    // In Chinese the next clause must itself ask, or a comma inside one question would cut it.
    let clause = text.split(['，', '?', '？']).next().unwrap_or(text);
    // A bare "and where?" has nothing to be searched for by.
    (is_worded_as_question(clause) || ELLIPSIS.is_in(text)) && !Phrasing::new(text).phrases().is_empty()
}

/// In "the rule which covers trains and which managers approve", the second "which" begins no question.
fn continues_clause(left: &str, right: &str) -> bool {
    let Some(opening) = INTERROGATIVE.find(right).filter(|word| word.start == 0 && right[word.clone()].is_ascii())
    else {
        return false;
    };
    let opening = fold(&right[opening]);
    INTERROGATIVE.find_all(left).into_iter().skip(1).any(|word| fold(&left[word]) == opening)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn courtesies_are_dropped_and_the_question_is_kept() {
        for (message, question) in [
            ("Hi there! Could you please tell me when the gym opens? Thanks!", "when the gym opens?"),
            ("ok thanks, who signs contracts, please?", "who signs contracts?"),
            ("Hello World is printed by which sample?", "Hello World is printed by which sample?"),
            ("Tell me about the bike scheme", "What is the bike scheme"),
            ("您好，請問健身房幾點開門？謝謝", "健身房幾點開門？"),
            ("Tell me about how the gym is booked", "how the gym is booked"),
            ("That sounds good. Who signs contracts?", "Who signs contracts?"),
            ("Hello!", "Hello!"),
        ] {
            assert_eq!(plain(message), question);
        }
    }

    #[test]
    fn two_questions_are_cut_apart() {
        for (message, parts) in [
            ("Who signs contracts and where are they kept?", ["Who signs contracts?", "where are they kept?"]),
            ("Is the gym free? Also, can guests come?", ["Is the gym free?", "can guests come?"]),
            ("When and where is the audit held?", ["When is the audit held?", "where is the audit held?"]),
            ("健身房几点开门，班车在哪里等？", ["健身房几点开门？", "班车在哪里等？"]),
        ] {
            assert_eq!(split(message), parts);
        }
    }

    #[test]
    fn a_question_about_two_things_is_asked_of_each() {
        let compared = for_each("Compare the hotel cap in Paris and Oslo.").unwrap();
        assert_eq!(compared, ["What is the hotel cap in Paris?", "What is the hotel cap in Oslo?"]);
        assert_eq!(
            for_each("苏州和西安的班车分别几点发车？").unwrap(),
            ["苏州的班车几点发车？", "西安的班车几点发车？"]
        );
        assert_eq!(for_each("共和国的城市分别叫什么？"), None);
    }

    #[test]
    fn one_question_stays_whole() {
        for message in [
            "What are the terms and conditions?",
            "What is the rule which covers trains and which managers apply?",
            "I lost my pass and where do I get one?",
            "如果丢了门卡，应该找谁？",
            "What? Where is the gym?",
            "When is the audit held and where?",
        ] {
            assert_eq!(split(message), [message]);
        }
    }
}
