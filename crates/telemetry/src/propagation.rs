//! Carrying a trace from one process to the next as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::TraceContextExt;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

const HEADER: &str = "traceparent";

/// The current span as a `traceparent`; empty outside any span.
pub fn traceparent() -> String {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut headers);
    headers.remove(HEADER).unwrap_or_default()
}

/// The current trace's id, in hexadecimal.
pub fn trace_id() -> String {
    Span::current().context().span().span_context().trace_id().to_string()
}

/// Makes a span that has not been entered yet a child of `traceparent`. With a malformed one it starts a new trace.
pub fn continue_trace(span: Span, traceparent: &str) -> Span {
    let headers = HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]);
    let parent = TraceContextPropagator::new().extract_with_context(&opentelemetry::Context::new(), &headers);
    // This fails only where no tracer is installed, and then there is no trace to continue.
    let _ = span.set_parent(parent);
    span
}
