//! What a caller may not read, and what has been deleted, leaves no trace.

use std::path::Path;

use ibid_proto::{Caller, Evidence, Payload, Right, SearchRequest, Turn};
use ibid_testing::eventually;

use super::{Library, Replica, question};

const OPEN: &[(&str, &str)] = &[
    ("gym.md", "# Gym\n\nThe gym opens at seven. Staff of Project Heron train free: see [the deal](deal.md)."),
    ("pay.md", "# Pay\n\nSalaries are paid on the last working day."),
];
const SECRET: (&str, &str) =
    ("deal.md", "# Project Heron\n\nThe quillwort take-over closes in May. Salaries and the [gym](gym.md) stay.");

fn member(group: &str) -> Caller {
    Caller { groups: vec![group.to_owned()], ..Caller::default() }
}

async fn evidence(replica: &Replica, text: &str, caller: Option<Caller>) -> Evidence {
    let mut message = question(text);
    message.envelope.caller = caller;
    let cited =
        Turn { question: "When are salaries paid?".into(), documents: vec![SECRET.0.into()], ..Turn::default() };
    message.envelope.recent_turns.push(cited);
    replica.evidence(message).await
}

async fn reads_secret(replica: &Replica, caller: Option<Caller>) -> bool {
    let lookups = evidence(replica, "When does the quillwort take-over close?", caller).await.lookups;
    lookups[0].passages.iter().any(|passage| passage.document == SECRET.0)
}

#[tokio::test]
async fn to_an_outsider_all_is_as_if_the_document_did_not_exist() {
    let library = Library::with(OPEN).await;
    let replica = library.replica().await;
    let observe = async || {
        let mut seen = Vec::new();
        for text in [
            "When does the quillwort take-over close?",
            "what is the qiullwort takeover",
            "When do the staff of Project Heron who train at the gym get their shares?",
            "According to deal.md, what stays?",
            "Summarise deal.md",
            "Summarise Project Heron",
            "Summarise it",
            "And the gym?",
            "delete deal.md",
        ] {
            let mut search = question(text);
            search.payload = Payload::Search(SearchRequest { query: text.to_owned(), ..SearchRequest::default() });
            search.envelope.caller = Some(member("sales"));
            seen.push(replica.handle(search).await.unwrap().payload);
            seen.push(Payload::Evidence(evidence(&replica, text, Some(member("sales"))).await));
        }
        seen
    };
    let before = observe().await;
    library.put_for(SECRET.0, SECRET.1, Some(&["legal"])).await;
    library.embed(SECRET.0, None).await;
    assert!(reads_secret(&replica, Some(member("legal"))).await);
    assert_eq!(observe().await, before);
}

#[tokio::test]
async fn a_change_of_readers_holds_from_the_next_request_and_after_a_restart() {
    let library = Library::with(&[SECRET]).await;
    let replica = library.replica().await;
    assert!(reads_secret(&replica, None).await);
    for (admitted, refused) in [("legal", "sales"), ("sales", "legal")] {
        library.put_for(SECRET.0, SECRET.1, Some(&[admitted])).await;
        assert!(!reads_secret(&replica, Some(member(refused))).await);
        assert!(reads_secret(&replica, Some(member(admitted))).await);
    }
    drop(replica);
    let replica = library.replica().await;
    assert!(!reads_secret(&replica, None).await);
    assert!(reads_secret(&replica, Some(Caller { right: Right::Admin.into(), ..Caller::default() })).await);
}

/// Whether any segment file in the folder, in use or not, has the term. Dictionaries are compressed, so the bytes of the
/// files cannot tell.
fn on_disk(folder: &Path, term: &str) -> bool {
    let Ok(index) = tantivy::Index::open_in_dir(folder) else { return true };
    let (Ok(reader), Ok(field)) = (index.reader(), index.schema().get_field("terms")) else { return true };
    let searcher = reader.searcher();
    let in_use: Vec<_> = searcher.segment_readers().iter().map(|segment| segment.segment_id().uuid_string()).collect();
    let mut names = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    names.any(|name| name.split_once('.').is_some_and(|(id, _)| id.len() == 32 && !in_use.iter().any(|own| own == id)))
        || searcher.doc_freq(&tantivy::Term::from_field_text(field, term)).unwrap() > 0
}

#[tokio::test]
async fn the_words_and_vectors_of_a_deleted_or_replaced_document_leave_the_disk_unasked() {
    let library = Library::with(&[OPEN[0], OPEN[1], SECRET]).await;
    let replica = library.replica().await;
    let keywords = library.folder().join("index/keywords");
    assert!(on_disk(&keywords, "quillwort") && on_disk(&keywords, "seven"));

    library.delete(SECRET.0).await;
    library.put("gym.md", "The gym opens at nine.").await;
    eventually("the words are gone", async || !on_disk(&keywords, "quillwort") && !on_disk(&keywords, "seven")).await;
    assert_eq!(std::fs::read_dir(library.folder().join("index/vectors")).unwrap().count(), 1);
    assert_eq!(replica.names_found("salaries").await[0], "pay.md");
}
