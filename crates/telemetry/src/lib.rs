//! Logs, traces and metrics. None of them holds question or document text.

mod metrics;
mod propagation;
mod setup;

pub use metrics::{LlmCall, Metrics};
pub use propagation::{continue_trace, trace_id, traceparent};
pub use setup::{Error, Telemetry};
