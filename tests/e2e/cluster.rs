//! A process for each role, over NATS.

use futures::future::join_all;
use ibid_proto::Role;
use ibid_testing::eventually;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

/// The same conversation, less what differs from run to run.
async fn transcript(gateway: &Server) -> Vec<Value> {
    for (name, text) in
        [("leave.md", LEAVE), ("parking.md", PARKING), ("住宿.md", HOTELS), ("rooms.md", &long_document(12))]
    {
        gateway.put(name, text).await;
    }
    let mut replies = Vec::new();
    for text in [
        "hello",
        LEAVE_QUESTION,
        HOTELS_QUESTION,
        "How many chairs does room 7 have?",
        "Who designed the company logo?",
        "what documents do you have?",
        "delete parking.md",
        "yes",
        PARKING_QUESTION,
    ] {
        let mut reply = gateway.ask_in("same", text).await;
        reply.as_object_mut().unwrap().retain(|field, _| !["trace_id", "id", "explanation"].contains(&field.as_str()));
        replies.push(reply);
    }
    replies
}

#[tokio::test]
async fn separate_processes_give_the_same_answers_as_one() {
    let home = Home::new().await;
    let embedded = transcript(&Server::start(&home, &[]).await).await;
    let statuses: Vec<_> = embedded.iter().map(|reply| reply["status"].as_str().unwrap()).collect();
    let expected =
        ["done", "answered", "answered", "answered", "no_answer", "done", "needs_confirmation", "done", "no_answer"];
    assert_eq!(statuses, expected);

    let cluster = Cluster::start(Home::new().await).await;
    assert_eq!(transcript(cluster.gateway()).await, embedded);
    let chat = &cluster.roles[&Role::Chat];
    assert_eq!([chat.get("/healthz").await.0, chat.get("/v1/documents").await.0], [200, 404]);
    for (role, server) in cluster.roles {
        assert!(server.stop().await.success(), "the {role} did not stop cleanly");
    }
}

#[tokio::test]
async fn two_retrievers_share_the_load_and_neither_quotes_what_is_gone() {
    let cluster = Cluster::start(Home::new().await).await;
    let gateway = cluster.gateway();
    gateway.put("leave.md", LEAVE).await;
    // The newcomer has nothing but the bus to build its index from.
    let retrievers = [&cluster.roles[&Role::Retriever], &cluster.replica(Role::Retriever).await];
    let ask_many = || join_all((0..6).map(|_| gateway.ask(LEAVE_QUESTION)));

    for days in 26..29 {
        // Not waiting for vectors leaves the retrievers the least time to follow.
        assert_eq!(gateway.upload("leave.md", LEAVE.replace("25", &days.to_string())).await.0, 200);
        for reply in ask_many().await {
            assert!(reply["text"].as_str().unwrap().contains(&format!("{days} days")), "{reply}");
        }
    }
    for retriever in retrievers {
        assert!(retriever.handled("retriever", "forwarded").await >= 2);
    }

    // Searches pass no reviewer, so they show that each retriever has itself forgotten the document.
    assert_eq!(gateway.delete("leave.md").await, 204);
    let both_have_searched = async || {
        let search = || gateway.post("/v1/search", json!({ "query": "annual leave" }));
        for found in join_all([search(), search()]).await {
            assert_eq!(found, (200, json!({ "passages": [] })));
        }
        !join_all(retrievers.map(|retriever| retriever.handled("retriever", "replied"))).await.contains(&0)
    };
    eventually("both retrievers have searched", both_have_searched).await;
    assert!(ask_many().await.iter().all(|reply| reply["status"] == "no_answer"));
}

