//! The chat agent: answers greetings, thanks and questions about ibid itself, from a file of replies or with a model.

mod harmless;

use std::collections::HashMap;

use ibid_actor::{Agent, Context, Message, Outcome};
use ibid_language::Language;
use ibid_llm::{Llm, Template};
use ibid_proto::{Answer, Failure, Intent, Payload, Reply, Role, Status};
use serde::Deserialize;

use crate::harmless::harmless;

/// Their replies say what ibid is, can do or has done, which a model does not know.
const FIXED_TOPICS: [&str; 4] = ["identity", "abilities", "acknowledgement", "complaint"];
/// No small talk is longer.
const MOST_CHARACTERS: usize = 400;

pub struct Chat {
    replies: Replies,
    prompt: Template,
    llm: Option<Llm>,
}

#[derive(Deserialize)]
struct Replies {
    other: Wording,
    #[serde(flatten)]
    by_topic: HashMap<String, Wording>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    english: String,
    chinese: String,
}

impl Chat {
    pub fn new() -> Self {
        Self {
            replies: toml::from_str(include_str!("../data/replies.toml")).expect("the built-in replies are valid"),
            prompt: toml::from_str(include_str!("../data/llm.toml")).expect("the built-in prompt is valid"),
            llm: None,
        }
    }

    pub fn with_llm(self, llm: Option<Llm>) -> Self {
        Self { llm, ..self }
    }

    /// What the model says, less whatever could be a fact. It sees no earlier turn, as those hold the documents' facts.
    async fn converse(&self, llm: &Llm, message: &mut Message) -> Result<String, ibid_llm::Error> {
        let heard: String = message.text().chars().take(MOST_CHARACTERS).collect();
        let language = if language(message) == Language::Chinese { "Chinese" } else { "English" };
        let mut session = llm.session(&message.envelope);
        let said = session.complete(|_| self.prompt.fill(&[("language", language), ("message", &heard)])).await;
        session.close(&mut message.envelope);
        Ok(harmless(&said?, &heard))
    }
}

impl Default for Chat {
    fn default() -> Self {
        Self::new()
    }
}

impl Agent for Chat {
    const ROLE: Role = Role::Chat;

    async fn handle(&self, _context: &Context, mut message: Message) -> Result<Outcome, Failure> {
        let Payload::SmallTalk(talk) = &message.payload else { return Err(message.unexpected()) };
        let wording = self.replies.by_topic.get(&talk.topic).unwrap_or(&self.replies.other);
        let said = match self.llm.as_ref().filter(|_| !FIXED_TOPICS.contains(&talk.topic.as_str())) {
            Some(llm) => self.converse(llm, &mut message).await,
            None => Ok(String::new()),
        };
        let fallback = said.as_ref().err().map(ToString::to_string);
        let text = said.ok().filter(|said| !said.is_empty()).unwrap_or_else(|| match language(&message) {
            Language::English => wording.english.clone(),
            Language::Chinese => wording.chinese.clone(),
        });
        let reply =
            Reply { intent: Intent::Chat.into(), status: Status::Done.into(), text, fallback, ..Reply::default() };
        Ok(message.answer(Answer { reply: Some(reply), ..Answer::default() }))
    }
}

/// The language of the asker's latest words: "👍" has none of its own.
fn language(message: &Message) -> Language {
    let earlier = message.envelope.recent_turns.iter().rev().map(|turn| turn.text.as_str());
    let mut texts = std::iter::once(message.text()).chain(earlier);
    texts.find(|text| text.chars().any(char::is_alphabetic)).map_or(Language::English, Language::of)
}

#[cfg(test)]
mod tests {
    use ibid_proto::{Classify, SmallTalk, Turn};

    use super::*;

    fn remark(text: &str, topic: &str) -> Message {
        Message::new(text, Payload::SmallTalk(SmallTalk { topic: topic.into() }))
    }

    async fn reply_to(message: Message) -> Result<Reply, Failure> {
        let next = Chat::new().handle(&Context::in_directory("unused"), message).await?.into_message();
        let Payload::Answer(Answer { reply: Some(reply), .. }) = next.payload else { panic!("no reply") };
        Ok(reply)
    }

    #[tokio::test]
    async fn a_reply_fits_the_topic_and_cites_nothing() {
        let reply = reply_to(remark("cheers", "thanks")).await.unwrap();
        assert_eq!((reply.intent(), reply.status()), (Intent::Chat, Status::Done));
        assert_eq!(reply.text, "You're welcome.");
        assert!(reply.citations.is_empty());
    }

    #[tokio::test]
    async fn each_topic_and_an_unknown_one_are_answered_in_the_askers_language() {
        for topic in Chat::new().replies.by_topic.keys().map(String::as_str).chain(["unheard of"]) {
            for (text, language) in [("hello", Language::English), ("你好", Language::Chinese)] {
                assert_eq!(Language::of(&reply_to(remark(text, topic)).await.unwrap().text), language, "{topic}");
            }
        }
    }

    #[tokio::test]
    async fn a_message_without_words_keeps_the_conversations_language() {
        let mut message = remark("🙏", "thanks");
        message.envelope.recent_turns =
            ["hello", "年假有几天？"].map(|text| Turn { text: text.into(), ..Turn::default() }).into();
        assert_eq!(reply_to(message).await.unwrap().text, "不客气。");
    }

    #[tokio::test]
    async fn another_agents_work_is_refused() {
        assert!(reply_to(Message::new("hello", Payload::Classify(Classify {}))).await.is_err());
    }
}
