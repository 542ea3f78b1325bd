//! The data directory on a small file system of its own, which then fills up.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::Stdio;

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

    async fn serve(&self, home: &Home) -> Server {
        let (ibid, mut command) = (home.command(&["serve", "--listen", "127.0.0.1:0"]), Command::new("nsenter"));
        command.args([
            "--user",
            "--mount",
            "--preserve-credentials",
            "--target",
            &self.holder.id().unwrap().to_string(),
        ]);
        command.args(["sh", "-c", r#"cd "$0" && exec "$@""#]).arg(home.path("."));
        command.arg(ibid.as_std().get_program()).args(ibid.as_std().get_args()).kill_on_drop(true);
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

    fn free(&self) {
        std::fs::remove_file(&self.ballast).unwrap();
    }
}

#[tokio::test]
async fn a_full_disk_is_named_and_costs_nothing_that_was_acknowledged() {
    let home = super::home().await.with("IBID_TIMEOUT", "10s").with("IBID_UPLOAD_TIMEOUT", "5s");
    let disk = Disk::under(&home).await;
    let server = disk.serve(&home).await;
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
    let server = disk.serve(&home).await;
    load.direct_to(&server);
    load.progress().await;
    let history = load.finish(&server).await;
    assert!(history.failures.keys().any(|failure| failure.contains("disk is full")), "{:?}", history.failures);
}
