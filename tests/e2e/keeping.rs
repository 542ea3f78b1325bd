//! What is kept and what is not: conversations, backups, and the text of deleted documents.

use std::process::Stdio;

use ibid_testing::{NatsServer, eventually};
use serde_json::{Value, json};

use crate::harness::*;

/// The name is in no other file. `MARK` lacks its first letter, which an index may share with another word.
const MASCOT: &str = "# Mascot\n\nThe mascot of the Lisbon office is a heron called Zqvorthax.";
const MASCOT_QUESTION: &str = "What is the mascot of the Lisbon office called?";
const MARK: &str = "qvorthax";

fn ids(list: &Value) -> Vec<&str> {
    list["conversations"].as_array().unwrap().iter().map(|each| each["id"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_conversation_is_its_owners_to_list_read_and_delete() {
    let home = Home::new().await.with("IBID_ACCESS_ADMIN_KEY", ADMIN_KEY);
    let server = Server::start(&home, &[]).await;
    let admin = server.user(ADMIN_KEY);
    let (ann, bob) = (admin.add_user("ann", &[], "write").await, admin.add_user("bob", &[], "write").await);
    ann.upload("leave.md", LEAVE).await;
    let reply = ann.ask_in("a/1", LEAVE_QUESTION).await;
    for text in ["thanks", "hello", "thanks", "delete leave.md"] {
        ann.ask_in("a/1", text).await;
    }
    ann.ask_in("2", "hello").await;

    let (_, whole) = ann.get("/v1/conversations/a/1").await;
    assert_eq!((&whole["title"], whole["turns"].as_array().unwrap().len()), (&json!(LEAVE_QUESTION), 5));
    for field in ["text", "citations", "trace_id"] {
        assert_eq!(whole["turns"][0]["reply"][field], reply[field]);
    }
    let (_, first) = ann.get("/v1/conversations?limit=1").await;
    let (_, second) = ann.get(&format!("/v1/conversations?limit=1&after={}", first["next"])).await;
    assert_eq!((ids(&first), ids(&second), &second["next"]), (vec!["2"], vec!["a/1"], &Value::Null));

    for other in [&bob, &admin] {
        assert_eq!(ids(&other.get("/v1/conversations").await.1), [""; 0]);
        assert_eq!(
            (other.get("/v1/conversations/a/1").await.0, other.delete("/v1/conversations/a/1").await),
            (404, 404)
        );
        other.ask_in("a/1", "yes").await;
    }
    assert_eq!(ann.get("/v1/documents/leave.md").await.0, 200, "only ann can confirm ann's order");
    assert_eq!(ann.get("/v1/conversations/a/1").await.1, whole);

    assert_eq!(ann.delete("/v1/conversations/a/1").await, 204);
    assert_eq!(ids(&ann.get("/v1/conversations").await.1), ["2"]);
    assert_eq!(ann.delete("/v1/conversations").await, 204);
    assert_eq!(ids(&ann.get("/v1/conversations").await.1), [""; 0]);
    assert_eq!(ids(&bob.get("/v1/conversations").await.1), ["a/1"]);
}

#[tokio::test]
async fn a_deleted_documents_text_leaves_the_disk_and_its_quotes_go_with_their_conversation() {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    let on_disk = |text| files_with(&home.path("data"), text);
    server.put("leave.md", LEAVE).await;
    server.put("mascot.md", &MASCOT.replace(MARK, "xilvenquop")).await;
    assert!(!on_disk("xilvenquop").is_empty());
    server.put("mascot.md", MASCOT).await;
    assert_eq!(server.ask_in("quoting", MASCOT_QUESTION).await["status"], "answered");
    assert_eq!(server.delete("mascot.md").await, 204);
    let (_, read) = server.get("/v1/conversations/quoting").await;
    assert_eq!((&read["turns"][0]["withheld"], &read["turns"][0]["reply"]), (&json!(true), &Value::Null));
    eventually("the replaced version has left the disk", async || on_disk("xilvenquop").is_empty()).await;
    assert!(!on_disk(MARK).is_empty(), "the conversation still stores its quote");
    server.stop().await;

    let home = home.with("IBID_ACCESS_CONVERSATION_RETENTION", "1s").with("IBID_ACCESS_AUDIT_RETENTION", "1s");
    let server = Server::start(&home, &["--role", "gateway"]).await;
    eventually("the quote has left the disk", async || files_with(&home.path("data"), MARK).is_empty()).await;
    assert_eq!(server.get("/v1/conversations/quoting").await.0, 404);
    eventually("the audit log is empty", async || server.get("/v1/audit").await.1["events"] == json!([])).await;
}

#[tokio::test]
async fn a_deleted_documents_text_leaves_the_files_of_nats() {
    let (home, nats) = (Home::new().await, NatsServer::start().await);
    let server = Server::start(&home, &["--nats", &nats.url(), "--role", "gateway,doc-ops"]).await;
    // Long enough to be stored in parts, and between two that stay, so that NATS cannot drop the whole block.
    let long = format!("{MASCOT}\n\n{}{MASCOT}", "The heron stands in the pond. ".repeat(200));
    for (name, text) in [("leave.md", LEAVE), ("mascot.md", &long), ("parking.md", PARKING)] {
        server.put(name, text).await;
    }
    eventually("the text is on disk", async || !files_with(&nats.store(), MARK).is_empty()).await;
    assert_eq!(server.delete("mascot.md").await, 204);
    eventually("the text has left the disk", async || files_with(&nats.store(), MARK).is_empty()).await;
    assert_eq!(server.get("/v1/documents/parking.md?view=text").await.0, 200);
}

#[tokio::test]
async fn a_backup_of_a_running_server_moves_everything_to_nats_and_back() {
    let (laptop, nats) = (Home::new().await, NatsServer::start().await);
    laptop.run(&["backup", "all.zip"]).await.expect(1, &["nothing to back up"]);
    let server = Server::start(&laptop, &[]).await;
    server.put("leave.md", LEAVE).await;
    server.put("hotels.md", HOTELS).await;
    server.put("gone.md", PARKING).await;
    server.delete("gone.md").await;
    server.upload("mascot.md?readers=hr&wait=ready", MASCOT).await;
    let key = server.user("").add_user("ann", &["hr"], "admin").await.key;
    let reply = server.user(&key).ask_in("kept", MASCOT_QUESTION).await;
    let vote = server.user(&key).post("/v1/feedback", json!({ "reply": reply["id"], "vote": "down" })).await;
    assert!(vote.0 < 300, "{vote:?}");

    let everything = async |server: &Server| {
        assert_eq!(server.get("/v1/documents").await.0, 401);
        let mut seen = Vec::new();
        for path in [
            "documents",
            "documents/hotels.md?view=text",
            "conversations/kept",
            "keys",
            "audit?user=@local",
            &format!("feedback?replies={}", reply["id"].as_str().unwrap()),
        ] {
            let (status, body) = server.user(&key).get(&format!("/v1/{path}")).await;
            assert_eq!(status, 200, "{path}: {body}");
            seen.push(body);
        }
        seen
    };
    let before = everything(&server).await;
    laptop.write("notes.md", LEAVE);
    laptop.run(&["backup", "notes.md"]).await.expect(1, &["not an ibid backup"]);
    laptop.run(&["backup", "all.zip"]).await.expect(0, &["3 documents, 1 conversation and 1 key"]);
    laptop.run(&["restore", "all.zip", "--check"]).await.expect(0, &["whole"]);
    laptop.run(&["restore", "all.zip"]).await.expect(1, &["another ibid holds"]);
    server.stop().await;
    laptop.run(&["restore", "all.zip"]).await.expect(1, &["has held documents"]);
    laptop.run(&["restore", "notes.md"]).await.expect(1, &["not a whole ibid backup"]);

    // As after a new installation, the roles are running already.
    let cluster = Home::new().await;
    let server = Server::start(&cluster, &["--nats", &nats.url()]).await;
    laptop.run(&["restore", "all.zip", "--nats", &nats.url()]).await.expect(0, &["Restored 3 documents"]);
    assert_eq!(everything(&server).await, before);
    assert_eq!(server.user(&key).ask_in("", MASCOT_QUESTION).await["citations"], reply["citations"]);

    let (back, archive) = (Home::new().await, cluster.path("piped.zip"));
    let mut backup = cluster.command(&["backup", "-", "--nats", &nats.url()]);
    assert!(
        backup.stdout(std::fs::File::create(&archive).unwrap()).stderr(Stdio::null()).status().await.unwrap().success()
    );
    let mut restore = back.command(&["restore", "-"]);
    assert!(restore.stdin(std::fs::File::open(&archive).unwrap()).output().await.unwrap().status.success());
    assert_eq!(everything(&Server::start(&back, &["--role", "gateway"]).await).await, before);
}
