//! Puts the most promising pieces before the models, and ranks them.

use std::ops::Range;

use ibid_models::{Embedder, Error, Models, Priority, Reader, Reranker};
use ibid_question::Asked;

use crate::candidate::Candidate;

/// How many pieces are reranked, and how far behind the most promising one they may be.
const SHORTLIST: (usize, f32) = (4, 3.5);
/// Across languages words say little, so more is left to the models.
const FOREIGN_SHORTLIST: (usize, f32) = (10, 3.5);
/// The width of the text that the reader sees at once: about 120 tokens.
const WINDOW: usize = 520;
const MOST_WINDOWS: usize = 2;
/// With a margin of this much the reader is not shown a second window.
const CLEAR_MARGIN: f32 = 4.0;
/// Nor is it shown a piece this far behind the best, which it could not bring to the front.
const WORTH_READING: f32 = 4.0;

pub(crate) struct Chooser {
    reranker: Reranker,
    reader: Reader,
    embedder: Embedder,
}

impl Chooser {
    pub async fn new(models: &Models) -> Result<Self, Error> {
        Ok(Self {
            reranker: models.reranker().await?,
            reader: models.reader().await?,
            embedder: models.embedder().await?,
        })
    }

    /// Takes candidates in order of promise, and returns those that were worth a closer look, best first.
    pub async fn rank<'a>(
        &self,
        question: &str,
        asked: &Asked,
        mut candidates: Vec<Candidate<'a>>,
    ) -> Result<Vec<Candidate<'a>>, Error> {
        let Some(first) = candidates.first() else { return Ok(candidates) };
        let (most, reach) = if first.foreign { FOREIGN_SHORTLIST } else { SHORTLIST };
        let least = first.promise - reach;
        self.rerank(question, candidates.iter_mut().take(most).filter(|one| one.promise >= least).collect()).await?;
        for _ in 0..MOST_WINDOWS {
            sort(asked, &mut candidates);
            let Some(next) = next_to_read(asked, &candidates) else { break };
            self.read(question, &mut candidates, next).await?;
            let picked =
                |one: &&mut Candidate| one.relevance.is_none() && one.margin.is_some_and(|margin| margin > 0.0);
            self.rerank(question, candidates.iter_mut().filter(picked).collect()).await?;
        }
        sort(asked, &mut candidates);
        candidates.retain(|one| one.relevance.is_some());
        Ok(candidates)
    }

    async fn rerank(&self, question: &str, mut chosen: Vec<&mut Candidate<'_>>) -> Result<(), Error> {
        if chosen.is_empty() {
            return Ok(());
        }
        let logits = self.reranker.score(question, chosen.iter().map(|one| one.in_context()).collect()).await?;
        chosen.iter_mut().zip(logits).for_each(|(one, logit)| one.relevance = Some(logit));
        chosen.retain(|one| one.foreign);
        if chosen.is_empty() {
            return Ok(());
        }
        let texts = std::iter::once(question).chain(chosen.iter().map(|one| one.piece().text)).map(str::to_owned);
        let vectors = self.embedder.embed(texts.collect(), Priority::Question).await?;
        if let Some((asked, pieces)) = vectors.split_first() {
            for (one, vector) in chosen.iter_mut().zip(pieces) {
                one.similarity = Some(asked.iter().zip(vector).map(|(a, b)| a * b).sum());
            }
        }
        Ok(())
    }

    /// Reads the sentences around one candidate, and credits each span to the candidate in which it begins.
    async fn read(&self, question: &str, candidates: &mut [Candidate<'_>], centre: usize) -> Result<(), Error> {
        let outline = candidates[centre].outline;
        let window = window(&candidates[centre]);
        let stretch = outline.pieces[window.start].range.start..outline.pieces[window.end - 1].range.end;
        let setting = format!("{}\n", outline.setting(candidates[centre].index));
        let text = format!("{setting}{}", outline.passage.text.get(stretch.clone()).unwrap_or_default());
        let readings = self.reader.read(question, vec![text]).await?;
        for piece in &outline.pieces[window] {
            let spans = readings.iter().flat_map(|reading| &reading.spans).filter(|span| {
                let offset = span.range.start.checked_sub(setting.len());
                offset.is_some_and(|offset| piece.range.contains(&(stretch.start + offset)))
            });
            let margin = spans.map(|span| span.margin).reduce(f32::max);
            // The candidate may have come from a neighbouring passage with the same surroundings.
            let is_this = |one: &&mut Candidate| {
                one.outline.passage.document == outline.passage.document
                    && (one.piece().text, one.piece().headings.last()) == (piece.text, piece.headings.last())
            };
            for one in candidates.iter_mut().filter(is_this) {
                one.was_read = true;
                one.margin = one.margin.into_iter().chain(margin).reduce(f32::max);
            }
        }
        Ok(())
    }
}

fn sort(asked: &Asked, candidates: &mut [Candidate]) {
    let score = |one: &Candidate| one.score(asked).unwrap_or(f32::MIN);
    candidates.sort_by(|one, other| score(other).total_cmp(&score(one)));
}

fn next_to_read(asked: &Asked, ranked: &[Candidate]) -> Option<usize> {
    let best = ranked.first().filter(|best| best.can_be_read())?;
    if best.was_read && (!asked.wanted.is_brief() || best.margin.is_some_and(|margin| margin >= CLEAR_MARGIN)) {
        return None;
    }
    let least = best.score(asked)? - WORTH_READING;
    ranked
        .iter()
        .position(|one| one.can_be_read() && !one.was_read && one.score(asked).is_some_and(|score| score >= least))
}

/// The candidate and as many sentences of its section on either side as fit.
fn window(centre: &Candidate) -> Range<usize> {
    let outline = centre.outline;
    let section = outline.section_of(centre.index);
    let mut window = centre.index..centre.index + 1;
    loop {
        let size = window.len();
        let fits = |window: &Range<usize>, next: usize| {
            section.contains(&next)
                && outline.pieces[next].is_prose()
                && outline.width(window.clone().chain([next])) <= WINDOW
        };
        if window.start.checked_sub(1).is_some_and(|before| fits(&window, before)) {
            window.start -= 1;
        }
        if fits(&window, window.end) {
            window.end += 1;
        }
        if window.len() == size {
            return window;
        }
    }
}
