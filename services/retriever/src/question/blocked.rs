//! Keeps what the policy blocks from the LLM. A question may name its topic only once it is understood, so it is first
//! understood without one.

use ibid_proto::{AgentMessage, Failure, Turn};

use super::follow_up::{self, Earlier};
use super::{parts, typos};
use crate::Sources;

/// The part or background of a message that is blocked once its typing is mended and it is read with the question before it.
pub async fn part(
    split: &[String],
    background: &str,
    mut earlier: Option<Earlier>,
    sources: &Sources<'_>,
) -> Result<Option<String>, Failure> {
    let policy = sources.catalog.policy();
    if !policy.has_blocks() {
        return Ok(None);
    }
    for part in split.iter().map(String::as_str).chain([background]).filter(|part| !part.is_empty()) {
        let mut question = typos::mend(&parts::plain(part), sources).await?;
        if let Some(earlier) = earlier.take() {
            question = follow_up::resolve(&question, &earlier, sources).await?;
        }
        if policy.blocks(&question).is_some() {
            return Ok(Some(question));
        }
    }
    Ok(None)
}

/// The recent turns that a question may borrow words from, and that the LLM may be shown.
pub fn other_turns(envelope: &AgentMessage, sources: &Sources<'_>) -> Vec<Turn> {
    let is_allowed = |text: &str| sources.catalog.policy().blocks(text).is_none();
    envelope.recent_turns.iter().filter(|turn| is_allowed(&turn.text) && is_allowed(&turn.question)).cloned().collect()
}
