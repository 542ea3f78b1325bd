//! The fitted weights that turn a claim's signals into a decision. `fit.py` writes them.

use std::collections::BTreeMap;

use ibid_language::WordList;

pub(crate) type Signals = BTreeMap<&'static str, f32>;

/// Which signals can be had for a claim. Each has its own weights.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Route {
    English,
    Chinese,
    Translated,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::English => "english",
            Self::Chinese => "chinese",
            Self::Translated => "translated",
        }
    }

    /// Above zero for a claim that is supported.
    pub fn score(self, signals: &Signals) -> f32 {
        let weights = WordList::new(include_str!("../data/weights.txt"), self.name());
        let term = |line: &str| {
            let (name, weight) = line.split_once(' ')?;
            Some(weight.parse::<f32>().ok()? * if name == "bias" { 1.0 } else { *signals.get(name)? })
        };
        weights.lines().filter_map(term).sum()
    }
}
