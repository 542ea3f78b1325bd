//! Vector search among more passages than are all compared exactly.

use std::collections::BTreeMap;

use fastrand::Rng;
use ibid_actor::Context;
use ibid_catalog::{DocumentName, push_vector};
use ibid_proto::{Caller, Chunk, Content, Page, Readers, Vectors};

use super::Library;
use crate::index::{Index, Query};

const EMBEDDER: &str = "seeded";
const PASSAGES: usize = 1200;

fn vector(seed: u64, passage: usize) -> Vec<f32> {
    let mut random = Rng::with_seed(seed << 32 | passage as u64);
    (0..128).map(|_| random.f32() - 0.5).collect()
}

async fn put(library: &Library, name: &str, seed: u64, group: &str) {
    let upload = library.catalog.stage(seed.to_string().into(), 0).await.unwrap();
    let readers = Readers { groups: vec![group.to_owned()] };
    library.writer.accept(&DocumentName::new(name).unwrap(), &upload, "", Some(&readers)).await.unwrap();
    let pages = vec![Page { text: "x".repeat(PASSAGES), ..Page::default() }];
    let passages = (0..PASSAGES as u32).map(|start| Chunk { start, end: start + 1, ..Chunk::default() }).collect();
    library.writer.settle(name, &upload, Ok(Content { pages, passages, ..Content::default() })).await.unwrap();
    let mut vectors = Vectors { embedder: EMBEDDER.to_owned(), ..Vectors::default() };
    (0..PASSAGES).for_each(|passage| push_vector(&mut vectors, passage as u64, &vector(seed, passage)));
    let version = library.catalog.get(name).unwrap().live.clone().unwrap();
    library.writer.attach_vectors(name, &version, vectors).await.unwrap();
}

/// A passage of each of the `readable` documents is the nearest to its own vector, and no other document is found.
async fn check(library: &Library, index: &Index, readable: &BTreeMap<String, u64>) {
    let caller = Caller { groups: vec!["staff".to_owned()], ..Caller::default() };
    let view = index.view(library.catalog.revision(), &caller, &[]).await.unwrap();
    for (name, &seed) in readable {
        let passage = Rng::with_seed(seed).usize(..PASSAGES);
        let matches = view.search(Query { vector: Some(vector(seed, passage)), ..Query::default() }).await.unwrap();
        assert!(matches.leaders().all(|found| readable.contains_key(&found.document.name)));
        let best = matches.leaders().max_by(|a, b| a.similarity.partial_cmp(&b.similarity).unwrap()).unwrap();
        assert_eq!(best.place(), (name.as_str(), passage));
    }
}

#[tokio::test]
async fn the_nearest_in_reach_is_found_after_any_change_and_after_a_restart() {
    let library = Library::new().await;
    let context = Context::in_directory(library.folder());
    let start = async || Index::start(library.catalog.clone(), EMBEDDER, &context).await.unwrap();
    let mut readable: BTreeMap<_, _> = (1..10).map(|seed| (format!("{seed}.txt"), seed)).collect();
    for (name, &seed) in &readable {
        put(&library, name, seed, "staff").await;
    }
    put(&library, "4-private.txt", 5, "board").await;
    let index = start().await;
    check(&library, &index, &readable).await;

    for (name, seed) in [("0.txt", 10), ("6.txt", 11)] {
        put(&library, name, seed, "staff").await;
        readable.insert(name.to_owned(), seed);
        check(&library, &index, &readable).await;
    }
    library.delete("2.txt").await;
    readable.remove("2.txt");
    check(&library, &index, &readable).await;

    drop(index);
    check(&library, &start().await, &readable).await;
}
