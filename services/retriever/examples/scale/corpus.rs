//! Generated documents: words by Zipf's law, and vectors in clusters. Each follows from its number alone.

use fastrand::Rng;
use ibid_catalog::push_vector;
use ibid_proto::{Block, Chunk, Content, Page, Vectors};

pub const PASSAGES_A_DOCUMENT: usize = 25;
const GROUPS: usize = 10;
/// The same at every size, so that a large corpus has crowded clusters, in which the nearest vectors are hard to tell.
const TOPICS: usize = 20;
const DIMENSIONS: usize = 384;
const VOCABULARY: f64 = 200_000.0;
/// The commonest words of real text are not indexed. Without this many of them, the next is in a fifth of passages.
const STOP_WORDS: f64 = 40.0;

pub fn name(document: usize) -> String {
    format!("folder-{}/{document}.txt", document % 100)
}

pub fn group(number: usize) -> String {
    format!("group-{number}")
}

/// Unrelated to its folder and its topic.
pub fn readers(document: usize) -> Vec<String> {
    vec![group(Rng::with_seed((4 << 40) + document as u64).usize(..GROUPS))]
}

/// Common words are short.
fn word(random: &mut Rng) -> String {
    let (mut rank, mut word) = ((STOP_WORDS * (VOCABULARY / STOP_WORDS).powf(random.f64())) as usize, String::new());
    while rank > 0 {
        word.extend([b"bdfgklmnprstvz"[rank % 14], b"aeiou"[rank / 14 % 5]].map(char::from));
        rank /= 70;
    }
    word
}

pub fn content(document: usize) -> Content {
    let random = &mut Rng::with_seed(document as u64);
    let (mut page, mut passages) = (Page::default(), Vec::new());
    for _ in 0..PASSAGES_A_DOCUMENT {
        let start = page.text.len() as u32;
        for _ in 0..6 {
            page.text += &format!("The {}. ", (0..12).map(|_| word(random)).collect::<Vec<_>>().join(" "));
        }
        let end = page.text.len() as u32 - 1;
        page.text += "\n\n";
        page.blocks.push(Block { start, end, ..Block::default() });
        passages.push(Chunk { start, end, ..Chunk::default() });
    }
    Content { title: format!("{} {}", word(random), word(random)), pages: vec![page], passages, ..Content::default() }
}

/// Six words from the opening sentence of a passage.
pub fn question(document: usize, passage: usize) -> String {
    let content = content(document);
    let words: Vec<_> = content.text_of(&content.passages[passage]).split(' ').skip(1).take(6).collect();
    format!("What is the {} of {}?", words[..3].join(" "), words[3..].join(" "))
}

/// A unit vector whose cosine with `centre`, if that is one too, is about `cosine`.
fn near(centre: &[f32], cosine: f32, random: &mut Rng) -> Vec<f32> {
    let spread = (6.0 * (1.0 - cosine * cosine) / DIMENSIONS as f32).sqrt();
    let vector: Vec<_> = centre.iter().map(|value| cosine * value + spread * (random.f32() - random.f32())).collect();
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter().map(|value| value / length).collect()
}

/// Topics share a direction, as a real model's vectors do.
fn topic(document: usize) -> Vec<f32> {
    let shared = near(&[0.0; DIMENSIONS], 0.0, &mut Rng::with_seed(u64::MAX));
    near(&shared, 0.5, &mut Rng::with_seed((1 << 40) + (document % TOPICS) as u64))
}

pub fn vectors(document: usize) -> Vectors {
    let random = &mut Rng::with_seed((2 << 40) + document as u64);
    let (centre, mut vectors) = (near(&topic(document), 0.8, random), Vectors::default());
    (0..PASSAGES_A_DOCUMENT).for_each(|passage| push_vector(&mut vectors, passage as u64, &near(&centre, 0.8, random)));
    vectors
}

/// On the document's topic, but only as close to the nearest passages as a real question is: a cosine of about 0.5.
pub fn question_vector(document: usize) -> Vec<f32> {
    near(&topic(document), 0.65, &mut Rng::with_seed((3 << 40) + document as u64))
}
