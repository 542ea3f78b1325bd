//! OpenDocument texts, spreadsheets and presentations, zipped or flat.

mod styles;
mod table;

use self::styles::Styles;
use crate::draft::{Draft, Element, Place, flatten};
use crate::package::Package;
use crate::reading::Reading;
use crate::refusal::Refusal;
use crate::tidy::SOFT_BREAK;
use crate::xml::{self, Child, Node};

pub fn read(package: &Package) -> Result<Draft, Refusal> {
    if package.text("meta-inf/manifest.xml")?.contains("encryption-data") {
        return Err(Refusal::Encrypted);
    }
    let (content, styles) = (package.required("content.xml")?, package.text("styles.xml")?);
    let mut draft = document(&xml::parse(&content)?, &xml::parse(&styles)?, package.reading)?;
    package.describe("meta.xml", &mut draft);
    Ok(draft)
}

pub fn read_flat(text: &str, reading: &Reading) -> Result<Draft, Refusal> {
    let root = xml::parse(text)?;
    document(&root, &root, reading)
}

fn document(content: &Node, styles: &Node, reading: &Reading) -> Result<Draft, Refusal> {
    let mut reader =
        Reader { styles: Styles::new([styles, content]), links: Vec::new(), list: List::default(), last_number: 0 };
    let body = content.find("body").and_then(|body| body.nodes().next()).ok_or(Refusal::NoText)?;
    let mut draft = Draft::default();
    match body.name() {
        "spreadsheet" => {
            for (number, sheet) in (1..).zip(body.all("table")) {
                let name = sheet.attribute("name").unwrap_or_default().into_owned();
                draft.pages.push((Place::Sheet(number, name), reader.sheet(sheet, reading)?));
            }
        }
        "presentation" | "drawing" => {
            for (number, slide) in (1..).zip(body.all("page")) {
                let mut elements = reader.blocks_of(slide);
                elements.sort_by_key(|element| !matches!(element, Element::Heading(1, _)));
                draft.pages.push((Place::Slide(number), elements));
            }
        }
        _ => draft = Draft::of(reader.blocks_of(body)),
    }
    Ok(Draft { links: reader.links, ..draft })
}

struct Reader {
    styles: Styles,
    links: Vec<String>,
    list: List,
    /// Where the last top-level list stopped, for one that continues it.
    last_number: u32,
}

/// The list that the reader is in.
#[derive(Clone, Default)]
struct List {
    style: String,
    depth: u32,
    /// The marker of an item that has no text yet.
    marker: Option<String>,
}

#[derive(Default)]
struct Spans {
    text: String,
    has_light_text: bool,
    anchored: Vec<Element>,
}

impl Reader {
    /// The content of a cell, note or frame, which is outside any list around it.
    fn blocks_of(&mut self, parent: &Node) -> Vec<Element> {
        let (outer, mut elements) = (std::mem::take(&mut self.list), Vec::new());
        parent.nodes().for_each(|node| self.block(node, &mut elements));
        self.list = outer;
        elements
    }

    fn block(&mut self, node: &Node, elements: &mut Vec<Element>) {
        match node.name() {
            "p" | "h" => self.paragraph(node, elements),
            "list" => self.list(node, elements),
            "table" => self.table(node).finish(elements),
            "annotation" => elements.push(Element::comment(&flatten(&self.blocks_of(node)))),
            "frame" if node.is("class", "title") => elements.push(Element::Heading(1, flatten(&self.blocks_of(node)))),
            "frame"
                if matches!(
                    node.attribute("class").as_deref(),
                    Some("page-number" | "date-time" | "footer" | "header")
                ) => {}
            "tracked-changes" | "table-of-content" | "forms" => {}
            _ => node.nodes().for_each(|inner| self.block(inner, elements)),
        }
    }

    fn list(&mut self, list: &Node, elements: &mut Vec<Element>) {
        let outer = self.list.clone();
        let style = list.attribute("style-name").map_or(outer.style.clone(), Into::into);
        let continues =
            outer.depth == 0 && (list.is("continue-numbering", "true") || list.attribute("continue-list").is_some());
        let mut number = if continues {
            self.last_number
        } else {
            self.styles.first_number(&style, outer.depth + 1).saturating_sub(1)
        };
        for item in list.nodes() {
            let is_item = item.name() == "list-item" && item.nodes().next().is_some_and(|first| first.name() != "list");
            number = item.number("start-value").unwrap_or(number.saturating_add(is_item.into()));
            let marker = is_item.then(|| self.styles.marker(&style, outer.depth + 1, number));
            self.list = List { style: style.clone(), depth: outer.depth + 1, marker };
            item.nodes().for_each(|node| self.block(node, elements));
        }
        if outer.depth == 0 {
            self.last_number = number;
        }
        self.list = List { marker: None, ..outer };
    }

    fn paragraph(&mut self, paragraph: &Node, elements: &mut Vec<Element>) {
        let style = paragraph.attribute("style-name").unwrap_or_default();
        let mut spans = Spans::default();
        self.spans(paragraph, self.styles.is_bold(&style).unwrap_or(false), &mut spans);
        let Spans { text, has_light_text, anchored } = spans;
        let is_code = self.styles.descends_from(&style, "Preformatted_20_Text");
        match (self.list.marker.take(), elements.last_mut()) {
            _ if paragraph.name() == "h" => {
                elements.push(Element::Heading(paragraph.number("outline-level").unwrap_or(1), text))
            }
            _ if self.styles.descends_from(&style, "Title") => elements.push(Element::Heading(1, text)),
            (Some(marker), _) => elements.push(Element::Item { depth: self.list.depth, marker, text }),
            (None, Some(Element::Code(code))) if is_code => code.extend(["\n", &text]),
            (None, _) if is_code => elements.push(Element::Code(text)),
            (None, _) => elements.push(Element::prose(text, !has_light_text)),
        }
        elements.extend(anchored);
    }

    fn spans(&mut self, parent: &Node, is_bold: bool, spans: &mut Spans) {
        for child in &parent.children {
            let node = match child {
                Child::Node(node) => node,
                Child::Text(text) => {
                    spans.has_light_text |= !is_bold && !text.trim().is_empty();
                    spans.text.extend(text.chars().map(|letter| if letter == '\n' { SOFT_BREAK } else { letter }));
                    continue;
                }
            };
            match node.name() {
                "s" => spans.text.push_str(&" ".repeat(node.number("c").unwrap_or(1).min(80) as usize)),
                "tab" => spans.text.push('\t'),
                "line-break" => spans.text.push('\n'),
                "note" | "frame" | "custom-shape" | "g" | "rect" | "ellipse" => {
                    spans.anchored.extend(self.blocks_of(node))
                }
                "annotation" => self.block(node, &mut spans.anchored),
                "ruby-text" | "hidden-text" | "script" | "binary-data" => {}
                name => {
                    self.links.extend(node.attribute("href").filter(|_| name == "a").map(Into::into));
                    let style = node.attribute("style-name").unwrap_or_default();
                    if self.styles.is_raised(&style) {
                        crate::tidy::raise(&mut spans.text, &node.text());
                    }
                    self.spans(node, self.styles.is_bold(&style).unwrap_or(is_bold), spans);
                }
            }
        }
    }
}