#[tokio::test]
async fn a_generator_killed_in_mid_request_costs_time_and_not_the_answer() {
    let mut cluster = Cluster::start(Home::new().await).await;
    cluster.gateway().put("leave.md", LEAVE).await;
    let stream = cluster.jetstream().await.get_stream("IBID_AGENT_GENERATOR").await.unwrap();
    let consumer = async || stream.consumer_info("workers").await.unwrap();

    // Frozen, it is handed the request and cannot finish it before the kill. Its standing request for work may lapse
    // first, and then it is thawed to make another.
    let (doomed, mut asked) = (cluster.take(Role::Generator), Vec::new());
    while consumer().await.num_ack_pending == 0 {
        doomed.signal(Signal::CONT);
        let idle = async || consumer().await.num_waiting > 0 && stream.get_info().await.unwrap().state.messages == 0;
        eventually("the generator waits for work", idle).await;
        doomed.signal(Signal::STOP);
        let request =
            cluster.gateway().request(reqwest::Method::POST, "/v1/ask").json(&json!({ "text": LEAVE_QUESTION }));
        asked.push(tokio::spawn(Server::send(request)));
        eventually("the request is queued", async || stream.get_info().await.unwrap().state.messages == 1).await;
    }
    doomed.kill().await;

    let successor = cluster.replica(Role::Generator).await;
    for (status, reply) in join_all(asked).await.into_iter().map(Result::unwrap) {
        assert!(status == 200 && reply["text"].as_str().unwrap().contains("25 days"), "{reply}");
        assert_eq!((&reply["attempts"], reply["route"].as_array().unwrap().len()), (&json!(1), 4));
    }
    eventually("the successor has counted it", async || successor.handled("generator", "forwarded").await == 1).await;
}

#[tokio::test]
async fn a_role_that_is_down_is_named_and_a_stray_message_harms_nothing() {
    let mut cluster = Cluster::start(Home::new().await).await;
    cluster.gateway().put("leave.md", LEAVE).await;

    let jetstream = cluster.jetstream().await;
    let stray = jetstream.publish("ibid.agent.router", b"\xff\xffnot an envelope"[..].into()).await;
    stray.unwrap().await.unwrap();
    let router = &cluster.roles[&Role::Router];
    eventually("the router has set it aside", async || router.handled("router", "undecodable").await == 1).await;
    assert!(router.log().contains("an envelope cannot be decoded"));
    cluster.gateway().answers(LEAVE_QUESTION, "25 days").await;

    let impatient = Home::new().await.with("IBID_TIMEOUT", "5s");
    let gateway = Server::start(&impatient, &["--nats", &cluster.nats.url(), "--role", "gateway"]).await;
    cluster.take(Role::Reviewer).kill().await;
    cluster.take(Role::DocOps).kill().await;
    let names = |(status, body): (u16, Value), role: &str| {
        assert_eq!(status, 504, "{body}");
        body["error"]["message"].as_str().unwrap().contains(&format!("the {role} did not"))
    };
    // On a loaded machine the deadline may pass while an earlier role still has the request.
    let ask = async || names(gateway.post("/v1/ask", json!({ "text": LEAVE_QUESTION })).await, "reviewer");
    let ((), uploaded) = tokio::join!(eventually("the reviewer is named", ask), gateway.upload("a.md", PARKING));
    assert!(names(uploaded, "doc-ops"));
}

#[tokio::test]
async fn an_upload_that_returned_survives_killing_nats_and_doc_ops() {
    let mut cluster = Cluster::start(Home::new().await).await;
    assert_eq!(cluster.gateway().upload("leave.md", LEAVE).await.0, 201);
    assert_eq!(cluster.gateway().upload("rooms.md?wait=none", long_document(40)).await.0, 202);
    cluster.take(Role::DocOps).kill().await;
    cluster.nats[0].kill();
    let (status, body) = cluster.gateway().post("/v1/ask", json!({ "text": LEAVE_QUESTION })).await;
    assert!(status == 503 && body["error"]["message"].as_str().unwrap().contains("NATS"), "{status} {body}");
    assert_eq!(cluster.gateway().get("/readyz").await.0, 503);
    let metrics = async || cluster.gateway().request(reqwest::Method::GET, "/metrics").send().await?.text().await;
    let alarms = async || metrics().await.unwrap().contains("ibid_ready_replicas{role=\"gateway\"} 0");
    eventually("the metrics show the outage", alarms).await;
    cluster.nats[0].restart().await;

    let _doc_ops = cluster.replica(Role::DocOps).await;
    let gateway = cluster.gateway();
    eventually("both are ready", async || gateway.get("/v1/documents").await.1["unfinished"] == 0).await;
    gateway.answers(LEAVE_QUESTION, "25 days").await;
    gateway.answers("How many chairs does room 31 have?", "33 chairs").await;
}
