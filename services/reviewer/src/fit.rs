//! Measures how well the sources fit the question, in words that the reviewer has found for itself.

mod fault;
mod signals;

use std::collections::BTreeMap;

use ibid_language::{Language, sentences};
use ibid_proto::{DraftPart, FindingKind};
use ibid_question::{Asked, Found, Term, Wording};

use crate::confidence::Route;
use crate::source::Source;

/// The width of about three sentences.
const LONG_PARAGRAPH: usize = 300;

pub(crate) struct Fit {
    pub route: Route,
    pub signals: BTreeMap<String, f32>,
    /// A fault that no confidence makes up for.
    pub fault: Option<FindingKind>,
    /// The question's words that the sources lack, the most telling first.
    pub missing: Vec<String>,
}

/// A question beside the sources of its answer.
struct Comparison<'a> {
    asked: Asked,
    source: &'a Source,
    route: Route,
    quotes: Wording,
    sentences: Vec<Wording>,
    setting: Wording,
    surroundings: Wording,
    /// The question's terms in the quotes.
    quoted: Found,
    /// Those in the title, headings and lead-in.
    above: Found,
    /// Those in either.
    found: Found,
    /// Those in either, or in the prose on each side.
    near: Found,
}

/// `sources` are those of the statement that the draft puts forward as its best. `None` if there are none.
pub(crate) fn measure(part: &DraftPart, sources: &[Source]) -> Option<Fit> {
    let comparison = Comparison::new(part, sources)?;
    let mut signals = part.signals.clone();
    signals.retain(|_, value| value.is_finite());
    signals.extend(comparison.signals().into_iter().map(|(name, value)| (name.to_owned(), value)));
    signals.insert(format!("route_{}", comparison.route.name()), 1.0);
    let mut missing = comparison.missing();
    missing.sort_by(|one, other| other.weight.total_cmp(&one.weight));
    Some(Fit {
        route: comparison.route,
        signals,
        fault: comparison.fault(part),
        missing: missing.into_iter().map(|term| term.word.clone()).collect(),
    })
}

fn route(asked: &Asked, source: &Source, was_read: bool) -> Route {
    let is_long = source.paragraph_width >= LONG_PARAGRAPH;
    match asked.language {
        language if language != Language::of(&source.surroundings) => Route::Cross,
        _ if !source.is_prose => Route::Table,
        Language::Chinese if is_long => Route::ChineseParagraph,
        Language::Chinese => Route::ChineseNote,
        _ if !was_read => Route::English,
        _ if is_long => Route::Paragraph,
        _ => Route::Note,
    }
}

impl<'a> Comparison<'a> {
    fn new(part: &DraftPart, sources: &'a [Source]) -> Option<Self> {
        let (asked, source) = (Asked::new(&part.question, &part.keywords), sources.first()?);
        let joined = |text: fn(&Source) -> &str| Wording::of(&sources.iter().map(text).collect::<Vec<_>>().join("\n"));
        let (quotes, setting) = (joined(|source| &source.quote), joined(|source| &source.setting));
        let surroundings = joined(|source| &source.surroundings);
        let quoted = asked.find(&quotes);
        let above = asked.find(&setting).or(&asked.find(&joined(|source| &source.lead_in)), 1.0);
        let found = quoted.clone().or(&above, 1.0);
        // The rows around a row are about other things.
        let near = found.clone().or(&asked.find(&surroundings), f32::from(source.is_prose));
        let texts = sources.iter().map(|source| source.quote.as_str());
        let cut = texts.flat_map(|quote| sentences(quote).into_iter().filter_map(|range| quote.get(range)));
        let sentences = cut.map(Wording::of).collect();
        let route = route(&asked, source, part.signals.contains_key("reader_margin"));
        Some(Self { asked, source, route, quotes, sentences, setting, surroundings, quoted, above, found, near })
    }

    /// The terms that the answer lacks.
    fn missing(&self) -> Vec<&Term> {
        self.lacking(&self.found)
    }

    /// Those that its surroundings lack too.
    fn absent(&self) -> Vec<&Term> {
        self.lacking(&self.near)
    }

    fn lacking<'s>(&'s self, found: &'s Found) -> Vec<&'s Term> {
        let is_comparable = |term: &Term| self.route != Route::Cross || term.survives_translation(self.asked.language);
        self.asked.missing(found).filter(|term| !term.is_light && is_comparable(term)).collect()
    }

    /// The terms in whose place the quotes or their headings have another word.
    fn swapped(&self) -> Vec<&Term> {
        let swaps = [&self.quotes, &self.setting].into_iter().flat_map(|text| self.asked.swaps(text, &self.found));
        swaps.map(|swap| swap.term).collect()
    }

    /// Whether one of those is nowhere near either.
    fn swaps_absent_term(&self) -> bool {
        let absent = self.absent();
        self.swapped().iter().any(|term| absent.iter().any(|lacking| lacking.word == term.word))
    }

    /// The terms for which the answer leans on a sentence about something that the source tells apart from what was
    /// asked: one on the Basic plan, with the Pro plan named nearby.
    fn contrasted(&self) -> Vec<&Term> {
        if self.asked.names_two() && self.missing().is_empty() {
            return Vec::new();
        }
        let (mut on_subject, mut is_met, mut astray) = (self.above.clone(), false, Vec::new());
        for sentence in &self.sentences {
            let found = self.asked.find(sentence).or(&self.above, 1.0);
            let swaps = self.asked.swaps(sentence, &found);
            let swap = swaps.iter().find(|swap| swap.is_named_in(&self.surroundings));
            match swap.and_then(|swap| self.asked.terms.iter().find(|term| term.word == swap.term.word)) {
                Some(term) => astray.push((term, found)),
                None => {
                    on_subject = on_subject.or(&found, 1.0);
                    is_met |= self.asked.is_met_by(sentence) > 0.0;
                }
            }
        }
        astray.into_iter().filter(|(_, found)| !is_met || found.adds_to(&on_subject)).map(|(term, _)| term).collect()
    }

    /// The values of the row that is quoted, if it is one among others and in the question's language.
    fn cells(&self) -> Option<&str> {
        self.source.cells.as_deref().filter(|_| self.route == Route::Table)
    }
}
