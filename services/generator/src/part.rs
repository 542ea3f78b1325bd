//! Drafts the answer to one part of a question.

mod company;
mod record;
mod signals;

use ibid_inference::Error;
use ibid_language::escape_markdown;
use ibid_proto::{DraftPart, Lookup, Statement};
use ibid_question::{Asked, Wording};

use self::company::{complement, with_runners_up};
use self::record::record;
use self::signals::signals;
use crate::candidate::{Candidate, candidates};
use crate::choose::Chooser;
use crate::excerpt::{Excerpt, GLANCE};
use crate::outline::Outline;
use crate::rivals::{Rivals, rivals};
use crate::summary::summarise;

/// How many passages are looked into, and how far the reranker may have put them behind the best.
const PASSAGES: (usize, f32) = (6, 7.0);

pub(crate) async fn draft(chooser: &Chooser, lookup: &Lookup) -> Result<DraftPart, Error> {
    let asked = Asked::new(&lookup.question, &lookup.keywords);
    let mut part = DraftPart {
        question: lookup.question.clone(),
        summary: lookup.summary,
        keywords: lookup.keywords.clone(),
        ..DraftPart::default()
    };
    if lookup.summary {
        part.statements = summarise(&asked, &lookup.passages.iter().map(Outline::of).collect::<Vec<_>>());
        return Ok(part);
    }
    let least = lookup.passages.first().map_or(0.0, |best| best.relevance - PASSAGES.1);
    let passages = lookup.passages.iter().take(PASSAGES.0).filter(|passage| passage.relevance >= least);
    let outlines: Vec<Outline> = passages.map(Outline::of).collect();
    let all = chooser.rank(&lookup.question, &asked, candidates(&asked, &outlines)).await?;
    record(&lookup.question, &asked, &all);
    let ranked = &all[..all.partition_point(|one| one.relevance.is_some())];
    let Some(best) = ranked.first() else { return Ok(part) };

    if let Some(other) = complement(&asked, best, &all) {
        let excerpts = [best, other].map(|half| Excerpt::around(&asked, half, 0));
        if !excerpts[0].shows(other) && !excerpts[1].shows(best) {
            part.signals = signals(&asked, best, &all, &excerpts);
            part.statements = vec![joined(&asked, [best, other], &excerpts)];
            return Ok(part);
        }
    }
    let whole = |sides: Vec<_>| sides.into_iter().map(|side| Excerpt::around(&asked, side, GLANCE)).collect();
    let rivals = rivals(&asked, ranked);
    part.conflict = matches!(rivals, Rivals::Conflict(_));
    part.alternatives = matches!(rivals, Rivals::Alternatives(_));
    let excerpts: Vec<Excerpt> = match rivals {
        Rivals::Conflict(sides) | Rivals::Alternatives(sides) => whole(sides),
        Rivals::None => with_runners_up(&asked, best, ranked),
    };
    part.signals = signals(&asked, best, &all, &excerpts);
    part.statements = excerpts.iter().map(|excerpt| excerpt.statement(&asked)).collect();
    Ok(part)
}

/// One statement of two pieces, which answer only together. Each has its heading if that says what it is about.
fn joined(asked: &Asked, halves: [&Candidate; 2], excerpts: &[Excerpt]) -> Statement {
    let [mut first, second] = [0, 1].map(|half| {
        let mut statement = excerpts[half].statement(asked);
        let tells = |heading: &&&str| asked.find(&Wording::of(heading)).adds_to(&halves[half].own);
        if let Some(heading) = halves[half].piece().headings.iter().rfind(tells) {
            statement.text = format!("**{}**\n\n{}", escape_markdown(heading), statement.text);
        }
        statement
    });
    first.text = format!("{}\n\n{}", first.text, second.text);
    first.citations.extend(second.citations);
    first
}
