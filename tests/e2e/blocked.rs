//! What the policy blocks never reaches the LLM.

use base64::prelude::{BASE64_STANDARD, Engine};
use ibid_testing::{Scripted, ScriptedLlm, eventually};
use serde_json::{Value, json};

use crate::harness::*;
use crate::llm::{WRITER, home_with, prompts};

const POLICY: &str = "[[block]]\nwords = ['layoff']\nenglish = 'Ask your HR partner.'";
/// Only blocked messages name Zanzibar.
const BLOCKED: &str = "When does the Zanzibar layoff begin?";

async fn start() -> (ScriptedLlm, Server, Home) {
    let llm = ScriptedLlm::start().await;
    llm.play([Scripted::says("{}")]);
    let home = home_with(&llm, true).await.with("IBID_POLICY_FILE", "policy.toml");
    home.write("policy.toml", POLICY);
    let server = Server::start(&home, &[]).await;
    // With a document in Chinese, the retriever has every question translated.
    for (name, text) in [("leave.md", LEAVE), ("hotels.md", HOTELS), ("plan.md", "# Plan\n\nThe layoff begins in May.")]
    {
        server.put(name, text).await;
    }
    (llm, server, home)
}

#[track_caller]
fn assert_unsent(llm: &ScriptedLlm) {
    for prompt in llm.requests().iter().map(|request| request.prompt()) {
        assert!(!prompt.to_lowercase().contains("zanzibar"), "{prompt}");
    }
}

#[tokio::test]
async fn no_role_sends_a_blocked_message_and_no_later_turn_recalls_it() {
    let (llm, server, _home) = start().await;
    let compound = format!("{LEAVE_QUESTION} {BLOCKED}");
    for question in
        [BLOCKED, &compound, "When does the Zanzibar layofff begin?", "I heard of the Zanzibar layofff. When is it?"]
    {
        let reply = server.ask(question).await;
        assert_eq!(
            (&reply["status"], &reply["text"]),
            (&json!("blocked"), &json!("Ask your HR partner.")),
            "{question}"
        );
    }
    for remark in ["Thanks a lot, goodbye, layoff Zanzibar!", "good morning Zanzibar layoff", "zanzibar layoff stuff"] {
        server.ask(remark).await;
    }
    assert_eq!(llm.requests().first().map(|request| request.prompt()), None);
    assert_eq!(server.ask("delete layoff.md").await["intent"], "doc_mgmt", "an order is no question");

    // The subject that is kept of an old turn ends before this one's blocked word.
    let long =
        format!("For the Zanzibar office, {}when does the layoff begin?", "and for all who work there, ".repeat(5));
    server.ask_in("c", &long).await;
    server.ask_in("c", BLOCKED).await;
    assert_eq!(server.ask_in("c", "When does it end?").await["status"], "blocked");
    for _ in 0..4 {
        assert_eq!(server.ask_in("c", LEAVE_QUESTION).await["status"], "answered");
    }
    assert!(!prompts(&llm, WRITER).is_empty(), "other questions still reach the model");
    assert_unsent(&llm);

    let longer = format!("Zanzibar {} layoff", "and so on ".repeat(300));
    let messages = [BLOCKED, &longer, LEAVE_QUESTION].map(|text| json!({ "role": "user", "content": text }));
    assert_eq!(
        server.post("/v1/chat/completions", json!({ "messages": messages })).await.1["ibid"]["status"],
        "answered"
    );
    assert_unsent(&llm);
}

#[tokio::test]
async fn no_team_sends_a_blocked_brief_input_answer_or_row() {
    let (llm, server, home) = start().await;
    let input = json!({ "name": "a.txt", "base64": BASE64_STANDARD.encode(BLOCKED) });
    for request in [
        json!({ "team": "report", "brief": BLOCKED }),
        json!({ "team": "report", "contract": { "outcome": "A report", "acceptance": [BLOCKED] } }),
        json!({ "team": "report", "brief": "Leave", "options": { "also": BLOCKED } }),
        json!({ "team": "report", "brief": "Leave", "input": input }),
    ] {
        let (status, reply) = server.post("/v1/runs", request).await;
        assert_eq!((status, &reply["error"]["message"]), (403, &json!("Ask your HR partner.")));
    }

    home.write("q.csv", format!("Question\n{BLOCKED}\n"));
    home.run(&["team", "run", "questionnaire", "--input", "q.csv", "--output", "a.csv"]).await.expect(0, &[]);
    assert!(std::fs::read_to_string(home.path("a.csv")).unwrap().contains("needs_person"));
    assert_unsent(&llm);

    llm.play([Scripted::says(r#"{"action": "ask", "question": "Which office?"}"#)]);
    let (_, run) = server.post("/v1/runs", json!({ "team": "report", "brief": "Leave in Zanzibar" })).await;
    let route = format!("/v1/runs/{}", run["id"].as_str().unwrap());
    let rests = async |server: &Server| {
        let mut run = Value::Null;
        eventually("the run rests", async || {
            run = server.get(&route).await.1;
            run["state"] != "running"
        })
        .await;
        run
    };
    assert_eq!(rests(&server).await["state"], "waiting");
    assert_eq!(server.post(&format!("{route}/reply"), json!({ "text": BLOCKED })).await.1["error"]["code"], "blocked");

    // A run that began before its topic was blocked.
    server.stop().await;
    home.write("policy.toml", "[[block]]\nwords = ['Zanzibar']");
    llm.play([Scripted::says("{}")]);
    let server = Server::start(&home, &[]).await;
    assert_eq!(server.post(&format!("{route}/reply"), json!({ "text": "Any." })).await.0, 200);
    assert!(rests(&server).await.to_string().contains("the policy blocks its topic"));
    assert_unsent(&llm);
}
