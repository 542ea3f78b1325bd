//! Prints what is read from a PDF or a picture, with a form feed after each page.

use std::error::Error;

use ibid_pdf::{Element, Options};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: read FILE")?;
    let bytes = std::fs::read(&path)?;
    let read = if path.to_lowercase().ends_with(".pdf") { ibid_pdf::read } else { ibid_pdf::read_image };
    let document = read(&bytes, &Options { max_pages: usize::MAX, ocr_languages: String::new() })?;
    eprintln!("title: {:?}, date: {:?}, warnings: {:?}", document.title, document.date, document.warnings);
    for page in document.pages {
        page.elements.into_iter().for_each(print);
        println!("\x0c");
    }
    Ok(())
}

fn print(element: Element) {
    match element {
        Element::Heading { level, text } => println!("{} {text}", "#".repeat(level.into())),
        Element::Paragraph(text) => println!("{text}"),
        Element::ListItem { marker, text } => {
            println!("- {}{text}", marker.map_or(String::new(), |marker| marker + " "))
        }
        Element::Code(code) => println!("```\n{code}\n```"),
        Element::Table { header, rows } => {
            let named = |(at, cell): (usize, &String)| match header.get(at).filter(|name| !name.is_empty()) {
                Some(name) => format!("{name}: {cell}"),
                None => cell.clone(),
            };
            for row in rows {
                let cells = row.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
                println!("| {}", cells.map(named).collect::<Vec<_>>().join(" | "));
            }
        }
    }
}
