//! The reviewer's own words in each language, read from `data/phrases.toml`.

use std::sync::LazyLock;

use ibid_language::Language;
use ibid_proto::{Finding, FindingKind};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Phrases {
    pub refusal: String,
    pub closest: String,
    pub unanswered_part: String,
    pub conflict: String,
    pub alternatives: String,
    pub separator: String,
    pub blocked: String,
    no_evidence: String,
    stale_quote: String,
    unsupported: String,
    missing_terms: String,
    wrong_kind: String,
    unsure: String,
}

#[derive(Deserialize)]
struct Languages {
    english: Phrases,
    chinese: Phrases,
}

static PHRASES: LazyLock<Languages> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/phrases.toml")).expect("phrases.toml is checked by the tests")
});

impl Phrases {
    /// In the language of the user's words.
    pub fn for_asker(text: &str) -> &'static Self {
        match Language::of(text) {
            Language::English => &PHRASES.english,
            Language::Chinese => &PHRASES.chinese,
        }
    }

    pub fn finding(&self, kind: FindingKind, terms: Vec<String>) -> Finding {
        let note = match kind {
            FindingKind::Unsure => &self.unsure,
            FindingKind::NoEvidence => &self.no_evidence,
            FindingKind::MissingTerms => &self.missing_terms,
            FindingKind::WrongKindOfAnswer => &self.wrong_kind,
            FindingKind::StaleQuote => &self.stale_quote,
            FindingKind::Unsupported => &self.unsupported,
        };
        Finding { kind: kind.into(), note: note.replace("{}", &terms.join(&self.separator)), terms }
    }
}
