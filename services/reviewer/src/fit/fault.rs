//! The faults that no confidence makes up for. On the sets of `docs/quality.md` they hardly ever strike a right answer.

use ibid_language::fold;
use ibid_proto::{DraftPart, FindingKind};
use ibid_question::{Term, TermKind, Wanted, Wording};

use super::{Comparison, LONG_PARAGRAPH};
use crate::confidence::Route;

/// Below this logit, about half of the answers across languages were wrong.
const BESIDE_THE_POINT: f32 = -1.0;

impl Comparison<'_> {
    pub(super) fn fault(&self, part: &DraftPart) -> Option<FindingKind> {
        if self.is_far_fetched(part) {
            return Some(FindingKind::Unsure);
        }
        let lacks_code = self.absent().iter().any(|term| term.kind == TermKind::Code);
        let is_another_year = self.absent().iter().any(|term| term.is_year()) && self.quotes.has_year();
        let names_a_third = self.missing().iter().any(|term| term.qualifies || term.kind != TermKind::Plain);
        let is_wrong_row = self.is_any_row() || self.lacks_cell();
        if lacks_code
            || is_another_year
            || (part.alternatives && names_a_third)
            || is_wrong_row
            || self.is_about_another()
        {
            return Some(FindingKind::MissingTerms);
        }
        let wants_amount = matches!(self.asked.wanted, Wanted::Money | Wanted::Duration | Wanted::Amount);
        (wants_amount && self.asked.is_met_by(&self.quotes) == 0.0).then_some(FindingKind::WrongKindOfAnswer)
    }

    /// Documents in the asker's own language have some of the question's words and did not answer. A source in the other
    /// language escapes the checks on words that they failed, so the reranker must not think it beside the point.
    fn is_far_fetched(&self, part: &DraftPart) -> bool {
        let is_at_home = |term: &Term| term.known && !term.is_light && !term.survives_translation(self.asked.language);
        self.route == Route::Cross
            && self.asked.terms.iter().any(is_at_home)
            && part.signals.get("relevance").is_some_and(|logit| *logit < BESIDE_THE_POINT)
    }

    /// The question names a row that is not there, and this one has only the right columns.
    fn is_any_row(&self) -> bool {
        !self.missing().is_empty() && self.cells().is_some_and(|cells| self.asked.find(&Wording::of(cells)).is_empty())
    }

    /// The question asks for a column that the rows nearby have, and this one leaves empty.
    fn lacks_cell(&self) -> bool {
        let is_column = |term: &&Term| self.surroundings.folded().contains(&format!("| {}:", fold(&term.word)));
        self.cells().is_some() && self.missing().iter().any(is_column)
    }

    fn is_about_another(&self) -> bool {
        let (wanted, missing) = (self.asked.wanted, self.missing());
        // A long paragraph often has the question's word in another form. A terse source seldom does.
        let is_terse = matches!(self.route, Route::Note | Route::ChineseNote | Route::Table);
        let names_stranger = self.absent().iter().any(|term| term.kind == TermKind::Name && !term.known);
        let is_telling = |term: &&Term| {
            let is_missing = missing.iter().any(|lacking| lacking.word == term.word);
            wanted.is_quantity() || (term.kind != TermKind::Plain && is_missing)
        };
        (is_terse && wanted.is_brief() && self.swaps_absent_term())
            || (names_stranger && self.route != Route::Cross && self.source.paragraph_width < LONG_PARAGRAPH)
            || (!self.source.is_prose && self.swapped().iter().any(|term| term.kind == TermKind::Number))
            // Long Chinese sentences are cut into words too unevenly for a contrast to be trusted.
            || (self.route != Route::ChineseParagraph && self.contrasted().iter().any(is_telling))
    }
}
