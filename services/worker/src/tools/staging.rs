//! Writes to the world are only noted here. Their agent gets a handle, which later writes may use in place of a result.

use std::sync::LazyLock;

use ibid_catalog::DocumentName;
use ibid_proto::Right;
use ibid_team::{Event, Run, StagedWrite, WriteStatus};
use regex::{Captures, Regex};
use serde_json::Value;

use super::knowledge::NewDocument;
use super::{Fault, Output, parse};
use crate::job::Job;

const MAX_ARGUMENT_BYTES: usize = 200_000;
const MAX_WRITES: usize = 200;

static HANDLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"pending:[A-Za-z0-9_.-]+#[0-9]+").expect("the pattern is valid"));

pub(super) fn handles_in(arguments: &Value) -> Vec<String> {
    let mut handles: Vec<String> =
        HANDLE.find_iter(&arguments.to_string()).map(|found| found.as_str().to_owned()).collect();
    handles.sort();
    handles.dedup();
    handles
}

/// Puts each write's result in the place of its handle.
pub(crate) fn resolve(value: &mut Value, result_of: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = HANDLE.replace_all(text, |found: &Captures| result_of(&found[0])).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| resolve(item, result_of)),
        Value::Object(fields) => fields.values_mut().for_each(|field| resolve(field, result_of)),
        _ => {}
    }
}

impl Job<'_> {
    pub(super) async fn stage(&self, tool: &str, given: &Value) -> Result<Output, Fault> {
        let caller = self.run.start.caller();
        if !caller.has(Right::Write) {
            return Err(Fault::Refused("the run's starter lacks the right to write".to_owned()));
        }
        if tool == "save_document" {
            DocumentName::new(&parse::<NewDocument>(given)?.name).map_err(|failure| Fault::Refused(failure.message))?;
        } else {
            self.worker.servers.check(tool, &caller).map_err(Fault::Refused)?;
        }
        let Some(arguments) = given.as_object().filter(|_| given.to_string().len() <= MAX_ARGUMENT_BYTES) else {
            return Err(Fault::Refused(format!(
                "the arguments must be an object of at most {MAX_ARGUMENT_BYTES} bytes"
            )));
        };
        let (after, mut handle) = (handles_in(given), Err(String::new()));
        let stage = |run: &Run| {
            let is_absent =
                |needed: &&String| run.write(needed).is_none_or(|write| write.status == WriteStatus::Dropped);
            // A model that repeats itself means one write.
            let same = run.writes.iter().find(|write| {
                write.status == WriteStatus::Draft
                    && write.task == self.task.id()
                    && write.tool == tool
                    && write.arguments == *arguments
            });
            handle = match (after.iter().find(is_absent), same) {
                (Some(needed), _) => Err(format!("there is no staged write `{needed}`")),
                (_, Some(write)) => Ok(write.handle.clone()),
                _ if run.writes.len() >= MAX_WRITES => Err(format!("a run may stage {MAX_WRITES} writes at most")),
                _ => Ok(format!("pending:{tool}#{}", run.writes.len() + 1)),
            };
            let new = handle.iter().filter(|_| same.is_none()).map(|handle| StagedWrite {
                handle: handle.clone(),
                task: self.id(),
                tool: tool.to_owned(),
                arguments: arguments.clone(),
                after: after.clone(),
                status: WriteStatus::Draft,
                result: None,
            });
            Ok(new.map(Event::Staged).collect())
        };
        self.update(stage).await?;
        let told = format!(
            "{} is staged, and happens once a person approves it. Later writes may use this handle for its result.",
            handle.map_err(Fault::Refused)?
        );
        Ok(Output { is_staged: true, ..Output::of(told) })
    }
}
