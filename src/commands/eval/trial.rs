//! Puts one case to ibid, at the strictness in force and at each one of the table.

use ibid_proto::{AskRequest, Reply, Status};

use super::cases::Case;
use super::judge::{Outcome, judge};

/// The rows of the strictness table, rising.
pub const LEVELS: [f32; 7] = [0.0, 0.2, 0.4, 0.5, 0.6, 0.8, 0.9];

pub struct Trial {
    pub case: Case,
    pub reply: Reply,
    pub outcome: Outcome,
    /// The outcome at each of the levels that were tried.
    pub by_level: Vec<Outcome>,
}

/// `base` gives the documents in reach and the strictness. `levels` must rise.
pub async fn run<E>(
    case: Case,
    base: &AskRequest,
    levels: &[f32],
    ask: &impl AsyncFn(AskRequest) -> Result<Reply, E>,
) -> Result<Trial, E> {
    let reply = converse(&case, base, ask).await?;
    let mut by_level = Vec::new();
    let mut laxer: Option<Reply> = None;
    for &level in levels {
        let reply = match laxer.filter(|reply| case.earlier.is_empty() && stands_at(reply, level)) {
            Some(reply) => reply,
            None => converse(&case, &AskRequest { strictness: Some(level), ..base.clone() }, ask).await?,
        };
        by_level.push(judge(&case, &reply));
        laxer = Some(reply);
    }
    Ok(Trial { outcome: judge(&case, &reply), case, reply, by_level })
}

/// Whether a reply given at a lower strictness is certain at this one too. That holds only for a first draft that
/// clears both: a rejection's notes steer the next search, and they differ with the strictness.
fn stands_at(reply: &Reply, level: f32) -> bool {
    reply.status() == Status::Answered && reply.attempts == 1 && reply.confidence.is_some_and(|sure| sure >= level)
}

/// The reply to the question, asked after its earlier turns in a conversation of its own.
async fn converse<E>(
    case: &Case,
    base: &AskRequest,
    ask: &impl AsyncFn(AskRequest) -> Result<Reply, E>,
) -> Result<Reply, E> {
    let request = |text: &String, conversation| AskRequest {
        text: text.clone(),
        conversation,
        read_only: true,
        unlogged: true,
        ..base.clone()
    };
    let mut conversation = None;
    for turn in &case.earlier {
        conversation = Some(ask(request(turn, conversation)).await?.conversation);
    }
    ask(request(&case.question, conversation)).await
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::Outcome::{NeedlessRefusal, Right, Wrong};
    use super::*;

    /// Runs a case whose first draft is wrong with confidence 0.3, and whose second is right with 0.7.
    async fn trial(earlier: &[&str]) -> (Trial, Vec<AskRequest>) {
        let requests = RefCell::new(Vec::new());
        let ask = async |request: AskRequest| {
            let strictness = request.strictness.unwrap_or(0.5);
            requests.borrow_mut().push(request);
            let draft = [(1, 0.3, "nine"), (2, 0.7, "ten")].into_iter().find(|draft| draft.1 >= strictness);
            let answer = draft.map(|(attempts, confidence, text)| Reply {
                status: Status::Answered.into(),
                text: text.into(),
                attempts,
                confidence: Some(confidence),
                ..Reply::default()
            });
            Ok::<_, ()>(Reply { conversation: "c".into(), ..answer.unwrap_or_default() })
        };
        let earlier = earlier.iter().map(|&turn| turn.to_owned()).collect();
        let case = Case { question: "How many?".into(), answers: vec!["ten".into()], earlier, ..Case::default() };
        let trial = run(case, &AskRequest::default(), &[0.0, 0.2, 0.4, 0.8], &ask).await.unwrap();
        (trial, requests.into_inner())
    }

    #[tokio::test]
    async fn the_table_sees_a_retry_that_only_a_stricter_review_causes() {
        let (trial, requests) = trial(&[]).await;
        assert_eq!((trial.outcome, trial.by_level), (Right, vec![Wrong, Wrong, Right, NeedlessRefusal]));
        let asked: Vec<_> = requests.iter().map(|request| request.strictness).collect();
        assert_eq!(asked, [None, Some(0.0), Some(0.4), Some(0.8)]);
    }

    #[tokio::test]
    async fn earlier_turns_are_replayed_each_time_and_nothing_may_write() {
        let (_, requests) = trial(&["delete a.md"]).await;
        let sent: Vec<_> = requests.iter().map(|request| (&*request.text, request.conversation.as_deref())).collect();
        assert_eq!(sent, [("delete a.md", None), ("How many?", Some("c"))].repeat(5));
        assert!(requests.iter().all(|request| request.read_only && request.unlogged));
    }
}
