//! Tests of the crate as a whole, and what they share.

mod accuracy;
mod reference;

use proptest::test_runner::{Config, RngSeed};

use crate::{Models, Settings};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// The default models, with nothing remembered yet.
fn defaults() -> Models {
    Models::new(&Settings::default())
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}
