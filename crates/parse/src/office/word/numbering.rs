//! Word's automatic numbers, which are not in the text but are what people cite: "clause 4.2", "第三条".

use std::collections::HashMap;

use crate::numerals;
use crate::xml::Node;

#[derive(Clone)]
struct Level {
    start: u32,
    style: String,
    /// Such as `%1.%2)`.
    template: String,
}

struct List {
    /// Lists made from one definition count on from each other.
    definition: u32,
    levels: HashMap<u32, Level>,
    /// The levels that start again when this list is first used.
    restarts: Vec<u32>,
}

pub struct Numbering {
    lists: HashMap<u32, List>,
    counters: HashMap<u32, [Option<u32>; 9]>,
}

fn levels(parent: &Node) -> HashMap<u32, Level> {
    let level = |node: &Node| Level {
        start: node.value("start").and_then(|start| start.parse().ok()).unwrap_or(1),
        style: node.value("numFmt").unwrap_or_default().into_owned(),
        template: node.value("lvlText").unwrap_or_default().into_owned(),
    };
    parent.find_all("lvl").into_iter().filter_map(|node| Some((node.number("ilvl")?, level(node)))).collect()
}

impl Numbering {
    pub fn new(root: &Node) -> Self {
        let definitions: HashMap<_, _> = root
            .find_all("abstractNum")
            .into_iter()
            .filter_map(|node| Some((node.number("abstractNumId")?, node)))
            .collect();
        let list = |node: &Node| {
            let definition = node.value("abstractNumId")?.parse().ok()?;
            let mut defined = *definitions.get(&definition)?;
            if let Some(style) = defined.value("numStyleLink") {
                defined = definitions.values().find(|other| other.value("styleLink").as_ref() == Some(&style))?;
            }
            let mut list = List { definition, levels: levels(defined), restarts: Vec::new() };
            list.levels.extend(levels(node));
            for change in node.all("lvlOverride") {
                let (index, start) =
                    (change.number("ilvl")?, change.value("startOverride").and_then(|start| start.parse().ok()));
                if let (Some(level), Some(start)) = (list.levels.get_mut(&index), start) {
                    level.start = start;
                    list.restarts.push(index);
                }
            }
            Some((node.number("numId")?, list))
        };
        Self { lists: root.find_all("num").into_iter().filter_map(list).collect(), counters: HashMap::new() }
    }

    /// The marker of the next item at a level from 0 to 8: empty for a bullet, `None` if the level shows nothing.
    pub fn next(&mut self, list: u32, index: u32) -> Option<String> {
        let Some(list) = self.lists.get_mut(&list).filter(|list| list.levels.contains_key(&index)) else {
            return Some(String::new());
        };
        let counters = self.counters.entry(list.definition).or_default();
        for restarted in list.restarts.drain(..).filter(|&index| index < 9) {
            counters[restarted as usize] = None;
        }
        let level = list.levels.get(&index)?;
        counters[index as usize] = Some(counters[index as usize].map_or(level.start, |last| last.saturating_add(1)));
        counters[index as usize + 1..].fill(None);
        if level.style == "bullet" {
            return Some(String::new());
        }
        let mut marker = level.template.clone();
        for (outer, defined) in (0..=index).filter_map(|outer| Some((outer, list.levels.get(&outer)?))) {
            let number = *counters[outer as usize].get_or_insert(defined.start);
            // "1.2" under the chapter "一" has Arabic digits throughout.
            let style =
                if level.style == "decimal" && !defined.style.contains("Letter") { "decimal" } else { &defined.style };
            let spelled = if defined.style == "none" { String::new() } else { numerals::spell(number, style) };
            marker = marker.replace(&format!("%{}", outer + 1), &spelled);
        }
        Some(marker).filter(|marker| !marker.trim().is_empty())
    }
}
