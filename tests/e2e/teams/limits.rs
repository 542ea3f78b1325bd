//! What a folder, an input, a request and a model's reply may cost to read.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

fn list(item: &str, times: usize) -> String {
    format!("[{}]", vec![item; times].join(","))
}

#[track_caller]
fn assert_refused((status, reply): (u16, Value), cause: &str) {
    let message = reply["error"]["message"].as_str().unwrap_or_default();
    let shown = ibid_team::shorten(message, 300);
    assert!(status == 400 && message.contains(cause) && message.len() < 60_000, "wanted {cause}: {status} {shown}");
}

#[tokio::test]
async fn yaml_that_is_too_large_too_deep_or_expands_is_refused_with_its_cause() {
    let home = Home::new().await;
    let server = Server::start(&home, &["--role", "gateway"]).await;
    for (yaml, cause) in [
        (format!("{{a: &a {}, b: {}}}", list("1", 1000), list("*a", 50)), "aliases expand"),
        (format!("{{a: &a {}, b: {}}}", "x".repeat(60_000), list("*a", 100)), "aliases expand"),
        ("[".repeat(290_000), "levels deep"),
        ("x".repeat(1_100_000), "bytes"),
    ] {
        let files = json!({ "team.yaml": format!("plan:\n- data: {yaml}") });
        assert_refused(server.post("/v1/team-checks", json!({ "files": files })).await, cause);
        assert_refused(server.post("/v1/runs", json!({ "files": files, "brief": "A job" })).await, cause);
        let input = json!({ "name": "deal.yaml", "base64": BASE64_STANDARD.encode(format!("subject: {yaml}")) });
        assert_refused(server.post("/v1/runs", json!({ "team": "negotiation", "input": input })).await, cause);
    }
    home.write("contract.yaml", format!("stop: {}", "[".repeat(290_000)));
    home.run(&["team", "run", "report", "--contract", "contract.yaml"]).await.expect(2, &["levels deep"]);
}

#[tokio::test]
async fn the_faults_of_a_folder_are_no_larger_than_the_folder() {
    let server = Server::start(&Home::new().await, &["--role", "gateway"]).await;
    let check = async |roles, more| server.post("/v1/team-checks", json!({ "files": team(roles, more) })).await;
    let mut task = order(&"x".repeat(10_000), "clerk", "Do it.");
    task["after"] = json!(vec!["y"; 1000]);
    assert_refused(check(json!({ "clerk": { "prompt": "p" } }), json!({ "plan": [task] })).await, "more");
    let clerk = json!({ "prompt": "p", "hands_to": vec!["nobody"; 1000] });
    assert_refused(check(json!({ "clerk": clerk }), Value::Null).await, "names in each list");
}

#[tokio::test]
async fn json_with_too_many_values_or_levels_is_refused() {
    let server = Server::start(&Home::new().await, &["--role", "gateway"]).await;
    for (value, cause) in [(list("[0]", 200_000), "values"), ("[".repeat(100) + &"]".repeat(100), "levels deep")] {
        let chat = format!(r#"{{"messages": [{{"role": "user", "content": {value}}}]}}"#);
        let call = format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"a": {value}}}}}"#);
        for (path, body) in [("/v1/chat/completions", chat), ("/mcp", call)] {
            assert_refused(Server::send(server.request(reqwest::Method::POST, path).body(body)).await, cause);
        }
    }
}

/// Inside a ledger entry it would be deeper than can be read again, and the run would be lost.
#[tokio::test]
async fn a_models_reply_that_is_nested_too_deep_is_sent_back() {
    let office = Office::open().await;
    let deep = (0..123).fold(json!(0), |inner, _| json!([inner]));
    let steps = [call("desk.open_ticket", json!({ "title": deep })), finish(Value::Null)];
    script(&office.llm, move |asked| steps[asked.turn].clone());
    let files = team(json!({ "clerk": { "prompt": "p", "tools": ["desk.open_ticket"] } }), Value::Null);
    start(&office.server, json!({ "files": files, "brief": "A job" })).await;
    eventually("the model is told", async || office.llm.requests().len() > 1).await;
    assert!(asked(&office.llm)[1].last.starts_with("Refused"));
}
