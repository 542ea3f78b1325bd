//! A written part with only the sentences that passed: the local checks first, then the judge.

use futures::future::join_all;
use ibid_actor::Message;
use ibid_llm::{Error, Llm, Session};
use ibid_proto::{AgentMessage, DraftPart, Failure, Rejection, Statement};

use super::judge::{Judgement, judge};
use super::sentence::{fault, markdown};
use crate::Reviewer;

/// Only this module can make one.
pub(crate) struct Vetted {
    /// Its statements are Markdown.
    part: DraftPart,
    pub(super) rejections: Vec<Rejection>,
    /// Whether the judge found any of it to the point. Unset if no judge was asked.
    pub(super) is_relevant: Option<bool>,
}

impl Vetted {
    pub fn part(&self) -> &DraftPart {
        &self.part
    }

    /// The model wrote nothing, as it found no answer.
    pub(super) fn is_declined(&self) -> bool {
        self.part.statements.is_empty() && self.rejections.is_empty()
    }

    /// The inner error is the judge's, which the request survives. Its calls are charged to `account`.
    pub(super) async fn of(
        written: &DraftPart,
        message: &Message,
        reviewer: &Reviewer,
        account: &mut AgentMessage,
    ) -> Result<Result<Self, Error>, Failure> {
        let (mut passed, mut rejections) = (Vec::new(), Vec::new());
        for statement in &written.statements {
            match fault(reviewer, message, &written.question, statement).await? {
                Some(reason) => rejections.push(Rejection { sentence: statement.text.clone(), reason }),
                None => passed.push(statement),
            }
        }
        let mut is_relevant = None;
        if let Some(llm) = &reviewer.judge {
            let judgements = match judge_each(llm, &written.question, &passed, account).await {
                Ok(judgements) => judgements,
                Err(error) => return Ok(Err(error)),
            };
            is_relevant = Some(judgements.iter().any(|judgement| judgement.supported && judgement.relevant));
            for (statement, judgement) in std::mem::take(&mut passed).into_iter().zip(judgements) {
                if judgement.supported {
                    passed.push(statement);
                } else {
                    let reason = "The judge found that its quotes do not say this.".to_owned();
                    rejections.push(Rejection { sentence: statement.text.clone(), reason });
                }
            }
        }
        let shown = |statement: &Statement| Statement {
            text: markdown(&reviewer.checker.catalog.policy().mask(&statement.text)),
            ..statement.clone()
        };
        let part = DraftPart { statements: passed.into_iter().map(shown).collect(), ..written.clone() };
        Ok(Ok(Self { part, rejections, is_relevant }))
    }
}

async fn judge_each(
    llm: &Llm,
    question: &str,
    statements: &[&Statement],
    account: &mut AgentMessage,
) -> Result<Vec<Judgement>, Error> {
    let mut sessions: Vec<Session> = statements.iter().map(|_| llm.session(account)).collect();
    let judging = sessions.iter_mut().zip(statements).map(|(session, statement)| judge(session, question, statement));
    let judgements = join_all(judging).await;
    sessions.into_iter().for_each(|session| session.close(account));
    judgements.into_iter().collect()
}
