//! The HTTP and gRPC front door, and the keeper of conversations. It does no reasoning.
//!
//! Each operation is written once, as a method of [`Gateway`]; `http`, `grpc`, `openai` and `mcp` only translate.

mod conversations;
mod documents;
mod grpc;
mod guard;
mod http;
pub mod mcp;
mod openai;
mod progress;
mod questions;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ibid_actor::{Message, Post, Requester};
use ibid_bus::Bus;
use ibid_catalog::Catalog;
use ibid_proto::{Failure, FailureKind, Role};
use ibid_telemetry::Metrics;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, field};

use conversations::Conversations;
pub use documents::too_large;
pub use http::{ErrorBody, ErrorDetail};
use progress::Listener;

/// Uploads whose bytes are in memory at one time.
const UPLOADS_AT_ONCE: usize = 8;

#[derive(Debug, Clone)]
pub struct Limits {
    /// For the agents to finish a request.
    pub timeout: Duration,
    /// For an accepted upload to become searchable or ready.
    pub upload_timeout: Duration,
    pub max_attempts: u32,
    pub max_upload_megabytes: u64,
    /// Requests with the agents at one time. More are told to try again.
    pub max_requests: usize,
}

pub struct Gateway {
    limits: Limits,
    requester: Requester,
    catalog: Catalog,
    conversations: Conversations,
    metrics: Metrics,
    requests: Semaphore,
    uploads: Semaphore,
    /// Ends waits that could outlast a shutdown.
    stop: CancellationToken,
}

impl Gateway {
    pub async fn open(
        limits: Limits,
        bus: &Bus,
        post: Post,
        catalog: Catalog,
        metrics: Metrics,
        stop: CancellationToken,
    ) -> Result<Self, Failure> {
        Ok(Self {
            requester: Requester::new(post).await?,
            conversations: Conversations::open(bus).await?,
            requests: Semaphore::new(limits.max_requests),
            uploads: Semaphore::new(UPLOADS_AT_ONCE),
            limits,
            catalog,
            metrics,
            stop,
        })
    }

    /// The `/v1` routes, `/mcp` and the gRPC services, for one port. gRPC health follows `ready`.
    pub fn into_routes(self, ready: watch::Receiver<bool>) -> Result<axum::Router, Failure> {
        let gateway = Arc::new(self);
        let routes =
            http::routes(gateway.clone()).merge(mcp::routes(gateway.clone())).merge(grpc::routes(gateway, ready)?);
        Ok(routes.layer(axum::middleware::from_fn(guard::local_callers_only)))
    }

    /// Runs an operation as the root of a trace, or as part of the caller's.
    async fn traced<T>(
        &self,
        operation: &'static str,
        traceparent: &str,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let span = tracing::info_span!(
            parent: None,
            "request",
            otel.name = format!("gateway {operation}"),
            otel.kind = "server",
            otel.status_code = field::Empty,
            error.type = field::Empty,
        );
        let (span, began): (Span, _) = (ibid_telemetry::continue_trace(span, traceparent), Instant::now());
        let result = work.instrument(span.clone()).await;
        if let Err(failure) = &result {
            span.record("otel.status_code", "error").record("error.type", &failure.code);
        }
        self.metrics.handled(Role::Gateway.name(), if result.is_ok() { "replied" } else { "failed" }, began.elapsed());
        result
    }

    /// Sends a request to an agent, with the catalog's latest revision so that it sees every write that has returned.
    async fn request(&self, to: Role, mut message: Message, listener: &Listener) -> Result<Message, Failure> {
        let busy =
            |_| Failure::new(FailureKind::Unavailable, "busy", "ibid is at its limit of requests; try again shortly");
        let _place = self.requests.try_acquire().map_err(busy)?;
        message.envelope.max_attempts = self.limits.max_attempts;
        message.envelope.catalog_revision = self.catalog.latest_revision().await?;
        self.requester.request(to, message, self.limits.timeout, |step| listener.tell(step)).await
    }

    /// Bounds a wait on the catalog, which stands still while the bus is out of reach.
    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let late = |_| Failure::unavailable("the catalog did not answer in time; check that NATS is running");
        tokio::time::timeout(self.limits.timeout, work).await.map_err(late)?
    }
}
