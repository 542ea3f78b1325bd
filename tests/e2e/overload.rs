//! Ten times more questions than can be answered. `OVERLOAD_SECONDS` makes it last longer.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ibid_testing::{Scripted, ScriptedLlm, soon};
use reqwest::Method;
use serde_json::json;
use tokio::task::JoinSet;

use crate::harness::*;
use crate::llm::{WRITTEN, home_with};

/// One generator that takes one request at a time cannot answer faster than this, on any machine.
const EACH_ANSWER: Duration = Duration::from_millis(500);
const OVERLOAD: u32 = 10;

/// A question of a few kilobytes, kept for each one refused, would show in a long run; a body or a model's buffers
/// kept for each would show in the short one.
const GROWTH_ALLOWED_MEGABYTES: u64 = 40;

/// What the process has allocated and touched. The models' mapped weights are not part of it.
fn megabytes(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    kilobytes.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024
}

#[tokio::test]
async fn at_ten_times_its_capacity_ibid_refuses_the_rest_stays_the_same_size_and_recovers() {
    let seconds = std::env::var("OVERLOAD_SECONDS").map_or(14, |seconds| seconds.parse().unwrap());
    let endpoint = ScriptedLlm::start().await;
    endpoint.play([Scripted::says(&format!("{WRITTEN} [1].")).after(EACH_ANSWER)]);
    let home = home_with(&endpoint, false).await.with("IBID_CONCURRENCY", "1").with("IBID_TIMEOUT", "15s");
    let server = Server::start(&home, &[]).await;
    server.put("leave.md", LEAVE).await;
    server.answers(LEAVE_QUESTION, "25 days").await;

    // Questions arrive by the clock, whatever became of the earlier ones. Every fourth caller hangs up after a second.
    let count = Duration::from_secs(seconds).div_duration_f64(EACH_ANSWER / OVERLOAD) as u32;
    let (mut clock, mut callers, mut sizes) = (tokio::time::interval(EACH_ANSWER / OVERLOAD), JoinSet::new(), vec![]);
    for number in 0..count {
        clock.tick().await;
        let request = server.request(Method::POST, "/v1/ask").json(&json!({ "text": LEAVE_QUESTION }));
        let patience = Duration::from_secs(if number % 4 == 3 { 1 } else { 600 });
        callers.spawn(request.timeout(patience).send());
        if number == count / 2 || number == count - 1 {
            sizes.push(megabytes(&server));
        }
    }
    assert_eq!(server.request(Method::GET, "/readyz").send().await.unwrap().status(), 200);
    assert_eq!(server.upload("parking.md", PARKING).await.0, 201, "writes do not wait behind questions");

    let mut statuses: BTreeMap<u16, u32> = BTreeMap::new();
    for sent in soon(callers.join_all()).await {
        match sent {
            Ok(response) => {
                assert!(response.status() == 200 || response.headers().contains_key("retry-after"), "{response:?}");
                *statuses.entry(response.status().as_u16()).or_default() += 1;
            }
            Err(error) => assert!(error.is_timeout(), "{error:?}"),
        }
    }
    let began = Instant::now();
    server.answers(LEAVE_QUESTION, "25 days").await;
    println!("{count} sent: {statuses:?}; MB at half time and end: {sizes:?}; next answer: {:?}", began.elapsed());
    assert_eq!(Vec::from_iter(statuses.keys()), [&200, &503]);
    assert!(sizes[1] <= sizes[0] + GROWTH_ALLOWED_MEGABYTES, "{sizes:?}");
}
