//! A document's name, checked once.

use std::fmt;

use ibid_proto::{Failure, FailureKind};
use unicode_normalization::UnicodeNormalization;

const MAX_BYTES: usize = 1024;

/// Parts separated by `/`, in Unicode's composed form, so that `café.md` from macOS and from Linux are one name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocumentName(String);

impl DocumentName {
    pub fn new(name: &str) -> Result<Self, Failure> {
        let name = Self::prefix(name);
        let fault = if name.is_empty() {
            "is empty"
        } else if name.len() > MAX_BYTES {
            "is longer than 1024 bytes"
        } else if name.chars().any(char::is_control) {
            "holds a control character"
        } else if name.split('/').any(|part| matches!(part.trim(), "" | "." | "..")) {
            "has a part that is empty, `.` or `..`"
        } else {
            return Ok(Self(name));
        };
        Err(Failure::invalid("invalid_name", format!("the document name {fault}; use one like `handbook/leave.md`")))
    }

    /// The beginning of a name, in the form that names are compared in.
    pub fn prefix(text: &str) -> String {
        text.nfc().collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn not_found(&self) -> Failure {
        let message = format!("there is no document named `{self}`; list the documents to see their names");
        Failure::new(FailureKind::NotFound, "not_found", message)
    }

    /// The refusal of an upload over a document that the caller may not read.
    pub fn not_writable(&self) -> Failure {
        let message = format!("you cannot store a document as `{self}`; choose another name");
        Failure::new(FailureKind::NotFound, "not_found", message)
    }
}

impl fmt::Display for DocumentName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::DocumentName;

    #[test]
    fn ordinary_names_pass_and_path_tricks_do_not() {
        for name in ["a.md", "人事/报销 制度.TXT", "a*b>c?.md", ".profile", "a..b"] {
            assert_eq!(DocumentName::new(name).unwrap().as_str(), name);
        }
        for name in ["", " ", "/a", "a/", "a//b", "../a", "a/./b", "a\nb", "a\0", &"x".repeat(1025)] {
            assert_eq!(DocumentName::new(name).unwrap_err().code, "invalid_name", "{name:?}");
        }
    }

    #[test]
    fn composed_and_decomposed_accents_are_one_name() {
        assert_eq!(DocumentName::new("cafe\u{301}.md").unwrap(), DocumentName::new("caf\u{e9}.md").unwrap());
    }
}
