//! What is shown beside the best piece: one that supplies the rest of the question, or those that may as well be right.

use ibid_question::{Asked, Found, Term};

use super::signals::lead;
use crate::candidate::Candidate;
use crate::excerpt::{Excerpt, GLANCE};
use crate::outline::Role;

/// A piece whose score is this close to the best's may as well be the answer, and is shown with it if there is room.
const CLOSE_BEHIND: f32 = 2.0;
/// The same for one from the best's own passage, which at worst is context.
const CLOSE_BESIDE: f32 = 3.0;
/// One that is this close is shown even if the answer then takes a second glance.
const TIED: f32 = 1.5;
/// One from another passage must also have this relevance of its own.
const ON_SUBJECT: f32 = -1.0;
const MOST_RUNNERS_UP: usize = 2;
/// Signals that mark a piece as being about something else.
const FLAWS: [&str; 4] = ["swapped", "lacks_code", "lacks_number", "empty"];

/// The piece with the terms that the best lacks, if the question names two things ("in Paris and Oslo") or a name
/// leads from the best to another document ("led by Mira", "Mira works in Lisbon").
pub(super) fn complement<'c, 'a>(
    asked: &Asked,
    best: &Candidate,
    all: &'c [Candidate<'a>],
) -> Option<&'c Candidate<'a>> {
    let lacking: Vec<&Term> = asked.missing(&best.found).filter(|term| term.known && !term.is_light).collect();
    let text = &best.piece().wording;
    let names: Vec<_> = asked.beyond(text).filter(|word| text.is_name(word)).collect();
    all.iter().filter(|_| !lacking.is_empty() && !best.foreign).find(|other| {
        let own = &other.piece().wording;
        let is_led_to = other.outline.passage.document != best.outline.passage.document
            && own.content().any(|word| names.iter().any(|name| name.term == word.term));
        (is_led_to || (asked.names_two() && asked.is_met_by(text) > 0.0))
            && asked.missing(&other.found).all(|term| lacking.iter().all(|wanted| wanted.word != term.word))
            && best.found.adds_to(&other.found)
            && asked.is_met_by(own) > 0.0
            && other.signal("empty") == 0.0
            && best.outline.width([best.index]) + other.outline.width([other.index]) <= GLANCE
    })
}

/// The best piece's excerpt, and those that cannot be told apart from it, as far as all fit in a glance.
pub(super) fn with_runners_up<'a>(asked: &Asked, best: &Candidate<'a>, ranked: &[Candidate<'a>]) -> Vec<Excerpt<'a>> {
    let core = Excerpt::around(asked, best, 0);
    let (mut room, mut runners_up) = (GLANCE.saturating_sub(core.width()), Vec::<&Candidate>::new());
    for other in ranked.iter().filter(|other| !core.shows(other) && may_be_right(asked, best, other)) {
        let is_new = runners_up.iter().chain([&best]).all(|shown| shown.piece().text != other.piece().text);
        let width = other.outline.width([other.index]);
        let is_tied = runners_up.is_empty() && lead(asked, best, other) <= TIED && core.width() + width <= 2 * GLANCE;
        if is_new && runners_up.len() < MOST_RUNNERS_UP && (width <= room || is_tied) {
            room = room.saturating_sub(width);
            runners_up.push(other);
        }
    }
    let mut excerpts = vec![Excerpt::around(asked, best, core.width() + room)];
    for other in runners_up {
        if excerpts.iter().any(|shown| shown.shows(other)) {
            continue;
        }
        let mut next = Excerpt::around(asked, other, 0);
        next.pieces.retain(|index| excerpts.iter().all(|shown| !shown.has(&other.outline.pieces[*index])));
        let total = excerpts.iter().map(Excerpt::width).sum::<usize>() + next.width();
        match excerpts.iter_mut().find(|shown| std::ptr::eq(shown.outline, next.outline) && total <= GLANCE) {
            Some(shown) => shown.pieces.append(&mut next.pieces),
            None => excerpts.extend((!next.pieces.is_empty()).then_some(next)),
        }
    }
    excerpts
}

fn may_be_right(asked: &Asked, best: &Candidate, other: &Candidate) -> bool {
    let (is_beside, wants_amount) = (std::ptr::eq(other.outline, best.outline), asked.wanted.is_quantity());
    // A sentence that has only some of the best's terms gives an amount for something else.
    let has_fewer = |theirs: &Found, ours: &Found| ours.adds_to(theirs) && !theirs.adds_to(ours);
    let is_lesser = !best.foreign && (has_fewer(&other.found, &best.found) || has_fewer(&other.own, &best.own));
    // The reply to another question of an FAQ would be taken for part of this one's.
    let under = other.piece().under.filter(|under| !is_beside || best.piece().under != Some(*under));
    other.piece().is_prose()
        && other.foreign == best.foreign
        && lead(asked, best, other) <= if is_beside && !wants_amount { CLOSE_BESIDE } else { CLOSE_BEHIND }
        && (is_beside || other.relevance >= Some(ON_SUBJECT))
        && FLAWS.iter().all(|flaw| other.signal(flaw) <= best.signal(flaw))
        && !(is_lesser && wants_amount)
        && under.is_none_or(|under| other.outline.pieces[under].role != Role::Prompt)
}
