//! One side's view of a negotiation: what a package of terms is worth to it, and what it offers and accepts when.

use std::collections::BTreeMap;

use serde::Deserialize;

const MAX_PACKAGES: usize = 20_000;
const MAX_ROUNDS: u32 = 20;
/// Offered at once, all of about the same worth to their maker.
const MENU: usize = 3;
/// Sums of fractions that are equal on paper differ by less.
const ROUNDING: f64 = 1e-9;

/// A value for each issue.
pub(super) type Package = BTreeMap<String, f64>;

/// What both sides know.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    pub subject: String,
    pub rounds: u32,
    pub issues: BTreeMap<String, Issue>,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    /// The distance between the values that can be agreed.
    step: f64,
    /// The value that each side would like best, by role.
    #[serde(flatten)]
    best: BTreeMap<String, f64>,
}

/// What only one side knows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Interests {
    weights: BTreeMap<String, f64>,
    /// The least utility, from 0 to 1, that is better than no deal.
    reservation: f64,
}

pub(super) struct Side {
    scales: Vec<Scale>,
    reservation: f64,
    rounds: u32,
}

struct Scale {
    issue: String,
    best: f64,
    worst: f64,
    steps: usize,
    /// They add up to 1.
    weight: f64,
}

impl Side {
    /// No error repeats a private number.
    pub(super) fn new(table: &Table, own: &Interests, role: &str, other: &str) -> Result<Self, String> {
        let total: f64 = own.weights.values().sum();
        if !own.weights.keys().eq(table.issues.keys())
            || own.weights.values().any(|weight| *weight < 0.0)
            || total <= 0.0
        {
            return Err(format!("`{role}.weights` needs a weight of 0 or more for each issue, and for nothing else"));
        }
        if !(0.0..=1.0).contains(&own.reservation) || !(1..=MAX_ROUNDS).contains(&table.rounds) {
            return Err(format!("`{role}.reservation` must be from 0 to 1, and `rounds` from 1 to {MAX_ROUNDS}"));
        }
        let scale = |((name, issue), weight): ((&String, &Issue), &f64)| {
            let ends = issue.best.get(role).zip(issue.best.get(other));
            let (&best, &worst) =
                ends.ok_or_else(|| format!("the issue `{name}` needs a value for `{role}` and one for `{other}`"))?;
            let steps = (best - worst).abs() / issue.step;
            if !(steps >= 0.5 && (steps - steps.round()).abs() < 1e-6) {
                return Err(format!("the two values of `{name}` must differ by a whole number of its `step`"));
            }
            Ok(Scale { issue: name.clone(), best, worst, steps: steps.round() as usize, weight: weight / total })
        };
        let scales: Vec<Scale> =
            table.issues.iter().zip(own.weights.values()).map(scale).collect::<Result<_, String>>()?;
        if scales.iter().fold(1usize, |count, scale| count.saturating_mul(scale.steps.saturating_add(1))) > MAX_PACKAGES
        {
            return Err(format!("the issues allow more than {MAX_PACKAGES} packages; use larger steps"));
        }
        Ok(Self { scales, reservation: own.reservation, rounds: table.rounds })
    }

    /// From 0 for the other side's ideal to 1 for this side's.
    fn utility(&self, package: &Package) -> f64 {
        let worth = |scale: &Scale| {
            package.get(&scale.issue).map_or(0.0, |value| (value - scale.worst) / (scale.best - scale.worst))
        };
        self.scales.iter().map(|scale| scale.weight * worth(scale).clamp(0.0, 1.0)).sum()
    }

    /// Falls evenly, and reaches the reservation value in the last round.
    fn aspiration(&self, round: u32) -> f64 {
        1.0 - (1.0 - self.reservation) * f64::from(round.min(self.rounds)) / f64::from(self.rounds) - ROUNDING
    }

