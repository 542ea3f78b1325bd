//! Asks a model about a message that the classifier is unsure of.

use std::sync::LazyLock;

use ibid_llm::{Session, Template};
use ibid_proto::Intent;

use crate::tokens::MAX_CHARACTERS;

static PROMPT: LazyLock<Template> =
    LazyLock::new(|| toml::from_str(include_str!("../data/llm.toml")).expect("llm.toml is checked by the tests"));

/// `None` if the call fails or its reply names no intent.
pub async fn intent_of(text: &str, session: &mut Session<'_>) -> Option<Intent> {
    let opening: String = text.chars().take(MAX_CHARACTERS).collect();
    let reply = session.complete_json(|_| PROMPT.fill(&[("message", &opening)])).await.ok()?;
    let name = reply.get("intent")?.as_str()?;
    [Intent::KbQuery, Intent::DocMgmt, Intent::Chat].into_iter().find(|intent| intent.name() == name)
}
