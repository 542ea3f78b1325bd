//! What a role is shown, and how that is kept within the model's window.

use ibid_language::width;
use ibid_llm::Prompt;
use ibid_team::{Contract, Kind, Run, Status, Task, may_read, shorten};
use serde::{Deserialize, Serialize};

use crate::job::{Halt, Job};

/// Percent of the window.
const COMPRESS_AT: usize = 70;
const VERBATIM_TURNS: usize = 2;
const DIGEST_LINES: usize = 15;
const LISTED_NOTES: usize = 30;
const LISTED_HAND_OFFS: usize = 20;
const LISTED_FILES: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub said: String,
    /// What came of it. Unset until it has been acted on.
    pub seen: Option<String>,
}

/// `briefing` holds the contract and the conclusions so far, and is never cut. Older turns shrink to a line each.
pub(crate) fn compressed(system: &str, briefing: &str, turns: &[Turn], room: usize) -> Prompt {
    let build = |first: usize, most: usize| {
        let line = |turn: &Turn| {
            let seen = turn.seen.as_deref().unwrap_or_default();
            format!("{} -> {}", shorten(&turn.said, 90), shorten(seen, 50)).replace('\n', " ")
        };
        let digest =
            section("Earlier steps, shortened", turns[first.saturating_sub(DIGEST_LINES)..first].iter().map(line));
        turns[first..].iter().fold(Prompt::new(system, format!("{briefing}{digest}")), |prompt, turn| {
            prompt.then(shorten(&turn.said, most), shorten(turn.seen.as_deref().unwrap_or_default(), most))
        })
    };
    let fixed = width(system) + width(briefing);
    let size = |turn: &Turn| width(&turn.said) + turn.seen.as_deref().map_or(0, width);
    let (mut first, mut total) = (0, fixed + turns.iter().map(size).sum::<usize>());
    while total * 100 > room * COMPRESS_AT && first + VERBATIM_TURNS < turns.len() {
        total -= size(&turns[first]);
        first += 1;
    }
    // Only when the latest turns do not fit the window at all are they cut.
    let last = turns.len().saturating_sub(1);
    let tries =
        [(first, usize::MAX), (last, usize::MAX)].into_iter().chain((1..5).map(|halved| (last, room >> halved)));
    tries
        .map(|(first, most)| build(first, most))
        .find(|prompt| prompt.width() <= room)
        .unwrap_or_else(|| build(last, room >> 5))
}

pub(crate) fn section(title: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = items.into_iter().map(|item| format!("- {}\n", item.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("\n## {title}\n{lines}") }
}

pub(crate) fn terms(contract: &Contract) -> String {
    let lists = [
        ("Allowed", &contract.scope.allowed),
        ("Excluded", &contract.scope.excluded),
        ("Inputs", &contract.inputs),
        ("Acceptance checks", &contract.acceptance),
        ("Stop and ask for help if", &contract.stop),
    ];
    format!("# Contract\n{}\n{}", contract.outcome.trim(), lists.map(|(title, items)| section(title, items)).concat())
}

impl Job<'_> {
    /// The charter, the role and its skills.
    pub(crate) fn identity(&self) -> String {
        let team = &self.run.team;
        let skills: String =
            team.skills_of(&self.role).map(|(path, text)| format!("\n[{path}]\n{}\n", text.trim())).collect();
        format!("{}\n\n# Your role: {}\n{}\n{skills}\n", team.charter().trim(), self.task.role, self.role.prompt.trim())
    }

    /// The files that the role is always shown.
    pub(crate) async fn shown(&self, run: &Run) -> Result<String, Halt> {
        let mut shown = String::new();
        for file in
            self.role.shown.iter().filter(|path| may_read(&self.task.role, path)).filter_map(|path| run.artefact(path))
        {
            shown += &format!(
                "\n## {}\n{}\n",
                file.path,
                String::from_utf8_lossy(&self.worker.ledger.load(&file.blob).await?)
            );
        }
        Ok(shown)
    }

    /// Other tasks appear only as their hand-offs: summaries and pointers.
    pub(crate) async fn briefing(&self, run: &Run) -> Result<String, Halt> {
        let order = &self.task.order;
        let files = run.files().into_keys().filter(|path| may_read(&self.task.role, path)).take(LISTED_FILES);
        let conclusions =
            run.notes.get(&self.task.role).map_or(&[][..], |notes| &notes[notes.len().saturating_sub(LISTED_NOTES)..]);
        let parts = [
            terms(&run.start.contract),
            section("Options", run.start.options.iter().map(|(name, value)| format!("{name}: {value}"))),
            format!("\n# Your task: {}\nFrom: {}\n{}\n", order.id, order.from, order.intent.trim()),
            format!("Background: {}\nInput: {}\nRequired output: {}\n", order.background, order.input, order.output),
            section("Steps", &order.steps),
            section("Files that must exist", &order.files),
            section("Handed to you", hand_offs(run, &self.task)),
            section("Files", files),
            self.shown(run).await?,
            section("Your conclusions so far", conclusions),
            section("Messages for you", &self.task.notes),
        ];
        Ok(parts.concat())
    }
}

/// From the task that ordered this one, those that it waited for, and all that they or it handed on.
pub(crate) fn hand_offs(run: &Run, task: &Task) -> Vec<String> {
    let mut sources: Vec<&Task> =
        task.order.after.iter().filter_map(|id| run.task(id)).chain(run.children(task)).collect();
    let mut next = 0;
    while let Some(&source) = sources.get(next) {
        sources.extend(run.children(source));
        next += 1;
    }
    sources.retain(|source| source.kind == Kind::Work && source.status == Status::Done);
    let parent = task.parent.as_ref().and_then(|id| run.task(id));
    let works = parent.into_iter().chain(sources).filter_map(Task::work).take(LISTED_HAND_OFFS);
    let line = |hand_off: &ibid_team::HandOff| {
        let constraints = hand_off.constraints.iter().map(|constraint| format!(" Constraint: {constraint}."));
        let deadline = hand_off.deadline.map(|seconds| format!(" Do it within {seconds} seconds."));
        format!(
            "{} ({}): {} See {}. Next: {}{}",
            hand_off.task,
            hand_off.from,
            hand_off.summary,
            hand_off.deliverables.join(", "),
            hand_off.next_action,
            constraints.chain(deadline).collect::<String>()
        )
    };
    works.map(|work| line(&work.hand_off)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(count: usize) -> Vec<Turn> {
        let turn =
            |number| Turn { said: format!("call {number}"), seen: Some(format!("{} end {number}.", "x".repeat(1000))) };
        (0..count).map(turn).collect()
    }

    #[test]
    fn context_is_compressed_at_seventy_percent_and_keeps_the_contract_and_the_latest_turns() {
        let shown = |count| format!("{:?}", compressed("role", "contract, conclusions", &turns(count), 10_000));
        assert!(shown(6).contains("end 0.") && !shown(6).contains("shortened"));
        let full = shown(7);
        assert!(!full.contains("end 0.") && full.contains("call 0 ->"), "{full}");
        assert!(["contract, conclusions", "end 5.", "end 6."].iter().all(|kept| full.contains(kept)));
    }

    #[test]
    fn a_prompt_fits_a_window_that_is_smaller_than_one_turn() {
        assert!(compressed("role", "contract", &turns(2), 900).width() <= 900);
    }
}
