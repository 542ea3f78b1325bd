//! Weighs the signals into the chance that an answer is right. `tools/fit_confidence.py` writes the weights.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

/// Answers of each kind have evidence of their own, and weights to match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    English,
    Chinese,
    /// A table row or code, in the question's language.
    Table,
    /// The source is in the other language.
    Cross,
}

static WEIGHTS: LazyLock<HashMap<String, BTreeMap<String, f32>>> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/confidence.toml")).expect("confidence.toml is checked by the tests")
});

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::English => "english",
            Self::Chinese => "chinese",
            Self::Table => "table",
            Self::Cross => "cross",
        }
    }

    /// A signal that was not measured counts as 0.
    pub fn confidence(self, signals: &BTreeMap<String, f32>) -> f32 {
        let value = |name: &String| if name == "bias" { 1.0 } else { signals.get(name).copied().unwrap_or(0.0) };
        let odds: f32 = WEIGHTS[self.name()].iter().map(|(name, weight)| weight * value(name)).sum();
        1.0 / (1.0 + (-odds).exp())
    }
}
