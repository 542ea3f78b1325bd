//! Measures how well the sources fit the question, in words that the reviewer has found for itself.

use std::collections::BTreeMap;

use ibid_language::Language;
use ibid_proto::{DraftPart, FindingKind};
use ibid_question::{Asked, Term, TermKind, Wanted, Wording};

use crate::confidence::Route;
use crate::source::Source;

/// The reader's margin is held to this range: beyond it, more says nothing more.
const MARGINS: (f32, f32) = (-8.0, 10.0);

pub(crate) struct Fit {
    pub route: Route,
    pub signals: BTreeMap<String, f32>,
    /// A fault that no confidence makes up for.
    pub fault: Option<FindingKind>,
    /// The question's words that the sources lack, the most telling first.
    pub missing: Vec<String>,
}

/// `sources` are those of the statement that the draft puts forward as its best.
pub(crate) fn measure(part: &DraftPart, sources: &[Source]) -> Fit {
    let asked = Asked::new(&part.question, &part.keywords);
    let joined = |text: fn(&Source) -> &str| Wording::of(&sources.iter().map(text).collect::<Vec<_>>().join("\n"));
    let (quotes, setting) = (joined(|source| &source.quote), joined(|source| &source.setting));
    let surroundings = joined(|source| &source.surroundings);
    let is_prose = sources.first().is_some_and(|source| source.is_prose);
    let route = match sources.first().map(|source| Language::of(&source.surroundings)) {
        Some(language) if language != asked.language => Route::Cross,
        _ if !is_prose => Route::Table,
        _ if asked.language == Language::Chinese => Route::Chinese,
        _ => Route::English,
    };

    let quoted = asked.find(&quotes);
    let found = quoted.clone().or(&asked.find(&setting), 1.0).or(&asked.find(&joined(|source| &source.lead_in)), 1.0);
    // The rows around a row are about other things.
    let near = found.clone().or(&asked.find(&surroundings), f32::from(is_prose));
    let is_comparable = |term: &&Term| route != Route::Cross || term.survives_translation(asked.language);
    let absent: Vec<&Term> = asked.missing(&near).filter(is_comparable).collect();
    let mut missing: Vec<&Term> = asked.missing(&found).filter(is_comparable).collect();
    missing.sort_by(|one, other| other.weight.total_cmp(&one.weight));
    let mut swaps = asked.swaps(&quotes, &found);
    swaps.extend(asked.swaps(&setting, &found));
    let met = asked.is_met_by(&quotes);

    let is_about_another = swaps.iter().any(|swap| {
        swap.term.kind == TermKind::Number && !is_prose
            || swap.is_named_in(&surroundings) && (swap.term.kind != TermKind::Plain || asked.wanted.is_quantity())
    });
    let cells = sources.first().and_then(|source| source.cells.as_deref()).filter(|_| route == Route::Table);
    let is_any_row = !missing.is_empty() && cells.is_some_and(|cells| asked.find(&Wording::of(cells)).is_empty());
    let fault = if absent.iter().any(|term| term.kind == TermKind::Code) || is_about_another || is_any_row {
        Some(FindingKind::MissingTerms)
    } else {
        (met == 0.0 && matches!(asked.wanted, Wanted::Money | Wanted::Duration | Wanted::Amount))
            .then_some(FindingKind::WrongKindOfAnswer)
    };

    let same = f32::from(route != Route::Cross);
    let weight = |terms: &mut dyn Iterator<Item = &&Term>| terms.map(|term| term.weight).sum::<f32>().min(3.0);
    let measured = [
        ("quoted", same * asked.share(&quoted)),
        ("covered", same * asked.share(&found)),
        ("covered_nearby", same * asked.share(&near)),
        ("phrasing", same * asked.phrasing(&quotes)),
        ("missing", weight(&mut missing.iter())),
        ("absent", weight(&mut absent.iter())),
        ("elsewhere", weight(&mut missing.iter().filter(|term| term.known))),
        ("unknown", weight(&mut missing.iter().filter(|term| !term.known))),
        ("lacks_name", f32::from(absent.iter().any(|term| term.kind == TermKind::Name))),
        ("lacks_name_here", f32::from(missing.iter().any(|term| term.kind == TermKind::Name))),
        ("lacks_number", f32::from(absent.iter().any(|term| term.kind == TermKind::Number))),
        ("swapped", f32::from(!swaps.is_empty())),
        ("lacks_negation", f32::from(asked.negates() && !quotes.negates())),
        ("lacks_amount", 1.0 - met),
        ("has_amount", f32::from(asked.wanted.is_quantity() && met == 1.0)),
        ("open_question", f32::from(!asked.wanted.is_brief())),
        ("yes_or_no", f32::from(asked.wanted == Wanted::YesOrNo)),
        ("terms", (asked.terms.len() as f32).ln_1p()),
    ];
    let mut signals = part.signals.clone();
    signals.retain(|_, value| value.is_finite());
    signals.extend(measured.map(|(name, value)| (name.to_owned(), value)));
    if let Some(margin) = signals.remove("reader_margin") {
        // The reader was trained to find a few words, and often finds none where a few sentences answer.
        let name = if asked.wanted.is_brief() { "reader_margin" } else { "reader_margin_open" };
        signals.insert(name.to_owned(), margin.clamp(MARGINS.0, MARGINS.1));
    }
    signals.insert(format!("route_{}", route.name()), 1.0);
    Fit { route, signals, fault, missing: missing.into_iter().map(|term| term.word.clone()).collect() }
}
