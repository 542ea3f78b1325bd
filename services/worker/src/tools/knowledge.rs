//! The knowledge base, through the same agents that answer a person, and as the run's starter.

use ibid_actor::Message;
use ibid_catalog::DocumentName;
use ibid_proto::{Failure, Payload, Question, Readers, Role, SearchRequest, Wait, Write, now_seconds};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fault, Output, Sent};
use crate::job::Job;

const PASSAGES: u32 = 5;
const MAX_QUERY_BYTES: usize = 32 * 1024;

#[derive(Deserialize)]
pub(super) struct Query {
    #[serde(alias = "question")]
    query: String,
}

#[derive(Deserialize)]
pub(super) struct NewDocument {
    pub name: String,
    content: String,
}

impl Job<'_> {
    async fn request(&self, to: Role, text: &str, payload: Payload) -> Result<Message, Failure> {
        let (worker, mut message) = (self.worker, Message::new(text, payload));
        let envelope = &mut message.envelope;
        envelope.caller = Some(self.run.start.caller());
        envelope.within = self.run.start.within.iter().map(|prefix| DocumentName::prefix(prefix)).collect();
        envelope.read_only = to != Role::DocOps;
        envelope.max_attempts = worker.limits.max_attempts;
        envelope.catalog_revision = worker.catalog.latest_revision().await?;
        worker.requester.request(to, message, worker.limits.timeout, |_| {}).await
    }

    async fn consult(&self, text: &str, payload: Payload) -> Result<Message, Fault> {
        if text.trim().is_empty() || text.len() > MAX_QUERY_BYTES {
            return Err(Fault::Refused(format!("write a question of at most {MAX_QUERY_BYTES} bytes")));
        }
        self.request(Role::Retriever, text, payload).await.map_err(|failure| Fault::Failed(failure.message))
    }

    pub(super) async fn search(&self, Query { query }: Query) -> Result<Output, Fault> {
        let search = SearchRequest { query: query.clone(), limit: Some(PASSAGES), ..SearchRequest::default() };
        let last = self.consult(&query, Payload::Search(search)).await?;
        let Payload::Found(found) = &last.payload else { return Err(last.unexpected().into()) };
        let passages =
            found.passages.iter().map(|hit| json!({ "document": hit.document, "page": hit.page, "text": hit.text }));
        let documents = found.passages.iter().map(|hit| hit.document.clone()).collect();
        Ok(Output { documents, tokens: tokens(&last), ..Output::of(passages.collect::<Value>()) })
    }

    /// Past the router: a row that reads like an order or a greeting is still a question.
    pub(super) async fn ask(&self, Query { query }: Query) -> Result<Output, Fault> {
        let last = self.consult(&query, Payload::Question(Question::default())).await?;
        let Payload::Answer(answer) = &last.payload else { return Err(last.unexpected().into()) };
        let reply = answer.reply.clone().unwrap_or_default();
        let cited = reply
            .citations
            .iter()
            .map(|cited| json!({ "document": cited.document, "location": cited.location, "quote": cited.quote }));
        let is_answered = reply.status() == ibid_proto::Status::Answered;
        let text = if is_answered { reply.text.as_str() } else { "" };
        let value = json!({ "answered": is_answered, "conflict": reply.conflict, "text": text, "citations": cited.collect::<Value>() });
        let documents = reply.citations.iter().map(|cited| cited.document.clone()).collect();
        Ok(Output { documents, tokens: tokens(&last), ..Output::of(value) })
    }

    /// Sending the same bytes again makes no new version, so this may be repeated after a crash.
    pub(crate) async fn save_document(&self, arguments: &Value) -> Sent {
        let (catalog, start) = (&self.worker.catalog, &self.run.start);
        let save = async {
            let NewDocument { name, content } = NewDocument::deserialize(arguments).map_err(Failure::internal)?;
            let name = DocumentName::new(&name)?;
            catalog.catch_up().await?;
            let used =
                self.run.documents.keys().filter_map(|name| catalog.get(name)).map(|record| record.readers.clone());
            let present = catalog.readable(&start.caller(), name.as_str()).map(|record| record.readers.clone());
            let groups = readers_for(used, present.unwrap_or_else(|| start.groups.clone())).ok_or_else(|| {
                Failure::invalid(
                    "no_readers",
                    "no group may read all that the run used; download the text and add it yourself",
                )
            })?;
            let readers = Some(Readers { groups });
            let upload = catalog.stage(content.into(), now_seconds()).await?;
            let write =
                Write { name: name.as_str().to_owned(), upload: Some(upload.clone()), readers, ..Write::default() };
            let last = self.request(Role::DocOps, "", Payload::Write(write)).await?;
            let Payload::Written(written) = &last.payload else { return Err(last.unexpected()) };
            catalog.reach(written.revision).await?;
            catalog.outcome_of(&name, &upload, Wait::Searchable).await
        };
        match tokio::time::timeout(self.worker.settings.command_timeout, save).await {
            Ok(Ok(document)) => Sent::Done(document.name),
            Ok(Err(failure)) if !failure.retry_can_help() && failure.kind() != ibid_proto::FailureKind::Timeout => {
                Sent::Failed(failure.message)
            }
            Ok(Err(failure)) => Sent::Unknown(failure.message),
            Err(_) => Sent::Unknown("doc-ops did not finish it in time".to_owned()),
        }
    }
}

fn tokens(last: &Message) -> u64 {
    last.envelope.usage.map_or(0, |usage| u64::from(usage.prompt_tokens) + u64::from(usage.completion_tokens))
}

/// A saved document may quote any that the run used, so only groups that may read all of those may read it. Where
/// all are open, it gets the `usual` readers.
fn readers_for(used: impl Iterator<Item = Vec<String>>, usual: Vec<String>) -> Option<Vec<String>> {
    let mut limits = used.filter(|readers| !readers.is_empty()).peekable();
    if limits.peek().is_none() {
        return Some(usual);
    }
    let limits = limits.chain((!usual.is_empty()).then_some(usual));
    limits
        .reduce(|one, other| one.into_iter().filter(|group| other.contains(group)).collect())
        .filter(|common| !common.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_saved_document_is_never_open_to_more_people_than_its_sources() {
        let groups = |names: &str| -> Vec<String> { names.split_whitespace().map(str::to_owned).collect() };
        for (used, usual, readers) in [
            (["", ""], "staff", Some("staff")),
            (["hr", ""], "hr staff", Some("hr")),
            (["hr legal", "legal board"], "", Some("legal")),
            (["hr", "board"], "hr board", None),
        ] {
            assert_eq!(super::readers_for(used.into_iter().map(groups), groups(usual)), readers.map(groups));
        }
    }
}
