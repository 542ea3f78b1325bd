//! Backups and restores that are cut short, and archives and databases of format 1.

use ibid_testing::{NatsServer, eventually};
use reqwest::Method;
use serde_json::json;

use super::{FORMAT_1_ARCHIVE, FORMAT_1_DATABASE, FORMAT_1_NAMES, interrupt};
use crate::harness::*;

async fn with_archive() -> Home {
    let home = Home::new().await.with("IBID_ACCESS_CONVERSATION_RETENTION", "100y");
    home.write("old.zip", FORMAT_1_ARCHIVE);
    home
}

#[tokio::test]
async fn a_half_restored_database_is_refused_until_the_restore_is_finished() {
    let home = with_archive().await;
    interrupt(&home, 300, &["restore", "old.zip"]).await;
    let commands: [&[&str]; 3] = [&["ls"], &["serve", "--listen", "127.0.0.1:0"], &["backup", "new.zip"]];
    for command in commands {
        home.run(command).await.expect(1, &["restore is not finished", "`ibid restore` again"]);
    }
    home.run(&["restore", "old.zip"]).await.expect(0, &[]);
    assert_eq!(home.names().await, FORMAT_1_NAMES);
    home.run(&["show", "Berlin.md"]).await.expect(0, &["28 days"]);
    assert_eq!(home.run(&["backup", "new.zip", "--json"]).await.expect(0, &[]).json()["format"], 2);
}

#[tokio::test]
async fn a_running_gateway_serves_nothing_of_a_half_restored_nats() {
    // This user's restore fails after the documents, which come before the conversations.
    let limited = r#"{ user: limited, password: p, permissions: { publish: { deny: "$KV.ibid-conversations.>" } } }"#;
    let users = format!("authorization {{ users: [{{ user: all, password: p }}, {limited}] }}");
    let (home, nats) = (with_archive().await, NatsServer::with(&users).await);
    let [all, limited] = ["all", "limited"].map(|user| nats.url().replace("//", &format!("//{user}:p@")));
    let server = Server::start(&home, &["--nats", &all, "--role", "gateway"]).await;
    let readiness = async || server.request(Method::GET, "/readyz").send().await.unwrap().status();
    assert_eq!(server.get("/v1/documents").await.0, 200);

    home.run(&["restore", "old.zip", "--nats", &limited]).await.expect(1, &["does not let"]);
    let (status, refusal) = server.get("/v1/documents").await;
    assert_eq!((status, &refusal["error"]["code"]), (503, &json!("restore_unfinished")));
    eventually("the gateway is unready", async || readiness().await == 503).await;
    home.run(&["backup", "new.zip", "--nats", &all]).await.expect(1, &["restore is not finished"]);

    home.run(&["restore", "old.zip", "--nats", &all]).await.expect(0, &[]);
    assert_eq!((readiness().await.as_u16(), server.get("/v1/conversations/stored").await.0), (200, 200));
    assert_eq!(server.get("/v1/documents").await.1["total"], FORMAT_1_NAMES.len());
}

#[tokio::test]
async fn an_interrupted_backup_leaves_nothing_and_the_next_removes_what_format_1_left() {
    let (home, nats) = (with_archive().await, NatsServer::start().await);
    home.run(&["restore", "old.zip", "--nats", &nats.url()]).await.expect(0, &[]);
    let backup = ["backup", "backups/all.zip", "--nats", &nats.url()];
    let files = || Vec::from_iter(home.path("backups").read_dir().unwrap().map(|file| file.unwrap().file_name()));
    std::fs::create_dir(home.path("backups")).unwrap();
    interrupt(&home, 2, &backup).await;
    assert_eq!(files(), [""; 0]);

    home.write("backups/.ibid-backup-a1B2c3", &FORMAT_1_ARCHIVE[..1000]);
    home.run(&backup).await.expect(0, &[]);
    assert_eq!(files(), ["all.zip"]);
    let permissions = home.path("backups/all.zip").metadata().unwrap().permissions();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    home.run(&["restore", "backups/all.zip", "--check"]).await.expect(0, &["whole"]);
}

#[tokio::test]
async fn a_database_that_began_in_format_1_shrinks_when_a_document_is_deleted() {
    let home = Home::new().await;
    home.write("data/ibid.db", FORMAT_1_DATABASE);
    home.write("large.html", format!("<html><body><p>A page.</p><!-- {} --></body></html>", "x".repeat(6 << 20)));
    let size = || home.path("data/ibid.db").metadata().unwrap().len();
    home.run(&["add", "large.html"]).await.expect(0, &[]);
    assert!(size() > 6 << 20);
    home.run(&["rm", "large.html"]).await.expect(0, &[]);
    assert!(size() < 1 << 20, "{} bytes", size());
}
