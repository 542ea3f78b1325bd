//! Cuts a message into words and Han characters, with file names, folders and identifiers made abstract.

use ibid_language::{fold, is_han};

/// Extensions that make a word a document's name. `config.yaml` is more likely the subject of a question.
const EXTENSIONS: &str = include_str!("../data/extensions.txt");

/// The intent shows in a message's opening; this many characters of it are read.
pub const MAX_CHARACTERS: usize = 400;

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    Word(String),
    Han(char),
    Mark(char),
    File,
    Folder,
    /// A number or an identifier.
    Code,
}

pub fn tokens(text: &str) -> Vec<Token> {
    let text = fold(&text.chars().take(MAX_CHARACTERS).collect::<String>());
    let mut tokens = Vec::new();
    // Where in `tokens` the characters since the last space or opening quote begin.
    let mut unbroken = 0;
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|character| !in_run(character)).unwrap_or(rest.len());
        let (run, after) = rest.split_at(length.max(first.len_utf8()));
        rest = after;
        if length > 0 {
            let Some(token) = read_run(run) else { continue };
            // A Chinese name is dropped only if something marks its start: in 删除考勤.md, nothing does.
            if token == Token::File && unbroken > 0 {
                tokens.truncate(unbroken);
            }
            tokens.push(token);
        } else if is_han(first) {
            tokens.push(Token::Han(first));
        } else if first.is_whitespace() || "\"`“”‘《》「」".contains(first) {
            unbroken = tokens.len();
        } else if !"!。".contains(first) {
            tokens.push(Token::Mark(first));
        }
    }
    tokens
}

/// The order in `save this as notes.md: TEXT`: all up to the first colon or line end, if text follows that.
pub fn lead_in(text: &str) -> Option<&str> {
    let text = text.trim();
    let (at, mark) = text.char_indices().take(MAX_CHARACTERS).find(|(_, mark)| [':', '：', '\n'].contains(mark))?;
    let (lead, body) = text.split_at(at + mark.len_utf8());
    (!body.is_empty() && !body.starts_with("//")).then_some(lead.trim_end())
}

/// What follows the first clause, as in `hello, REST`.
pub fn after_opening(text: &str) -> Option<&str> {
    let is_break = |mark| ",.!?，。！？\n".contains(mark);
    let spaced_han = || text.split_once(' ').filter(|(opening, _)| opening.ends_with(is_han));
    let (_, rest) = text.split_once(is_break).filter(|(_, rest)| !rest.trim().is_empty()).or_else(spaced_han)?;
    rest.contains(char::is_alphanumeric).then(|| rest.trim_start_matches(is_break).trim())
}

fn in_run(character: char) -> bool {
    (character.is_alphanumeric() && !is_han(character)) || "._-/\\'’".contains(character)
}

fn read_run(run: &str) -> Option<Token> {
    let run = run.trim_end_matches(['.', '-', '\'', '’']);
    let extension = run.rsplit_once('.').map(|(_, extension)| extension);
    if extension.is_some_and(|extension| EXTENSIONS.split_whitespace().any(|known| known == extension)) {
        return Some(Token::File);
    }
    if run.ends_with('/') {
        return Some(Token::Folder);
    }
    let word: String = run.trim_start_matches(['.', '-']).chars().filter(|mark| !['\'', '’'].contains(mark)).collect();
    if word.is_empty() {
        None
    } else if word.chars().all(|character| character.is_alphabetic() || character == '-') {
        Some(Token::Word(word))
    } else {
        Some(Token::Code)
    }
}

#[cfg(test)]
mod tests {
    use super::Token::{Code, File, Folder, Han, Mark, Word};
    use super::*;

    #[test]
    fn any_file_name_gives_the_same_tokens() {
        for name in [
            "a.md",
            "HR/Leave_2026.PDF.",
            "'x-y.docx'",
            "差旅报销.md",
            "人事/2026年假期.xlsx",
            "《手册.pdf》",
            "ａ．ｍｄ",
        ] {
            assert_eq!(tokens(&format!("Drop {name}")), [Word("drop".into()), File], "{name}");
        }
    }

    #[test]
    fn a_chinese_verb_that_touches_a_name_is_kept() {
        assert_eq!(tokens("刪除a.md"), [Han('删'), Han('除'), File]);
        assert_eq!(tokens("删表.md"), [Han('删'), Han('表'), File]);
    }

    #[test]
    fn folders_and_identifiers_are_told_from_words() {
        assert_eq!(tokens("What’s hr/ INC-7 a.yaml？"), [Word("whats".into()), Folder, Code, Code, Mark('?')]);
    }

    #[test]
    fn an_opening_ends_at_punctuation_or_at_a_space_in_chinese() {
        let texts = ["Hi!! Parking, please", "你好 几点开门？", "good morning!", "thanks! 🙏"];
        assert_eq!(texts.map(after_opening), [Some("Parking, please"), Some("几点开门？"), None, None]);
    }

    #[test]
    fn a_lead_in_ends_at_the_first_colon_or_line_end() {
        assert_eq!(lead_in("save as a.md: Note: hi"), Some("save as a.md:"));
        assert_eq!(lead_in("存为 a.md\r\n正文：一"), Some("存为 a.md"));
        assert_eq!(lead_in("save as a.md: "), None);
        assert_eq!(lead_in("is https://example.com up"), None);
    }
}
