//! Whatever one caller takes of the gateway, there is room for the next.

use futures::future::join_all;
use futures::stream::{FuturesUnordered, StreamExt};
use reqwest::Method;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::process::Command;

use super::*;

/// These tests hold more connections than the usual soft limit allows.
fn allow_many_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(8192, |maximum| maximum.min(8192));
    setrlimit(Resource::Nofile, Rlimit { current: current.map(|current| current.max(wanted)), maximum }).unwrap();
}

async fn hold(server: &Server, count: usize, sent: &str) -> Vec<TcpStream> {
    let mut connections = Vec::new();
    for _ in 0..count {
        connections.push(connect(server, sent).await);
    }
    connections
}

async fn assert_serves(server: &Server, name: &str) {
    assert_eq!((server.get("/healthz").await.0, server.get("/readyz").await.0), (200, 200));
    assert_eq!(server.upload(name, PARKING).await.0, 201);
    assert_eq!(server.get("/v1/documents").await.0, 200);
    assert_eq!(server.delete(name).await, 204);
}

#[tokio::test]
async fn with_no_keys_stalled_uploads_and_questions_do_not_shut_out_live_ones() {
    allow_many_files();
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    server.put("leave.md", LEAVE).await;
    let _uploads = hold(&server, 140, &(head("PUT", "/v1/documents/stalled.md", 90 << 20) + "#")).await;
    let _large = hold(&server, 20, &(head("POST", "/v1/review", 1 << 20) + "{")).await;
    let _questions = hold(&server, 520, &(head("POST", "/v1/ask", 100) + "{")).await;
    assert_serves(&server, "parking.md").await;
    server.answers(LEAVE_QUESTION, "25 days").await;
    let large = json!({ "query": "leave" }).to_string() + &" ".repeat(1 << 20);
    assert_eq!(Server::send(server.request(Method::POST, "/v1/search").body(large)).await.0, 200);
}

#[tokio::test]
async fn more_idle_or_stalled_connections_than_open_files_leave_room_and_spare_a_steady_upload() {
    allow_many_files();
    let home = Home::new().await;
    let plain = home.command(&[&["serve", "--listen", "127.0.0.1:0"][..], &STORE].concat());
    let plain = plain.as_std();
    // The hard limit too, which the server cannot raise.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 1024 && exec "$@""#, "sh"]).arg(plain.get_program()).args(plain.get_args());
    for (name, value) in plain.get_envs() {
        match value {
            Some(value) => limited.env(name, value),
            None => limited.env_remove(name),
        };
    }
    limited.current_dir(home.path("")).kill_on_drop(true);
    let server = Server::run(limited).await;

    let mut steady = connect(&server, head("PUT", "/v1/documents/leave.md", LEAVE.len()) + &LEAVE[..10]).await;
    assert_serves(&server, "first.md").await;
    let mut idle = hold(&server, 1050, "").await;
    assert_serves(&server, "second.md").await;
    steady.write_all(&LEAVE.as_bytes()[10..]).await.unwrap();
    let reply = until_closed(steady).await;
    assert!(reply.starts_with("HTTP/1.1 201"), "{reply}");
    assert_eq!(until_closed(idle.remove(0)).await, "", "the one that was idle longest made way");
    drop(idle);

    let _stalled = hold(&server, 1050, &(head("POST", "/v1/ask", 100) + "{")).await;
    assert_serves(&server, "third.md").await;
}

#[tokio::test]
async fn one_key_may_take_every_place_and_another_is_still_served() {
    let home = Home::new().await.with("IBID_ACCESS_ADMIN_KEY", ADMIN_KEY).with("IBID_TIMEOUT", "1h");
    // With no router, a question keeps its place for good. A search needs none.
    let server = Server::start(&home, &["--role", "gateway,retriever"]).await;
    let admin = server.user(ADMIN_KEY);
    let (ann, bob) = (admin.add_user("ann", &[], "read").await, admin.add_user("bob", &[], "read").await);
    let mut questions: FuturesUnordered<_> = (0..129).map(|_| ann.post("/v1/ask", json!({ "text": "hi" }))).collect();
    assert_eq!(questions.next().await.unwrap().0, 503);
    tokio::select! {
        (status, body) = bob.post("/v1/search", json!({ "query": "leave" })) => assert_eq!(status, 200, "{body}"),
        refused = questions.next() => panic!("only the 129th question is refused: {refused:?}"),
    }
}

#[tokio::test]
async fn uploads_that_fill_the_memory_wait_for_each_other_and_stalled_ones_make_way() {
    let home = Home::new().await.with("IBID_PARSE_MAX_MEGABYTES", "1").with("IBID_READ_TIMEOUT", "1h");
    let server = Server::start(&home, &STORE).await;
    let most_of_one = head("PUT", "/v1/documents/stalled.md", 1 << 20) + &"x".repeat(900 << 10);
    let _stalled = join_all((0..10).map(|_| connect(&server, &most_of_one))).await;
    let names: Vec<String> = (0..12).map(|number| format!("{number}.html?wait=none")).collect();
    for (status, body) in join_all(names.iter().map(|name| server.upload(name, padded_page(1000 << 10)))).await {
        assert_eq!(status, 202, "{body}");
    }
}

#[tokio::test]
async fn downloads_that_are_never_read_make_way_for_one_that_is() {
    // A download then stops waiting for room before the unread ones have run into their deadline.
    let home = Home::new().await.with("IBID_TIMEOUT", "75s");
    let server = Server::start(&home, &STORE).await;
    let (page, path) = (padded_page(4 << 20), "/v1/documents/large.html?view=original");
    assert_eq!(server.upload("large.html", page.clone()).await.0, 201);
    let mut unread = Vec::new();
    for _ in 0..70 {
        let mut connection = connect(&server, head("GET", path, 0)).await;
        let mut status = [0; 12];
        soon(connection.read_exact(&mut status)).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&status), "HTTP/1.1 200");
        unread.push(connection);
    }
    let response = soon(server.request(Method::GET, path).send()).await.unwrap();
    assert!(response.text().await.unwrap() == page);
    assert!(until_closed(unread.remove(0)).await.len() < page.len(), "they did not all stay in memory");
}
