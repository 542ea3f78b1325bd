//! Says whether a reply is what a case expects.

use ibid_language::{Quantity, fold, is_han, quantities};
use ibid_proto::{Reply, Status};
use serde::Serialize;

use super::cases::Case;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Right,
    /// The documents hold no answer, and none was given.
    RightRefusal,
    NeedlessRefusal,
    Wrong,
}

pub fn judge(case: &Case, reply: &Reply) -> Outcome {
    match (reply.status() == Status::Answered, case.is_answerable()) {
        (false, false) => Outcome::RightRefusal,
        (false, true) => Outcome::NeedlessRefusal,
        (true, true) if gives_an_answer(case, reply) && cites_a_document(case, reply) => Outcome::Right,
        (true, _) => Outcome::Wrong,
    }
}

fn gives_an_answer(case: &Case, reply: &Reply) -> bool {
    let markers = (1..=reply.citations.len()).map(|number| format!("[{number}]"));
    let text = markers.fold(reply.text.clone(), |text, marker| text.replace(&marker, " ")).replace('\\', "");
    case.answers.is_empty() || case.answers.iter().any(|answer| states(&text, &answer.replace('\\', "")))
}

/// Folders may be left off the front of an expected name, since they depend on how the document was added.
fn cites_a_document(case: &Case, reply: &Reply) -> bool {
    let path = |name: &str| format!("/{}", fold(name).replace('\\', "/").trim_start_matches("./"));
    let cited = |name: &String| reply.citations.iter().any(|citation| path(&citation.document).ends_with(&path(name)));
    case.documents.is_empty() || case.documents.iter().any(cited)
}

fn states(text: &str, answer: &str) -> bool {
    let (found, wanted) = (pieces(text), pieces(answer));
    (!wanted.is_empty() && found.windows(wanted.len()).any(|run| run == wanted)) || states_amount(text, answer)
}

/// An answer that is one amount and nothing else may be spelt any way: `30 days`, `thirty days`, `三十天`.
fn states_amount(text: &str, answer: &str) -> bool {
    let [wanted] = &quantities(answer)[..] else { return false };
    // A bare 30 in the reply may count anything, so it does not give `30 days`.
    let gives = |found: &Quantity| wanted.follows_from(found) && (wanted.unit.is_none() || found.unit.is_some());
    wanted.range == (0..answer.len()) && quantities(text).iter().any(gives)
}

/// Words, whole numbers, Han characters and signs that carry meaning. Case, spacing and punctuation are dropped.
fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = fold(text).chars().collect();
    let digit_at = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(char::is_ascii_digit);
    let mut spaced = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let within_number = digit_at(at.checked_sub(1)) && digit_at(Some(at + 1));
        match character {
            '.' if within_number => spaced.push('.'),
            ',' if within_number && (1..=4).all(|ahead| digit_at(Some(at + ahead)) == (ahead < 4)) => {}
            _ if is_han(character) || "€$£¥%+".contains(character) => spaced.extend([' ', character, ' ']),
            _ if character.is_alphanumeric() => {
                // 10MB is 10 MB.
                if character.is_alphabetic() && digit_at(at.checked_sub(1)) {
                    spaced.push(' ');
                }
                spaced.push(character);
            }
            _ => spaced.push(' '),
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use ibid_proto::Citation;

    use super::*;

    fn answered(text: &str) -> Reply {
        let citations = vec![Citation { document: "hr/sick-leave.md".into(), ..Citation::default() }];
        Reply { status: Status::Answered.into(), text: text.into(), citations, ..Reply::default() }
    }

    fn expecting(answers: &[&str], documents: &[&str]) -> Case {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        Case { answers: owned(answers), documents: owned(documents), ..Case::default() }
    }

    #[test]
    fn an_answer_counts_in_any_spelling() {
        for (text, answer) in [
            ("You get **25 Days**. [1]", "25 days"),
            ("每晚 600 元。", "６００元"),
            ("在北门停车场。", "北門停車場"),
            ("Set max\\_size to 10MB.", "max_size to 10 MB"),
            ("Up to 8,000 units.", "8000"),
            ("It takes thirty days.", "30 days"),
        ] {
            assert_eq!(judge(&expecting(&["other", answer], &[]), &answered(text)), Outcome::Right, "{answer}");
        }
    }

    #[test]
    fn a_part_of_a_word_or_number_or_a_marker_is_not_the_answer() {
        for (text, answer) in [
            ("125 days", "25 days"),
            ("2.5 days", "5 days"),
            ("1,500 units", "500"),
            ("30 weeks", "30 days"),
            ("It costs $400.", "€400"),
            ("Ask the notary.", "no"),
            ("Two. [1]", "1"),
        ] {
            assert_eq!(judge(&expecting(&[answer], &[]), &answered(text)), Outcome::Wrong, "{answer}");
        }
    }

    #[test]
    fn a_document_is_known_by_the_end_of_its_path() {
        let outcome = |document| judge(&expecting(&["ten"], &[document]), &answered("Ten."));
        assert_eq!(["sick-leave.md", "HR\\Sick-Leave.md"].map(outcome), [Outcome::Right; 2]);
        assert_eq!(["leave.md", "it/sick-leave.md"].map(outcome), [Outcome::Wrong; 2]);
    }

    #[test]
    fn only_a_refusal_is_right_for_an_unanswerable_question() {
        assert_eq!(judge(&expecting(&[], &[]), &Reply::default()), Outcome::RightRefusal);
        assert_eq!(judge(&expecting(&[], &[]), &answered("Ten.")), Outcome::Wrong);
        assert_eq!(judge(&expecting(&[], &["a.md"]), &Reply::default()), Outcome::NeedlessRefusal);
    }
}
