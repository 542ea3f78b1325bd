//! The questionnaire's planner, answerers, reviewer and assembler.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bytes::Bytes;
use ibid_sheet::{Added, Questionnaire};
use ibid_team::{Finding, Kind, Review, Submission, TaskOrder, Verdict};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::finish::result_path;
use crate::job::{Halt, Job};

/// What a crash can cost, and enough that the ledger is a small part of a task's time.
const ROWS_PER_TASK: usize = 10;
/// A longer cell is a text to read, not a question to search for.
const MAX_QUESTION_BYTES: usize = 8000;

/// A citation's mark. A source's own brackets are escaped, and so do not match.
static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" ?\[[0-9]+\]").expect("the pattern is valid"));

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Row {
    /// Which of the file's questions, from 0.
    number: usize,
    answered: bool,
    conflict: bool,
    text: String,
    citations: Vec<Source>,
    /// Why it could not be asked.
    failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    document: String,
    location: String,
    quote: String,
}

impl Row {
    fn is_settled(&self) -> bool {
        self.answered && !self.conflict
    }

    fn cells(&self) -> Added {
        let mut sources: Vec<String> = Vec::new();
        for Source { document, location, .. } in self.citations.iter().filter(|_| self.answered) {
            let source = if location.is_empty() { document.clone() } else { format!("{document} ({location})") };
            sources.extend((!sources.contains(&source)).then_some(source));
        }
        match self.is_settled() {
            true => [plain(&self.text), sources.join("; "), "answered".to_owned()],
            // Where documents disagree, the person is told which.
            false => [String::new(), sources.join("; "), "needs_person".to_owned()],
        }
    }
}

fn tally<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let (answered, left): (Vec<&Row>, Vec<&Row>) = rows.partition(|row| row.is_settled());
    let failures: Vec<&String> = left.iter().filter_map(|row| row.failure.as_ref()).collect();
    let failed = failures.first().map(|cause| format!(" {} of those could not be asked: {cause}", failures.len()));
    format!("{} answered, {} left for a person.{}", answered.len(), left.len(), failed.unwrap_or_default())
}

