//! Readers belong to folders, and stay with what is renamed.

use serde_json::json;

use crate::harness::*;

/// Each document as `name=readers`.
async fn listed(home: &Home) -> Vec<String> {
    let list: ibid_proto::DocumentList = serde_json::from_value(home.run(&["ls", "--json"]).await.json()).unwrap();
    list.documents.iter().map(|document| format!("{}={}", document.name, document.readers.join(","))).collect()
}

fn rename(home: &Home, from: &str, to: &str) {
    std::fs::rename(home.path(from), home.path(to)).unwrap();
}

#[tokio::test]
async fn a_folders_rule_holds_for_new_renamed_and_returning_files_and_for_the_folder_under_another_name() {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    home.write("pay/a.md", LEAVE);
    home.write("pay/2025/b.md", PARKING);
    home.run(&["add", "pay", "--readers", "hr"]).await.expect(0, &[]);

    rename(&home, "pay/a.md", "pay/renamed.md");
    rename(&home, "pay/2025/b.md", "away.md");
    home.write("pay/new.md", HOTELS);
    home.run(&["add", "pay", "--sync"]).await.expect(0, &["2 added, 2 removed"]);
    rename(&home, "away.md", "pay/2025/b.md");
    home.run(&["add", "pay", "--sync"]).await.expect(0, &["1 added"]);
    server.put("pay/uploaded.md", "Bonuses are paid in March.").await;
    assert_eq!(listed(&home).await, ["pay/2025/b.md=hr", "pay/new.md=hr", "pay/renamed.md=hr", "pay/uploaded.md=hr"]);

    home.run(&["ask", "--docs", "pay/2025", PARKING_QUESTION]).await.expect(0, &["[1] 2025/b.md"]);
    home.run(&["add", "pay/new.md"]).await.expect(0, &[]);
    rename(&home, "pay", "payroll");
    home.write("payroll/later.md", "Salaries are reviewed in April.");
    home.run(&["add", "payroll"]).await.expect(0, &["4 added"]);
    let all = listed(&home).await;
    assert!(all.len() == 10 && all.iter().all(|document| document.ends_with("=hr")), "{all:?}");
    home.run(&["readers", "2025", "--show"]).await.expect(0, &["read by hr"]);
}

#[tokio::test]
async fn a_sync_leaves_deeper_rules_and_own_readers_alone_wherever_their_files_go() {
    let home = Home::new().await;
    let _server = Server::start(&home, &[]).await;
    for (name, text) in [("a.md", LEAVE), ("own.md", PARKING), ("board/b.md", HOTELS)] {
        home.write(&format!("wiki/{name}"), text);
    }
    let sync = async || home.run(&["add", "wiki", "--sync", "--readers", "staff"]).await.expect(0, &[]);
    sync().await;
    home.run(&["readers", "wiki/board", "board"]).await.expect(0, &["1 document"]);
    home.run(&["readers", "wiki/own.md", "user:ann"]).await.expect(0, &[]);
    sync().await;
    assert_eq!(listed(&home).await, ["wiki/a.md=staff", "wiki/board/b.md=board", "wiki/own.md=user:ann"]);

    rename(&home, "wiki/board", "wiki/directors");
    home.write("wiki/directors/c.md", "The board meets on Mondays.");
    rename(&home, "wiki/own.md", "away.md");
    sync().await;
    rename(&home, "away.md", "wiki/back.md");
    sync().await;
    let directors = ["wiki/directors/b.md=board", "wiki/directors/c.md=board"];
    assert_eq!(listed(&home).await, [&["wiki/a.md=staff", "wiki/back.md=user:ann"], &directors[..]].concat());

    rename(&home, "wiki/back.md", "wiki/a.md");
    sync().await;
    assert_eq!(listed(&home).await, [&["wiki/a.md=user:ann"], &directors[..]].concat());
    home.run(&["readers", "wiki", "hr"]).await.expect(0, &["0 documents", "wiki/a.md", "wiki/directors/"]);
    home.run(&["readers", "wiki", "hr", "--reset"]).await.expect(0, &["1 document"]);
    assert_eq!(listed(&home).await, [&["wiki/a.md=hr"], &directors[..]].concat());
}

#[tokio::test]
async fn a_writer_is_stopped_before_a_lock_out_and_cannot_sync_a_hidden_folder_into_the_open() {
    let home = Home::new().await.with("IBID_ACCESS_ADMIN_KEY", ADMIN_KEY);
    let server = Server::start(&home, &[]).await;
    let admin = server.user(ADMIN_KEY);
    let (wes, ann) = (admin.add_user("wes", &["hr"], "write").await, admin.add_user("ann", &[], "read").await);
    let job = Home::new().await.with("IBID_URL", &server.url).with("IBID_KEY", &wes.key);
    job.write("wiki/a.md", LEAVE);
    job.write("wiki/board/b.md", PARKING);
    job.run(&["add", "wiki", "--readers", "HR"]).await.expect(2, &["no longer read", "hr, user:wes"]);
    job.run(&["add", "wiki", "--as", ".", "--readers", "hr"]).await.expect(1, &["only an admin"]);
    assert_eq!(listed(&home).await, [""; 0]);

    job.run(&["add", "wiki", "--readers", "hr,user:ann"]).await.expect(0, &[]);
    assert_eq!(ann.get("/v1/documents").await.1["total"], 2);
    assert_eq!(wes.upload("wiki/a.md?readers=HR", HOTELS).await.1["error"]["code"], "locked_out");
    let later = json!({ "readers": ["hr", "user:ann"], "readers_from": "wiki/" });
    assert_eq!(wes.get("/v1/readers?name=wiki/new.md").await, (200, later));

    home.run(&["readers", "wiki/board", "board"]).await.expect(0, &[]);
    assert_eq!(wes.get("/v1/readers?name=wiki/board/").await.0, 404);
    rename(&job, "wiki/board", "wiki/directors");
    job.run(&["add", "wiki", "--sync"]).await.expect(1, &["wiki/directors/b.md: it was stored for other readers"]);
    assert_eq!(listed(&home).await, ["wiki/a.md=hr,user:ann", "wiki/board/b.md=board"]);
}

#[tokio::test]
async fn within_a_folder_leaves_out_one_whose_name_only_begins_the_same() {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    server.put("hr/leave.md", LEAVE).await;
    server.put("hr-old/parking.md", PARKING).await;
    for (within, found) in [("hr", false), ("hr/", false), ("hr-", true)] {
        let (_, reply) = server.post("/v1/ask", json!({ "text": PARKING_QUESTION, "within": within })).await;
        let (_, hits) = server.post("/v1/search", json!({ "query": PARKING_QUESTION, "within": within })).await;
        assert_eq!([reply, hits].map(|it| it.to_string().contains("hr-old/")), [found; 2], "{within}");
    }
}
