//! The `/v1` routes.

mod extract;
mod refusal;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ibid_proto::{
    AskRequest, DocumentList, Failure, FailureKind, ListDocumentsRequest, PutDocumentRequest, Readers, Reply,
    ReviewReply, ReviewRequest, SearchReply, SearchRequest, Wait,
};
use serde::Deserialize;

use crate::{Gateway, too_large};
use extract::{JsonBody, Name, Parameters, Traceparent, read_body};
pub(crate) use refusal::Refusal;
pub use refusal::error_body;

type Shared = State<Arc<Gateway>>;
type Result<T> = std::result::Result<T, Refusal>;

pub(crate) fn routes(gateway: Arc<Gateway>) -> Router {
    Router::new()
        .route("/v1/ask", post(ask))
        .route("/v1/search", post(search))
        .route("/v1/review", post(review))
        .route("/v1/documents", get(list))
        .route("/v1/documents/{*name}", get(show).put(put).delete(delete))
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .with_state(gateway)
}

async fn ask(gateway: Shared, trace: Traceparent, JsonBody(request): JsonBody<AskRequest>) -> Result<Json<Reply>> {
    Ok(Json(gateway.traced("ask", &trace.0, gateway.ask(request)).await?))
}

async fn search(gateway: Shared, trace: Traceparent, request: JsonBody<SearchRequest>) -> Result<Json<SearchReply>> {
    Ok(Json(gateway.traced("search", &trace.0, gateway.search(request.0)).await?))
}

async fn review(gateway: Shared, trace: Traceparent, request: JsonBody<ReviewRequest>) -> Result<Json<ReviewReply>> {
    Ok(Json(gateway.traced("review", &trace.0, gateway.review(request.0)).await?))
}

async fn list(
    gateway: Shared,
    trace: Traceparent,
    request: Parameters<ListDocumentsRequest>,
) -> Result<Json<DocumentList>> {
    Ok(Json(gateway.traced("list", &trace.0, gateway.list(request.0)).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Show {
    view: Option<View>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Text,
    Original,
}

async fn show(
    gateway: Shared,
    trace: Traceparent,
    Name(name): Name,
    Parameters(show): Parameters<Show>,
) -> Result<Response> {
    let showing = async {
        Ok(match show.view {
            None => Json(gateway.document(&name).await?).into_response(),
            Some(View::Text) => Json(gateway.text(&name).await?).into_response(),
            // Always a download, so that an uploaded page never runs on ibid's origin.
            Some(View::Original) => {
                ([(header::CONTENT_DISPOSITION, "attachment")], gateway.original(&name).await?).into_response()
            }
        })
    };
    Ok(gateway.traced("show", &trace.0, showing).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Put {
    #[serde(default)]
    wait: Until,
    readers: Option<String>,
    #[serde(default)]
    origin: String,
    modified: Option<i64>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "lowercase")]
enum Until {
    #[default]
    Searchable,
    Ready,
    None,
}

async fn put(
    gateway: Shared,
    trace: Traceparent,
    Name(name): Name,
    Parameters(put): Parameters<Put>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let wait = match put.wait {
        Until::Searchable => Wait::Searchable,
        Until::Ready => Wait::Ready,
        Until::None => Wait::None,
    };
    let groups =
        |list: String| list.split(',').map(str::trim).filter(|group| !group.is_empty()).map(str::to_owned).collect();
    let request = PutDocumentRequest {
        name,
        wait: wait.into(),
        readers: put.readers.map(|list| Readers { groups: groups(list) }),
        origin: put.origin,
        modified: put.modified,
        ..PutDocumentRequest::default()
    };
    let content = async {
        read_body(&headers, body, gateway.max_upload_bytes())
            .await?
            .ok_or_else(|| too_large(gateway.limits.max_upload_megabytes))
    };
    let stored = gateway.traced("put", &trace.0, gateway.put(request, content)).await?;
    let status = match (wait, stored.created) {
        (Wait::None, _) => StatusCode::ACCEPTED,
        (_, true) => StatusCode::CREATED,
        (_, false) => StatusCode::OK,
    };
    Ok((status, Json(stored.document)).into_response())
}

async fn delete(gateway: Shared, trace: Traceparent, Name(name): Name) -> Result<StatusCode> {
    gateway.traced("delete", &trace.0, gateway.delete(&name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn no_route(uri: Uri) -> Refusal {
    let known = "/v1/ask, /v1/search, /v1/review, /v1/documents or /v1/documents/NAME";
    Refusal(Failure::new(FailureKind::NotFound, "no_route", format!("there is no route {}; use {known}", uri.path())))
}

async fn wrong_method() -> impl IntoResponse {
    let failure =
        Failure::invalid("wrong_method", "this route does not take that method; use one from the Allow header");
    (StatusCode::METHOD_NOT_ALLOWED, Refusal(failure))
}
