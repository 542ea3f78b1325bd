//! Reads a yes or a no. A yes destroys data, so it counts only if the message holds nothing else.

use ibid_language::{fold, is_han};
use ibid_proto::Confirmation;
use serde::Deserialize;

/// No plain yes or no is longer, even with the names of its documents.
const MAX_BYTES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Consent {
    Yes,
    No,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConsentWords {
    yes: Vec<String>,
    no: Vec<String>,
    delete: Vec<String>,
    replace: Vec<String>,
    filler: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Yes,
    No,
    /// The verb of the order that waits.
    Verb,
    /// The name of the awaited document at this index.
    Name(usize),
    Filler,
}

impl ConsentWords {
    pub fn built_in() -> Result<Self, toml::de::Error> {
        toml::from_str(include_str!("../data/consent.toml"))
    }

    /// `None` if the message is anything but a plain yes or no.
    pub fn read(&self, text: &str, awaiting: Option<&Confirmation>) -> Option<Consent> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let parts = self.parts(text, awaiting)?;
        if parts.contains(&Part::No) {
            return Some(Consent::No);
        }
        // A yes that names only some of the documents is not a yes to all of them.
        let documents = awaiting.map_or(0, |order| order.names.len());
        let named = (0..documents).filter(|&at| parts.contains(&Part::Name(at))).count();
        // The order said again in full may be a message sent twice, so there the verb alone does not count.
        let agrees = parts.contains(&Part::Yes) || (parts.contains(&Part::Verb) && named == 0);
        (agrees && (named == 0 || named == documents)).then_some(Consent::Yes)
    }

    /// The message as a run of known expressions, taking the longest each time; `None` if anything else is in it.
    fn parts(&self, text: &str, awaiting: Option<&Confirmation>) -> Option<Vec<Part>> {
        let names: Vec<String> = awaiting.iter().flat_map(|order| &order.names).map(|name| plain(name)).collect();
        let verbs: &[String] = match awaiting {
            Some(order) if order.replacement.is_some() => &self.replace,
            Some(_) => &self.delete,
            None => &[],
        };
        let lists =
            [(&self.yes[..], Part::Yes), (&self.no, Part::No), (verbs, Part::Verb), (&self.filler, Part::Filler)];
        let known: Vec<(&String, Part)> = lists
            .into_iter()
            .flat_map(|(list, part)| list.iter().map(move |expression| (expression, part)))
            .chain(names.iter().enumerate().map(|(at, name)| (name, Part::Name(at))))
            .collect();

        let text = plain(text);
        let mut rest = text.as_str();
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let found = known.iter().filter_map(|&(expression, part)| Some((after(rest, expression)?, part)));
            let (left, part) = found.min_by_key(|(left, _)| left.len())?;
            parts.push(part);
            rest = left.trim_start();
        }
        Some(parts)
    }
}

/// Folded, with single spaces for harmless punctuation. A question mark stays, so "ok?" is no yes.
fn plain(text: &str) -> String {
    let text = fold(text).replace('’', "'");
    let words = text.split(|mark: char| mark.is_whitespace() || ",.!。、`\"“”".contains(mark));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What follows `expression`, if `text` begins with it as whole words.
fn after<'a>(text: &'a str, expression: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(expression).filter(|_| !expression.is_empty())?;
    let letter = |character: char| character.is_alphanumeric() && !is_han(character);
    (!(expression.ends_with(letter) && rest.starts_with(letter))).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deletion(names: &[&str]) -> Confirmation {
        Confirmation { names: names.iter().map(|&name| name.to_owned()).collect(), replacement: None }
    }

    fn assert_read(order: &Confirmation, texts: &str, expected: Option<Consent>) {
        let words = ConsentWords::built_in().unwrap();
        for text in texts.split('|') {
            assert_eq!(words.read(text, Some(order)), expected, "{text}");
        }
    }

    #[test]
    fn a_plain_yes_counts_however_it_is_typed() {
        let texts =
            "yes| YES! |ｙｅｓ|ok go ahead|Yes, please delete it.|yes, delete `a.md`|确认|是的。|確認刪除|好的，删吧";
        assert_read(&deletion(&["a.md"]), texts, Some(Consent::Yes));
    }

    #[test]
    fn a_no_anywhere_outweighs_a_yes() {
        let texts =
            "no|Cancel|don’t|do not delete it|yes, wait, no|ok never mind|不要|算了|不要删除|不确定|不可以|好了，别删";
        assert_read(&deletion(&["a.md"]), texts, Some(Consent::No));
    }

    #[test]
    fn a_doubtful_or_qualified_yes_is_neither() {
        let texts = "yes but not that one|not sure|ok?|yesterday|yes if it is old|yes, delete b.md|delete a.md|please||\
                     yes ❌|确认一下有哪些文档|确定吗|是吗|可以恢复|好像是|replace it|a.md";
        assert_read(&deletion(&["a.md"]), texts, None);
    }

    #[test]
    fn a_yes_that_names_documents_must_name_them_all() {
        let order = deletion(&["a.md", "乙.md"]);
        assert_read(&order, "yes, a.md", None);
        assert_read(&order, "yes, a.md and 乙.md", Some(Consent::Yes));
    }

    #[test]
    fn a_verb_agrees_only_to_its_own_order() {
        let order = Confirmation { replacement: Some("text".into()), ..deletion(&["a.md"]) };
        assert_read(&order, "overwrite it|覆盖吧", Some(Consent::Yes));
        assert_read(&order, "delete it|yes delete", None);
        assert_eq!(ConsentWords::built_in().unwrap().read("delete it", None), None);
    }

    #[test]
    fn no_mix_of_expressions_with_a_no_in_it_is_a_yes() {
        let words = ConsentWords::built_in().unwrap();
        let order = deletion(&["a.md"]);
        for no in &words.no {
            for other in words.yes.iter().chain(&words.delete) {
                for text in [format!("{no} {other}"), format!("{other} {no}"), format!("{no}{other}")] {
                    assert_ne!(words.read(&text, Some(&order)), Some(Consent::Yes), "{text}");
                }
            }
        }
    }
}
