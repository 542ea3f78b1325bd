//! Chooses what the reranker reads of a passage. Its time grows with the text, and a table's other rows only blur a score.

use std::collections::HashSet;
use std::ops::Range;

use ibid_catalog::title_of;
use ibid_language::{terms, width};
use ibid_proto::{Chunk, Content};
use ibid_question::simplified;

use crate::passage::units;

/// In units of `width`: about 90 tokens.
const WINDOW: usize = 400;
/// No passage is read beyond this, even when no part of it stands out.
const WIDEST: usize = 900;
/// With less of the question's weight than this, as in another language, keywords cannot tell where the answer is.
const STANDS_OUT: f32 = 0.2;
const MOST_ROWS: usize = 2;
const WIDEST_HEADINGS: usize = 140;

/// The passage's title and headings, then the part of it that holds most of the weight of the `wanted` terms.
pub fn excerpt(name: &str, content: &Content, chunk: &Chunk, wanted: &[(String, f32)]) -> String {
    let text = content.text_of(chunk);
    let title = title_of(name, content);
    let mut path: Vec<_> = std::iter::once(&title).chain(&chunk.headings).map(|heading| heading.trim()).collect();
    path.dedup();
    while path.len() > 2 && path.iter().map(|heading| width(heading)).sum::<usize>() > WIDEST_HEADINGS {
        path.remove(1);
    }
    let mut units = units(content, chunk);
    let repeated = units.iter().take_while(|unit| path.contains(&&text[unit.range.clone()])).count();
    units.drain(..repeated);
    let above = path.join(" - ");

    let said: HashSet<_> = terms(&above).into_iter().collect();
    let held: Vec<HashSet<_>> =
        units.iter().map(|unit| terms(&text[unit.range.clone()]).into_iter().collect()).collect();
    let worth = |run: &Range<usize>| -> f32 {
        let present = wanted.iter().filter(|(term, _)| held[run.clone()].iter().any(|held| held.contains(term)));
        // A term that the headings have too says little about where to look.
        present.map(|(term, weight)| if said.contains(term) { weight / 4.0 } else { *weight }).sum()
    };
    let run_from = |start: usize, most_width: usize, most_rows: usize| {
        let (mut total, mut rows) = (0, 0);
        let fitting = units[start..].iter().take_while(|unit| {
            total += width(&text[unit.range.clone()]);
            rows += usize::from(unit.is_row);
            total <= most_width && rows <= most_rows
        });
        start..start + fitting.count().max(1)
    };
    let runs = (0..units.len()).map(|start| run_from(start, WINDOW, MOST_ROWS));
    // Among equal windows, the one with the terms close together, then the earliest.
    let merit = |run: &Range<usize>| worth(run) + run.clone().map(|at| worth(&(at..at + 1))).fold(0.0, f32::max);
    let best = runs.map(|run| (merit(&run), run)).reduce(|best, next| if next.0 > best.0 { next } else { best });
    let Some((_, mut run)) = best else { return simplified(&above) };
    let total: f32 = wanted.iter().map(|(_, weight)| weight).sum();
    if worth(&run) < STANDS_OUT * total || total == 0.0 {
        run = run_from(0, WIDEST, usize::MAX);
    }
    let window = &text[units[run.start].range.start..units[run.end - 1].range.end];
    simplified(&format!("{above}: {}", window.chars().take(WIDEST).collect::<String>()))
}
