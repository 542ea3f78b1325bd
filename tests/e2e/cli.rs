//! The commands, with no server started beforehand unless a test says so.

use tokio::net::TcpSocket;

use crate::harness::*;

const HANDBOOK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/handbook");

#[tokio::test]
async fn the_readmes_commands_answer_about_the_example_folder() {
    let home = Home::new().await;
    let ask = async |question| home.run(&["ask", "--docs", HANDBOOK, question]).await;
    let first = ask("How many days of annual leave do I get?").await.expect(0, &["25", "added"]);
    assert!(first.stdout.contains("Sources:\n  [1] handbook/leave.md"), "{first:?}");
    let second = ask("出差住宿费每晚最多报销多少？").await.expect(0, &["[1] handbook/差旅报销.md"]);
    assert!(!second.stderr.contains("added"), "{second:?}");
    ask("Who won the World Cup in 1998?").await.expect(3, &["could not find a reliable answer"]);
}

#[tokio::test]
async fn a_store_from_another_embedder_is_embedded_again_by_the_next_question() {
    let home = Home::new().await;
    home.write("leave.md", LEAVE);
    let mut earlier = home.command(&["add", "leave.md"]);
    let added = earlier.env("IBID_MODELS_EMBEDDER", "sentence-transformers/all-MiniLM-L6-v2").output().await.unwrap();
    assert!(added.status.success(), "{added:?}");
    home.run(&["ask", LEAVE_QUESTION]).await.expect(0, &["25 days"]);

    let server = Server::start(&home, &["--role", "gateway,retriever"]).await;
    let found = server.post("/v1/search", serde_json::json!({ "query": "vacation" })).await.1;
    assert_eq!(found["passages"][0]["document"], "leave.md");
}

#[tokio::test]
async fn documents_are_added_shown_and_removed() {
    let home = Home::new().await;
    home.run(&["ask", LEAVE_QUESTION]).await.expect(3, &["no documents yet"]);
    home.write("a/handbook/leave.md", LEAVE);
    home.write("a/车 位.md", PARKING);
    home.run(&["add", "a/handbook", "a/车 位.md"]).await.expect(0, &["2 added"]);
    home.run(&["ls"]).await.expect(0, &["ready", "handbook/leave.md", "车 位.md"]);
    assert_eq!(home.run(&["ls", "hand", "--json"]).await.json()["total"], 1);
    home.run(&["show", "车 位.md"]).await.expect(0, &["40 spaces"]);
    assert_eq!(home.run(&["ask", "--json", PARKING_QUESTION]).await.expect(0, &[]).json()["status"], "answered");
    home.run(&["ask", "--within", "handbook/", PARKING_QUESTION]).await.expect(3, &[]);

    home.run(&["ask", "delete leave.md", "--conversation", "c"]).await.expect(4, &["handbook/leave.md"]);
    home.run(&["rm", "nothing.md", "车 位.md"]).await.expect(1, &["no document named `nothing.md`"]);
    assert_eq!(home.names().await, ["handbook/leave.md"]);
    assert_eq!(home.run(&["show", "车 位.md", "--json"]).await.expect(1, &[]).json()["error"]["code"], "not_found");
}

#[tokio::test]
async fn chat_is_one_conversation() {
    let home = Home::new().await;
    home.write("leave.md", LEAVE);
    let input = format!("hello\n\n{LEAVE_QUESTION}\ndelete leave.md\nyes\n");
    home.run_with_input(&["chat", "--docs", "leave.md"], &input).await.expect(0, &["25 days", "Deleted `leave.md`"]);
    assert_eq!(home.names().await, [""; 0]);
}

#[tokio::test]
async fn commands_work_through_the_process_that_holds_the_data_directory() {
    let home = Home::new().await;
    home.write("leave.md", LEAVE);
    let server = Server::start(&home, &[]).await;
    home.run(&["add", "leave.md"]).await.expect(0, &[]);
    server.answers(LEAVE_QUESTION, "25 days").await;
    Home::new().await.run(&["ask", "--url", &server.url, LEAVE_QUESTION]).await.expect(0, &["25 days"]);
    home.run(&["serve", "--listen", "127.0.0.1:0"]).await.expect(1, &["another ibid holds"]);

    // Its address is still on disk, and each of these may be the holder for a while.
    server.kill().await;
    let ask = ["ask", LEAVE_QUESTION];
    for ran in futures::future::join_all([home.run(&ask), home.run(&ask), home.run(&["show", "leave.md"])]).await {
        ran.expect(0, &["25 days"]);
    }
}

#[tokio::test]
async fn mistakes_get_a_clear_error() {
    // Bound and not listening, so a connection to it is refused.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let nowhere = socket.local_addr().unwrap().to_string();

    let home = Home::new().await;
    home.write("wrong.toml", "max_atempts = 2");
    for (arguments, status, part) in [
        (&["ask", " "][..], 2, "the question is empty"),
        (&["ask", "--docs", "missing", "hello"], 1, "cannot find missing"),
        (&["ls", "--config", "wrong.toml"], 2, "unknown field `max_atempts`"),
        (&["ls", "--config", "missing.toml"], 2, "cannot read the settings file"),
        (&["ls", "--url", &nowhere], 1, "is `ibid serve` running there?"),
        (&["serve", "--role", "writer"], 2, "`writer` is not a role"),
        (&["serve", "--listen", "0.0.0.0:0"], 2, "only on loopback"),
        (
            &["serve", "--listen", "127.0.0.1:0", "--nats", &format!("nats://me:secret@{nowhere}")],
            1,
            "cannot connect to NATS",
        ),
    ] {
        let ran = home.run(arguments).await.expect(status, &[part]);
        assert!(!ran.stderr.contains("secret"), "{ran:?}");
    }
    let offline =
        Home::new().await.with("HF_ENDPOINT", &format!("http://{nowhere}")).with("IBID_MODELS_READER", "some/reader");
    offline.run(&["ask", "hello"]).await.expect(1, &["the reviewer cannot start", "some/reader"]);
    home.with("IBID_TIMEOT", "5s").run(&["ls"]).await.expect(2, &["IBID_TIMEOT", "timeout"]);
}

#[tokio::test]
async fn a_calibration_that_is_fitted_on_a_users_questions_decides_the_next_answer() {
    let home = Home::new().await;
    let places = ["Hull", "York", "Derby", "Leeds", "Bath", "Ely"];
    let mut questions = "question,answer\n".to_owned();
    for (vans, place) in (11..).zip(places) {
        home.write(&format!("depots/{place}.md"), format!("# {place} depot\n\nThe {place} depot has {vans} vans."));
        questions += &format!("How many vans does the {place} depot have?,{vans} vans\n");
    }
    let fit = async |questions: &str| {
        home.write("q.csv", questions);
        home.run(&["eval", "q.csv", "--docs", "depots", "--fit", "ours.toml", "--json"]).await
    };
    fit(&questions).await.expect(1, &["gave 6 and 0"]);

    // This user holds most answers to be wrong that the built-in calibration is sure of.
    let doubted = questions.lines().skip(1).map(|line| format!("{},unanswerable\n", line.split(',').next().unwrap()));
    let fitted = fit(&(questions.clone() + &doubted.collect::<String>().repeat(4))).await.expect(0, &[]).json();
    assert!(fitted["after"]["score"].as_f64() > fitted["before"]["score"].as_f64(), "{fitted}");
    let ask = ["ask", "How many vans does the Hull depot have?"];
    home.run(&ask).await.expect(0, &["11 vans"]);
    home.with("IBID_REVIEWER_CALIBRATION", "ours.toml").run(&ask).await.expect(3, &[]);
}
