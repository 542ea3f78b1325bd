//! Holds each default model to the f32 reference.

use super::reference::{Reference, add, softmax};
use super::{defaults, texts};
use crate::Priority;
use crate::head::dot;

const QUESTION: &str = "At what time does the ferry leave in November?";
const PASSAGES: [&str; 3] = [
    "The harbour is small. From November to March the ferry leaves at 7:15, and in summer at six.",
    "冬季渡轮每天早上七点十五分从旧港出发。",
    "Invoices are paid within thirty days.",
];
const ROBERTA_HEAD: [&str; 2] = ["classifier.dense", "classifier.out_proj"];

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[tokio::test]
async fn the_embedder_agrees_with_the_reference() {
    let models = defaults();
    let embedder = models.embedder().await.unwrap();
    let (reference, tokenizer) = (Reference::open(&models, &embedder.0.model.name), &embedder.0.model.tokenizer);
    let vectors = embedder.embed(texts(&PASSAGES), Priority::Question).await.unwrap();
    for (passage, vector) in PASSAGES.iter().zip(&vectors) {
        let sequence = tokenizer.sequence(&tokenizer.tokens(passage, 256).unwrap(), None);
        let total = reference.encode(&sequence.tokens).into_iter().reduce(|sum, row| add(&sum, &row)).unwrap();
        assert_eq!(vector.len(), embedder.dimensions());
        assert_near(dot(vector, vector), 1.0, 1e-5);
        assert_near(dot(vector, &total) / dot(&total, &total).sqrt(), 1.0, 0.002);
    }
    assert!(dot(&vectors[0], &vectors[1]) > dot(&vectors[0], &vectors[2]) + 0.3);
}

#[tokio::test]
async fn the_reranker_agrees_with_the_reference() {
    let models = defaults();
    let reranker = models.reranker().await.unwrap();
    let reference = Reference::open(&models, &reranker.0.model.name);
    let scores = reranker.score(QUESTION, texts(&PASSAGES)).await.unwrap();
    for (passage, score) in PASSAGES.iter().zip(&scores) {
        let sequence = reranker.0.model.tokenizer.pair(QUESTION, passage, 384).unwrap();
        assert_near(*score, reference.classify(&sequence.tokens, ROBERTA_HEAD)[0], 0.5);
    }
    assert!(scores[0].min(scores[1]) > scores[2] + 3.0);
}

#[tokio::test]
async fn the_reader_agrees_with_the_reference() {
    let models = defaults();
    let reader = models.reader().await.unwrap();
    let (reference, tokenizer) = (Reference::open(&models, &reader.0.model.name), &reader.0.model.tokenizer);
    let passages = [PASSAGES[0], PASSAGES[2]];
    let readings = reader.read(QUESTION, texts(&passages)).await.unwrap();
    for (passage, reading) in passages.iter().zip(&readings) {
        let (sequence, tokens) =
            (tokenizer.pair(QUESTION, passage, 384).unwrap(), tokenizer.tokens(passage, 384).unwrap());
        let logits = reference.linear("qa_outputs", &reference.encode(&sequence.tokens));
        let at = |byte| &logits[sequence.second.start + tokens.iter().position(|t| t.range.contains(&byte)).unwrap()];
        for span in &reading.spans {
            let margin = at(span.range.start)[0] + at(span.range.end - 1)[1] - logits[0][0] - logits[0][1];
            assert_near(span.margin, margin, 1.5);
        }
    }
    let best = &readings[0].spans[0];
    assert_eq!((&PASSAGES[0][best.range.clone()], best.margin > 0.0), ("7:15", true));
    assert!(readings[1].spans[0].margin < 0.0);
}

#[tokio::test]
async fn the_entailer_agrees_with_the_reference() {
    let models = defaults();
    let entailer = models.entailer().await.unwrap();
    let reference = Reference::open(&models, &entailer.0.model.name);
    let claims = ["The harbour is not large.", "The ferry never runs in summer.", "The captain likes tea."];
    let judgements = entailer.judge(claims.map(|claim| (PASSAGES[0].into(), claim.into())).into()).await.unwrap();
    for (claim, judgement) in claims.iter().zip(&judgements) {
        let sequence = entailer.0.model.tokenizer.pair(PASSAGES[0], claim, 512).unwrap();
        let expected = softmax(&reference.classify(&sequence.tokens, ROBERTA_HEAD));
        for (actual, expected) in [judgement.contradicted, judgement.entailed, judgement.neutral].iter().zip(expected) {
            assert_near(*actual, expected, 0.05);
        }
    }
    assert!(judgements[0].entailed > 0.5 && judgements[1].contradicted > 0.5 && judgements[2].entailed < 0.1);
}
