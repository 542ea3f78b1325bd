//! Slow files hold up no others, and are not read on once nobody wants them.

use std::os::unix::fs::PermissionsExt;

use futures::future::join_all;
use ibid_testing::eventually;

use super::*;

/// A picture, which takes for ever under [`with_endless_ocr`].
const SCAN: &str = "GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// Puts a program in Tesseract's place that notes its process id and never ends.
fn with_endless_ocr(home: Home) -> Home {
    home.write("started", "");
    home.write("bin/tesseract", format!("#!/bin/sh\necho $$ >>'{}'\nexec sleep 600\n", home.path("started").display()));
    std::fs::set_permissions(home.path("bin/tesseract"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap());
    home.with("PATH", &path)
}

/// How many of those programs are running.
fn recognising(home: &Home) -> usize {
    let is_running =
        |id: &&str| std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    std::fs::read_to_string(home.path("started")).unwrap().lines().filter(is_running).count()
}

#[tokio::test]
async fn scans_hold_up_no_small_file_and_stop_when_they_are_deleted() {
    let home = with_endless_ocr(Home::new().await);
    let server = Server::start(&home, &STORE).await;
    for number in 0..9 {
        assert_eq!(server.upload(&format!("{number}.gif?wait=none"), SCAN).await.0, 202);
    }
    eventually("scans are being read", async || recognising(&home) >= 2).await;
    server.put("leave.md", LEAVE).await;
    // A PDF might be a scan too, and only reading it shows that it is not.
    assert_eq!(server.upload("broken.pdf", "%PDF-1.7\n").await.0, 422);

    for number in 0..9 {
        assert_eq!(server.delete(&format!("{number}.gif")).await, 204);
    }
    eventually("no scan is being read", async || recognising(&home) == 0).await;
}

#[tokio::test]
async fn a_readable_later_upload_stops_a_slow_one_and_an_unreadable_one_does_not_displace_it() {
    let home = with_endless_ocr(Home::new().await);
    let server = Server::start(&home, &STORE).await;
    let started = || std::fs::read_to_string(home.path("started")).unwrap().lines().count();
    let replacing = async {
        eventually("the scan is being read", async || started() == 1).await;
        assert_eq!(server.upload("policy?wait=none", "%PDF-1.7\n").await.0, 202);
        eventually("the scan is taken up again", async || started() == 2).await;
        server.upload("policy", LEAVE).await
    };
    let ((scan_status, scan), (status, document)) = tokio::join!(server.upload("policy", SCAN), replacing);
    assert_eq!((scan_status, scan["error"]["code"].as_str()), (409, Some("superseded")));
    assert_eq!((status, document["version"].as_u64(), document["error"].as_str()), (200, Some(1), None));
    eventually("no scan is being read", async || recognising(&home) == 0).await;
}

#[tokio::test]
async fn a_freed_worker_goes_to_another_users_slow_file_before_the_rest_of_a_long_queue() {
    let home = with_endless_ocr(Home::new().await).with("IBID_ACCESS_ADMIN_KEY", ADMIN_KEY);
    // Bob's file takes longer than a short try, and then fails.
    home.write("bin/soffice", "#!/bin/sh\nexec sleep 3\n");
    std::fs::set_permissions(home.path("bin/soffice"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let server = Server::start(&home, &STORE).await;
    let admin = server.user(ADMIN_KEY);
    let (ann, bob) = (admin.add_user("ann", &[], "write").await, admin.add_user("bob", &[], "write").await);
    for number in 0..12 {
        assert_eq!(ann.upload(&format!("{number}.gif?wait=none"), SCAN).await.0, 202);
    }
    eventually("scans are being read", async || recognising(&home) >= 2).await;
    assert_eq!(bob.upload("letter.rtf?wait=none", r"{\rtf1 Dear Ann}").await.0, 202);

    for number in 0..3 {
        assert_eq!(ann.delete(&format!("/v1/documents/{number}.gif")).await, 204);
    }
    let is_read = async || bob.get("/v1/documents/letter.rtf").await.1["status"] == "failed";
    eventually("bob's file has been read to its end", is_read).await;
}

#[tokio::test]
async fn a_small_documents_vectors_do_not_wait_for_large_ones() {
    let home = Home::new().await;
    let server = Server::start(&home, &STORE).await;
    let names: Vec<String> = (0..9).map(|number| format!("floor-{number}.md")).collect();
    let upload = async |name: &String| server.upload(name, long_document(3000).replace("chairs", name)).await.0;
    assert_eq!(join_all(names.iter().map(upload)).await, [201; 9]);
    server.put("leave.md", LEAVE).await;

    // Three are embedded at a time, so in order of arrival all but two would have had a turn by now.
    let (_, list) = server.get("/v1/documents?prefix=floor").await;
    let untouched = list["documents"].as_array().unwrap().iter().filter(|document| document["embedded"] == 0);
    assert!(untouched.count() >= 3, "{list}");
}
