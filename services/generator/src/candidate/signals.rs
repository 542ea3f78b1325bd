//! What speaks for and against a piece. `data/choice.toml` has a weight for each name.

use ibid_language::{Language, width};
use ibid_proto::BlockKind;
use ibid_question::{Asked, Found, TermKind, Wanted, Wording};

use crate::candidate::Candidate;
use crate::cues::CUES;
use crate::outline::Role;

/// The reader's margin is held to this range. A sentence that it read and did not pick counts as the lower end.
pub(crate) const MARGINS: (f32, f32) = (-10.0, 16.0);

pub(crate) type Signals = Vec<(&'static str, f32)>;

/// `around` has the terms of the piece's paragraph, `before` those of the sentence before, and `rank` is the passage's.
pub(crate) fn of_words(asked: &Asked, one: &Candidate, around: &Found, before: Option<&Found>, rank: usize) -> Signals {
    let (outline, piece, passage) = (one.outline, one.piece(), one.outline.passage);
    let text = &piece.wording;
    let is_entry = matches!(piece.kind(), BlockKind::Row | BlockKind::ListItem);
    let outside = piece.range.end <= passage.start as usize || piece.range.start >= passage.end as usize;
    let leads_on = piece.announces() && !outline.introduced_by(one.index).is_empty();
    // A line that only repeats the question, as a link or a caption does, tells nothing.
    let is_echo = !piece.text.ends_with(['.', '。', ':', '：'])
        && piece.is_prose()
        && asked.beyond(text).next().is_none()
        && asked.numbers(text).next().is_none();
    let is_empty = piece.role == Role::Caption || is_echo || CUES.points_away.is_match(text.folded());
    let is_open = !asked.wanted.is_brief();
    let wants_items = matches!(asked.wanted, Wanted::List | Wanted::Procedure);
    let (same, (echo, run)) = (f32::from(!one.foreign), asked.echo(text));
    let chinese = same * f32::from(asked.language == Language::Chinese);
    let with_before =
        before.map_or(0.0, |before| asked.share(&one.found.clone().or(before, 1.0)) - asked.share(&one.found));
    vec![
        ("passage_relevance", passage.relevance),
        ("passage_similarity", passage.similarity),
        ("passage_keywords", passage.keyword_score),
        ("passage_rank", (rank as f32).ln_1p()),
        ("outside", f32::from(outside)),
        ("foreign", 1.0 - same),
        ("quoted", asked.share(&one.own)),
        ("covered", asked.share(&one.found)),
        ("nearby", asked.share(around)),
        ("beyond_setting", same * asked.share_beyond(&one.own, &one.setting)),
        ("before", with_before),
        ("together", asked.together(text)),
        ("focus", same * asked.focus(&one.found)),
        ("phrasing", asked.phrasing(text)),
        ("echo", echo),
        ("run", run),
        ("frame", asked.frame(text)),
        ("frame_chinese", chinese * asked.frame(text)),
        ("met", asked.is_met_by(text).max(if leads_on { 0.5 } else { 0.0 })),
        ("counted", f32::from(asked.is_counted_by(text))),
        ("hint", asked.hint(text)),
        ("defines", f32::from(!asked.wanted.is_quantity() && asked.is_defined_by(text))),
        ("swapped", f32::from(!asked.swaps(text, &one.found).is_empty())),
        ("opposed", f32::from(asked.is_opposed_by(text))),
        ("lacks_code", f32::from(asked.missing(around).any(|term| term.kind == TermKind::Code))),
        ("lacks_number", same * f32::from(asked.missing(&one.found).any(|term| term.kind == TermKind::Number))),
        ("empty", f32::from(is_empty)),
        ("opens", f32::from(is_open && outline.section_of(one.index).start == one.index)),
        ("leads_on", f32::from(wants_items && (leads_on || piece.is_step(passage)))),
        ("code", f32::from(piece.kind() == BlockKind::Code && asked.wanted != Wanted::Procedure)),
        ("entry", f32::from(is_entry && asked.wanted.is_quantity())),
        // Of two entries that both have the question's words, the one with fewer others is meant.
        ("extra_words", if is_entry { (extra_words(asked, one) as f32).ln_1p() - 1.5 } else { 0.0 }),
        ("length", if is_entry { 0.0 } else { (width(piece.text).clamp(20, 400) as f32 / 120.0).ln() }),
    ]
}

/// In a row only the cell that best matches the question counts: the others are the answer.
fn extra_words(asked: &Asked, one: &Candidate) -> usize {
    let cells = one.piece().block.named_cells(&one.outline.passage.text).map(|(_, value)| Wording::of(value));
    let matches = cells.map(|cell| (asked.share(&asked.find(&cell)), asked.beyond(&cell).count()));
    let best = matches.filter(|(share, _)| *share > 0.0).max_by(|one, other| one.0.total_cmp(&other.0));
    best.map_or_else(|| asked.beyond(&one.piece().wording).count(), |(_, extra)| extra)
}

/// `None` unless the piece was reranked.
pub(crate) fn of_models(asked: &Asked, one: &Candidate, with_reader: bool) -> Option<Signals> {
    let relevance = one.relevance?;
    let mut signals = vec![("relevance", relevance)];
    if let Some(similarity) = one.similarity {
        signals.extend([("similarity", similarity), ("relevance_foreign", relevance)]);
    }
    if with_reader && one.was_read {
        let margin = one.margin.unwrap_or(MARGINS.0).clamp(MARGINS.0, MARGINS.1);
        signals.extend([("read", 1.0), ("margin", margin), ("margin_above", margin.max(0.0))]);
        signals.extend(asked.wanted.is_brief().then_some(("margin_brief", margin)));
        signals.extend(of_span(asked, one));
    }
    Some(signals)
}

/// Whether the words that the reader picked could be the answer: they are new, and of the kind that is wanted.
pub(crate) fn of_span(asked: &Asked, one: &Candidate) -> Signals {
    let Some(span) = &one.span else { return Vec::new() };
    let (new, all) = (asked.beyond(span).count(), span.content().count());
    vec![("span_repeats", (all - new) as f32 / all.max(1) as f32), ("span_unfit", 1.0 - asked.is_met_by(span))]
}
