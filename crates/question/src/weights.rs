//! Fitted weights for named signals.

use std::collections::HashMap;

/// The tables of a weights file that `tools/` wrote.
pub struct Weights(HashMap<String, HashMap<String, f32>>);

impl Weights {
    /// For a file that is compiled in, and that its crate's tests therefore check.
    pub fn built_in(file: &str) -> Self {
        Self(toml::from_str(file).expect("a weights file is tables of numbers"))
    }

    /// The weighted sum. A signal that the table does not name counts for nothing.
    pub fn weigh<'a>(&self, table: &str, signals: impl IntoIterator<Item = (&'a str, f32)>) -> f32 {
        let Some(weights) = self.0.get(table) else { return 0.0 };
        signals.into_iter().filter_map(|(name, value)| Some(weights.get(name)? * value)).sum()
    }
}
