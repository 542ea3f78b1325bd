//! The quoting generator: finds the sentences or table rows that answer, and quotes them.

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

use std::collections::HashSet;

use ibid_actor::{Agent, Context, Message, Outcome};
use ibid_models::Models;
use ibid_proto::{Draft, Evidence, Failure, Passage, Payload, Role};

use crate::choose::Chooser;

pub struct Generator {
    chooser: Chooser,
}

impl Generator {
    /// Returns once the models are loaded.
    pub async fn start(models: &Models) -> Result<Self, Failure> {
        Ok(Self { chooser: Chooser::new(models).await.map_err(Failure::internal)? })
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
        })
    }
}

impl Agent for Generator {
    const ROLE: Role = Role::Generator;

    async fn handle(&self, _context: &Context, message: Message) -> Result<Outcome, Failure> {
        let Payload::Evidence(evidence) = &message.payload else { return Err(message.unexpected()) };
        Ok(message.forward(Role::Reviewer, Payload::Draft(self.draft(evidence).await?)))
    }
}
