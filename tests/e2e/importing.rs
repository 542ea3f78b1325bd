//! Large files: who waits for them, and what they grow to.

use ibid_testing::NatsServer;
use serde_json::{Value, json};

use crate::harness::*;

/// How many entries each retriever's index on disk has.
fn indexed(home: &Home) -> Vec<u64> {
    let folders = home.path("data/cache").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let metas = folders.filter_map(|folder| std::fs::read(folder.join("index/keywords/meta.json")).ok());
    let entries =
        |meta: Value| meta["segments"].as_array().unwrap().iter().map(|own| own["max_doc"].as_u64().unwrap()).sum();
    metas.map(|meta| entries(serde_json::from_slice(&meta).unwrap())).collect()
}

#[tokio::test]
async fn a_large_upload_returns_once_every_retriever_has_indexed_it_so_that_no_question_waits() {
    let (nats, home) = (NatsServer::start().await, Home::new().await);
    let home = home.with("IBID_NATS", &nats.url());
    let (gateway, _retriever, _other) = tokio::join!(
        Server::start(&home, &["--role", "gateway", "--role", "doc-ops"]),
        Server::start(&home, &["--role", "retriever"]),
        Server::start(&home, &["--role", "retriever"]),
    );
    let rows: String = (0..12_000).map(|row| format!("PO-{row},Depot {},{}\n", row % 89, row % 997)).collect();
    let (status, document) = gateway.upload("orders.csv", format!("Order,Site,Pallets\n{rows}")).await;
    assert_eq!(status, 201, "{document}");
    // One for each passage, and the document's card.
    assert_eq!(indexed(&home), [document["passages"].as_u64().unwrap() + 1; 2]);
    let (_, found) = gateway.post("/v1/search", json!({ "query": "PO-11999" })).await;
    assert!(found["passages"][0]["text"].as_str().unwrap().contains("PO-11999"), "{found}");
}

#[tokio::test]
async fn a_survey_with_long_questions_stays_small_and_answers() {
    let places =
        ["canteen", "library", "garage", "reception", "gym", "laboratory", "warehouse", "terrace", "lobby", "shop"];
    let aspects =
        ["lighting", "hygiene", "warmth", "noise", "furniture", "signage", "safety", "staffing", "wifi", "access"];
    let mut survey = "Respondent".to_owned();
    for (place, aspect) in places.iter().flat_map(|place| aspects.map(|aspect| (place, aspect))) {
        survey += &format!(",From 1 to 5 how satisfied were you last year with the {aspect} of the {place}?");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for row in 1000..1400 {
        // The answer that is asked for is the only one of its value.
        let answer = |column| if (row, column) == (1234, 75) { 5 } else { random.u8(1..5) };
        survey += &format!("\nR{row}{}", (0..100).map(answer).map(|answer| format!(",{answer}")).collect::<String>());
    }
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    let (_, document) = server.upload("survey.csv", survey.clone()).await;
    assert!(document["passages"].as_u64().unwrap() < survey.len() as u64 / 60, "{document}");
    let reply = server
        .answers("How satisfied was respondent R1234 with the signage of the terrace?", "signage terrace: 5")
        .await;
    assert_eq!(reply["citations"][0]["document"], "survey.csv");
}
