//! What `/metrics` serves.

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Label = (&'static str, &'static str);

#[derive(Clone)]
pub struct Metrics {
    registry: Arc<Registry>,
    messages: Family<[Label; 2], Counter>,
    seconds: Family<[Label; 1], Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let messages = Family::default();
        let seconds: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 2.0, 14)));
        let mut registry = Registry::with_prefix("ibid");
        registry.register("messages", "Messages that a role has dealt with, by outcome", messages.clone());
        registry.register("handling_seconds", "Time that a role took over a message", seconds.clone());
        Self { registry: Arc::new(registry), messages, seconds }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn handled(&self, role: &'static str, outcome: &'static str, took: Duration) {
        self.messages.get_or_create(&[("role", role), ("outcome", outcome)]).inc();
        self.seconds.get_or_create(&[("role", role)]).observe(took.as_secs_f64());
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
