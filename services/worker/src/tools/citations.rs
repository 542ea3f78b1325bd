//! `check_citations`: every quote must stand, word for word, in a document that the run's starter may read now.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ibid_catalog::DocumentName;
use regex::Regex;
use serde::Deserialize;

use super::{Fault, Output};
use crate::job::Job;

/// Fewer characters stand in any document by chance.
const SHORTEST_QUOTE: usize = 8;

static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ \t]*(?:[-*] )?\[([0-9]+)\]:? *(.+?) *[:：] *["“](.+)["”][ \t\r]*$"#)
        .expect("the pattern is valid")
});
static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([0-9]+)\]").expect("the pattern is valid"));

/// A file with source lines, or the citations themselves.
#[derive(Deserialize)]
pub(super) struct Cited {
    path: Option<String>,
    #[serde(default)]
    citations: Vec<Citation>,
}

#[derive(Deserialize)]
struct Citation {
    document: String,
    quote: String,
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Job<'_> {
    pub(super) async fn check_citations(&self, Cited { path, mut citations }: Cited) -> Result<Output, Fault> {
        let mut faults = Vec::new();
        if let Some(path) = path {
            let text = String::from_utf8_lossy(&self.load(&path).await?).into_owned();
            let sources: Vec<_> = SOURCE.captures_iter(&text).collect();
            let marks: BTreeSet<String> =
                MARK.captures_iter(&SOURCE.replace_all(&text, "")).map(|mark| mark[1].to_owned()).collect();
            let unlisted = marks.iter().filter(|mark| !sources.iter().any(|source| source[1] == **mark));
            faults.extend(
                unlisted.map(|mark| format!("[{mark}] has no line such as: [{mark}] DOCUMENT: \"exact quote\"")),
            );
            faults.extend(marks.is_empty().then(|| "no statement carries a mark such as [1]".to_owned()));
            let slight = sources.iter().filter(|source| ibid_language::width(&source[3]) < SHORTEST_QUOTE);
            faults
                .extend(slight.map(|source| format!("the quote of [{}] is too short to support anything", &source[1])));
            citations.extend(
                sources.iter().map(|source| Citation { document: source[2].to_owned(), quote: source[3].to_owned() }),
            );
        }
        faults.extend(citations.is_empty().then(|| "nothing is cited".to_owned()));
        self.worker.catalog.catch_up().await?;
        for citation in &citations {
            if !self.stands(citation).await? {
                faults.push(format!(
                    "{} does not say {:?}",
                    citation.document,
                    ibid_team::shorten(&citation.quote, 100)
                ));
            }
        }
        if !faults.is_empty() {
            return Err(Fault::Failed(faults.join("\n")));
        }
        let told = format!("all {} quotes stand in their documents", citations.len());
        Ok(Output { documents: citations.into_iter().map(|citation| citation.document).collect(), ..Output::of(told) })
    }

    async fn stands(&self, Citation { document, quote }: &Citation) -> Result<bool, Fault> {
        let (catalog, start) = (&self.worker.catalog, &self.run.start);
        let is_within = start.within.is_empty()
            || start.within.iter().any(|prefix| document.starts_with(&DocumentName::prefix(prefix)));
        let record = catalog.readable(&start.caller(), document).filter(|_| is_within);
        let Some(version) = record.as_ref().and_then(|record| record.live.as_ref()) else { return Ok(false) };
        let Some(content) = catalog.content(version).await? else { return Ok(false) };
        let pages = || content.pages.iter().map(|page| &page.text);
        Ok(pages().any(|text| text.contains(quote)) || pages().any(|text| squeezed(text).contains(&squeezed(quote))))
    }
}