    /// The best of the offers, if it is good enough for this round.
    pub(super) fn accept<'a>(&self, offers: &'a [Package], round: u32) -> Option<&'a Package> {
        let best = offers.iter().max_by(|one, other| self.utility(one).total_cmp(&self.utility(other)));
        best.filter(|package| self.utility(package) >= self.aspiration(round))
    }

    /// Packages in which nothing more can be given in this round: those nearest to the other side's last offers or, in
    /// the last round, all of them, so that a deal is found whenever there is one.
    pub(super) fn offer(&self, theirs: &[Package], round: u32) -> Vec<Package> {
        let mut concessions: Vec<Vec<usize>> = vec![Vec::new()];
        for scale in &self.scales {
            concessions = concessions
                .iter()
                .flat_map(|start| (0..=scale.steps).map(move |given| [&start[..], &[given]].concat()))
                .collect();
        }
        let package = |given: &Vec<usize>| {
            let steps = || {
                self.scales.iter().zip(given).map(|(scale, given)| (scale, *given, scale.weight / scale.steps as f64))
            };
            let spare = 1.0 - steps().map(|(_, given, cost)| given as f64 * cost).sum::<f64>() - self.aspiration(round);
            let value =
                |scale: &Scale, given| scale.best + (scale.worst - scale.best) * given as f64 / scale.steps as f64;
            (spare >= 0.0 && steps().all(|(scale, given, cost)| given == scale.steps || cost > spare)).then(|| {
                steps()
                    .map(|(scale, given, _)| (scale.issue.clone(), (value(scale, given) * 1e10).round() / 1e10))
                    .collect()
            })
        };
        let mut offers: Vec<Package> = concessions.iter().filter_map(package).collect();
        if round < self.rounds {
            let gap = |own: &Package, other: &Package, scale: &Scale| {
                Some(((own.get(&scale.issue)? - other.get(&scale.issue)?) / (scale.best - scale.worst)).powi(2))
            };
            let distance = |own: &Package| -> f64 {
                theirs.iter().flat_map(|other| self.scales.iter().filter_map(move |scale| gap(own, other, scale))).sum()
            };
            offers.sort_by(|one, other| distance(one).total_cmp(&distance(other)));
            offers.truncate(MENU);
        }
        offers
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn side(role: &str, other: &str, (weights, reservation): ([u8; 2], u8)) -> Side {
        let issues = json!({ "price": { "buyer": 80, "seller": 120, "step": 5 }, "years": { "buyer": 3, "seller": 1, "step": 0.5 } });
        let table = serde_json::from_value(json!({ "subject": "", "rounds": 4, "issues": issues })).unwrap();
        let own = json!({ "weights": { "price": weights[0], "years": weights[1] }, "reservation": f64::from(reservation) / 20.0 });
        Side::new(&table, &serde_json::from_value(own).unwrap(), role, other).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn there_is_a_deal_exactly_when_the_ranges_overlap_and_it_is_never_below_a_reservation_value(
            buyer in ([1..9u8, 0..9u8], 0..=20u8),
            seller in ([0..9u8, 1..9u8], 0..=20u8),
        ) {
            let sides = [side("buyer", "seller", buyer), side("seller", "buyer", seller)];
            let suits_both = |package: &Package| sides.iter().all(|side| side.utility(package) >= side.reservation - ROUNDING);
            let package = |n: u8| Package::from([("price".into(), 80.0 + 5.0 * f64::from(n % 9)), ("years".into(), 1.0 + 0.5 * f64::from(n / 9))]);
            let mut offers = Vec::new();
            let deal = (0..8u32).find_map(|turn| {
                let (side, round) = (&sides[turn as usize % 2], turn / 2 + 1);
                let accepted = side.accept(&offers, round).cloned();
                offers = side.offer(&offers, round);
                accepted
            });
            prop_assert_eq!(deal.is_some(), (0..45).any(|n| suits_both(&package(n))));
            prop_assert!(deal.iter().all(suits_both));
        }
    }
}
