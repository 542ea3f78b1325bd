//! Whether a text is shaped like an answer: it repeats the question around the gap, and has something to fill it.

use ibid_language::{Word, WordKind};

use crate::asked::MOST_WORDS;
use crate::lexicon::are_opposed;
use crate::wanted::{defines, hints};
use crate::{Asked, Found, Wanted, Wording};

/// Terms count as together within this many words: about a clause.
const CLAUSE: usize = 12;

/// Words, but Chinese by the character, since the same phrase is often cut in two ways.
fn units<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<&'a str> {
    let mut units = Vec::new();
    for word in words {
        match word.kind {
            WordKind::Han => units.extend(word.term.split_inclusive(|_| true)),
            _ => units.push(word.term.as_str()),
        }
    }
    units
}

fn longest_run(asked: &[&str], said: &[&str]) -> usize {
    let starts = (0..asked.len()).flat_map(|from| (0..said.len()).map(move |at| (from, at)));
    starts
        .map(|(from, at)| asked[from..].iter().zip(&said[at..]).take_while(|(a, b)| a == b).count())
        .max()
        .unwrap_or(0)
}

impl Asked {
    fn words(&self) -> &[Word] {
        &self.wording.words[..self.wording.words.len().min(MOST_WORDS)]
    }

    /// The question's words before and after its question word. With none, all are before.
    fn around_gap(&self) -> (&[Word], &[Word]) {
        let words = self.words();
        self.gap.map_or((words, &[]), |gap| (&words[..gap], &words[gap + 1..]))
    }

    /// The share of the question's neighbouring units, function words too, that are neighbours in the text, and the
    /// share that its longest unbroken run there makes up.
    pub fn echo(&self, text: &Wording) -> (f32, f32) {
        let (before, after) = self.around_gap();
        let (sides, said) = ([units(before), units(after)], units(&text.words));
        let pairs = || sides.iter().flat_map(|side| side.windows(2));
        let held = pairs().filter(|pair| said.windows(2).any(|other| other == *pair)).count();
        let run = sides.iter().map(|side| longest_run(side, &said)).max().unwrap_or(0);
        (held as f32 / pairs().count().max(1) as f32, run as f32 / (sides[0].len() + sides[1].len()).max(1) as f32)
    }

    /// How much of what stands directly before the gap, or directly after it, the text repeats: 0 to 1.
    pub fn frame(&self, text: &Wording) -> f32 {
        let (before, after) = self.around_gap();
        let (before, after, said) = (units(before), units(after), units(&text.words));
        let has = |run: &[&str]| said.windows(run.len()).any(|other| other == run);
        let left = (1..=before.len().min(4)).take_while(|count| has(&before[before.len() - count..])).count();
        let right = (1..=after.len().min(4)).take_while(|count| has(&after[..*count])).count();
        left.max(right) as f32 / 4.0
    }

    /// The credit for the term that says what is asked of the subject. In both languages it tends to come last.
    pub fn focus(&self, found: &Found) -> f32 {
        self.terms.iter().zip(&found.0).rfind(|(term, _)| !term.is_light).map_or(1.0, |(_, credit)| *credit)
    }

    /// The largest share of the question's weight that one clause of the text has.
    pub fn together(&self, text: &Wording) -> f32 {
        let places: Vec<Option<usize>> =
            text.words.iter().map(|word| self.terms.iter().position(|term| term.term == word.term)).collect();
        let share = |clause: &[Option<usize>]| {
            self.share(&Found((0..self.terms.len()).map(|term| f32::from(clause.contains(&Some(term)))).collect()))
        };
        let starts = (0..places.len()).filter(|start| places[*start].is_some());
        starts.map(|start| share(&places[start..places.len().min(start + CLAUSE)])).fold(0.0, f32::max)
    }

    /// Whether a number in the text counts what the question counts: "16 seats" for "how many seats".
    pub fn is_counted_by(&self, text: &Wording) -> bool {
        let from_gap = self.gap.map_or(&[][..], |gap| &self.words()[gap..]);
        // "mani" is the stem of "many".
        let skipped = ["how", "mani", "much", "what", "which", "多", "少", "几", "哪", "一", "何"];
        let counted = units(from_gap).into_iter().find(|unit| !skipped.contains(unit));
        self.wanted.is_quantity()
            && self.amounts(text).any(|amount| {
                let from = text.words.iter().skip_while(|word| word.range.end <= amount.range.start);
                counted.is_some_and(|counted| units(from.take(3)).contains(&counted))
            })
    }

    /// 1 if the text has what the question word calls for, such as a name for "who" or "because" for "why"; -1 if it
    /// lacks that; 0 if the question calls for nothing of the kind.
    pub fn hint(&self, text: &Wording) -> f32 {
        let has_name = || self.beyond(text).any(|word| text.is_name(word));
        hints(&self.wording.folded, &text.folded, has_name).map_or(0.0, |given| if given { 1.0 } else { -1.0 })
    }

    /// Whether the text opens with the question's words and goes on to say what they are.
    pub fn is_defined_by(&self, text: &Wording) -> bool {
        let Some(verb) = text.words.iter().take(CLAUSE).position(|word| defines(&word.term)) else { return false };
        let subject: Vec<&Word> = text.words[..verb].iter().filter(|word| !word.stop).collect();
        let shared = subject.iter().filter(|word| self.has(word)).count();
        2 * shared > subject.len() && 2 * shared > self.terms.len()
    }

    /// Whether the text has the opposite of one of the question's words, in place of the word.
    pub fn is_opposed_by(&self, text: &Wording) -> bool {
        // "Open from 6:00 to 21:00" also says when it closes.
        are_opposed(&self.wording, text) && !(self.wanted == Wanted::Time && self.amounts(text).count() > 1)
    }
}
