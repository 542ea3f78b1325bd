//! Phrase files: a `[label]` line, then one example a line.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ibid_language::fold;

use crate::label::{LABELS, Label};

const BUILT_IN: [(&str, &str); 3] = [
    ("questions.txt", include_str!("../data/questions.txt")),
    ("orders.txt", include_str!("../data/orders.txt")),
    ("chat.txt", include_str!("../data/chat.txt")),
];

/// Each phrase is embedded before the router is ready, so the file's size bounds the first start.
const MAX_BYTES: u64 = 512 * 1024;

#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    pub text: String,
    pub label: Label,
    /// It comes from the operator's file.
    pub added: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the router's phrase file {file}: {cause}; check the setting `router.phrases`")]
    Unreadable { file: String, cause: std::io::Error },
    #[error("the router's phrase file {0} is over {max} KiB; keep a few varied phrases of each kind", max = MAX_BYTES / 1024)]
    TooLarge(String),
    #[error("the router's phrase file {0} holds no phrase; write a label such as [kb_query], then one phrase a line")]
    Empty(String),
    #[error("the router's phrase file {file}, line {line}: {fault}")]
    Line { file: String, line: usize, fault: Fault },
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("this is not UTF-8; save the file as UTF-8")]
    Encoding,
    #[error("[{0}] is not a label; use one of {all}", all = LABELS.map(Label::name).join(", "))]
    UnknownLabel(String),
    #[error("this phrase has no label; put a line such as [kb_query] above it")]
    Unlabelled,
    #[error("line {0} gives the same phrase another label; remove one of the two")]
    Contradiction(usize),
}

/// The built-in phrases and the operator's. Where both have a phrase, the operator's label holds.
pub fn load(added: Option<&Path>) -> Result<Vec<Phrase>, Error> {
    let mut phrases = Vec::new();
    for (file, text) in BUILT_IN {
        phrases.extend(parse(file, text, false)?);
    }
    if let Some(path) = added {
        let file = path.display().to_string();
        let added = parse(&file, &read(path, &file)?, true)?;
        let relabelled: HashSet<String> = added.iter().map(|phrase| fold(&phrase.text)).collect();
        phrases.retain(|phrase| !relabelled.contains(&fold(&phrase.text)));
        phrases.extend(added);
    }
    Ok(phrases)
}

fn read(path: &Path, file: &str) -> Result<String, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Unreadable { file: file.to_owned(), cause })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::TooLarge(file.to_owned()));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        let line = 1 + valid.filter(|&&byte| byte == b'\n').count();
        Error::Line { file: file.to_owned(), line, fault: Fault::Encoding }
    })
}

fn parse(file: &str, text: &str, added: bool) -> Result<Vec<Phrase>, Error> {
    let mut phrases = Vec::new();
    let mut current = None;
    let mut seen = HashMap::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
        let at = |fault| Error::Line { file: file.to_owned(), line, fault };
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        if let Some(name) = heading(text) {
            let known = LABELS.into_iter().find(|label| label.name().eq_ignore_ascii_case(name));
            current = Some(known.ok_or_else(|| at(Fault::UnknownLabel(name.to_owned())))?);
            continue;
        }
        let label = current.ok_or_else(|| at(Fault::Unlabelled))?;
        match seen.insert(fold(text), (label, line)) {
            None => phrases.push(Phrase { text: text.to_owned(), label, added }),
            Some((other, earlier)) if other != label => return Err(at(Fault::Contradiction(earlier))),
            Some(_) => {}
        }
    }
    if phrases.is_empty() { Err(Error::Empty(file.to_owned())) } else { Ok(phrases) }
}

/// The name in a line such as `[chat.thanks]`, which a comment may follow.
fn heading(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    (rest.is_empty() || rest.trim_start().starts_with('#')).then_some(name.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Vec<Phrase>, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        load(Some(file.path()))
    }

    #[test]
    fn the_built_in_phrases_cover_each_label_in_both_languages_and_never_repeat() {
        let phrases = load(None).unwrap();
        for label in LABELS {
            let (chinese, english): (Vec<_>, Vec<_>) = phrases
                .iter()
                .filter(|phrase| phrase.label == label)
                .partition(|phrase| phrase.text.chars().any(ibid_language::is_han));
            assert!(chinese.len() >= 5 && english.len() >= 5, "{label:?}");
        }
        let mut seen = HashSet::new();
        for phrase in &phrases {
            assert!(seen.insert(fold(&phrase.text)), "{phrase:?}");
        }
    }

    #[test]
    fn an_operators_label_replaces_the_built_in_one() {
        let phrases =
            load_bytes("\u{feff}# ours\r\n[ KB_query ] # a product\r\n\r\n  HELP \r\n[urgent] call\r\n").unwrap();
        let found: Vec<_> = phrases.iter().filter(|phrase| phrase.text.eq_ignore_ascii_case("help")).collect();
        assert_eq!(found, [&Phrase { text: "HELP".into(), label: Label::Question, added: true }]);
        assert_eq!(phrases.last().unwrap().text, "[urgent] call");
    }

    #[test]
    fn a_bad_file_is_refused_with_its_line_and_a_remedy() {
        let cases: [(&[u8], &str); 6] = [
            (b"\nhello", "line 2: this phrase has no label"),
            (b"[chat]\nhello", "line 1: [chat] is not a label; use one of kb_query, doc_mgmt.list,"),
            (b"[kb_query]\nPing\n[chat.other]\nping", "line 4: line 2 gives the same phrase another label"),
            (b"[kb_query]\n\xc4\xe3\xba\xc3", "line 2: this is not UTF-8"),
            (b"[kb_query]\n", "holds no phrase"),
            (&[b'a'; 600_000], "is over 512 KiB"),
        ];
        for (bytes, expected) in cases {
            let message = load_bytes(bytes).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        assert!(load(Some(Path::new("missing.txt"))).unwrap_err().to_string().contains("missing.txt"));
    }
}
