//! What the model is told: its task, and as much of the passages as its context has room for.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use ibid_language::Pattern;
use ibid_language::{Language, fold, width};
use ibid_llm::{Prompt, Template, planted_instructions};
use ibid_proto::{DraftPart, Lookup, Rejection};
use serde::Deserialize;

use ibid_evidence::Outline;

/// The latest few are enough to show a model what went wrong.
const MOST_REJECTIONS: usize = 3;

#[derive(Deserialize)]
struct Wordings {
    compares: Pattern,
    tasks: Tasks,
    prompt: Template,
}

#[derive(Deserialize)]
struct Tasks {
    answer: String,
    comparison: String,
    summary: String,
    rejected: String,
}

static WORDINGS: LazyLock<Wordings> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/writing.toml")).expect("writing.toml is checked by the tests")
});

pub(super) fn compares(question: &str) -> bool {
    WORDINGS.compares.is_match(&fold(question))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    Answer,
    Comparison,
    Summary,
}

pub(super) struct Brief<'a> {
    /// The user's words, which set the language.
    pub asker: &'a str,
    pub lookup: &'a Lookup,
    pub task: Task,
    /// What the quoting generator chose. It is the last thing to be left out of the prompt.
    pub quoted: &'a [DraftPart],
    pub rejections: &'a [Rejection],
}

impl Brief<'_> {
    /// Source `[n]` is `outlines[n - 1]`.
    pub fn prompt(&self, outlines: &[Outline], room: usize) -> Prompt {
        let Wordings { tasks, prompt, .. } = &*WORDINGS;
        let task = match self.task {
            Task::Answer => &tasks.answer,
            Task::Comparison => &tasks.comparison,
            Task::Summary => &tasks.summary,
        };
        let language = if Language::of(self.asker) == Language::Chinese { "Chinese" } else { "English" };
        let question = format!("{} {}", self.lookup.background, self.lookup.question);
        let (question, rejections) = (question.trim_start(), self.rejections(room / 5));
        let with = |sources: &str| {
            let slots = [("task", task.as_str()), ("language", language), ("question", question)];
            prompt.fill(&[&slots[..], &[("rejections", &rejections), ("sources", sources)]].concat())
        };
        with(&self.sources(outlines, room.saturating_sub(with("").width())))
    }

    fn rejections(&self, room: usize) -> String {
        let mut lines = String::new();
        for Rejection { sentence, reason } in self.rejections.iter().rev().take(MOST_REJECTIONS) {
            let line = format!("- {sentence} ({reason})\n");
            if width(&lines) + width(&line) <= room {
                lines += &line;
            }
        }
        if lines.is_empty() { lines } else { format!("\n{}\n{lines}", WORDINGS.tasks.rejected) }
    }

    fn sources(&self, outlines: &[Outline], mut room: usize) -> String {
        let (mut sources, mut shown) = (Vec::new(), HashSet::new());
        for (index, outline) in outlines.iter().enumerate() {
            let left = outlines.len() - index;
            // The better a passage, the likelier it holds the answer; the sides of a comparison count alike.
            let share = if self.task == Task::Answer { room * 2 / (left + 1) } else { room / left };
            let label = label(index + 1, outline);
            let key = |index: usize| {
                let piece = &outline.pieces[index];
                (&outline.passage.document, piece.headings.last().copied(), piece.text)
            };
            let (mut chosen, mut used) = (BTreeSet::new(), width(&label) + 2);
            // Neighbouring passages bring the same surroundings.
            for next in self.outwards(outline).into_iter().filter(|next| !shown.contains(&key(*next))) {
                let more = outline.width([next]);
                if used + more > if chosen.is_empty() { room } else { share } {
                    break;
                }
                used += more;
                chosen.insert(next);
            }
            if !chosen.is_empty() {
                let gap = |index: usize| if outline.before(index).is_some() { ' ' } else { '\n' };
                sources.push(
                    chosen.iter().fold(label, |text, at| format!("{text}{}{}", gap(*at), outline.pieces[*at].text)),
                );
                shown.extend(chosen.into_iter().map(key));
                room -= used;
            }
        }
        sources.join("\n\n")
    }

    /// The pieces by their distance from the one that is likeliest to answer. What follows it counts as nearer.
    fn outwards(&self, outline: &Outline) -> Vec<usize> {
        let statements = self.quoted.iter().flat_map(|part| &part.statements);
        let quotes: Vec<_> = statements.flat_map(|statement| &statement.citations).collect();
        let pieces = || outline.pieces.iter();
        let quoted = pieces().position(|piece| quotes.iter().any(|citation| citation.quote.starts_with(piece.text)));
        let own = pieces().position(|piece| piece.range.end > outline.passage.start as usize);
        let centre = quoted.or(own).unwrap_or(0);
        let mut order: Vec<usize> = (0..outline.pieces.len()).collect();
        order.sort_by_key(|index| if *index < centre { 2 * (centre - index) } else { index - centre });
        order
    }
}

fn label(number: usize, outline: &Outline) -> String {
    let passage = outline.passage;
    let names = [Some(&passage.document), Some(&passage.title), passage.headings.last()];
    let mut names: Vec<&str> = names.into_iter().flatten().map(String::as_str).collect();
    names.retain(|name| !name.is_empty() && planted_instructions(name).is_empty());
    names.dedup();
    format!("[{number}] {}:", names.join(" - "))
}
