//! A database or a NATS store that is gone.

use ibid_testing::{NatsServer, eventually};
use reqwest::Method;

use super::{FORMAT_1_ARCHIVE, FORMAT_1_DATABASE, FORMAT_1_NAMES, read};
use crate::harness::*;

#[tokio::test]
async fn an_emptied_cut_or_missing_database_is_refused_until_it_is_restored() {
    let home = Home::new().await;
    home.write("data/ibid.db", FORMAT_1_DATABASE);
    home.run(&["keys", "add", "ann"]).await.expect(0, &[]);
    home.run(&["backup", "good.zip"]).await.expect(0, &[]);
    let (whole, good) = (read(&home, "data/ibid.db"), read(&home, "good.zip"));
    for length in [Some(0), Some(1), Some(whole.len() / 2), Some(whole.len() - 1), None] {
        match length {
            Some(length) => home.write("data/ibid.db", &whole[..length]),
            None => std::fs::remove_file(home.path("data/ibid.db")).unwrap(),
        }
        let commands: [&[&str]; 4] =
            [&["ls"], &["serve", "--listen", "127.0.0.1:0"], &["backup", "good.zip"], &["doctor", "bus"]];
        for command in commands {
            home.run(command).await.expect(1, &["ibid.db", "ibid restore"]);
        }
        assert!(read(&home, "good.zip") == good);
    }
    home.write("cut.zip", &good[..good.len() / 2]);
    home.run(&["restore", "cut.zip"]).await.expect(1, &["not a whole ibid backup"]);
    home.run(&["ls"]).await.expect(1, &["is missing"]);

    home.run(&["restore", "good.zip"]).await.expect(0, &["1 key"]);
    assert_eq!(home.names().await, FORMAT_1_NAMES);
}

#[tokio::test]
async fn a_loss_is_noticed_in_a_directory_that_only_format_1_has_used() {
    for left in [&["lock"][..], &["cache/gateway-1.lock"], &["lock", "ibid.db"]] {
        let home = Home::new().await;
        left.iter().for_each(|name| home.write(&format!("data/{name}"), ""));
        home.run(&["ls"]).await.expect(1, &["ibid.db", "ibid restore"]);
        home.write("old.zip", FORMAT_1_ARCHIVE);
        home.run(&["restore", "old.zip"]).await.expect(0, &[]);
        assert_eq!(home.names().await, FORMAT_1_NAMES);
    }
}

#[tokio::test]
async fn when_nats_loses_its_store_old_processes_end_and_new_ones_still_need_a_key() {
    let (home, mut nats) = (Home::new().await, NatsServer::start().await);
    let url = nats.url();
    let start = async |roles| Server::start(&home, &["--nats", &url, "--role", roles]).await;
    let (gateway, doc_ops, chat) = tokio::join!(start("gateway"), start("doc-ops"), start("chat"));
    gateway.put("leave.md", LEAVE).await;
    let key = gateway.user("").add_user("ann", &[], "admin").await.key;
    home.run(&["backup", "good.zip", "--nats", &url]).await.expect(0, &[]);

    nats.kill();
    std::fs::remove_dir_all(nats.store()).unwrap();
    nats.restart().await;
    for old in [gateway, doc_ops, chat] {
        eventually("the process has ended", async || old.log().contains("error: NATS has lost")).await;
        assert!(old.request(Method::GET, "/readyz").send().await.is_err());
    }

    let server = start("gateway,doc-ops").await;
    assert_eq!(server.get("/v1/documents").await.0, 401);
    home.run(&["backup", "good.zip", "--nats", &url]).await.expect(1, &["lost its keys", "ibid restore"]);
    home.run(&["restore", "good.zip", "--nats", &url]).await.expect(0, &["1 document"]);
    assert_eq!(server.user(&key).get("/v1/documents/leave.md?view=text").await.0, 200);

    // The directory has had no database, so it is free to begin one.
    server.stop().await;
    assert_eq!(home.names().await, [""; 0]);
}

#[tokio::test]
async fn neither_another_store_nor_an_emptied_one_replaces_a_backup() {
    let (home, other) = (Home::new().await, Home::new().await);
    std::fs::create_dir_all(other.path("data/cache")).unwrap();
    (0..6).for_each(|number| other.write(&format!("docs/{number}.md"), LEAVE));
    other.run(&["add", "docs"]).await.expect(0, &[]);
    other.write("good.zip", FORMAT_1_ARCHIVE);
    other.run(&["backup", "good.zip"]).await.expect(1, &["it was kept"]);

    home.write("good.zip", FORMAT_1_ARCHIVE);
    home.run(&["restore", "good.zip"]).await.expect(0, &["Revoke and restrict again"]);
    home.run(&[&["rm"], &FORMAT_1_NAMES[..]].concat()).await.expect(0, &[]);
    home.run(&["backup", "good.zip"]).await.expect(1, &["no documents now"]);
    assert!(read(&home, "good.zip") == FORMAT_1_ARCHIVE && read(&other, "good.zip") == FORMAT_1_ARCHIVE);
}
