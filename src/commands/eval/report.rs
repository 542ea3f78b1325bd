//! The figures of a run, and the cases behind them. Its fields are the output of `--json`.

use ibid_proto::Reply;
use serde::Serialize;

use super::cases::Case;
use super::judge::Outcome;
use super::trial::Trial;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub tally: Tally,
    pub min_score: Option<f64>,
    pub passed: bool,
    pub by_strictness: Vec<Level>,
    pub cases: Vec<Judged>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Tally {
    pub questions: usize,
    pub right: usize,
    pub right_refusals: usize,
    pub needless_refusals: usize,
    pub wrong: usize,
    /// From -100 to 100, to one decimal. A wrong answer costs a point, since it is worse than none.
    pub score: f64,
}

#[derive(Serialize)]
pub struct Level {
    pub strictness: f32,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub case: Case,
    pub outcome: Outcome,
    pub reply: Reply,
}

impl Report {
    /// `levels` are those at which the trials were run.
    pub fn new(trials: Vec<Trial>, levels: &[f32], min_score: Option<f64>) -> Self {
        let at_level = |(at, &strictness)| {
            let outcomes: Vec<_> = trials.iter().filter_map(|trial| trial.by_level.get(at)).copied().collect();
            Level { strictness, tally: Tally::of(&outcomes) }
        };
        let by_strictness = levels.iter().enumerate().map(at_level).collect();
        let tally = Tally::of(&trials.iter().map(|trial| trial.outcome).collect::<Vec<_>>());
        let cases = trials.into_iter().map(|Trial { case, outcome, reply, .. }| Judged { case, outcome, reply });
        let passed = min_score.is_none_or(|least| tally.score >= least);
        Self { tally, min_score, passed, by_strictness, cases: cases.collect() }
    }
}

impl Tally {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let count = |kind| outcomes.iter().filter(|&&outcome| outcome == kind).count();
        let [right, right_refusals, needless_refusals, wrong] =
            [Outcome::Right, Outcome::RightRefusal, Outcome::NeedlessRefusal, Outcome::Wrong].map(count);
        let points = (right + right_refusals) as f64 - wrong as f64;
        let score = (1000.0 * points / outcomes.len().max(1) as f64).round() / 10.0;
        Self { questions: outcomes.len(), right, right_refusals, needless_refusals, wrong, score }
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::{NeedlessRefusal, Right, RightRefusal, Wrong};
    use super::*;

    fn report(min_score: Option<f64>) -> Report {
        let trial = |outcome| Trial { case: Case::default(), reply: Reply::default(), outcome, by_level: vec![Wrong] };
        Report::new(
            [Right, Right, Right, RightRefusal, NeedlessRefusal, NeedlessRefusal, Wrong].map(trial).into(),
            &[0.2],
            min_score,
        )
    }

    #[test]
    fn a_wrong_answer_costs_a_point_and_a_needless_refusal_earns_none() {
        let report = report(None);
        let expected = Tally { questions: 7, right: 3, right_refusals: 1, needless_refusals: 2, wrong: 1, score: 42.9 };
        assert_eq!(report.tally, expected);
        assert_eq!(report.by_strictness[0].tally.score, -100.0);
    }

    #[test]
    fn a_run_passes_at_the_score_that_it_prints() {
        assert_eq!([None, Some(42.9), Some(43.0)].map(|least| report(least).passed), [true, true, false]);
    }
}
