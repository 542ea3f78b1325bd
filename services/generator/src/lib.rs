//! The generator: finds the sentences or table rows that answer, and quotes them. With an LLM it also has an answer
//! written, for which the quoted one can stand in.

mod candidate;
mod choose;
mod cues;
mod excerpt;
mod outline;
mod part;
mod rivals;
mod statement;
mod summary;
#[cfg(test)]
mod tests;
mod writing;

use std::collections::HashSet;

use ibid_actor::{Agent, Context, Message, Outcome};
use ibid_inference::Models;
use ibid_llm::Llm;
use ibid_proto::{Draft, Evidence, Failure, Passage, Payload, Role};

use crate::choose::Chooser;
use crate::writing::{Writer, without_planted_instructions};

pub struct Generator {
    chooser: Chooser,
    models: Models,
    llm: Option<Llm>,
}

impl Generator {
    /// Returns once the models are loaded.
    pub async fn start(models: &Models) -> Result<Self, Failure> {
        let chooser = Chooser::new(models).await.map_err(Failure::internal)?;
        Ok(Self { chooser, models: models.clone(), llm: None })
    }

    pub fn with_llm(self, llm: Option<Llm>) -> Self {
        Self { llm, ..self }
    }

    async fn draft(&self, evidence: &Evidence) -> Result<Draft, Failure> {
        let mut parts = Vec::new();
        for lookup in &evidence.lookups {
            parts.push(part::draft(&self.chooser, lookup).await.map_err(Failure::internal)?);
        }
        let mut passages: Vec<&Passage> = evidence.lookups.iter().flat_map(|lookup| &lookup.passages).collect();
        passages.sort_by(|one, other| other.relevance.total_cmp(&one.relevance));
        let mut named = HashSet::new();
        Ok(Draft {
            history: evidence.history.clone(),
            exhausted: evidence.exhausted,
            parts,
            seen: passages.iter().map(|passage| passage.id.clone()).collect(),
            closest: passages
                .iter()
                .map(|passage| &passage.document)
                .filter(|name| named.insert(*name))
                .cloned()
                .collect(),
            writing: None,
        })
    }
}

impl Agent for Generator {
    const ROLE: Role = Role::Generator;

    async fn handle(&self, _context: &Context, mut message: Message) -> Result<Outcome, Failure> {
        let Payload::Evidence(evidence) = &message.payload else { return Err(message.unexpected()) };
        let Some(llm) = &self.llm else {
            return Ok(message.forward(Role::Reviewer, Payload::Draft(self.draft(evidence).await?)));
        };
        let evidence = without_planted_instructions(evidence);
        let mut draft = self.draft(&evidence).await?;
        let writer = Writer { llm, models: &self.models, chooser: &self.chooser };
        draft.writing = Some(writer.write(&mut message.envelope, &evidence, &draft.parts).await?);
        Ok(message.forward(Role::Reviewer, Payload::Draft(draft)))
    }
}
