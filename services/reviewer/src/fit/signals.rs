//! What the sources' words say for and against an answer. `data/confidence.toml` has weights for each name.

use ibid_question::{Term, TermKind, Wanted, Wording};

use super::Comparison;
use crate::confidence::Route;

/// Beyond this weight of terms that are lacking, more says nothing more.
const MOST_LACKING: f32 = 3.0;

impl Comparison<'_> {
    pub(super) fn signals(&self) -> Vec<(&'static str, f32)> {
        let Self { asked, quotes, .. } = self;
        let (missing, absent) = (self.missing(), self.absent());
        let weight = |terms: &[&Term], counts: fn(&Term) -> bool| {
            terms.iter().filter(|term| counts(term)).map(|term| term.weight).sum::<f32>().min(MOST_LACKING)
        };
        let mut signals = vec![
            ("absent", weight(&absent, |_| true)),
            ("elsewhere", weight(&missing, |term| term.known)),
            ("lacks_name", f32::from(absent.iter().any(|term| term.kind == TermKind::Name))),
            ("lacks_number", f32::from(missing.iter().any(|term| term.kind == TermKind::Number))),
            ("lacks_qualifier", f32::from(absent.iter().any(|term| term.qualifies))),
            ("lacks_negation", f32::from(asked.negates() && !quotes.negates())),
            ("lacks_amount", 1.0 - asked.is_met_by(quotes)),
            ("hint", asked.hint(quotes)),
            ("open_question", f32::from(!asked.wanted.is_brief())),
            ("yes_or_no", f32::from(asked.wanted == Wanted::YesOrNo)),
            ("topic", f32::from(asked.wanted == Wanted::Topic)),
        ];
        if self.route != Route::Cross {
            signals.extend(self.of_wording());
            signals.extend(self.of_structure());
        }
        signals
    }

    fn of_wording(&self) -> [(&'static str, f32); 15] {
        let Self { asked, quotes, .. } = self;
        let ((echo, run), added) = (asked.echo(quotes), asked.share_beyond(&self.quoted, &self.above));
        // An amount in one sentence and the question's words in another are no answer.
        let answers = |sentence: &Wording| {
            asked.is_met_by(sentence).sqrt() * asked.share(&asked.find(sentence).or(&self.above, 1.0))
        };
        [
            ("covered", asked.share(&self.found)),
            ("covered_nearby", asked.share(&self.near)),
            ("headed", asked.share(&self.above)),
            ("beyond_setting", added),
            ("adds_nothing", f32::from(!self.missing().is_empty() && added < 0.05)),
            ("answering", self.sentences.iter().map(answers).fold(0.0, f32::max)),
            ("focus", asked.focus(&self.found)),
            ("echo", echo),
            ("run", run),
            ("frame", asked.frame(quotes)),
            ("contrasted", f32::from(!self.contrasted().is_empty())),
            ("swapped", f32::from(!self.swapped().is_empty())),
            ("swapped_absent", f32::from(self.swaps_absent_term())),
            ("swapped_title", f32::from(!asked.swaps(&self.setting, &self.near).is_empty())),
            ("opposed", f32::from(asked.is_opposed_by(quotes))),
        ]
    }

    /// How the question matches the FAQ's question that the quote stands under, or the row that is quoted.
    fn of_structure(&self) -> [(&'static str, f32); 4] {
        let Self { asked, source, .. } = self;
        let mut titles = [&source.lead_in, &source.setting].into_iter().filter_map(|text| text.lines().last());
        let faq = titles.find(|line| line.trim_end().ends_with(['?', '？'])).map(Wording::of);
        let has_other_words = |text: &Wording| asked.beyond(text).next().is_some();
        let is_named = |cell: Wording| !asked.find(&cell).is_empty() && !has_other_words(&cell);
        let is_in_columns = |cells: &str| self.quoted.adds_to(&asked.find(&Wording::of(cells)));
        [
            ("faq", faq.as_ref().map_or(0.0, |faq| asked.share(&asked.find(faq)))),
            ("faq_differs", f32::from(!self.absent().is_empty() && faq.as_ref().is_some_and(has_other_words))),
            ("names_cell", f32::from(self.cells().is_some_and(|cells| cells.lines().map(Wording::of).any(is_named)))),
            ("names_column", f32::from(self.cells().is_some_and(is_in_columns))),
        ]
    }
}
