//! Recognises a statement that only sets out its quotes, so that no model need be asked whether it follows.

use ibid_language::sentences;
use ibid_proto::Statement;

/// Whether the statement is whole sentences, cells and headings of its citations and nothing else. Less than a whole
/// one would not do: a sentence without its "not" is still made of its words.
pub(crate) fn is_verbatim(statement: &Statement) -> bool {
    let lines = statement.citations.iter().flat_map(|citation| citation.quote.lines());
    let cells = lines.flat_map(|line| line.split(" | "));
    let quoted = cells.flat_map(|cell| {
        let unmarked = without_marker(cell);
        let parts = sentences(unmarked).into_iter().filter_map(|range| unmarked.get(range));
        parts.chain([cell])
    });
    let headings = statement.citations.iter().flat_map(|citation| &citation.headings).map(String::as_str);
    let units: Vec<String> = quoted.chain(headings).map(essence).filter(|unit| !unit.is_empty()).collect();
    let text = statement.text.replace("&#96;", "");
    let is_made_of_units = |line: &str| is_sequence_of(&essence(line), &units);
    !essence(&text).is_empty()
        && text.lines().all(|line| is_made_of_units(line) || is_made_of_units(without_marker(line)))
}

fn without_marker(line: &str) -> &str {
    let line = line.trim_start();
    let numbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit()).strip_prefix(". ");
    numbered.or_else(|| line.strip_prefix("- ")).unwrap_or(line)
}

/// The text without white space and the marks that setting it out adds or drops.
fn essence(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace() && !"\\`*|:…".contains(*letter)).collect()
}

fn is_sequence_of(text: &str, units: &[String]) -> bool {
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    for (at, _) in text.char_indices() {
        if reached[at] {
            units
                .iter()
                .filter(|unit| text[at..].starts_with(unit.as_str()))
                .for_each(|unit| reached[at + unit.len()] = true);
        }
    }
    reached[text.len()]
}
