//! Summarises a document by quoting from all of it.

use std::collections::{BTreeSet, HashMap, HashSet};

use ibid_evidence::Asked;
use ibid_language::{escape_markdown, width};
use ibid_proto::{BlockKind, Statement};

use crate::excerpt::Excerpt;
use ibid_evidence::CUES;
use ibid_evidence::{Outline, Piece, Role};

/// About a screen of text.
const SUMMARY_WIDTH: usize = 1000;
const MOST_POINTS: usize = 10;

#[derive(Clone, Copy)]
struct Point<'a> {
    outline: &'a Outline<'a>,
    index: usize,
}

impl<'a> Point<'a> {
    fn piece(self) -> &'a Piece<'a> {
        &self.outline.pieces[self.index]
    }
}

/// The opening sentence of each section, spread evenly if there are many, and then further ones while there is room.
pub(crate) fn summarise<'a>(asked: &Asked, outlines: &'a [Outline<'a>]) -> Vec<Statement> {
    let points = points(outlines);
    let order: Vec<usize> = (0..points.len()).collect();
    let sections: Vec<&[usize]> =
        order.chunk_by(|a, b| points[*a].piece().headings == points[*b].piece().headings).collect();
    let openings: Vec<usize> = sections.iter().filter_map(|section| section.first().copied()).collect();
    let paragraphs: Vec<usize> = order.iter().copied().filter(|at| points[*at].piece().opens_block()).collect();
    let width_of = |chosen: &BTreeSet<usize>| chosen.iter().map(|at| width(points[*at].piece().text)).sum::<usize>();
    let mut chosen = BTreeSet::new();
    for tier in [&openings, &paragraphs, &order] {
        let rest: Vec<usize> = tier.iter().copied().filter(|at| !chosen.contains(at)).collect();
        let widened = (1..=(MOST_POINTS - chosen.len()).min(rest.len())).rev().map(|count| {
            let spread = (0..count).map(|step| rest[step * (rest.len() - 1) / (count - 1).max(1)]);
            chosen.iter().copied().chain(spread).collect::<BTreeSet<usize>>()
        });
        let fitting = widened.into_iter().find(|more| more.len() == 1 || width_of(more) <= SUMMARY_WIDTH);
        chosen = fitting.unwrap_or(chosen);
    }
    let mut labelled = None;
    let statement = |at: usize| {
        let point = points[at];
        let mut statement = Excerpt::of(point.outline, [point.index]).statement(asked);
        let heading = point.piece().headings.last().filter(|heading| **heading != point.outline.passage.title);
        if let Some(heading) = heading.filter(|_| labelled != heading) {
            statement.text = format!("**{}**: {}", escape_markdown(heading), statement.text);
        }
        labelled = heading;
        statement
    };
    chosen.into_iter().map(statement).collect()
}

/// The sentences and rows that can stand alone, in order. What the document repeats is filler, unless it has no more.
fn points<'a>(outlines: &'a [Outline<'a>]) -> Vec<Point<'a>> {
    let own = outlines.iter().flat_map(|outline| {
        let passage = outline.passage.start as usize..outline.passage.end as usize;
        let points = (0..outline.pieces.len()).map(move |index| Point { outline, index });
        points
            .filter(move |point| passage.contains(&point.piece().range.start) && point.piece().kind != BlockKind::Code)
    });
    let mut all: Vec<Point> = own.collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    all.iter().for_each(|point| *counts.entry(point.piece().text).or_default() += 1);
    let tells = |point: &Point| {
        let piece = point.piece();
        piece.role == Role::Body
            && counts.get(piece.text).is_some_and(|count| *count < 3)
            && !piece.text.ends_with([':', '：'])
            && (piece.opens_block() || !piece.refers_back())
            && !CUES.points_away.is_match(&piece.analysis().folded)
    };
    if all.iter().any(tells) {
        all.retain(tells);
    }
    let mut seen = HashSet::new();
    all.retain(|point| seen.insert(point.piece().text));
    all
}
