//! What survives `kill -9`, a lost index and an upgrade, in one process.

use std::path::Path;

use ibid_testing::eventually;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn writes_and_conversations_survive_kill_9_and_the_loss_of_the_index() {
    let home = Home::new().await;
    let server = Server::start(&home, &[]).await;
    server.put("parking.md", PARKING).await;
    server.put("住宿.md", HOTELS).await;
    server.put("leave.md", LEAVE).await;
    assert_eq!(server.ask_in("kept", "delete 住宿.md").await["status"], "needs_confirmation");
    assert_eq!(server.delete("parking.md").await, 204);
    assert_eq!(server.upload("leave.md", LEAVE.replace("25", "28")).await.0, 200);
    assert_eq!(server.upload("rooms.md?wait=none", long_document(40)).await.0, 202);
    server.kill().await;

    for lose_the_index in [false, true] {
        if lose_the_index {
            std::fs::remove_dir_all(home.path("data/cache")).unwrap();
        }
        let server = Server::start(&home, &[]).await;
        assert_eq!(server.answers(LEAVE_QUESTION, "28 days").await["citations"][0]["version"], 2);
        assert_eq!(server.ask(PARKING_QUESTION).await["status"], "no_answer");
        eventually("pending work is finished", async || server.get("/v1/documents").await.1["unfinished"] == 0).await;
        server.answers("How many chairs does room 31 have?", "33 chairs").await;
        server.kill().await;
    }
    home.run(&["ask", "yes", "--conversation", "kept"]).await.expect(0, &["住宿.md"]);
    assert_eq!(home.names().await, ["leave.md", "rooms.md"]);
}

/// `tests/fixtures/README.md` says what each holds.
#[tokio::test]
async fn the_data_of_every_released_format_opens_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for (format, kind) in [(1, "db"), (1, "zip"), (2, "db"), (2, "zip")] {
        let database = fixtures.join(format!("format-{format}.{kind}"));
        let home = Home::new().await.with("IBID_ACCESS_CONVERSATION_RETENTION", "100y");
        match kind {
            "db" => home.write("data/ibid.db", std::fs::read(&database).unwrap()),
            _ => drop(home.run(&["restore", database.to_str().unwrap()]).await.expect(0, &[])),
        }
        let server = Server::start(&home, &[]).await;
        eventually("every document is ready", async || server.get("/v1/documents").await.1["unfinished"] == 0).await;
        let (_, list) = server.get("/v1/documents").await;
        let listed = list["documents"].as_array().unwrap().iter();
        let listed: Vec<_> =
            listed.map(|each| json!([each["name"], each["version"], each["status"], each["readers"]])).collect();
        let expected = json!([
            ["Berlin.md", 2, "ready", ["hr"]],
            ["Shanghai.md", 1, "ready", []],
            ["empty.txt", 0, "failed", []],
            ["价格.csv", 1, "ready", []],
        ]);
        assert_eq!(json!(listed), expected, "{database:?}");
        let rule = server.get("/v1/readers?name=pay/").await.1;
        assert_eq!(rule["readers"], if format < 2 { json!([]) } else { json!(["hr"]) });
        server.answers("How much annual leave is there in Berlin?", "28 days").await;
        server.answers("椅子的价格是多少？", "89").await;
        let follow_up = server.ask_in("stored", "And sick leave?").await;
        assert_eq!(follow_up["citations"][0]["document"], "Shanghai.md", "{follow_up}");
        let original =
            server.request(reqwest::Method::GET, "/v1/documents/价格.csv?view=original").send().await.unwrap();
        assert_eq!(original.text().await.unwrap(), "产品,价格\n桌子,249元\n椅子,89元\n");
    }
}
