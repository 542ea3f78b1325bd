//! The reviewer's own words in each language, read from `data/phrases.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use ibid_evidence::{Rule, Veto};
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
    pub partial: String,
    vetoes: HashMap<Rule, String>,
    no_evidence: String,
    stale_quote: String,
    unsupported: String,
    missing_terms: String,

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

    /// The note ends with the rule's name.
    pub fn veto(&self, Veto { rule, words }: Veto) -> Finding {
        let said = self.vetoes.get(&rule).unwrap_or(&self.unsure).replace("{}", &words.join(&self.separator));
        let kind = if words.is_empty() { FindingKind::WrongKindOfAnswer } else { FindingKind::MissingTerms };
        Finding { kind: kind.into(), note: format!("{said} ({})", rule.name()), terms: words }
    }

    /// Words that the source lacks may explain a low confidence, but no search is held to them.
    pub fn doubt(&self, missing: &[String]) -> Finding {
        let mut finding = self.finding(FindingKind::Unsure);
        if !missing.is_empty() {
            finding.note =
                format!("{} {}", finding.note, self.missing_terms.replace("{}", &missing.join(&self.separator)));
        }
        finding
    }

    pub fn finding(&self, kind: FindingKind) -> Finding {
        let note = match kind {
            FindingKind::Unsure | FindingKind::MissingTerms | FindingKind::WrongKindOfAnswer => &self.unsure,
            FindingKind::NoEvidence => &self.no_evidence,

            FindingKind::StaleQuote => &self.stale_quote,
            FindingKind::Unsupported => &self.unsupported,
        };
        Finding { kind: kind.into(), note: note.clone(), terms: Vec::new() }
    }
}
