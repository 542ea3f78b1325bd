//! Turns a user's message into what is to be searched for.

mod advice;
mod blocked;
mod files;
mod follow_up;
mod glossary;
mod parts;
mod phrases;
mod substitution;
mod typos;
mod wording;

use std::sync::Arc;

use ibid_language::{WordKind, terms, words};
use ibid_proto::{Action, AgentMessage, Content, Failure, Keyword, Turn};

pub use self::advice::Adviser;
use self::files::Summary;
use self::follow_up::Earlier;
pub use self::glossary::Glossary;
use self::glossary::Glossed;
use self::phrases::{ALIKE, COMPARISON, DELETE_ORDER, LIST_ORDER};
use self::wording::Wording;
use crate::Sources;
use crate::index::{Document, Match, Matches, Query, View};

/// In bytes. The models read less than this, and it bounds the work that one message can cause.
const LONGEST_QUESTION: usize = 2000;
/// An identifier is meant exactly, so it outweighs its own parts.
const IDENTIFIER_WEIGHT: f32 = 2.0;
/// Enough to choose between equal passages, too little to hold on to an old topic.
const EARLIER_WEIGHT: f32 = 0.15;

pub enum Request {
    /// No `documents` if the file that it names is not there.
    Summary { question: String, documents: Vec<Arc<Document>> },
    /// `widens` if a later attempt may look beyond `view`.
    Parts { parts: Vec<Part>, view: View, widens: bool },
}

/// One question, able to stand alone.
pub struct Part {
    glossed: Glossed,
    /// The conversation so far.
    earlier: String,
}

/// `reworded` is how the model worded the message's parts. It is asked once, on the first attempt.
pub async fn understand(
    envelope: &AgentMessage,
    reworded: &mut Vec<String>,
    sources: &Sources<'_>,
    adviser: &mut Adviser<'_>,
) -> Result<Request, Failure> {
    let text = parts::plain(bounded(&envelope.original_query));
    let turns = blocked::other_turns(envelope, sources);
    let mut earlier = earlier(&turns);
    let named = files::named(&text, &sources.view).await?;
    let cited = earlier.as_ref().and_then(|earlier| earlier.documents.first());
    let narrows = !named.documents.is_empty() && (named.binding || envelope.attempt <= 1);
    let asked = match files::summary(&named, cited, &sources.view).await? {
        Some(Summary::Of(documents)) => return Ok(Request::Summary { question: text, documents }),
        Some(Summary::OfTopic(topic)) if !terms(&topic).is_empty() => topic,
        _ if narrows && !terms(&named.rest).is_empty() => named.rest,
        _ => text,
    };
    let view = if narrows { sources.view.only(&named.documents).await? } else { sources.view.clone() };
    let sources = &Sources { view, ..*sources };
    let for_each = parts::for_each(&asked);
    let (stand_alone, split, mut parts) =
        (for_each.is_some(), for_each.unwrap_or_else(|| parts::split(&asked)), Vec::new());
    if envelope.attempt <= 1 {
        let last = self::earlier(&envelope.recent_turns).filter(|_| !stand_alone);
        if let Some(question) = blocked::part(&split, last, sources).await? {
            let part =
                Part { glossed: sources.glossary.apply(&question, &sources.view).await?, earlier: String::new() };
            return Ok(Request::Parts { parts: vec![part], view: sources.view.clone(), widens: false });
        }
        *reworded = adviser.reword(&asked, split.len(), &envelope.conversation_summary, &turns).await;
    }
    for part in if reworded.is_empty() { &split } else { &*reworded } {
        let mut question = typos::mend(&parts::plain(part), sources).await?;
        if let Some(earlier) = earlier.as_ref().filter(|_| reworded.is_empty() && !stand_alone) {
            question = follow_up::resolve(&question, earlier, sources).await?;
        }
        let before = earlier.map_or_else(|| bounded(&envelope.conversation_summary).to_owned(), |turn| turn.question);
        parts.push(Part { glossed: sources.glossary.apply(&question, &sources.view).await?, earlier: before });
        earlier = Some(Earlier { question, documents: Vec::new() });
    }
    Ok(Request::Parts { parts, view: sources.view.clone(), widens: narrows && !named.binding })
}

