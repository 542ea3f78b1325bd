//! The writing generator: has a model write the answer, and finds the quotes that each sentence rests on.
//!
//! It decides nothing. Whether a sentence follows from its quotes is for the reviewer to say.

mod brief;
mod narrow;
mod prose;
mod quotes;

use futures::future::join_all;
use ibid_inference::Models;
use ibid_llm::{Error, Llm, Session};
use ibid_proto::{AgentMessage, DraftPart, Evidence, Failure, Lookup, Passage, Writing};

use self::brief::{Brief, Task, compares};
pub(crate) use self::narrow::without_planted_instructions;
use self::prose::Prose;
use self::quotes::Quotes;
use crate::part;
use ibid_evidence::Outline;

pub(crate) struct Writer<'a> {
    pub llm: &'a Llm,
    pub models: &'a Models,
}

/// One part as the model wrote it, and its footing.
type Written = (DraftPart, DraftPart);

impl Writer<'_> {
    /// `quoted` has a part for each lookup. The calls are charged to the envelope.
    pub async fn write(
        &self,
        envelope: &mut AgentMessage,
        evidence: &Evidence,
        quoted: &[DraftPart],
    ) -> Result<Writing, Failure> {
        let asker = envelope.original_query.as_str();
        let compares = compares(asker);
        let together = compares.then(|| [side_by_side(asker, &evidence.lookups)]);
        let lookups = together.as_ref().map_or(&evidence.lookups[..], |together| &together[..]);
        let mut sessions: Vec<Session> = lookups.iter().map(|_| self.llm.session(envelope)).collect();
        // One blocked part blocks the whole message.
        for session in &mut sessions {
            evidence.lookups.iter().for_each(|lookup| session.concerns(&lookup.question));
        }
        let writing = lookups.iter().zip(&mut sessions).map(|(lookup, session)| {
            let task = match (compares, lookup.summary) {
                (true, _) => Task::Comparison,
                (false, true) => Task::Summary,
                (false, false) => Task::Answer,
            };
            let rejections = evidence.history.as_ref().map_or(&[][..], |history| &history.rejections);
            self.part(Brief { asker, lookup, task, quoted, rejections }, session)
        });
        let written = join_all(writing).await;
        sessions.into_iter().for_each(|session| session.close(envelope));
        let written = written.into_iter().collect::<Result<Vec<_>, _>>().map_err(Failure::internal)?;
        Ok(match written.into_iter().collect::<Result<(Vec<_>, Vec<_>), Error>>() {
            Ok((parts, footings)) => Writing { parts, footings, compares, failure: None },
            Err(error) => Writing { failure: Some(error.to_string()), ..Writing::default() },
        })
    }

    /// The inner error is the endpoint's, which the request survives.
    async fn part(
        &self,
        brief: Brief<'_>,
        session: &mut Session<'_>,
    ) -> Result<Result<Written, Error>, ibid_inference::Error> {
        let Lookup { question, keywords, summary, passages, .. } = brief.lookup;
        let mut part = DraftPart {
            question: question.clone(),
            keywords: keywords.clone(),
            summary: *summary,
            ..DraftPart::default()
        };
        let outlines: Vec<Outline> = passages.iter().map(Outline::of).collect();
        if outlines.iter().all(|outline| outline.pieces.is_empty()) {
            return Ok(Ok((part, DraftPart::default())));
        }
        let reply = session.complete(|room| brief.prompt(&outlines, room)).await;
        let mut prose = match reply.and_then(|reply| Prose::read(&reply).ok_or(Error::Unreadable)) {
            Ok(prose) => prose,
            Err(error) => return Ok(Err(error)),
        };
        if brief.task == Task::Comparison {
            prose.part_sides();
        }
        let (quotes, mut used) = (Quotes::among(&outlines), Vec::new());
        for sentence in prose.sentences.iter().filter(|sentence| !quotes.is_label(sentence)) {
            let excerpts = quotes.behind(sentence, self.models).await?;
            part.statements.push(quotes::statement(sentence, &excerpts));
            used.extend(excerpts.iter().filter_map(narrow::to_excerpt));
        }
        if part.statements.is_empty() && !prose.sentences.is_empty() {
            return Ok(Err(Error::Unreadable));
        }
        part.flowing = prose.flowing;
        let footing = Self::footing(&brief, &part, used);
        Ok(Ok((part, footing)))
    }

    /// What the quoting generator makes of the question when it is given only the quotes that the model used.
    fn footing(brief: &Brief<'_>, written: &DraftPart, mut used: Vec<Passage>) -> DraftPart {
        let quoted = brief.quoted.iter().filter(|quoted| quoted.question == written.question);
        let known: Vec<_> = quoted.flat_map(|quoted| &quoted.statements).flat_map(|one| &one.citations).collect();
        let is_known = |quote: &str| known.iter().any(|known| known.quote.contains(quote));
        let mut own = written.statements.iter().flat_map(|statement| &statement.citations);
        if brief.task != Task::Answer || own.all(|citation| is_known(&citation.quote)) {
            return DraftPart::default();
        }
        used.sort_by(|one, other| other.score.total_cmp(&one.score));
        part::draft(&Lookup { passages: used, ..brief.lookup.clone() })
    }
}

/// One lookup with the passages of all, taken from each in turn so that no side is crowded out.
fn side_by_side(asker: &str, lookups: &[Lookup]) -> Lookup {
    if let [only] = lookups {
        return only.clone();
    }
    let deepest = lookups.iter().map(|lookup| lookup.passages.len()).max().unwrap_or(0);
    Lookup {
        question: asker.to_owned(),
        passages: (0..deepest)
            .flat_map(|rank| lookups.iter().filter_map(move |one| one.passages.get(rank)))
            .cloned()
            .collect(),
        keywords: lookups.iter().flat_map(|lookup| lookup.keywords.clone()).collect(),
        ..Lookup::default()
    }
}
