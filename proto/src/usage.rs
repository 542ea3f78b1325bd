//! Adding up what LLM calls cost.

use std::ops::AddAssign;

use crate::Usage;

/// The counts come from an endpoint, so they saturate.
impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.prompt_tokens = self.prompt_tokens.saturating_add(more.prompt_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(more.completion_tokens);
    }
}
