//! A real `nats-server` on a free loopback port, killed when dropped.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::eventually;

static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/get-nats-server");
    let output = Command::new(script).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
});

pub struct NatsServer {
    process: Child,
    directory: TempDir,
    port: String,
}

impl NatsServer {
    pub async fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let mut server = Self { process: spawn(directory.path(), "-1"), directory, port: String::new() };
        server.port = server.listening_port().await;
        server
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// Kills the server with SIGKILL, and starts it again on the same port and data.
    pub async fn restart(&mut self) {
        self.kill();
        self.process = spawn(self.directory.path(), &self.port);
        self.listening_port().await;
    }

    fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    async fn listening_port(&self) -> String {
        let stem = Path::new(&*PROGRAM).file_name().unwrap().to_string_lossy();
        let file = self.directory.path().join(format!("{stem}_{}.ports", self.process.id()));
        let read = || serde_json::from_slice::<serde_json::Value>(&std::fs::read(&file).ok()?).ok();
        eventually("nats-server listens", async || read().is_some()).await;
        read().unwrap()["nats"][0].as_str().unwrap().rsplit(':').next().unwrap().to_owned()
    }
}

fn spawn(directory: &Path, port: &str) -> Child {
    let mut command = Command::new(&*PROGRAM);
    command
        .args(["-js", "-a", "127.0.0.1", "-p", port])
        .arg("-sd")
        .arg(directory)
        .arg("--ports_file_dir")
        .arg(directory);
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

impl Drop for NatsServer {
    fn drop(&mut self) {
        self.kill();
    }
}
