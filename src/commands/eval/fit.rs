//! `ibid eval --fit`: makes a calibration from the answers to the user's own questions.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ibid_evidence::{Calibration, Example, Signals};
use ibid_proto::{Reply, Status};
use serde::Serialize;

use super::judge::{Outcome, judge};
use super::report::Tally;
use super::trial::Trial;

/// Of right answers, and again of wrong ones. Fewer do not show where the line between them lies.
const FEWEST: usize = 5;
const FOLDS: usize = 10;

/// The output of `--json`.
#[derive(Serialize)]
pub struct Fitted {
    file: PathBuf,
    strictness: f32,
    /// Under the calibration in use.
    before: Tally,
    /// Each question under a fit that was made without it.
    after: Tally,
}

/// The `trials` were run at strictness 0, so they hold every draft that no rule refused.
pub fn fit(trials: &[Trial], strictness: f32, file: &Path) -> anyhow::Result<Fitted> {
    let examples: Vec<Option<Example>> = trials.iter().map(example).collect();
    let right = examples.iter().flatten().filter(|example| example.is_right).count();
    let wrong = examples.iter().flatten().count() - right;
    ensure!(
        right.min(wrong) >= FEWEST,
        "a fit needs {FEWEST} right drafts and {FEWEST} wrong ones, and these questions gave {right} and {wrong}; \
         add more, among them some that the documents do not answer"
    );
    let reviews = trials.iter().filter_map(|trial| trial.reply.review.as_ref());
    let models = reviews.map(|review| review.models.as_str()).max().unwrap_or_default();
    let without = |fold: Option<usize>| {
        let used = examples.iter().enumerate().filter(|(at, _)| Some(at % FOLDS) != fold);
        Calibration::built_in().refitted(&used.filter_map(|(_, example)| *example).collect::<Vec<_>>(), models)
    };
    let folds: Vec<Calibration> = (0..FOLDS).map(|fold| without(Some(fold))).collect();
    let tally = |confidence: &dyn Fn(usize) -> Option<f32>| {
        let outcome = |(at, trial): (usize, &Trial)| -> Outcome {
            let is_withheld = confidence(at).is_some_and(|confidence| confidence < strictness);
            if is_withheld { judge(&trial.case, &Reply::default()) } else { trial.outcome }
        };
        Tally::of(&trials.iter().enumerate().map(outcome).collect::<Vec<_>>())
    };
    let before = tally(&|at| trials[at].reply.confidence);
    let after = tally(&|at| Some(folds[at % FOLDS].confidence(&examples[at]?.signals)));
    std::fs::write(file, without(None).to_toml())
        .with_context(|| format!("cannot write {}; check `--fit`", file.display()))?;
    Ok(Fitted { file: file.to_owned(), strictness, before, after })
}

fn example(Trial { reply, outcome, .. }: &Trial) -> Option<Example> {
    let review = reply.review.as_ref().filter(|_| reply.status() == Status::Answered)?;
    let signals = Signals::by_name(|name| review.signals.get(name).copied())?;
    Some(Example { signals, is_right: *outcome == Outcome::Right })
}

impl fmt::Display for Fitted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, tally) in [("Calibration in use", &self.before), ("New one, cross-validated", &self.after)] {
            let Tally { score, right, needless_refusals, wrong, .. } = tally;
            writeln!(
                out,
                "{name}: score {score:.1}; {right} right, {wrong} wrong, {needless_refusals} needless refusals"
            )?;
        }
        write!(out, "Wrote {}. To use it, give its path as `reviewer.calibration`.", self.file.display())
    }
}
