//! Tests of the crate as a whole, and what they share.

mod accuracy;
mod calls;
mod downloads;
mod folders;
mod mock_hub;
pub mod reference;
mod scheduling;
mod tiny;
mod tokens;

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

/// The message of a load that must fail.
fn refusal<T>(result: Result<T, crate::Error>) -> String {
    result.err().expect("the model should have been refused").to_string()
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}
