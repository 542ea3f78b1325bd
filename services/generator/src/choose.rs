//! Puts the most promising pieces before the models, and ranks them.

use std::ops::Range;

use ibid_inference::{Embedder, Error, Models, Priority, Reader, Reranker};
use ibid_question::{Asked, Wanted, Wording, simplified};

use crate::candidate::Candidate;

/// How many pieces are reranked, and how far behind the most promising one they may be. Ten found hardly one more.
const SHORTLIST: (usize, f32) = (4, 3.0);
/// Across languages words say little, so more is left to the models.
const FOREIGN_SHORTLIST: (usize, f32) = (7, 3.0);
/// The most promising piece of another document is reranked too in case it disagrees, if it is this close, has the
/// amount that is wanted, or has nearly all of the question's words.
const RIVAL_REACH: f32 = 3.5;
/// When no passage has this relevance a refusal is all but certain, and one piece is scored to say how certain.
const REMOTE: f32 = -5.0;
/// A sentence off the shortlist joins it if the reader likes it best, with at least this margin.
const PICKED: f32 = -2.0;
/// The width of the text that the reader sees at once: about 220 tokens, which holds most paragraphs whole.
const WINDOW: usize = 1000;
/// A paragraph of this width is understood without its neighbours.
const WHOLE_PARAGRAPH: usize = 250;
const MOST_WINDOWS: usize = 2;
/// With a margin of this much the reader is not shown a second window.
const CLEAR_MARGIN: f32 = 9.0;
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

    /// Takes candidates in order of promise. Returns those that the models saw, best first, and then the others.
    pub async fn rank<'a>(
        &self,
        question: &str,
        asked: &Asked,
        mut candidates: Vec<Candidate<'a>>,
    ) -> Result<Vec<Candidate<'a>>, Error> {
        let Some(first) = candidates.first() else { return Ok(candidates) };
        let is_remote = candidates.iter().all(|one| one.outline.passage.relevance < REMOTE);
        let (most, reach) = match first.foreign {
            _ if is_remote => (1, 0.0),
            true => FOREIGN_SHORTLIST,
            false => SHORTLIST,
        };
        let (least, promise, document) = (first.promise - reach, first.promise, &first.outline.passage.document);
        let rival = candidates.iter().position(|one| one.outline.passage.document != *document);
        let is_close = |one: &Candidate| {
            let has_amount = asked.wanted.is_quantity() && one.signal("met") == 1.0 && one.signal("covered") >= 0.3;
            one.promise >= promise - RIVAL_REACH || has_amount || one.signal("quoted") >= 0.9
        };
        let rival = rival.filter(|at| !is_remote && is_close(&candidates[*at]));
        let listed = candidates.iter_mut().enumerate();
        let listed = listed.filter(|(at, one)| (*at < most && one.promise >= least) || Some(*at) == rival);
        self.rerank(question, listed.map(|(_, one)| one).collect()).await?;
        for count in 0..=MOST_WINDOWS {
            sort(asked, &mut candidates);
            // Whichever piece ends up first is read, even beyond the limit: the reviewer weighs the reader's view.
            let is_allowed = |next: &usize| !is_remote && (count < MOST_WINDOWS || *next == 0);
            let Some(next) = next_to_read(asked, &candidates).filter(is_allowed) else { break };
            self.read(question, &mut candidates, next).await?;
            let best = candidates.iter().filter_map(|one| one.margin).fold(PICKED, f32::max);
            let picked = |one: &&mut Candidate| one.relevance.is_none() && one.margin == Some(best);
            self.rerank(question, candidates.iter_mut().filter(picked).collect()).await?;
        }
        sort(asked, &mut candidates);
        Ok(candidates)
    }

    async fn rerank(&self, question: &str, mut chosen: Vec<&mut Candidate<'_>>) -> Result<(), Error> {
        if chosen.is_empty() {
            return Ok(());
        }
        let logits = self
            .reranker
            .score(&simplified(question), chosen.iter().map(|one| simplified(&one.in_context())).collect())
            .await?;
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
        let readings = self.reader.read(question, vec![text.clone()]).await?;
        for piece in &outline.pieces[window] {
            let spans = readings.iter().flat_map(|reading| &reading.spans).filter(|span| {
                let offset = span.range.start.checked_sub(setting.len());
                offset.is_some_and(|offset| piece.range.contains(&(stretch.start + offset)))
            });
            let best = spans.max_by(|one, other| one.margin.total_cmp(&other.margin));
            // The candidate may have come from a neighbouring passage with the same surroundings.
            let is_this = |one: &&mut Candidate| {
                one.outline.passage.document == outline.passage.document
                    && (one.piece().text, one.piece().headings.last()) == (piece.text, piece.headings.last())
            };
            for one in candidates.iter_mut().filter(is_this) {
                one.was_read = true;
                if let Some(span) = best.filter(|span| one.margin < Some(span.margin)) {
                    one.margin = Some(span.margin);
                    one.span = text.get(span.range.clone()).map(Wording::of);
                }
            }
        }
        Ok(())
    }
}

fn sort(asked: &Asked, candidates: &mut [Candidate]) {
    let score = |one: &Candidate| one.score(asked).unwrap_or(f32::MIN);
    candidates.sort_by(|one, other| {
        other.relevance.is_some().cmp(&one.relevance.is_some()).then_with(|| score(other).total_cmp(&score(one)))
    });
}

fn next_to_read(asked: &Asked, ranked: &[Candidate]) -> Option<usize> {
    // The reader was trained to find a few words that a question word asks for.
    let suits = !matches!(asked.wanted, Wanted::YesOrNo | Wanted::Procedure | Wanted::Topic);
    let best = ranked.first().filter(|best| suits && best.can_be_read())?;
    if best.was_read && (!asked.wanted.is_brief() || best.margin.is_some_and(|margin| margin >= CLEAR_MARGIN)) {
        return None;
    }
    let least = best.score(asked)? - WORTH_READING;
    ranked
        .iter()
        .position(|one| one.can_be_read() && !one.was_read && one.score(asked).is_some_and(|score| score >= least))
}

/// The candidate and as many sentences of its paragraph, or else of its section, on either side as fit.
fn window(centre: &Candidate) -> Range<usize> {
    let outline = centre.outline;
    let section = outline.section_of(centre.index);
    let paragraph = outline.block_of(centre.index);
    let section = if outline.width(paragraph.clone()) >= WHOLE_PARAGRAPH { paragraph } else { section };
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