/// A cell shows no Markdown, and has its sources beside it.
fn plain(markdown: &str) -> String {
    let is_code = |(event, _): &(Event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = Parser::new(markdown).into_offset_iter().filter(is_code).map(|(_, place)| place).collect();
    let unmarked = MARK.replace_all(markdown, |mark: &Captures| {
        let mark = mark.get_match();
        if code.iter().any(|place| place.contains(&mark.start())) { mark.as_str().to_owned() } else { String::new() }
    });
    let mut text = String::new();
    for event in Parser::new(&unmarked) {
        match event {
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => text += &words,
            Event::Start(Tag::Item) => text += "• ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)) => {
                text += "\n"
            }
            _ => {}
        }
    }
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Job<'_> {
    /// Reads the run's input, off the async threads, and gives what `work` makes of it.
    async fn with_sheet<T: Send + 'static>(
        &self,
        work: impl FnOnce(Questionnaire) -> Result<T, ibid_sheet::Error> + Send + 'static,
    ) -> Result<T, Halt> {
        let path = self.input_path()?;
        let (bytes, column) = (self.read_bytes(path).await?, self.run.start.options.get("column").cloned());
        let done = tokio::task::spawn_blocking(move || work(Questionnaire::read(&bytes, column.as_deref())?)).await;
        let name = path.trim_start_matches("input/");
        let done = done.map_err(|_| Halt::Hopeless(format!("{name} is damaged; save it again as CSV or xlsx")))?;
        done.map_err(|error| Halt::Hopeless(format!("{name}: {error}")))
    }

    fn input_path(&self) -> Result<&str, Halt> {
        let input = self.run.artefacts.iter().find(|file| file.path.starts_with("input/"));
        input.map(|file| file.path.as_str()).ok_or_else(|| Halt::Hopeless("the run has no input file".to_owned()))
    }

    pub(super) async fn plan_sheet(&self) -> Result<Submission, Halt> {
        let (questions, others): (Vec<String>, _) = self
            .with_sheet(|sheet| Ok((sheet.questions().map(str::to_owned).collect(), sheet.sheets_left_alone())))
            .await?;
        let (to, input) = (self.partner()?, result_path(self.task.id()));
        let order = |first: usize| {
            let last = questions.len().min(first + ROWS_PER_TASK);
            let (id, intent) =
                (format!("questions-{}-{last}", first + 1), format!("Answer questions {} to {last}.", first + 1));
            TaskOrder {
                data: first.into(),
                max_retries: Some(2),
                ..TaskOrder::new(&id, to, &intent, &input, "answers with sources")
            }
        };
        let tasks = (0..questions.len()).step_by(ROWS_PER_TASK).map(order).collect();
        let others =
            if others.is_empty() { String::new() } else { format!(" None in the sheets {}.", others.join(", ")) };
        self.done(&format!("Questions found: {}.{others}", questions.len()), json!(questions), tasks).await
    }

    pub(super) async fn answer_rows(&self) -> Result<Submission, Halt> {
        let questions: Vec<String> = self.read_json(&self.task.order.input).await?;
        let (first, permit, mut rows) =
            (self.task.order.data.as_u64().unwrap_or(0) as usize, self.permit(), Vec::new());
        // One row must not cost the whole file, so in the last attempt a row that fails is left for a person.
        let is_last_attempt = self.task.history.failures >= self.task.order.max_retries.unwrap_or(0);
        for (number, question) in questions.iter().enumerate().skip(first).take(ROWS_PER_TASK) {
            let reply = match question.len() {
                ..=MAX_QUESTION_BYTES => self.call(&permit, "ask", json!({ "question": question })).await?.result,
                _ => Ok(Value::Null),
            };
            let mut row = match reply {
                Ok(reply) => serde_json::from_value(reply).unwrap_or_default(),
                Err(cause) if is_last_attempt => Row { failure: Some(cause), ..Row::default() },
                Err(cause) => return Err(Halt::Failed(cause)),
            };
            if row.is_settled() && !self.task.findings.is_empty() {
                row.answered =
                    self.call(&permit, "check_citations", json!({ "citations": row.citations })).await?.result.is_ok();
            }
            rows.push(Row { number, ..row });
        }
        self.done(&tally(rows.iter()), json!(rows), Vec::new()).await
    }

    /// Each answer has been reviewed sentence by sentence already. This holds it to the documents as they are now.
    pub(super) async fn review_rows(&self) -> Result<Submission, Halt> {
        let location = result_path(self.reviewed()?.id());
        let file =
            self.run.artefact(&location).ok_or_else(|| Halt::Failed("there are no answers to review".to_owned()))?;
        let rows: Vec<Row> = serde_json::from_slice(&self.worker.ledger.load(&file.blob).await?)
            .map_err(|error| Halt::Failed(error.to_string()))?;
        let settled = || rows.iter().filter(|row| row.is_settled());
        let mut problems: Vec<String> = settled()
            .filter(|row| row.citations.is_empty())
            .map(|row| format!("answer {} has no source", row.number + 1))
            .collect();
        let citations: Vec<&Source> = settled().flat_map(|row| &row.citations).collect();
        if !citations.is_empty() {
            problems.extend(
                self.call(&self.permit(), "check_citations", json!({ "citations": citations })).await?.result.err(),
            );
        }
        let finding =
            |problem| Finding { item: "sources".to_owned(), blocking: true, location: location.clone(), problem };
        let verdict = if problems.is_empty() { Verdict::Approve } else { Verdict::Fix };
        Ok(Submission::Review(Review {
            verdict,
            findings: problems.into_iter().map(finding).collect(),
            reason: String::new(),
        }))
    }

    pub(super) async fn assemble_sheet(&self) -> Result<Submission, Halt> {
        let plans = self.task.order.after.iter().filter_map(|id| self.run.task(id));
        let parts: Vec<String> = plans
            .flat_map(|plan| self.run.children(plan))
            .filter(|part| part.kind == Kind::Work)
            .map(|part| result_path(part.id()))
            .collect();
        let mut rows = BTreeMap::new();
        for path in parts {
            rows.extend(self.read_json::<Vec<Row>>(&path).await?.into_iter().map(|row| (row.number, row)));
        }
        let summary = tally(rows.values());
        let (is_workbook, filled) = self
            .with_sheet(move |sheet| {
                let cells =
                    (0..sheet.questions().count()).map(|number| rows.remove(&number).unwrap_or_default().cells());
                Ok((sheet.is_workbook(), sheet.fill(cells)?))
            })
            .await?;
        let given = self.input_path()?.rsplit('.').next().unwrap_or_default().to_lowercase();
        let kinds = if is_workbook { ["xlsx", "xlsm"] } else { ["csv", "tsv"] };
        let kind = kinds.into_iter().find(|kind| *kind == given).unwrap_or(kinds[0]);
        self.write_bytes(&format!("answers.{kind}"), Bytes::from(filled)).await?;
        self.done(&summary, Value::Null, Vec::new()).await
    }
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn a_cell_has_the_answer_without_markdown_or_marks() {
        assert_eq!(plain("Leave is **25** days. [1] It carries over. [2][3]"), "Leave is 25 days. It carries over.");
        assert_eq!(
            plain("每晚500元。[1]\n\n- a\\_b [2]\n- `x[0]` and \\[7\\] [2]"),
            "每晚500元。\n• a_b\n• x[0] and [7]"
        );
    }
}
