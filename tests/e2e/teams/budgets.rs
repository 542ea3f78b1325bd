//! Budgets, the rate and priorities, over several replicas.

use super::*;

#[tokio::test]
async fn an_endless_loop_stops_at_each_kind_of_budget() {
    let office = Office::open().await;
    script(&office.llm, |_| call("read_file", json!({ "path": "a.txt" })));
    let looping = |iterations: u32, tokens: u32| json!({ "clerk": { "prompt": "p", "tools": ["read_file"], "max_iterations": iterations, "token_budget": tokens } });
    for (roles, reason) in [(looping(3, 99_000), "3 iterations"), (looping(999, 3500), "`token_budget`")] {
        assert!(office.run(team(roles, Value::Null)).await["questions"][0]["text"].as_str().unwrap().contains(reason));
    }

    script(&office.llm, |asked| match &*asked.task {
        "job" => finish(json!({ "tasks": [order("sum", "junior", "Add up.")] })),
        _ => json!({ "action": "ask", "question": "Really?", "answer": "Yes" }),
    });
    let roles =
        json!({ "clerk": { "prompt": "p", "hands_to": ["junior"] }, "junior": { "prompt": "p", "max_iterations": 2 } });
    assert!(
        office.run(team(roles, Value::Null)).await["questions"][0]["text"].as_str().unwrap().contains("2 iterations")
    );
    script(&office.llm, |_| call("read_file", json!({ "path": "a.txt" })));

    // Four tasks at once, on two replicas.
    let _replica =
        Server::start(&office.home, &["--nats", &office.nats.url(), "--role", "supervisor", "--role", "worker"]).await;
    let plan = ["a", "b", "c", "d"].map(|id| order(id, "clerk", "Loop."));
    for (path, text) in team(looping(999, 999_000), json!({ "plan": plan })).as_object().unwrap() {
        office.home.write(&format!("loop/{path}"), text.as_str().unwrap());
    }
    let ibid = async |words: &[&str]| {
        office.home.run(&[&["team", "--json", "--url", &office.server.url], words].concat()).await
    };
    let before = office.llm.requests().len() as u64;
    let run = ibid(&["run", "./loop", "Loop", "--max-tokens", "9000"]).await.expect(125, &["9000 tokens"]).json();
    let billed = || (office.llm.requests().len() as u64 - before) * 110;
    eventually("the last call is in the ledger", async || office.get(&run, "").await["tokens"] == billed()).await;
    assert!((110..=9000).contains(&billed()), "{run:#}");
    assert_eq!(run["unfinished"].as_array().unwrap().len(), 4);
    let id = run["id"].as_str().unwrap();
    ibid(&["resume", id, "--max-tokens", "900000", "--max-tool-calls", "90"]).await.expect(125, &["90 tool calls"]);
    assert_eq!(office.get(&run, "/log").await["calls"].as_array().unwrap().len(), 90);
    ibid(&["cancel", id]).await.expect(0, &["cancelled"]);
    ibid(&["resume", id]).await.expect(1, &["has ended"]);
}

#[tokio::test]
async fn a_run_of_higher_priority_goes_first_and_model_calls_keep_to_the_rate() {
    let (llm, nats) = (ScriptedLlm::start().await, NatsServer::start().await);
    let home = home_with(&llm).await.with("IBID_TEAMS_SLOTS", "1").with("IBID_TEAMS_RECONCILE", "200ms");
    let server = Server::start(&home, &["--nats", &nats.url(), "--role", "gateway", "--role", "supervisor"]).await;
    let request = |plan: Value, priority: i32| json!({ "files": team(json!({ "clerk": { "prompt": "p" } }), json!({ "plan": plan })), "brief": "A job", "priority": priority });
    let has = async |run: &Value, status: &str| server.get(&route(run, "")).await.1["tasks"][0]["status"] == status;
    let low = start(&server, request(["a", "b", "c"].iter().map(|id| order(id, "clerk", "Work.")).collect(), 0)).await;
    eventually("the one slot is taken", async || has(&low, "queued").await).await;
    let high = start(&server, request(json!([order("urgent", "clerk", "Work.")]), 5)).await;
    eventually("the urgent task waits", async || has(&high, "pending").await).await;
    script(&llm, |_| finish(Value::Null));
    let worker = Server::start(&home, &["--nats", &nats.url(), "--role", "worker"]).await;
    rest(&server, &low).await;
    assert_eq!(asked(&llm).iter().map(|asked| &*asked.task).collect::<Vec<_>>(), ["a", "urgent", "b", "c"]);

    // At one call a minute, the deadline comes before the task has used up its ten iterations.
    worker.stop().await;
    let home = home.with("IBID_TEAMS_RATE", "1");
    let _worker = Server::start(&home, &["--nats", &nats.url(), "--role", "worker"]).await;
    script(&llm, |_| json!("Hmm."));
    let mut hurried = order("job", "clerk", "Work.");
    hurried["deadline"] = json!(2);
    let run = rest(&server, &start(&server, request(json!([hurried]), 0)).await).await;
    assert!(run["questions"][0]["text"].as_str().unwrap().contains("deadline") && llm.requests().len() <= 2, "{run:#}");
}
