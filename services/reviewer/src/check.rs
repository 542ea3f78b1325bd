//! Checks one part of a draft: its quotes stand, its statements follow from them, and it answers its question.

use std::collections::BTreeMap;

use ibid_actor::Message;
use ibid_catalog::Catalog;
use ibid_grounding::Grounding;
use ibid_proto::{DraftPart, Failure, Finding, FindingKind, Statement};

use crate::fit::measure;
use crate::phrases::Phrases;
use crate::source::{Source, look_up};
use crate::verbatim::is_verbatim;
use crate::written::Vetted;

/// The retriever is told of at most this many missing words.
const MOST_MISSING: usize = 4;

pub(crate) struct Checker {
    pub catalog: Catalog,
    pub grounding: Grounding,
}

pub(crate) struct Checked<'a> {
    pub question: &'a str,
    pub verdict: Result<Approved<'a>, Finding>,
    /// Unset if nothing was drafted.
    pub confidence: Option<f32>,
    pub signals: BTreeMap<String, f32>,
}

/// A part that passed every check. Only this module can make one, and only these are written into an answer.
pub(crate) struct Approved<'a>(&'a DraftPart);

impl<'a> Approved<'a> {
    pub fn part(&self) -> &'a DraftPart {
        self.0
    }
}

/// Written sentences have checks of their own.
impl<'a> From<&'a Vetted> for Approved<'a> {
    fn from(vetted: &'a Vetted) -> Self {
        Self(vetted.part())
    }
}

impl Checker {
    pub async fn check<'a>(
        &self,
        message: &Message,
        part: &'a DraftPart,
        strictness: f32,
    ) -> Result<Checked<'a>, Failure> {
        let phrases = Phrases::for_asker(message.text());
        let checked =
            |verdict, confidence, signals| Ok(Checked { question: &part.question, verdict, confidence, signals });
        let mut fits = Vec::new();
        for statement in &part.statements {
            match self.sources_of(message, statement).await? {
                Ok(sources) if !part.summary => fits.extend(measure(part, &sources)),
                Ok(_) => {}
                Err(fault) => return checked(Err(phrases.finding(fault, Vec::new())), Some(0.0), BTreeMap::new()),
            }
        }
        if part.summary && !part.statements.is_empty() {
            // The user named the document, so any true quote from it is to the point.
            return checked(Ok(Approved(part)), Some(1.0), BTreeMap::new());
        }
        // The models' signals are those of the first statement, unless a conflict put the newest first.
        fits.truncate(if part.conflict { fits.len() } else { 1 });
        let rated = fits
            .into_iter()
            .map(|fit| (if fit.fault.is_some() { 0.0 } else { fit.route.confidence(&fit.signals) }, fit));
        let Some((confidence, mut fit)) = rated.max_by(|one, other| one.0.total_cmp(&other.0)) else {
            return checked(Err(phrases.finding(FindingKind::NoEvidence, Vec::new())), None, BTreeMap::new());
        };
        fit.missing.truncate(MOST_MISSING);
        let doubt = if fit.missing.is_empty() { FindingKind::Unsure } else { FindingKind::MissingTerms };
        let verdict = match fit.fault.or((confidence < strictness).then_some(doubt)) {
            Some(kind) => Err(phrases.finding(kind, fit.missing)),
            None => Ok(Approved(part)),
        };
        checked(verdict, Some(confidence), fit.signals)
    }

    /// The statement's sources, or why it cannot be shown.
    async fn sources_of(
        &self,
        message: &Message,
        statement: &Statement,
    ) -> Result<Result<Vec<Source>, FindingKind>, Failure> {
        let mut sources = Vec::new();
        for citation in &statement.citations {
            let Some(source) = look_up(&self.catalog, message, citation).await? else {
                return Ok(Err(FindingKind::StaleQuote));
            };
            sources.push(source);
        }
        let follows = !sources.is_empty() && (is_verbatim(statement) || self.is_entailed(statement).await?);
        Ok(if follows { Ok(sources) } else { Err(FindingKind::Unsupported) })
    }

    async fn is_entailed(&self, statement: &Statement) -> Result<bool, Failure> {
        let quotes: Vec<String> = statement.citations.iter().map(|citation| citation.quote.clone()).collect();
        let claims = self.grounding.review(&statement.text, &quotes, None).await.map_err(Failure::internal)?;
        Ok(!claims.is_empty() && claims.iter().all(|claim| claim.supported))
    }
}
