//! Word: the text as it reads with all changes accepted. Notes, comments and text boxes follow their paragraph.

mod numbering;
mod styles;
mod table;

use std::collections::{HashMap, HashSet};

use self::numbering::Numbering;
use self::styles::{Role, Styles, is_on};
use super::drawing;
use crate::draft::{Draft, Element, flatten, list_item};
use crate::package::{Package, Relations};
use crate::refusal::Refusal;
use crate::xml::{self, Node};
use crate::{outline, tidy};

/// Authors give body text an outline level by accident. Beyond this many characters it is not a heading.
const LONGEST_HEADING: usize = 150;

pub fn read(package: &Package, main: &str) -> Result<Draft, Refusal> {
    let relations = package.relations(main)?;
    let part = |kind| package.text(relations.of_kind(kind).next().unwrap_or_default());
    let mut reader = Reader {
        package,
        relations: &relations,
        styles: Styles::new(&xml::parse(&part("styles")?)?),
        numbering: Numbering::new(&xml::parse(&part("numbering")?)?),
        notes: HashMap::new(),
        unfinished: String::new(),
        title: None,
    };
    for (kind, name) in [("footnotes", "footnote"), ("endnotes", "endnote"), ("comments", "comment")] {
        for note in xml::parse(&part(kind)?)?.find_all(name) {
            let mut elements = reader.blocks_of(note)?;
            if name == "comment" {
                elements = vec![Element::comment(&flatten(&elements))];
            }
            reader.notes.insert(format!("{name}Reference{}", note.attribute("id").unwrap_or_default()), elements);
        }
    }
    let mut elements = reader.blocks_of(&xml::parse(&package.required(main)?)?)?;
    // A letterhead can hold the document's number or owner, so each running text is kept, once.
    let mut seen = HashSet::new();
    for part in relations.of_kind("header").chain(relations.of_kind("footer")) {
        let lines =
            reader.blocks_of(&xml::parse(&package.text(part)?)?)?.into_iter().map(|element| flatten(&[element]));
        elements.extend(
            lines.filter(|line| !outline::is_page_number(line) && seen.insert(line.clone())).map(Element::Paragraph),
        );
    }
    let links = relations.of_kind("hyperlink").map(str::to_owned).collect();
    Ok(Draft { title: reader.title, links, ..Draft::of(elements) })
}

struct Reader<'a> {
    package: &'a Package<'a>,
    relations: &'a Relations,
    styles: Styles,
    numbering: Numbering,
    /// By the name and id of the element that refers to them.
    notes: HashMap<String, Vec<Element>>,
    /// The text of a paragraph whose end was deleted, so that it runs on into the next.
    unfinished: String,
    title: Option<String>,
}

/// What a paragraph's runs add up to.
#[derive(Default)]
struct Runs {
    text: String,
    has_light_text: bool,
    anchored: Vec<Element>,
}