pub fn keyword_query(text: &str) -> Query {
    let identifiers = words(text).into_iter().filter(|word| word.kind == WordKind::Identifier && !word.stop);
    let query = Query::default().with(terms(text), 1.0).with(identifiers.map(|word| word.term), IDENTIFIER_WEIGHT);
    let alike = query.terms.keys().filter_map(|term| {
        let group = ALIKE.iter().find(|group| group.contains(term))?;
        Some((term.clone(), group.iter().filter(|other| !query.terms.contains_key(*other)).cloned().collect()))
    });
    Query { alike: alike.collect(), ..query }
}

fn bounded(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_QUESTION)]
}

/// The last thing asked that had a subject. Small talk and orders in between do not end a topic.
fn earlier(turns: &[Turn]) -> Option<Earlier> {
    turns.iter().rev().find_map(|turn| {
        let question = parts::split(&parts::plain(bounded(&turn.question))).pop()?;
        let has_subject = !Wording::new(&question).phrases().is_empty();
        has_subject.then(|| Earlier { question, documents: turn.documents.clone() })
    })
}

/// The order that a message plainly is: the whole of it is a command, and what it would delete exists.
pub async fn order(message: &str, view: &View) -> Result<Option<Action>, Failure> {
    let text = parts::plain(bounded(message));
    if LIST_ORDER.is_in(&text) {
        return Ok(Some(Action::List));
    }
    let Some(name) = DELETE_ORDER.find(&text) else { return Ok(None) };
    Ok(view.document(&text[name]).await?.map(|_| Action::Delete))
}

impl Part {
    /// A search's query, which is taken as it is but for typing mistakes and synonyms.
    pub async fn of_query(query: &str, sources: &Sources<'_>) -> Result<Self, Failure> {
        let text = typos::mend(bounded(query.trim()), sources).await?;
        Ok(Self { glossed: sources.glossary.apply(&text, &sources.view).await?, earlier: String::new() })
    }

    pub fn text(&self) -> &str {
        &self.glossed.text
    }

    pub fn compares(&self) -> bool {
        COMPARISON.is_in(self.text())
    }

    /// What the models are asked.
    pub fn with_synonyms(&self) -> String {
        let Glossed { text, also, .. } = &self.glossed;
        if also.is_empty() { text.clone() } else { format!("{text} ({})", also.join(", ")) }
    }

    /// The conversation's part in the keyword query.
    pub fn conversation(&self) -> Query {
        Query::default().with(terms(&self.earlier), EARLIER_WEIGHT)
    }

    pub async fn keywords(&self, view: &View) -> Result<Vec<Keyword>, Failure> {
        let mut seen = std::collections::HashSet::new();
        let mut words = words(self.text());
        words.retain(|word| !word.stop && seen.insert(word.term.clone()));
        let rarities = view.rarities(words.iter().map(|word| word.term.clone()).collect()).await?;
        let keywords = words.into_iter().zip(rarities).map(|(word, rarity)| {
            let glossed = self.glossed.synonyms.iter().find(|(range, _)| range.contains(&word.range.start));
            Keyword {
                word: self.text()[word.range].to_owned(),
                rarity: rarity.unwrap_or(1.0),
                known: rarity.is_some(),
                synonyms: glossed.map(|(_, synonyms)| synonyms.clone()).unwrap_or_default(),
            }
        });
        Ok(keywords.collect())
    }
}

impl Sources<'_> {
    async fn best_by_keywords(&self, query: Query) -> Result<Option<(Match, Arc<Content>)>, Failure> {
        self.best_of(&self.view.search(query).await?).await
    }

    async fn best_of(&self, matches: &Matches) -> Result<Option<(Match, Arc<Content>)>, Failure> {
        let best = matches.leaders().reduce(|best, next| if next.keywords > best.keywords { next } else { best });
        let Some(best) = best else { return Ok(None) };
        Ok(self.catalog.content(&best.document.catalog_version()).await?.map(|content| (best, content)))
    }
}
