//! The data directory on a small file system of its own, which then fills up.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::Stdio;

use ibid_testing::eventually;
use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use super::load::Load;
use crate::harness::*;

/// A tmpfs in a mount namespace, which needs no root and ends with the process that holds it.
struct Disk {
    holder: Child,
    ballast: PathBuf,
}

impl Disk {
    async fn under(home: &Home) -> Self {
        let script = r#"mkdir "$0" && mount -t tmpfs -o size=48m tmpfs "$0" && echo && exec cat"#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(home.path("data")).kill_on_drop(true);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        holder.stdout.take().unwrap().read_u8().await.expect("this test needs user namespaces, to mount a tmpfs");
        let ballast = format!("/proc/{}/root{}", holder.id().unwrap(), home.path("data/ballast").display()).into();
        Self { holder, ballast }
    }

    async fn serve(&self, home: &Home, arguments: &[&str]) -> Server {
        let (ibid, mut command) = (home.command(&["serve", "--listen", "127.0.0.1:0"]), Command::new("nsenter"));
        command.args([
            "--user",
            "--mount",
            "--preserve-credentials",
            "--target",
            &self.holder.id().unwrap().to_string(),
        ]);
        command.args(["sh", "-c", r#"cd "$0" && exec "$@""#]).arg(home.path("."));
        command.arg(ibid.as_std().get_program()).args(ibid.as_std().get_args()).args(arguments).kill_on_drop(true);
        for (name, value) in ibid.as_std().get_envs() {
            command.env(name, value.unwrap_or_default());
        }
        Server::run(command).await
    }

    fn fill(&self) {
        let mut ballast = std::fs::File::options().create(true).append(true).open(&self.ballast).unwrap();
        let error = std::iter::repeat_with(|| ballast.write_all(&[1; 4096])).find_map(Result::err).unwrap();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    /// Keeps taking whatever space ibid frees, until it has refused this many more requests.
    async fn stay_full(&self, load: &mut Load, refusals: usize) {
        let wanted = load.failed() + refusals;
        let refused = |history: &super::history::History| {
            self.fill();
            history.failed() >= wanted
        };
        load.until("requests are refused", refused).await;
    }

    /// Takes all but this many bytes of what is free.
    fn leave(&self, bytes: u64) {
        self.fill();
        let ballast = std::fs::File::options().write(true).open(&self.ballast).unwrap();
        ballast.set_len(ballast.metadata().unwrap().len() - bytes).unwrap();
    }

    fn free(&self) {
        std::fs::remove_file(&self.ballast).unwrap();
    }
}

#[tokio::test]
async fn a_full_disk_is_named_and_costs_nothing_that_was_acknowledged() {
    let home = super::home().await.with("IBID_TIMEOUT", "10s").with("IBID_UPLOAD_TIMEOUT", "5s");
    let disk = Disk::under(&home).await;
    let server = disk.serve(&home, &[]).await;
    let mut load = Load::start(&server, super::setting("FAULT_SEED", 1));
    load.progress().await;

    // It recovers by itself once there is room.
    disk.stay_full(&mut load, 4).await;
    disk.free();
    load.progress().await;

    // And from a kill while there was none.
    disk.stay_full(&mut load, 2).await;
    load.kill(server).await;
    disk.free();
    let home = home.with("IBID_TIMEOUT", "100s");
    let server = disk.serve(&home, &[]).await;
    load.direct_to(&server);
    load.progress().await;
    let history = load.finish(&server).await;
    assert!(history.failures.keys().any(|failure| failure.contains("disk is full")), "{:?}", history.failures);
}

#[tokio::test]
async fn uploads_are_refused_while_there_is_still_room_for_everything_else() {
    let home = Home::new().await.with("IBID_UPLOAD_TIMEOUT", "60s");
    let disk = Disk::under(&home).await;
    let server = disk.serve(&home, &[]).await;
    let operator = Home::new().await.with("IBID_URL", &server.url);
    let readiness = async || {
        let response = server.request(Method::GET, "/readyz").send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    server.put("leave.md", LEAVE).await;
    server.put("parking.md", PARKING).await;

    // Large files with little text, which cost no time to embed.
    let padded = format!("<html><body><p>A page.</p><!-- {} --></body></html>", "x".repeat(1 << 20));
    let mut accepted = 0;
    let (status, refusal) = loop {
        match server.upload(&format!("{accepted}.html"), padded.clone()).await {
            (201, _) => accepted += 1,
            refused => break refused,
        }
    };
    assert_eq!((status, &refusal["error"]["code"]), (503, &json!("disk_full")), "{refusal}");
    assert!(accepted > 10 && refusal["error"]["message"].as_str().unwrap().contains("delete documents"));

    // Other programs take more, so that not even the smallest upload fits.
    disk.leave(8 << 20);
    let (status, text) = readiness().await;
    assert!(status == 200 && text.contains("not for uploads"), "{text}");
    operator.run(&["status"]).await.expect(0, &["Uploads are refused", "disk is full"]);
    assert_eq!(server.ask_in("kept", LEAVE_QUESTION).await["status"], "answered");
    assert_eq!(server.get("/v1/conversations/kept").await.0, 200);
    assert_eq!(server.post("/v1/readers", json!({ "name": "parking.md", "readers": ["staff"] })).await.0, 200);
    for number in 0..accepted {
        assert_eq!(server.delete(&format!("{number}.html")).await, 204);
    }
    eventually("the deletions have made room", async || readiness().await == (200, "ready\n".to_owned())).await;
    assert_eq!(server.upload("again.html", padded).await.0, 201);
}

#[tokio::test]
async fn a_retriever_on_a_full_disk_goes_on_following_the_documents_and_saves_its_index_when_there_is_room() {
    let nats = ibid_testing::NatsServer::start().await;
    let on_nats = async || Home::new().await.with("IBID_NATS", &nats.url());
    let (home, elsewhere) = (on_nats().await, on_nats().await);
    let disk = Disk::under(&home).await;
    let others = ["gateway", "router", "generator", "reviewer", "doc-ops"].map(|role| ["--role", role]).concat();
    let (server, retriever) =
        (Server::start(&elsewhere, &others).await, disk.serve(&home, &["--role", "retriever"]).await);
    server.put("leave.md", LEAVE).await;
    server.put("hotels.md", HOTELS).await;
    server.answers(LEAVE_QUESTION, "25 days").await;

    disk.fill();
    server.put("parking.md", PARKING).await;
    server.answers(PARKING_QUESTION, "40 spaces").await;
    server.put("leave.md", &LEAVE.replace("25", "28")).await;
    server.answers(LEAVE_QUESTION, "28 days").await;
    assert_eq!(server.delete("hotels.md").await, 204);
    assert_eq!(server.ask(HOTELS_QUESTION).await["status"], "no_answer");
    assert!(retriever.log().contains("grows in memory"), "{}", retriever.log());

    disk.free();
    let stamp = disk.ballast.with_file_name("cache/retriever-1/index/keywords/stamp");
    ibid_testing::eventually("the index is saved", async || stamp.exists()).await;
    retriever.kill().await;
    let retriever = disk.serve(&home, &["--role", "retriever"]).await;
    server.answers(LEAVE_QUESTION, "28 days").await;
    assert!(!retriever.log().contains("rebuilding"), "{}", retriever.log());
}

#[tokio::test]
async fn an_upload_whose_text_does_not_fit_fails_and_leaves_its_name_free() {
    let home = Home::new().await;
    let disk = Disk::under(&home).await;
    let server = disk.serve(&home, &[]).await;
    let header: Vec<String> = (0..12).map(|column| format!("Column number {column}")).collect();
    let sheet = format!("{}\n{}", header.join(","), "1,2,3,4,5,6,7,8,9,1,2,3\n".repeat(25_000));
    // Enough for the upload to be let in.
    disk.leave(16 << 20);
    let (status, refusal) = server.upload("wide.csv", sheet).await;
    assert_eq!((status, &refusal["error"]["code"]), (503, &json!("disk_full")), "{refusal}");
    assert_eq!(server.get("/v1/documents/wide.csv").await.1["status"], "failed");
    assert_eq!(server.upload("wide.csv", "a,b\n1,2\n").await.0, 201);
}
