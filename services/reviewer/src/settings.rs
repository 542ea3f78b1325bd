//! The `[reviewer]` settings.

use std::path::PathBuf;

use ibid_evidence::Calibration;
use ibid_proto::Failure;
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The least confidence that is answered, from 0 to 1.
    pub strictness: f32,
    /// A file that `ibid eval --fit` wrote, in place of the built-in calibration.
    pub calibration: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { strictness: 0.5, calibration: None }
    }
}

impl Settings {
    /// Models that have no calibration get the built-in one: rerankers' logits and centred cosines are alike enough for
    /// it to order answers, though not to say where the line lies.
    pub(crate) fn calibration_for(&self, models: &str) -> Result<Calibration, Failure> {
        let Some(path) = &self.calibration else {
            let built_in = Calibration::built_in();
            if built_in.models != models {
                tracing::warn!(
                    "the confidence is calibrated for other models; make a calibration with `ibid eval --fit`"
                );
            }
            return Ok(built_in);
        };
        let refuse = |cause: String| {
            let remedy = "unset `reviewer.calibration`, and make a new file with `ibid eval --fit`";
            Failure::invalid(
                "calibration",
                format!("the calibration {} cannot be used: {cause}; {remedy}", path.display()),
            )
        };
        let file = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
        let calibration = Calibration::parse(&file).map_err(refuse)?;
        if calibration.models != models {
            return Err(refuse("it was fitted for other models".to_owned()));
        }
        Ok(calibration)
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
