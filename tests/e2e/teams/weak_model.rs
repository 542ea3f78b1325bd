//! A real `llama-server`, with a model far too small for the job.

use std::process::Stdio;

use tokio::process::Command;

use super::*;

#[tokio::test]
#[ignore = "needs llama-server; tests/llama/run runs it"]
async fn a_weak_model_ends_within_budget_with_a_true_report() {
    let serve = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/llama/serve");
    let prepared = Command::new(&serve).arg("--prepare").output().await.unwrap();
    assert!(prepared.status.success(), "{prepared:?}");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let _llama =
        Command::new(&serve).arg(&port).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let url = format!("http://127.0.0.1:{port}");
    let home =
        Home::new().await.with("IBID_LLM_WORKER_URL", &format!("{url}/v1")).with("IBID_LLM_WORKER_MODEL", "smollm2");
    let home = home.with("IBID_LLM_WORKER_MAX_TOKENS", "48").with("IBID_LLM_WORKER_TIMEOUT", "100s");
    let server = Server::start(&home, &[]).await;
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    eventually("the model is loaded", async || {
        http.get(format!("{url}/health")).send().await.is_ok_and(|reply| reply.status() == 200)
    })
    .await;

    let words = ["team", "run", "report", "Our leave policy", "--unattended", "--max-tokens", "4000", "--json"];
    let ran = home.command(&words).output().await.unwrap();
    assert!(matches!(ran.status.code(), Some(1 | 125)), "{ran:?}");
    let run: Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert!((1..=4000).contains(&run["tokens"].as_u64().unwrap()) && run["results"] == json!([]), "{run:#}");
    let report = server.get(&route(&run, "/report")).await.1["markdown"].to_string();
    assert!(["Task write (writer)", "Task summarise", "Ended: "].iter().all(|part| report.contains(part)), "{report}");
}
