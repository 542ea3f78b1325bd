//! An OTLP receiver for both of the protocols that ibid exports.

use std::sync::{Arc, Mutex};

use axum::routing::post;
use bytes::Bytes;
use opentelemetry_proto::tonic::collector::trace::v1::trace_service_server::{TraceService, TraceServiceServer};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTraceServiceRequest, ExportTraceServiceResponse};
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::net::TcpListener;

use super::Home;

#[derive(Clone)]
pub struct Collector {
    url: String,
    received: Arc<Mutex<Vec<Exported>>>,
}

#[derive(Clone, Debug)]
pub struct Exported {
    pub service: String,
    pub span: Span,
}

impl Exported {
    pub fn attribute(&self, key: &str) -> String {
        attribute(&self.span.attributes, key)
    }
}

fn attribute(attributes: &[KeyValue], key: &str) -> String {
    match attributes.iter().find(|pair| pair.key == key).and_then(|pair| pair.value.clone()?.value) {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        _ => String::new(),
    }
}

impl Collector {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let collector = Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let over_http = collector.clone();
        let routes = tonic::service::Routes::new(TraceServiceServer::new(collector.clone())).into_axum_router().route(
            "/v1/traces",
            post(move |body: Bytes| async move { over_http.receive(Message::decode(body).unwrap()) }),
        );
        tokio::spawn(axum::serve(listener, routes).into_future());
        collector
    }

    /// A home whose processes export here.
    pub async fn home(&self, protocol: &str) -> Home {
        let home = Home::new().await.with("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url);
        home.with("OTEL_EXPORTER_OTLP_PROTOCOL", protocol).with("OTEL_BSP_SCHEDULE_DELAY", "50")
    }

    pub fn spans(&self) -> Vec<Exported> {
        self.received.lock().unwrap().clone()
    }

    fn receive(&self, request: ExportTraceServiceRequest) {
        for batch in request.resource_spans {
            let service = attribute(&batch.resource.unwrap().attributes, "service.name");
            let spans = batch.scope_spans.into_iter().flat_map(|scope| scope.spans);
            self.received.lock().unwrap().extend(spans.map(|span| Exported { service: service.clone(), span }));
        }
    }
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: tonic::Request<ExportTraceServiceRequest>,
    ) -> Result<tonic::Response<ExportTraceServiceResponse>, tonic::Status> {
        self.receive(request.into_inner());
        Ok(tonic::Response::new(ExportTraceServiceResponse::default()))
    }
}
