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
    job.write("wiki/directors/new.md", HOTELS);
    job.write("wiki/c.md", "The canteen opens at noon.");
    job.run(&["add", "wiki", "--sync"]).await.expect(1, &["1 added", "2 failed", "for other readers than you"]);
    assert_eq!(listed(&home).await, ["wiki/a.md=hr,user:ann", "wiki/board/b.md=board", "wiki/c.md=hr,user:ann"]);
    home.run(&["add", job.path("wiki").to_str().unwrap(), "--sync"]).await.expect(0, &["2 added"]);
    assert_eq!(listed(&home).await[2..], ["wiki/directors/b.md=board", "wiki/directors/new.md=board"]);
}

#[tokio::test]
async fn within_a_folder_leaves_out_one_whose_name_only_begins_the_same() {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    server.put("hr/leave.md", LEAVE).await;
    server.put("hr-old/parking.md", PARKING).await;
    server.post("/v1/readers", json!({ "prefix": "hr-o/", "readers": ["hr"], "new": true })).await;
    for (within, found) in [("hr-o", false), ("hr", false), ("hr/", false), ("hr-", true)] {
        let (_, reply) = server.post("/v1/ask", json!({ "text": PARKING_QUESTION, "within": within })).await;
        let (_, hits) = server.post("/v1/search", json!({ "query": PARKING_QUESTION, "within": within })).await;
        assert_eq!([reply, hits].map(|it| it.to_string().contains("hr-old/")), [found; 2], "{within}");
    }
}

/// As most editors do: a new file takes the old one's name.
fn save(home: &Home, name: &str, text: &str) {
    home.write("saving", text);
    rename(home, "saving", name);
}

/// A store with `wiki/` for staff and `wiki/board/` for the board, after a change and a sync.
async fn after(change: impl FnOnce(&Home)) -> (Home, Server) {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    for name in ["a.md", "own.md", "board/b.md", "plan/p.md", "forms/f.md"] {
        home.write(&format!("wiki/{name}"), format!("The text of {name}."));
    }
    home.run(&["add", "wiki", "--readers", "staff"]).await.expect(0, &[]);
    for [name, readers] in [["wiki/board", "board"], ["wiki/own.md", "hr"], ["wiki/forms", "--everyone"]] {
        home.run(&["readers", name, readers]).await.expect(0, &[]);
    }
    change(&home);
    sync(&home).await;
    (home, server)
}

async fn sync(home: &Home) {
    home.run(&["add", "wiki", "--sync"]).await.expect(0, &[]);
}

async fn assert_has(home: &Home, wanted: &[&str]) {
    let all = listed(home).await;
    assert!(wanted.iter().all(|document| all.contains(&document.to_string())), "{wanted:?} in {all:?}");
}

#[tokio::test]
async fn readers_survive_editors_that_replace_files_and_copies_and_a_name_that_was_used_meanwhile() {
    let (home, _server) = after(|home| {
        // As a checkout does it, with a new directory.
        std::fs::remove_dir_all(home.path("wiki/board")).unwrap();
        home.write("wiki/directors/b.md", "Edited.");
        std::fs::copy(home.path("wiki/own.md"), home.path("wiki/copy.md")).unwrap();
    })
    .await;
    assert_has(&home, &["wiki/directors/b.md=board", "wiki/copy.md=hr"]).await;

    save(&home, "wiki/own.md", "Edited too.");
    rename(&home, "wiki/own.md", "wiki/v2.md");
    sync(&home).await;
    rename(&home, "wiki/v2.md", "away.md");
    sync(&home).await;
    home.write("wiki/v2.md", "Another file.");
    sync(&home).await;
    rename(&home, "away.md", "wiki/old.md");
    sync(&home).await;
    assert_has(&home, &["wiki/old.md=hr"]).await;

    save(&home, "wiki/directors/b.md", "Edited again.");
    home.write("wiki/directors/new.md", "New.");
    home.write("wiki/directors/case/c.md", "New too.");
    let paths = ["wiki/directors/b.md", "wiki/directors/new.md", "wiki/directors/case"];
    home.run(&[&["add"], &paths[..]].concat()).await.expect(0, &[]);
    assert_has(&home, &["b.md=board", "new.md=board", "case/c.md=board"]).await;
    home.run(&["readers", "wiki/directors", "user:ann"]).await.expect(0, &["under these names: b.md"]);
}

#[tokio::test]
async fn a_folder_keeps_its_rule_under_a_name_in_use_and_a_blank_form_opens_no_other() {
    let (home, _server) = after(|home| {
        rename(home, "wiki/plan", "wiki/plan-2025");
        rename(home, "wiki/board", "wiki/plan");
        rename(home, "wiki/plan/b.md", "wiki/plan/p.md");
        rename(home, "wiki/forms/f.md", "f.md");
        std::fs::remove_dir(home.path("wiki/forms")).unwrap();
    })
    .await;
    home.write("wiki/plan/later.md", "Later.");
    home.write("wiki/bonus/ann.md", "A filled form.");
    rename(&home, "f.md", "wiki/bonus/f.md");
    sync(&home).await;
    let plans = ["wiki/plan/p.md=board", "wiki/plan/later.md=board", "wiki/plan-2025/p.md=staff"];
    assert_has(&home, &[&plans[..], &["wiki/bonus/ann.md=staff"]].concat()).await;
}
