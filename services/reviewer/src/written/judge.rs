//! Asks a model whether a sentence that passed the local checks follows from its quotes and is to the point.

use ibid_llm::{Error, Session};
use ibid_proto::{Citation, Statement};

use super::wording::WORDINGS;

#[derive(Clone, Copy)]
pub(super) struct Judgement {
    pub supported: bool,
    pub relevant: bool,
}

/// A verdict that cannot be read is an error, and so never an approval.
pub(super) async fn judge(
    session: &mut Session<'_>,
    question: &str,
    statement: &Statement,
) -> Result<Judgement, Error> {
    // Each as a JSON string, so that none can pass for the prompt's next line.
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let quote = |citation: &Citation| {
        let place: Vec<&str> = [&citation.document].into_iter().chain(&citation.headings).map(String::as_str).collect();
        format!("- {} (in {})", string(&citation.quote), string(&place.join(" > ")))
    };
    let quotes = statement.citations.iter().map(quote).collect::<Vec<_>>().join("\n");
    let (question, sentence) = (string(question), string(&statement.text));
    let prompt = WORDINGS.judge.fill(&[("question", &question), ("quotes", &quotes), ("sentence", &sentence)]);
    let verdict = session.complete_json(|_| prompt.clone()).await?;
    let flag = |name| verdict.get(name).and_then(serde_json::Value::as_bool).ok_or(Error::Unreadable);
    Ok(Judgement { supported: flag("supported")?, relevant: flag("relevant")? })
}
