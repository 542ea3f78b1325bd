//! Reads pictures of text with Tesseract, finding their language and which way up they are.

mod picture;
mod reading;
mod rules;
mod tesseract;

pub use self::picture::{Picture, tiff_pages};
use self::reading::Reading;
use self::tesseract::Tesseract;
use crate::Error;
use crate::geometry::Rect;
use crate::sheet::Sheet;

/// Tried in this order. English alone is the quickest, and reads English better than a mixture does.
const LANGUAGES: [&str; 3] = ["eng", "chi_sim+eng", "chi_tra+eng"];
/// Mean confidences. Clean print in the right language gives over 90, and the wrong language or way up under 50.
const GOOD: f32 = 85.0;
const POOR: f32 = 60.0;
/// Tesseract's page segmentation modes: find the columns, or take the picture as one block.
const COLUMNS: &str = "3";
const BLOCK: &str = "6";

pub struct Ocr {
    tesseract: Tesseract,
    languages: Vec<String>,
    automatic: bool,
    /// The languages of the last page, and the confidence that they gave.
    settled: Option<(String, f32)>,
}

fn missing(language: &str) -> Error {
    Error::NeedsTesseract(format!("its language data tesseract-ocr-{}", language.replace('_', "-")))
}

impl Ocr {
    pub fn new(program: &'static str, languages: &str) -> Result<Self, Error> {
        let tesseract = Tesseract::find(program)?;
        let automatic = languages.is_empty();
        let wanted = if automatic { LANGUAGES.to_vec() } else { vec![languages] };
        let absent = |languages: &str| languages.split('+').find(|language| !tesseract.has(language)).map(missing);
        if let Some(error) = absent(wanted[0]) {
            return Err(error);
        }
        let languages = wanted.into_iter().filter(|languages| absent(languages).is_none()).map(str::to_owned).collect();
        Ok(Self { tesseract, languages, automatic, settled: None })
    }

    /// How many pictures to give `read` at once. The first goes alone, to settle the language for the rest.
    pub fn batch(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if self.settled.is_some() { cores.min(4) } else { 1 }
    }

    /// Reads the pictures side by side. Each comes with the PDF page that it shows, if any.
    pub fn read(&mut self, pictures: Vec<(Picture, Option<Rect>)>) -> Vec<Result<Sheet, Error>> {
        let this = &*self;
        let readings: Vec<_> = std::thread::scope(|scope| {
            let start = |(picture, page)| (scope.spawn(move || this.best_reading(picture)), page);
            let threads: Vec<_> = pictures.into_iter().map(start).collect();
            let crashed = |_| Err(Error::Recognition("the picture could not be prepared".into()));
            threads.into_iter().map(|(thread, page)| (thread.join().unwrap_or_else(crashed), page)).collect()
        });
        (readings.into_iter())
            .map(|(reading, page)| {
                let reading = reading?;
                if reading.confidence() > POOR {
                    self.settled = Some((reading.languages.clone(), reading.confidence()));
                }
                Ok(reading.into_sheet(page))
            })
            .collect()
    }

    fn best_reading(&self, mut picture: Picture) -> Result<Reading, Error> {
        let first = self.settled.as_ref().map_or(&self.languages[0], |(languages, _)| languages);
        let original = picture.turned(2);
        let mut rules = take_rules(&mut picture);
        let mut best = self.attempt(&picture, &rules, first)?;
        if best.confidence() < POOR || best.is_sideways() {
            let (quarters, chinese) = self.tesseract.orientation(picture.save()?.path()).unwrap_or((0, false));
            if chinese && self.automatic && self.languages.len() == 1 {
                return Err(missing("chi_sim"));
            }
            let upright = original.filter(|_| quarters != 0).map(|it| it.turned((quarters + 2) % 4).unwrap_or(it));
            if let Some(mut upright) = upright {
                let turned_rules = take_rules(&mut upright);
                let languages = self.languages.get(1).filter(|_| chinese).unwrap_or(first);
                let reading = self.attempt(&upright, &turned_rules, languages)?;
                if reading.merit() > best.merit() && reading.confidence() > POOR {
                    (picture, rules, best) = (upright, turned_rules, reading);
                }
            }
        }
        let tried = best.languages.clone();
        for languages in self.languages.iter().filter(|languages| **languages != tried) {
            // Traditional characters are worth a try only where simplified ones were found.
            if self.suffices(&best) || languages == LANGUAGES[2] && self.languages.len() > 2 && !best.is_chinese() {
                break;
            }
            let reading = self.attempt(&picture, &rules, languages)?;
            if reading.merit() > best.merit() && (reading.is_chinese() || languages == LANGUAGES[0]) {
                best = reading;
            }
        }
        Ok(best)
    }

    fn suffices(&self, reading: &Reading) -> bool {
        let as_before = self.settled.as_ref().is_some_and(|(languages, confidence)| {
            *languages == reading.languages && reading.confidence() > confidence - 6.0
        });
        let fits = reading.is_chinese() == reading.languages.contains("chi_");
        reading.lines.is_empty() && self.settled.is_some()
            || fits && (as_before || reading.confidence() > GOOD && reading.doubt() < 0.06)
    }

    fn attempt(&self, picture: &Picture, rules: &[Rect], languages: &str) -> Result<Reading, Error> {
        let file = picture.save()?;
        // Looking for columns loses a table's short cells, and the few words of a label or a sign.
        let area = match picture {
            Picture::Grey(image) => Some(Rect::new(0.0, 0.0, image.width() as f32, image.height() as f32)),
            Picture::Tiff(_) => None,
        };
        let read = |layout| {
            let lines = self.tesseract.read(file.path(), languages, layout)?;
            Ok::<_, Error>(Reading { languages: languages.to_owned(), lines, area, rules: rules.to_vec() })
        };
        let reading = read(if rules.len() >= 6 { BLOCK } else { COLUMNS })?;
        if reading.lines.is_empty() && rules.len() < 6 { read(BLOCK) } else { Ok(reading) }
    }
}

fn take_rules(picture: &mut Picture) -> Vec<Rect> {
    match picture {
        Picture::Grey(image) => rules::take(image),
        Picture::Tiff(_) => Vec::new(),
    }
}
