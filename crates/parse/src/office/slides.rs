//! PowerPoint: each slide with its title, shapes, tables, charts, speaker's notes and comments.

use super::drawing;
use crate::draft::{Draft, Element, Place, flatten};
use crate::package::{Package, Relations};
use crate::refusal::Refusal;
use crate::xml::{self, Node};

pub fn read(package: &Package, main: &str) -> Result<Draft, Refusal> {
    let (text, relations) = (package.required(main)?, package.relations(main)?);
    let presentation = xml::parse(&text)?;
    let listed =
        presentation.find("presentation").and_then(|root| root.at("sldIdLst")).into_iter().flat_map(Node::nodes);
    let parts: Vec<_> = listed.filter_map(|slide| relations.target(slide, "id")).collect();
    package.reading.settings.check_pages(parts.len())?;
    let mut draft = Draft::default();
    for (number, part) in (1..).zip(parts) {
        let mut slide = Slide { package, relations: package.relations(part)?, elements: Vec::new(), title: None };
        slide.shapes(&xml::parse(&package.required(part)?)?, true)?;
        let notes = package.text(slide.relations.of_kind("notesSlide").next().unwrap_or_default())?;
        slide.shapes(&xml::parse(&notes)?, false)?;
        for comments in slide.relations.of_kind("comments") {
            for comment in xml::parse(&package.text(comments)?)?.find_all("cm") {
                let bodies =
                    comment.find_all("txBody").into_iter().map(|body| flatten(&drawing::paragraphs(body, false)));
                slide.elements.extend(
                    comment.at("text").map(Node::text).into_iter().chain(bodies).map(|text| Element::comment(&text)),
                );
            }
        }
        draft.links.extend(slide.relations.of_kind("hyperlink").map(str::to_owned));
        let title = slide.title.map(|title| Element::Heading(1, title));
        draft.pages.push((Place::Slide(number), title.into_iter().chain(slide.elements).collect()));
    }
    Ok(draft)
}

struct Slide<'a> {
    package: &'a Package<'a>,
    relations: Relations,
    title: Option<String>,
    elements: Vec<Element>,
}

impl Slide<'_> {
    fn shapes(&mut self, parent: &Node, is_on_slide: bool) -> Result<(), Refusal> {
        for node in parent.nodes() {
            match node.name() {
                "sp" => self.shape(node, is_on_slide),
                "tbl" => drawing::table(node, &mut self.elements),
                "chart" | "relIds" if is_on_slide => {
                    self.elements.extend(drawing::referenced(node, &self.relations, self.package)?)
                }
                _ => self.shapes(node, is_on_slide)?,
            }
        }
        Ok(())
    }

    fn shape(&mut self, shape: &Node, is_on_slide: bool) {
        let Some(body) = shape.at("txBody") else { return };
        let role = shape.at("nvSpPr/nvPr/ph").map(|placeholder| placeholder.attribute("type").unwrap_or("body".into()));
        match role.as_deref() {
            Some("sldNum" | "dt" | "ftr" | "hdr") => {}
            Some("title" | "ctrTitle") if self.title.is_none() => {
                self.title = Some(flatten(&drawing::paragraphs(body, false)))
            }
            role => {
                let is_list = is_on_slide && matches!(role, Some("body" | "obj")) && body.all("p").nth(1).is_some();
                self.elements.extend(drawing::paragraphs(body, is_list));
            }
        }
    }
}
