//! Graph search: from a passage that answers part of a question to the documents that may answer the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use ibid_language::{Word, WordKind, words};
use ibid_proto::{Content, Failure};

use crate::index::{Document, Label, View};

/// In words.
const LONGEST_TITLE: usize = 10;
/// A title that more documents share, such as "Overview", names none of them.
const MOST_NAMESAKES: usize = 4;

/// The documents whose titles occur in a text. Where one title lies inside another, only the longer counts.
pub async fn titled_in(text: &str, view: &View) -> Result<Vec<Arc<Document>>, Failure> {
    let words = words(text);
    let opens = |word: &Word| {
        !word.stop && (word.kind != WordKind::Latin || text[word.range.clone()].starts_with(char::is_uppercase))
    };
    let mut runs = Vec::new();
    for start in (0..words.len()).filter(|&start| opens(&words[start])) {
        let ends = (start + 1..=words.len().min(start + LONGEST_TITLE)).rev().filter(|&end| !words[end - 1].stop);
        runs.extend(ends.map(|end| start..end));
    }
    // A number alone is more likely a quantity than a file's name.
    runs.retain(|run| run.len() > 1 || words[run.start].kind != WordKind::Number);
    let found = view.labelled(runs.iter().map(|run| Label::title(&words[run.clone()])).collect()).await?;
    let (mut titled, mut covered) = (Vec::new(), 0);
    for (run, documents) in runs.into_iter().zip(found) {
        if run.end > covered && (1..=MOST_NAMESAKES).contains(&documents.len()) {
            covered = run.end;
            titled.extend(documents);
        }
    }
    Ok(titled)
}

/// The documents that `passage` names by title, and those that its document links to or that link to it.
pub async fn neighbours(
    document: &Document,
    content: &Content,
    passage: &str,
    view: &View,
) -> Result<Vec<Arc<Document>>, Failure> {
    let mut links = Label::linked_from(&document.name, content);
    links.push(Label::linking_to(&document.name));
    let all = titled_in(passage, view).await?.into_iter().chain(view.labelled(links).await?.concat());
    let by_name: BTreeMap<_, _> = all.map(|neighbour| (neighbour.name.clone(), neighbour)).collect();
    Ok(by_name.into_values().filter(|neighbour| neighbour.name != document.name).collect())
}
