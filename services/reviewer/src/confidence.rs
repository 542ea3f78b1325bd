//! Weighs the signals into the chance that an answer is right. `tools/fit_confidence.py` writes the weights.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ibid_question::Weights;

/// Answers of each kind have evidence of their own, and weights to match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// A long English paragraph in which the reader looked for the answer. It was trained on such.
    Paragraph,
    /// A short paragraph or a list item that it looked into.
    Note,
    /// English prose that was not put to it.
    English,
    ChineseParagraph,
    ChineseNote,
    /// A table row or code, in the question's language.
    Table,
    /// The source is in the other language.
    Cross,
}

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| Weights::built_in(include_str!("../data/confidence.toml")));

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Paragraph => "paragraph",
            Self::Note => "note",
            Self::English => "english",
            Self::ChineseParagraph => "chinese_paragraph",
            Self::ChineseNote => "chinese_note",
            Self::Table => "table",
            Self::Cross => "cross",
        }
    }

    /// A signal that was not measured counts as 0.
    pub fn confidence(self, signals: &BTreeMap<String, f32>) -> f32 {
        let signals = signals.iter().map(|(name, value)| (name.as_str(), *value));
        let odds = WEIGHTS.weigh(self.name(), signals.chain([("bias", 1.0)]));
        1.0 / (1.0 + (-odds).exp())
    }
}
