//! `kill -9` at each step of a run, on both substrates.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;

/// One process with everything, or a gateway, a supervisor and a worker. The last is always the worker's.
struct Site {
    home: Home,
    nats: Option<NatsServer>,
    servers: Vec<Server>,
}

impl Site {
    async fn fill(&mut self) {
        match &self.nats {
            None => self.servers.push(Server::start(&self.home, &[]).await),
            Some(nats) => {
                for role in &["gateway", "supervisor", "worker"][self.servers.len()..] {
                    self.servers.push(Server::start(&self.home, &["--nats", &nats.url(), "--role", role]).await);
                }
            }
        }
    }

    /// Kills the worker, and with `both` the supervisor too, starts them again and resumes the run.
    async fn crash(&mut self, run: &Value, both: bool) {
        self.servers.pop().unwrap().kill().await;
        if both && self.nats.is_some() {
            self.servers.pop().unwrap().kill().await;
        }
        self.fill().await;
        assert_eq!(self.servers[0].post(&route(run, "/resume"), json!({})).await.0, 200);
    }

    /// Approves all, and crashes while the desk is in the middle of this ticket.
    async fn crash_in_commit(&mut self, run: &Value, title: &str) -> Value {
        let hold = format!("hold-{title}");
        self.home.write(&hold, "");
        assert_eq!(
            self.servers[0].post(&route(run, "/approve"), json!({ "approve": each(&run["writes"], "handle") })).await.0,
            200
        );
        eventually("the ticket is opened", async || !self.home.path(&hold).exists()).await;
        self.crash(run, true).await;
        rest(&self.servers[0], run).await
    }
}

/// A plan, three tickets that each depend on the last, and a review.
fn office_work(tool: &str, asked: &Asked) -> Value {
    let ticket = |title, after: &str| call(tool, json!({ "title": title, "after": after }));
    match (&*asked.task, asked.turn) {
        ("job", _) => finish(json!({ "tasks": [order("file", "junior", "Open tickets.")] })),
        ("file", 0) => ticket("a", ""),
        ("file", 1) => ticket("b", &format!("pending:{tool}#1")),
        ("file", 2) => ticket("c", &format!("pending:{tool}#2")),
        ("file", _) => finish(Value::Null),
        _ => json!({ "verdict": "APPROVE" }),
    }
}

fn request(tool: &str) -> Value {
    let roles = json!({
        "clerk": { "prompt": "p", "hands_to": ["junior"] },
        "junior": { "prompt": "p", "tools": [tool] },
        "judge": { "prompt": "p", "skills": ["judging"] },
    });
    json!({ "files": team(roles, json!({ "review": { "of": { "junior": ["judge"] } } })), "brief": "Tickets" })
}

