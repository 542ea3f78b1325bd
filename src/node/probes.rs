//! What every process serves, whatever its roles.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use ibid_bus::Bus;
use ibid_catalog::Restores;
use ibid_telemetry::Metrics;
use tokio::sync::watch;

/// A store that is slow, as during an election, is no reason to take a process out of service.
const STORE_PATIENCE: Duration = Duration::from_millis(500);

/// Only a gateway is given `restores`.
pub(super) fn routes(
    ready: watch::Receiver<bool>,
    bus: Bus,
    restores: Option<Arc<Restores>>,
    metrics: Metrics,
) -> Router {
    let readiness = move || async move {
        let has_started = *ready.borrow();
        match (has_started, bus.is_connected()) {
            (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n".to_owned()),
            (_, false) => (StatusCode::SERVICE_UNAVAILABLE, "not connected to NATS\n".to_owned()),
            _ => tokio::time::timeout(STORE_PATIENCE, of_store(&bus, restores.as_deref()))
                .await
                .unwrap_or_else(|_| all_well()),
        }
    };
    let render = move || std::future::ready(([(header::CONTENT_TYPE, Metrics::CONTENT_TYPE)], metrics.render()));
    Router::new()
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(render))
}

fn all_well() -> (StatusCode, String) {
    (StatusCode::OK, "ready\n".to_owned())
}

async fn of_store(bus: &Bus, restores: Option<&Restores>) -> (StatusCode, String) {
    if let Some(restores) = restores
        && let Err(failure) = restores.check_finished().await
        && failure.code == Restores::UNFINISHED
    {
        return (StatusCode::SERVICE_UNAVAILABLE, format!("{failure}\n"));
    }
    // Questions are still answered, and the deletions that make room must be able to reach this process.
    match bus.room().await.ok().flatten().map(|room| room.check_upload(0)) {
        Some(Err(full)) => (StatusCode::OK, format!("ready, but not for uploads: {full}\n")),
        _ => all_well(),
    }
}
