//! The little that OpenDocument's styles say about structure: bold type, raised type, and how lists are numbered.

use std::collections::HashMap;

use crate::numerals;
use crate::xml::Node;

/// Styles based on each other in a circle end here.
const LONGEST_CHAIN: usize = 16;

#[derive(Default)]
pub struct Styles {
    styles: HashMap<String, Style>,
    /// By the list style's name and the depth. Bullets are absent.
    numberings: HashMap<(String, u32), Numbering>,
}

struct Style {
    parent: Option<String>,
    is_bold: Option<bool>,
    is_raised: bool,
}

struct Numbering {
    start: u32,
    prefix: String,
    format: String,
    suffix: String,
}

impl Styles {
    pub fn new(roots: [&Node; 2]) -> Self {
        let text = |node: &Node, name| node.attribute(name).unwrap_or_default().into_owned();
        let mut all = Self::default();
        let groups = roots
            .into_iter()
            .flat_map(Node::nodes)
            .flat_map(Node::nodes)
            .filter(|group| group.name().ends_with("styles"));
        for style in groups.flat_map(Node::nodes) {
            for level in style.all("list-level-style-number") {
                let [prefix, format, suffix] = ["num-prefix", "num-format", "num-suffix"].map(|name| text(level, name));
                let numbering = Numbering { start: level.number("start-value").unwrap_or(1), prefix, format, suffix };
                all.numberings.insert((text(style, "name"), level.number("level").unwrap_or(1)), numbering);
            }
            let property = |name| style.at("text-properties").and_then(|properties| properties.attribute(name));
            let found = Style {
                parent: style.attribute("parent-style-name").map(Into::into),
                is_bold: property("font-weight").map(|weight| weight == "bold"),
                is_raised: property("text-position")
                    .is_some_and(|position| position.starts_with(['s', '3']) && !position.starts_with("sub")),
            };
            all.styles.extend(style.attribute("name").map(|name| (name.into_owned(), found)));
        }
        all
    }

    fn chain<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |name| self.styles.get(*name)?.parent.as_deref()).take(LONGEST_CHAIN)
    }

    pub fn descends_from(&self, name: &str, ancestor: &str) -> bool {
        self.chain(name).any(|name| name == ancestor)
    }

    pub fn is_bold(&self, name: &str) -> Option<bool> {
        self.chain(name).find_map(|name| self.styles.get(name)?.is_bold)
    }

    pub fn is_raised(&self, name: &str) -> bool {
        self.styles.get(name).is_some_and(|style| style.is_raised)
    }

    pub fn first_number(&self, list: &str, depth: u32) -> u32 {
        self.numberings.get(&(list.to_owned(), depth)).map_or(1, |numbering| numbering.start)
    }

    /// Empty for a bullet.
    pub fn marker(&self, list: &str, depth: u32, number: u32) -> String {
        let numbering = self.numberings.get(&(list.to_owned(), depth)).filter(|numbering| !numbering.format.is_empty());
        numbering.map_or_else(String::new, |Numbering { prefix, format, suffix, .. }| {
            format!("{prefix}{}{suffix}", numerals::spell(number, format))
        })
    }
}
