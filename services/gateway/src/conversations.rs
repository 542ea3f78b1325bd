//! What is remembered between turns: the last three, a note of earlier subjects, and an order that waits for a yes.

use std::sync::Arc;

use ibid_bus::{Bucket, Bus, Key};
use ibid_proto::{AgentMessage, Answer, Conversation, Failure, Turn, now_seconds};
use prost::Message;

const FORMAT: u32 = 1;
pub(crate) const TURNS_KEPT: usize = 3;
const SUBJECTS_KEPT: usize = 8;
const SUBJECT_CHARACTERS: usize = 120;
const REPLY_CHARACTERS: usize = 16_000;

/// A "yes" long after the question was put may well mean something else.
const CONFIRM_WITHIN_SECONDS: i64 = 15 * 60;

pub(crate) struct Conversations(Arc<dyn Bucket>);

impl Conversations {
    pub(crate) async fn open(bus: &Bus) -> Result<Self, Failure> {
        Ok(Self(bus.bucket("conversations").await?))
    }

    /// An id not seen before gives an empty conversation.
    pub(crate) async fn load(&self, id: &str) -> Result<Conversation, Failure> {
        Ok(self.read(id).await?.0)
    }

    /// With `earlier`, the turn is added to that in place of what is stored.
    pub(crate) async fn add_turn(
        &self,
        id: &str,
        earlier: Option<&Conversation>,
        text: &str,
        answer: &Answer,
    ) -> Result<(), Failure> {
        loop {
            let (stored, revision) = self.read(id).await?;
            let mut conversation = Conversation { id: id.to_owned(), ..earlier.cloned().unwrap_or(stored) };
            add_turn(&mut conversation, text, answer);
            if self.0.swap(&Key::of(id), revision, conversation.encode_to_vec().into()).await?.is_some() {
                return Ok(());
            }
        }
    }

    async fn read(&self, id: &str) -> Result<(Conversation, u64), Failure> {
        let Some(entry) = self.0.get(&Key::of(id)).await? else {
            return Ok((Conversation { format: FORMAT, id: id.to_owned(), ..Conversation::default() }, 0));
        };
        match Conversation::decode(entry.value) {
            Ok(conversation) if conversation.format <= FORMAT => Ok((conversation, entry.revision)),
            _ => Err(Failure::internal("this conversation is damaged or from a newer ibid; start a new one")),
        }
    }
}

/// Puts what the agents need of the conversation into an envelope.
pub(crate) fn recall(conversation: Conversation, envelope: &mut AgentMessage) {
    envelope.conversation_summary = conversation.summary;
    envelope.recent_turns = conversation.turns;
    envelope.awaiting = conversation.awaiting.filter(|_| now_seconds() - conversation.updated < CONFIRM_WITHIN_SECONDS);
}

fn add_turn(conversation: &mut Conversation, text: &str, answer: &Answer) {
    let reply = answer.reply.clone().unwrap_or_default();
    let mut documents: Vec<String> = Vec::new();
    for citation in reply.citations {
        if !documents.contains(&citation.document) {
            documents.push(citation.document);
        }
    }
    let reply = reply.text.chars().take(REPLY_CHARACTERS).collect();
    conversation.turns.push(Turn { text: text.to_owned(), reply, question: answer.question.clone(), documents });

    let mut subjects: Vec<String> = conversation.summary.lines().map(str::to_owned).collect();
    let surplus = conversation.turns.len().saturating_sub(TURNS_KEPT);
    for turn in conversation.turns.drain(..surplus).filter(|turn| !turn.question.is_empty()) {
        subjects.push(turn.question.replace(['\r', '\n'], " ").chars().take(SUBJECT_CHARACTERS).collect());
    }
    conversation.summary = subjects[subjects.len().saturating_sub(SUBJECTS_KEPT)..].join("\n");
    conversation.awaiting.clone_from(&answer.awaiting);
    conversation.updated = now_seconds();
}

#[cfg(test)]
mod tests {
    use ibid_proto::Confirmation;

    use super::*;

    #[test]
    fn three_turns_stay_verbatim_and_earlier_questions_become_a_bounded_summary() {
        let mut conversation = Conversation::default();
        for number in 1..=20 {
            let answer = Answer { question: format!("subject {number}"), ..Answer::default() };
            add_turn(&mut conversation, &format!("turn {number}"), &answer);
        }
        let turns: Vec<_> = conversation.turns.iter().map(|turn| turn.text.as_str()).collect();
        assert_eq!(turns, ["turn 18", "turn 19", "turn 20"]);
        let subjects: Vec<_> = (10..=17).map(|number| format!("subject {number}")).collect();
        assert_eq!(conversation.summary, subjects.join("\n"));
    }

    #[test]
    fn an_order_waits_for_one_turn_and_not_for_long() {
        let awaits = |conversation: &Conversation| {
            let mut envelope = AgentMessage::default();
            recall(conversation.clone(), &mut envelope);
            envelope.awaiting.is_some()
        };
        let mut conversation = Conversation::default();
        let asked = Answer { awaiting: Some(Confirmation::default()), ..Answer::default() };
        add_turn(&mut conversation, "delete a.md", &asked);
        assert!(awaits(&conversation));
        assert!(!awaits(&Conversation { updated: now_seconds() - 3600, ..conversation.clone() }));
        add_turn(&mut conversation, "when is lunch?", &Answer::default());
        assert!(!awaits(&conversation));
    }
}