impl Reader<'_> {
    fn blocks_of(&mut self, parent: &Node) -> Result<Vec<Element>, Refusal> {
        let mut elements = Vec::new();
        self.blocks(parent, &mut elements)?;
        elements.push(Element::Paragraph(std::mem::take(&mut self.unfinished)));
        Ok(elements)
    }

    fn blocks(&mut self, parent: &Node, elements: &mut Vec<Element>) -> Result<(), Refusal> {
        for node in parent.nodes() {
            match node.name() {
                "p" => self.paragraph(node, elements)?,
                "tbl" => self.table(node)?.finish(elements),
                "altChunk" => {
                    let part = self.relations.target(node, "id").unwrap_or_default();
                    if let Some(bytes) = self.package.bytes(part)? {
                        self.package.reading.unpack(bytes.len() as u64)?;
                        elements.extend(self.package.reading.read_inner(part, &bytes)?.into_elements());
                    }
                }
                "del" | "moveFrom" => {}
                _ => self.blocks(node, elements)?,
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: &Node, elements: &mut Vec<Element>) -> Result<(), Refusal> {
        let style = self.styles.of(paragraph);
        let mut runs = Runs { text: std::mem::take(&mut self.unfinished), ..Runs::default() };
        self.runs(paragraph, style.is_bold, &mut runs)?;
        let Runs { text, has_light_text, anchored } = runs;
        if paragraph.at("pPr/rPr/del").or(paragraph.at("pPr/rPr/moveFrom")).is_some() {
            self.unfinished = text;
            elements.extend(anchored);
            return Ok(());
        }
        let marker = style.list.and_then(|list| self.numbering.next(list, style.list_level));
        let numbered = match marker.as_deref() {
            Some(marker) if !marker.is_empty() => list_item(marker, &text),
            _ => text.clone(),
        };
        let is_short = text.chars().count() <= LONGEST_HEADING && !text.trim_end().ends_with(['。', '；']);
        match (style.role, marker, elements.last_mut()) {
            (Role::Code, None, Some(Element::Code(code))) => code.extend(["\n", &text]),
            (Role::Contents, ..) => {}
            _ if text.trim().is_empty() => {}
            (Role::Code, None, _) => elements.push(Element::Code(text)),
            (Role::Title, ..) if is_short => {
                self.title.get_or_insert_with(|| text.clone());
                elements.push(Element::Heading(1, numbered));
            }
            (Role::Heading(level), ..) if is_short => elements.push(Element::Heading(level, numbered)),
            (_, Some(marker), _) if outline::numbered_rank(numbered.trim()).is_none() => {
                elements.push(Element::Item { depth: style.list_level + 1, marker, text });
            }
            _ => elements.push(Element::prose(numbered, !has_light_text)),
        }
        elements.extend(anchored);
        Ok(())
    }

    fn runs(&mut self, parent: &Node, is_bold: bool, runs: &mut Runs) -> Result<(), Refusal> {
        for node in parent.nodes() {
            match node.name() {
                "t" => {
                    let text = node.text();
                    runs.has_light_text |= !is_bold && !text.trim().is_empty();
                    runs.text.push_str(&text);
                }
                "r" if is_on(node, "rPr/vanish") == Some(true) => {}
                "r" => {
                    if node.value("rPr/vertAlign").is_some_and(|shift| shift == "superscript") {
                        tidy::raise(&mut runs.text, &node.at("t").map(Node::text).unwrap_or_default());
                    }
                    self.runs(node, self.styles.is_bold(node).unwrap_or(is_bold), runs)?;
                }
                "tab" | "ptab" => runs.text.push('\t'),
                "br" | "cr" => runs.text.push('\n'),
                "noBreakHyphen" => runs.text.push('-'),
                "sym" => runs.text.extend(symbol(node)),
                "checkBox" => runs.text.push(if is_on(node, "checked").or(is_on(node, "default")) == Some(true) {
                    '☑'
                } else {
                    '☐'
                }),
                "txbxContent" => runs.anchored.extend(self.blocks_of(node)?),
                "txBody" => runs.anchored.extend(drawing::paragraphs(node, false)),
                "chart" | "relIds" => runs.anchored.extend(drawing::referenced(node, self.relations, self.package)?),
                name @ ("footnoteReference" | "endnoteReference" | "commentReference") => {
                    runs.anchored.extend(
                        self.notes
                            .remove(&format!("{name}{}", node.attribute("id").unwrap_or_default()))
                            .into_iter()
                            .flatten(),
                    );
                }
                "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "rt" => {}
                name => {
                    // In an equation, a half must not read as 12.
                    let sign = [("den", '/'), ("sup", '^'), ("sub", '_'), ("rad", '√')]
                        .into_iter()
                        .find(|&(part, _)| part == name);
                    runs.text.extend(sign.filter(|_| node.find("t").is_some()).map(|(_, sign)| sign));
                    self.runs(node, is_bold, runs)?;
                }
            }
        }
        Ok(())
    }
}

/// The ticks, boxes and signs that carry meaning, out of the symbol fonts.
fn symbol(node: &Node) -> Option<char> {
    let code = u32::from_str_radix(&node.attribute("char")?, 16).ok()?;
    Some(match (&*node.attribute("font")?, code & 0xff) {
        ("Wingdings", 0xfe) | ("Wingdings 2", 0x52) => '☑',
        ("Wingdings", 0xa8 | 0x6f) | ("Wingdings 2", 0xa3) => '☐',
        ("Wingdings", 0xfc) | ("Wingdings 2", 0x50) => '✓',
        ("Wingdings", 0xfb) | ("Wingdings 2", 0x4f) => '✗',
        ("Symbol", 0xa3) => '≤',
        ("Symbol", 0xb3) => '≥',
        ("Symbol", 0xb1) => '±',
        ("Symbol", 0xb0) => '°',
        ("Symbol", 0xb4) => '×',
        ("Symbol", 0x6d) => 'μ',
        ("Symbol", 0x2d) => '-',
        _ => return char::from_u32(code).filter(|_| (0x100..0xe000).contains(&code)),
    })
}
