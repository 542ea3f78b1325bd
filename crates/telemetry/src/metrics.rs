//! What `/metrics` serves.

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Label = (&'static str, &'static str);
type LlmLabel = (&'static str, String);

/// One call to an LLM, with all its tries.
pub struct LlmCall<'a> {
    pub role: &'static str,
    pub model: &'a str,
    pub error: Option<&'static str>,
    pub prompt_tokens: u32,
    pub completion_tokens: u32,
    pub took: Duration,
}

#[derive(Clone)]
pub struct Metrics {
    registry: Arc<Registry>,
    messages: Family<[Label; 2], Counter>,
    seconds: Family<[Label; 1], Histogram>,
    llm_tokens: Family<[LlmLabel; 4], Histogram>,
    llm_seconds: Family<[LlmLabel; 4], Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let messages = Family::default();
        let seconds: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 2.0, 14)));
        let llm_tokens: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(1.0, 4.0, 10)));
        let llm_seconds: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.01, 2.0, 14)));
        let mut registry = Registry::default();
        registry.register("ibid_messages", "Messages that a role has dealt with, by outcome", messages.clone());
        registry.register("ibid_handling_seconds", "Time that a role took over a message", seconds.clone());
        // Named by OpenTelemetry's conventions for generative AI.
        registry.register("gen_ai_client_token_usage", "Tokens that an LLM call used", llm_tokens.clone());
        registry.register("gen_ai_client_operation_duration_seconds", "Time of an LLM call", llm_seconds.clone());
        Self { registry: Arc::new(registry), messages, seconds, llm_tokens, llm_seconds }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn handled(&self, role: &'static str, outcome: &'static str, took: Duration) {
        self.messages.get_or_create(&[("role", role), ("outcome", outcome)]).inc();
        self.seconds.get_or_create(&[("role", role)]).observe(took.as_secs_f64());
    }

    pub fn llm_called(&self, call: &LlmCall) {
        // The encoder does not escape a label's value.
        let model = call.model.replace(['"', '\\', '\n'], "_");
        let labels = |name, value| {
            [("role", call.role), ("gen_ai_operation_name", "chat"), ("gen_ai_request_model", &model), (name, value)]
                .map(|(name, value)| (name, value.to_owned()))
        };
        let outcome = labels("error_type", call.error.unwrap_or_default());
        self.llm_seconds.get_or_create(&outcome).observe(call.took.as_secs_f64());
        for (kind, tokens) in [("input", call.prompt_tokens), ("output", call.completion_tokens)] {
            if tokens > 0 {
                self.llm_tokens.get_or_create(&labels("gen_ai_token_type", kind)).observe(tokens.into());
            }
        }
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
