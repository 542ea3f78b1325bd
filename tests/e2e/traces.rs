//! What leaves by OTLP.

use std::collections::BTreeSet;

use ibid_testing::eventually;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_request_is_one_connected_trace_across_every_process() {
    let collector = Collector::start().await;
    let cluster = Cluster::start(collector.home("grpc").await).await;
    cluster.gateway().put("leave.md", LEAVE).await;
    let reply = cluster.gateway().answers(LEAVE_QUESTION, "25 days").await;
    for server in cluster.roles.into_values() {
        server.stop().await;
    }

    let mut trace = collector.spans();
    assert!(!format!("{trace:?}").contains("annual leave"), "a span holds a question's or a document's text");
    trace.retain(|exported| hex::encode(&exported.span.trace_id) == reply["trace_id"]);
    let mut line = Vec::new();
    let mut next = trace.iter().find(|exported| exported.span.name == "reviewer");
    while let Some(exported) = next {
        line.insert(0, exported.service.as_str());
        next = trace.iter().find(|parent| parent.span.span_id == exported.span.parent_span_id);
    }
    assert_eq!(line, ["ibid-gateway", "ibid-router", "ibid-retriever", "ibid-generator", "ibid-reviewer"]);
    let ids: BTreeSet<_> = trace.iter().map(|exported| &exported.span.span_id).collect();
    assert_eq!(trace.iter().filter(|exported| !ids.contains(&exported.span.parent_span_id)).count(), 1);
}

#[tokio::test]
async fn a_callers_trace_is_continued_and_exported_over_http() {
    let collector = Collector::start().await;
    let home = collector.home("http/protobuf").await;
    let server = Server::start(&home, &[]).await;
    let id = "4bf92f3577b34da6a3ce929d0e0e4736";
    let request = server.request(Method::POST, "/v1/ask").header("traceparent", format!("00-{id}-00f067aa0ba902b7-01"));
    assert_eq!(Server::send(request.json(&json!({ "text": "hello" }))).await.1["trace_id"], id);
    let arrived = || {
        collector
            .spans()
            .iter()
            .any(|exported| exported.span.name == "chat" && hex::encode(&exported.span.trace_id) == id)
    };
    eventually("the chat agent's span arrives", async || arrived()).await;
}

#[tokio::test]
async fn editing_one_paragraph_embeds_one_passage() {
    let collector = Collector::start().await;
    let home = collector.home("grpc").await;
    let text = long_document(20);
    for text in [text.clone(), text.replace("Room 7 has 9 chairs.", "Room 7 has a piano and 3 chairs.")] {
        home.write("rooms.md", text);
        home.run(&["add", "rooms.md"]).await.expect(0, &[]);
    }
    home.run(&["add", "rooms.md"]).await.expect(0, &["1 unchanged"]);
    let spans = collector.spans();
    let named = |name| spans.iter().filter(move |exported| exported.span.name == name);
    let embedded: Vec<_> =
        named("embed").map(|span| span.attribute("embedded")).filter(|count| !count.is_empty()).collect();
    assert_eq!((embedded, named("parse").count()), (vec!["20".to_owned(), "1".to_owned()], 2));
}
