//! What every process serves, whatever its roles.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use ibid_bus::Bus;
use ibid_telemetry::Metrics;
use tokio::sync::watch;

pub(super) fn routes(ready: watch::Receiver<bool>, bus: Bus, metrics: Metrics) -> Router {
    let readiness = move || {
        std::future::ready(match (*ready.borrow(), bus.is_connected()) {
            (true, true) => (StatusCode::OK, "ready\n"),
            (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n"),
            (_, false) => (StatusCode::SERVICE_UNAVAILABLE, "not connected to NATS\n"),
        })
    };
    let render = move || std::future::ready(([(header::CONTENT_TYPE, Metrics::CONTENT_TYPE)], metrics.render()));
    Router::new()
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(render))
}
