//! Writes down each question's candidates for `tools/fit_choice.py`. A release build never does: they hold documents' text.

use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use ibid_question::Asked;
use serde_json::{Map, Value, json};

use crate::candidate::{Candidate, of_models};
use crate::excerpt::{Excerpt, GLANCE};

/// Those further down are too unlikely to teach anything.
const MOST_RECORDED: usize = 24;

static FILE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("FIT_CANDIDATES").filter(|_| cfg!(debug_assertions)).map(PathBuf::from));

pub(crate) fn record(question: &str, asked: &Asked, candidates: &[Candidate]) {
    let Some(path) = FILE.as_ref() else { return };
    let named = |signals: &[(&str, f32)]| -> Map<String, Value> {
        signals
            .iter()
            .filter(|(_, value)| *value != 0.0)
            .map(|(name, value)| ((*name).to_owned(), json!(value)))
            .collect()
    };
    let candidates = candidates.iter().take(MOST_RECORDED).map(|one| {
        let statement = Excerpt::around(asked, one, GLANCE).statement(asked);
        json!({
            "piece": one.piece().text,
            "text": statement.text,
            "citations": statement.citations.iter().map(|cited| json!({"document": cited.document, "quote": cited.quote})).collect::<Value>(),
            "words": named(&one.signals),
            "models": of_models(asked, one, true).map(|signals| named(&signals)),
        })
    });
    let line = format!("{}\n", json!({"question": question, "candidates": candidates.collect::<Value>()}));
    let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("could not write to the file that FIT_CANDIDATES names: {error}");
    }
}
