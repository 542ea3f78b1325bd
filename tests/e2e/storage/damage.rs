//! Bytes that have changed on the disk.

use serde_json::json;

use super::read;
use crate::harness::*;

/// Changes every copy of a text in the database, with no process running.
fn corrupt(home: &Home, from: &str, to: &str) {
    let mut bytes = read(home, "data/ibid.db");
    let places: Vec<usize> = (0..bytes.len()).filter(|place| bytes[*place..].starts_with(from.as_bytes())).collect();
    assert!(!places.is_empty());
    for place in places {
        bytes[place..place + to.len()].copy_from_slice(to.as_bytes());
    }
    home.write("data/ibid.db", bytes);
}

async fn with_handbook(readers: &[&str]) -> Home {
    let home = Home::new().await;
    home.write("handbook/leave.md", LEAVE);
    home.write("handbook/parking.md", PARKING);
    home.run(&["add", "handbook"]).await.expect(0, &[]);
    for group in readers {
        home.run(&["readers", "handbook/leave.md", group]).await.expect(0, &[]);
    }
    home.run(&["backup", "good.zip"]).await.expect(0, &[]);
    home
}

#[tokio::test]
async fn changed_text_is_neither_quoted_nor_backed_up_and_adding_the_file_again_mends_it() {
    let home = with_handbook(&[]).await;
    let good = read(&home, "good.zip");
    corrupt(&home, "25 days", "95 days");

    let server = Server::start(&home, &[]).await;
    let reply = server.ask(LEAVE_QUESTION).await;
    assert!(reply["status"] == "no_answer" && !reply.to_string().contains("95 days"), "{reply}");
    assert!(server.log().contains("`handbook/leave.md` is damaged"));
    server.answers(PARKING_QUESTION, "40 spaces").await;
    for view in ["text", "original"] {
        let (status, refusal) = server.get(&format!("/v1/documents/handbook/leave.md?view={view}")).await;
        assert_eq!((status, &refusal["error"]["code"]), (500, &json!("damaged")));
    }
    home.run(&["show", "handbook/leave.md"]).await.expect(1, &["add the file again"]);
    home.run(&["backup", "good.zip"]).await.expect(1, &["handbook/leave.md", "good.zip.incomplete", "was kept"]);
    assert!(read(&home, "good.zip") == good);

    let elsewhere = Home::new().await;
    elsewhere.write("rest.zip", read(&home, "good.zip.incomplete"));
    elsewhere.run(&["restore", "rest.zip"]).await.expect(0, &["handbook/leave.md"]);
    elsewhere.run(&["show", "handbook/leave.md"]).await.expect(1, &["add the file again"]);
    elsewhere.run(&["show", "handbook/parking.md"]).await.expect(0, &["40 spaces"]);

    home.run(&["add", "handbook"]).await.expect(0, &["1 updated", "1 unchanged"]);
    assert_eq!(server.answers(LEAVE_QUESTION, "25 days").await["citations"][0]["version"], 1);
    home.run(&["backup", "good.zip"]).await.expect(0, &[]);
}

#[tokio::test]
async fn a_changed_record_closes_its_own_document_and_no_other() {
    let home = with_handbook(&["payroll"]).await;
    corrupt(&home, "payroll", "payrolx");
    let server = Server::start(&home, &["--role", "gateway,doc-ops"]).await;
    let admin = server.user("").add_user("root", &[], "admin").await;
    let outsider = admin.add_user("eve", &["payrolx"], "read").await;
    let (leave, parking) = ("/v1/documents/handbook/leave.md?view=text", "/v1/documents/handbook/parking.md?view=text");
    assert_eq!((outsider.get(leave).await.0, outsider.get(parking).await.0), (404, 200));
    home.run(&["show", "handbook/leave.md"]).await.expect(1, &["add the file again, and set its readers"]);
    assert_eq!(admin.get("/v1/audit").await.0, 200);

    home.run(&["add", "handbook"]).await.expect(0, &[]);
    assert_eq!((outsider.get(leave).await.0, admin.get(leave).await.0), (404, 200));
}

#[tokio::test]
async fn a_changed_rule_closes_its_folder_until_it_is_set_again() {
    let home = with_handbook(&[]).await;
    home.run(&["readers", "handbook", "payroll"]).await.expect(0, &[]);
    corrupt(&home, "payroll", "payrolx");
    home.run(&["ls"]).await.expect(0, &["leave.md  (readers: (readers lost))"]);
    home.run(&["backup", "rest.zip"]).await.expect(1, &["2 documents", "`handbook/` was damaged"]);
    home.run(&["readers", "handbook", "payroll"]).await.expect(0, &["2 documents"]);
    assert_eq!(home.run(&["backup", "new.zip", "--json"]).await.json()["damaged"], json!([]));
}
