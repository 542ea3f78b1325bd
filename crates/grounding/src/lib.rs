//! Whether each claim of an answer follows from its sources.
//!
//! `claim` splits the answer, `align` and `compare` set each claim beside the sources word by word, `weigh` asks the
//! models about those that the words do not settle, and `score` decides.

mod align;
mod claim;
mod compare;
mod fault;
mod lexicon;
mod score;
mod sentence;
mod sources;
mod weigh;

use std::collections::BTreeMap;

use ibid_language::Language;
use ibid_models::{Error, Models};

use crate::fault::Fault;
use crate::score::{Route, Signals};
use crate::sentence::Sentence;
use crate::sources::{Sources, pieces};

/// The most claims that one review checks: several pages of text.
const MOST_CLAIMS: usize = 200;

/// One claim of an answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Checked {
    pub text: String,
    pub supported: bool,
    /// Why it is not supported, in the claim's language.
    pub reason: Option<String>,
}

/// A checked claim with what the decision rested on, for fitting weights.
#[doc(hidden)]
pub struct Measured {
    pub checked: Checked,
    /// The weights that decided it; None if a rule did.
    pub route: Option<&'static str>,
    pub signals: BTreeMap<&'static str, f32>,
}

struct Finding {
    text: String,
    fault: Option<Fault>,
    open: Option<Open>,
}

/// A claim that its words alone do not settle.
struct Open {
    sentence: Sentence,
    route: Route,
    premise: String,
    replacement: Option<(String, String)>,
    fault: Option<Fault>,
    signals: Signals,
}

#[derive(Clone)]
pub struct Grounding {
    models: Models,
}

impl Grounding {
    /// A model is loaded only when a check first needs it.
    pub fn new(models: &Models) -> Self {
        Self { models: models.clone() }
    }

    /// Makes sure that the models are on disk and load.
    pub async fn prepare(&self) -> Result<(), Error> {
        self.models.entailer().await?;
        self.models.embedder().await?;
        self.models.reranker().await.map(drop)
    }

    /// The answer's claims, in order. The list is never empty: an answer that claims nothing comes back whole, as not
    /// supported. No model runs for a claim that is a source's own sentence.
    pub async fn review(
        &self,
        answer: &str,
        sources: &[String],
        question: Option<&str>,
    ) -> Result<Vec<Checked>, Error> {
        Ok(self.measure(answer, sources, question).await?.into_iter().map(|claim| claim.checked).collect())
    }

    #[doc(hidden)]
    pub async fn measure(
        &self,
        answer: &str,
        sources: &[String],
        question: Option<&str>,
    ) -> Result<Vec<Measured>, Error> {
        let (answer, sources, question) =
            (answer.to_owned(), sources.to_vec(), question.unwrap_or_default().to_owned());
        let reading = tokio::task::spawn_blocking(move || {
            let sources = Sources::new(&sources);
            (read(&answer, &sources, &question), sources)
        });
        let (mut findings, sources) =
            reading.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        weigh::weigh(&self.models, &sources, &mut findings).await?;
        Ok(findings.into_iter().map(Finding::conclude).collect())
    }
}

/// Settles the claims that need no model.
fn read(answer: &str, sources: &Sources, question: &str) -> Vec<Finding> {
    let question = Sentence::new(pieces(question).next().unwrap_or_default());
    let settled = |text: &str, fault| Finding { text: text.to_owned(), fault, open: None };
    let mut findings = Vec::new();
    let mut compared = 0;
    'claims: for claim in claim::claims(answer) {
        for piece in pieces(&claim.plain) {
            let text = if piece.len() == claim.plain.len() { &claim.written } else { piece };
            compared += 1;
            if compared > MOST_CLAIMS {
                findings.push(settled(text, Some(Fault::TooLong)));
                break 'claims;
            }
            let sentence = Sentence::new(piece);
            let aligned = align::align(&sentence, sources, &question);
            let written = Sentence::new(pieces(text).next().unwrap_or_default());
            if aligned.verbatim || sources.sentences.iter().any(|source| align::is_verbatim(&written, source)) {
                findings.push(settled(text, None));
            } else if aligned.fault.is_some() {
                findings.push(settled(text, aligned.fault));
            } else if sources.sentences.is_empty() {
                findings.push(settled(text, Some(Fault::Unstated)));
            } else if !claim.lead_in {
                let route = match (aligned.translated, sentence.is_chinese()) {
                    (true, _) => Route::Translated,
                    (false, true) => Route::Chinese,
                    (false, false) => Route::English,
                };
                let align::Alignment { premise, replacement, signals, .. } = aligned;
                let open = Open { sentence, route, premise, replacement, fault: None, signals };
                findings.push(Finding { open: Some(open), ..settled(text, None) });
            }
        }
    }
    if findings.is_empty() {
        findings.push(settled(answer.trim(), Some(Fault::NoClaim)));
    }
    let claims = (findings.len() as f32).ln();
    for open in findings.iter_mut().filter_map(|finding| finding.open.as_mut()) {
        open.signals.insert("claims", claims);
    }
    findings
}

impl Finding {
    fn conclude(self) -> Measured {
        let fault = self.fault.or_else(|| self.open.as_ref()?.decide());
        let reason = fault.map(|fault| fault.reason(Language::of(&self.text)));
        Measured {
            checked: Checked { text: self.text, supported: reason.is_none(), reason },
            route: self.open.as_ref().filter(|open| open.fault.is_none()).map(|open| open.route.name()),
            signals: self.open.map(|open| open.signals).unwrap_or_default(),
        }
    }
}
