//! The `/v1` routes.

mod extract;
mod openapi;
mod refusal;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::{Json, Router};
use futures::StreamExt;
use ibid_proto::ask_event::Event;
use ibid_proto::{
    AskRequest, Document, DocumentList, DocumentText, Failure, FailureKind, ListDocumentsRequest, PutDocumentRequest,
    Readers, Reply, ReviewReply, ReviewRequest, SearchReply, SearchRequest, Wait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::openai::{self, ChatRequest, Completion, ModelList};
use crate::{Gateway, too_large};
pub(crate) use extract::{JsonBody, Traceparent};
use extract::{Name, Parameters, read_body};
use openapi::{Api, BYTES, EVENTS};
pub(crate) use refusal::Refusal;
pub use refusal::{ErrorBody, ErrorDetail};

type Shared = State<Arc<Gateway>>;
type Result<T> = std::result::Result<T, Refusal>;

const DOCUMENT: &str = "/v1/documents/{*name}";

pub(crate) fn routes(gateway: Arc<Gateway>) -> Router {
    let mut api = Api::new();
    api.route(Method::POST, "/v1/ask", "ask", "Send a question, an order about documents, or small talk", ask)
        .takes::<AskRequest>()
        .gives::<Reply>(200, "The agents finished, with an answer or without");
    api.route(Method::POST, "/v1/ask/stream", "askStream", "Ask, and follow the request between agents", ask_stream)
        .takes::<AskRequest>()
        .gives_raw(200, EVENTS, "`progress` events, then one `reply` or `error`");
    api.route(Method::POST, "/v1/search", "search", "Find passages", search)
        .takes::<SearchRequest>()
        .gives::<SearchReply>(200, "Best first");
    api.route(Method::POST, "/v1/review", "review", "Check a text against passages", review)
        .takes::<ReviewRequest>()
        .gives::<ReviewReply>(200, "The verdict, and each claim");
    api.route(Method::GET, "/v1/documents", "listDocuments", "List documents", list)
        .query::<ListDocumentsRequest>()
        .gives::<DocumentList>(200, "In name order");
    api.route(Method::GET, DOCUMENT, "getDocument", "Get a document, its text or its bytes", show)
        .query::<Show>()
        .gives::<Document>(200, "The document")
        .gives::<DocumentText>(200, "With `view=text`, its pages")
        .gives_raw(200, BYTES, "With `view=original`, its bytes");
    api.route(Method::PUT, DOCUMENT, "putDocument", "Add or update a document", put)
        .query::<Put>()
        .takes_bytes()
        .gives::<Document>(200, "Updated, or unchanged")
        .gives::<Document>(201, "Added")
        .gives::<Document>(202, "Accepted, with `wait=none`");
    api.route(Method::DELETE, DOCUMENT, "deleteDocument", "Delete a document", delete).ends(204, "Deleted");
    api.route(Method::GET, "/v1/models", "listModels", "List ibid as OpenAI models", openai::models)
        .gives::<ModelList>(200, "`ibid`, and one for each folder");
    api.route(Method::POST, "/v1/chat/completions", "completeChat", "Ask as an OpenAI client", openai::complete)
        .takes::<ChatRequest>()
        .gives::<Completion>(200, "The reviewed answer with its sources")
        .gives_raw(200, EVENTS, "With `stream`, the same as chunks");
    api.finish().fallback(no_route).method_not_allowed_fallback(wrong_method).with_state(gateway)
}

async fn ask_stream(State(gateway): Shared, trace: Traceparent, request: JsonBody<AskRequest>) -> Result<Response> {
    let events = gateway.ask_stream(request.0, trace.0).await?.map(|event| match event {
        Ok(Event::Progress(step)) => sse::Event::default().event("progress").json_data(step),
        Ok(Event::Reply(reply)) => sse::Event::default().event("reply").json_data(reply),
        Err(failure) => sse::Event::default().event("error").json_data(ErrorBody::from(&failure)),
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::new()).into_response())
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Show {
    view: Option<View>,
}

#[derive(Deserialize, JsonSchema)]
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Put {
    #[serde(default)]
    wait: Until,
    /// Groups, separated by commas. Left out, the document keeps its readers.
    readers: Option<String>,
    /// The file that the bytes came from.
    #[serde(default)]
    origin: String,
    /// When the file was last changed, in seconds since 1970.
    modified: Option<i64>,
}

#[derive(Deserialize, JsonSchema, Default)]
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
    Refusal(Failure::new(
        FailureKind::NotFound,
        "no_route",
        format!("there is no route {}; /openapi.json lists them", uri.path()),
    ))
}

async fn wrong_method() -> impl IntoResponse {
    let failure =
        Failure::invalid("wrong_method", "this route does not take that method; use one from the Allow header");
    (StatusCode::METHOD_NOT_ALLOWED, Refusal(failure))
}