async fn survives_a_crash_at_each_step(nats: Option<NatsServer>) {
    let llm = ScriptedLlm::start().await;
    let mut site =
        Site { home: home_with(&llm).await.with("IBID_TEAMS_RECONCILE", "200ms"), nats, servers: Vec::new() };
    site.fill().await;

    // The first time that each step is reached the model hangs, and the test kills whoever waits for it.
    let (is_hanging, mut reached) = (Arc::new(AtomicBool::new(false)), HashSet::new());
    let hangs = is_hanging.clone();
    llm.follow(move |request| {
        let asked = Asked::of(request);
        if !reached.insert((asked.task.clone(), asked.turn)) {
            return says(office_work("keyed.open_ticket", &asked));
        }
        hangs.store(true, SeqCst);
        Scripted::Hang
    });
    let run = start(&site.servers[0], request("keyed.open_ticket")).await;
    for step in 0..6 {
        eventually("the next step is reached", async || is_hanging.swap(false, SeqCst)).await;
        site.crash(&run, step % 2 == 0).await;
    }
    let run = rest(&site.servers[0], &run).await;
    assert_eq!(each(&run["writes"], "status"), ["pending"; 3], "{run:#}");
    let run = site.crash_in_commit(&run, "b").await;
    assert_eq!(run["state"], "done", "{run:#}");
    assert_eq!(lines(&site.home, "tickets"), ["a", "b T-a", "c T-b"]);
    assert_eq!(lines(&site.home, "received"), ["a", "b", "b", "c"], "only the write in doubt is sent again");
    let mut calls = HashMap::<_, usize>::new();
    asked(&llm).into_iter().for_each(|asked| *calls.entry((asked.task, asked.turn)).or_default() += 1);
    assert_eq!(calls.into_values().collect::<Vec<_>>(), [2; 6], "once hanging, and once answered");
    assert_eq!(run["tokens"], 6 * 110);

    // Now each crash comes as soon as the ledger has moved, which catches the supervisor between its own steps.
    script(&llm, |asked| office_work("desk.open_ticket", asked));
    let (mut run, mut finished) = (start(&site.servers[0], request("desk.open_ticket")).await, HashMap::new());
    while run["state"] == "running" {
        site.crash(&run, true).await;
        let (route, before) =
            (route(&run, ""), each(&run["tasks"], "status").iter().filter(|status| **status == "done").count());
        eventually("a task is finished", async || {
            run = site.servers[0].get(&route).await.1;
            run["state"] != "running"
                || each(&run["tasks"], "status").iter().filter(|status| **status == "done").count() > before
        })
        .await;
        for task in run["tasks"].as_array().unwrap().iter().filter(|task| task["status"] == "done") {
            assert_eq!(*finished.entry(task["id"].to_string()).or_insert(task["attempt"].clone()), task["attempt"]);
        }
    }
    // The desk cannot tell whether it has seen a call without a key.
    let run = site.crash_in_commit(&run, "a").await;
    assert_eq!(each(&run["writes"], "status"), ["unknown", "skipped", "skipped"], "{run:#}");
    assert_eq!((&run["state"], &lines(&site.home, "received")[4..]), (&json!("failed"), &["a".to_owned()][..]));
}

#[tokio::test]
async fn one_process_survives_a_crash_at_each_step() {
    survives_a_crash_at_each_step(None).await;
}

#[tokio::test]
async fn a_cluster_survives_a_crash_at_each_step() {
    survives_a_crash_at_each_step(Some(NatsServer::start().await)).await;
}

#[tokio::test]
async fn heartbeats_keep_a_slow_task_and_a_stalled_one_is_taken_away() {
    let (llm, nats) = (ScriptedLlm::start().await, NatsServer::start().await);
    let home = home_with(&llm)
        .await
        .with("IBID_TEAMS_RECONCILE", "200ms")
        .with("IBID_TEAMS_HEARTBEAT", "2s")
        .with("IBID_TEAMS_STALL", "9s");
    let mut site = Site { home, nats: Some(nats), servers: Vec::new() };
    site.fill().await;
    llm.play([Scripted::Hang]);
    let run = start(
        &site.servers[0],
        json!({ "files": team(json!({ "clerk": { "prompt": "p" } }), Value::Null), "brief": "Wait" }),
    )
    .await;
    let run = rest(&site.servers[0], &run).await;
    assert!(run["questions"][0]["text"].as_str().unwrap().contains("stalled"), "{run:#}");
}

#[tokio::test]
async fn a_sub_agent_that_is_cut_short_leaves_no_second_write() {
    let llm = ScriptedLlm::start().await;
    let mut site = Site { home: home_with(&llm).await, nats: None, servers: Vec::new() };
    site.fill().await;
    let mut errands = 0;
    llm.follow(move |request| {
        let asked = Asked::of(request);
        errands += usize::from(asked.role.is_empty() && asked.turn == 0);
        match (&*asked.role, asked.turn) {
            ("clerk", 0) => says(call("delegate", json!({ "instruction": "Save it", "tools": ["save_document"] }))),
            ("", 0) => says(call("save_document", json!({ "name": "a.md", "content": format!("Wording {errands}") }))),
            ("", _) if errands == 1 => Scripted::Hang,
            _ => says(finish(Value::Null)),
        }
    });
    let files = team(json!({ "clerk": { "prompt": "p", "tools": ["delegate", "save_document"] } }), Value::Null);
    let run = start(&site.servers[0], json!({ "files": files, "brief": "Save" })).await;
    eventually("the sub-agent has staged its write", async || llm.requests().len() == 3).await;
    site.crash(&run, true).await;
    let run = rest(&site.servers[0], &run).await;
    assert_eq!(
        (each(&run["writes"], "status"), &run["writes"][0]["arguments"]["content"]),
        (vec!["pending"], &json!("Wording 2"))
    );
}
