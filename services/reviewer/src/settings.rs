//! The `[reviewer]` settings.

use ibid_proto::Failure;
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The least confidence that is answered, from 0 to 1.
    pub strictness: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { strictness: 0.5 }
    }
}

pub(crate) fn valid_strictness(strictness: f32) -> Result<f32, Failure> {
    if (0.0..=1.0).contains(&strictness) {
        return Ok(strictness);
    }
    let message =
        format!("strictness is {strictness}; give a number from 0 (answer whenever possible) to 1 (hardly ever)");
    Err(Failure::invalid("invalid_strictness", message))
}
