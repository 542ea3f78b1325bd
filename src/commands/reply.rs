//! A reply for a terminal: the answer, then its sources.

use ibid_language::Language;
use ibid_proto::Reply;

pub fn readable(reply: &Reply) -> String {
    let mut text = without_escapes(&reply.text);
    if !reply.citations.is_empty() {
        text += if Language::of(&reply.text) == Language::Chinese { "\n\n来源：" } else { "\n\nSources:" };
    }
    for (citation, number) in reply.citations.iter().zip(1..) {
        let place = citation.place().map(|place| format!(" · {place}")).unwrap_or_default();
        text += &format!("\n  [{number}] {}{place}", citation.document);
    }
    text
}

/// Markdown reads well in a terminal but for its backslashes. Those in code are real, and a source's own `[12]` keeps
/// its own so that it cannot pass for a marker.
fn without_escapes(markdown: &str) -> String {
    let (mut text, mut rest) = (String::new(), markdown);
    while let Some(next) = rest.chars().next() {
        let taken = match next {
            '`' => {
                let fence = &rest[..rest.len() - rest.trim_start_matches('`').len()];
                fence.len() + rest[fence.len()..].find(fence).map_or(0, |code| code + fence.len())
            }
            '\\' if rest[1..].starts_with(|escaped: char| escaped.is_ascii_punctuation()) => {
                let after_number = text.trim_end_matches(|digit: char| digit.is_ascii_digit());
                if rest[1..].starts_with(']') && after_number.len() < text.len() && after_number.ends_with('[') {
                    2
                } else {
                    rest = &rest[1..];
                    1
                }
            }
            _ => next.len_utf8(),
        };
        text += &rest[..taken];
        rest = &rest[taken..];
    }
    text
}

#[cfg(test)]
mod tests {
    use ibid_proto::Citation;

    use super::*;

    #[test]
    fn the_answer_comes_first_and_then_where_it_stands() {
        let citation = Citation {
            document: "a.pdf".to_owned(),
            location: "page 3".to_owned(),
            headings: vec!["Leave".to_owned(), "Sickness".to_owned()],
            ..Citation::default()
        };
        let reply = Reply { text: "Ten days. [1]".to_owned(), citations: vec![citation], ..Reply::default() };
        assert_eq!(readable(&reply), "Ten days. [1]\n\nSources:\n  [1] a.pdf · page 3 · Leave > Sickness");
    }

    #[test]
    fn escapes_are_dropped_except_in_code_and_from_a_sources_own_markers() {
        let markdown = "2 \\* 3 \\`x \\\\ 见 \\[12\\] `a\\*b`\n```\ncurl \\-v\n``` [1]\\";
        assert_eq!(without_escapes(markdown), "2 * 3 `x \\ 见 [12\\] `a\\*b`\n```\ncurl \\-v\n``` [1]\\");
    }
}
