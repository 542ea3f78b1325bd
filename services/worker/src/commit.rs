//! Carrying out approved writes. Each is marked before it is sent, so that a crash can never send it twice unawares.

use ibid_proto::Right;
use ibid_team::{Event, Run, StagedWrite, Submission, WriteStatus, shorten};
use serde_json::Value;

use crate::job::{Halt, Job};
use crate::tools::{Sent, resolve};

/// For a tool that can be sent the same write again.
const MAX_SENDS: usize = 3;
const MAX_RESULT: usize = 4000;

impl Job<'_> {
    pub(crate) async fn commit(&self) -> Result<Submission, Halt> {
        loop {
            // In the order of staging, which puts each write after those that it depends on.
            let run = self.latest().await?;
            let is_due = |write: &&StagedWrite| matches!(write.status, WriteStatus::Approved | WriteStatus::Committing);
            let Some(write) = run.writes.iter().find(is_due) else { return Ok(Submission::Committed) };
            let (status, result) = self.commit_one(&run, write).await?;
            self.testify(Event::WriteMoved {
                handle: write.handle.clone(),
                status,
                result: Some(shorten(&result, MAX_RESULT)),
            })
            .await?;
        }
    }

    async fn commit_one(&self, run: &Run, write: &StagedWrite) -> Result<(WriteStatus, String), Halt> {
        let result_of =
            |handle: &str| run.write(handle).filter(|needed| needed.status == WriteStatus::Done)?.result.clone();
        if let Some(needed) = write.after.iter().find(|needed| result_of(needed).is_none()) {
            return Ok((WriteStatus::Skipped, format!("it depends on {needed}, which is not known to have happened")));
        }
        let is_cut = |needed: &&String| result_of(needed).is_some_and(|result| result.chars().count() > MAX_RESULT);
        if let Some(needed) = write.after.iter().find(is_cut) {
            return Ok((
                WriteStatus::Failed,
                format!("it was not sent: the result of {needed} is over {MAX_RESULT} characters"),
            ));
        }
        // The run may have been renewed with fewer permissions than it staged the write with.
        let caller = self.run.start.caller();
        let refusal = match write.tool.as_str() {
            _ if !caller.has(Right::Write) => Some("the run's starter lacks the right to write".to_owned()),
            "save_document" => None,
            tool => self.worker.servers.check(tool, &caller).err(),
        };
        if let Some(refusal) = refusal {
            let was_sent = write.status == WriteStatus::Committing;
            return Ok((if was_sent { WriteStatus::Unknown } else { WriteStatus::Failed }, refusal));
        }
        let mut arguments = Value::Object(write.arguments.clone());
        resolve(&mut arguments, &|handle| result_of(handle).unwrap_or_default());
        let (servers, is_own) = (&self.worker.servers, write.tool == "save_document");
        let key = servers.idempotency_key(&write.tool);
        if let Some(key) = key {
            arguments[key] = format!("{}-{}", run.start.id, write.handle).into();
        }
        let may_repeat = is_own || key.is_some();
        let mut doubt =
            (write.status == WriteStatus::Committing).then(|| "its worker died while sending it".to_owned());
        for _ in 0..MAX_SENDS {
            if doubt.is_some() && !may_repeat {
                break;
            }
            // Starting a server takes a while, and a crash meanwhile should leave no doubt.
            let connection = match if is_own { None } else { Some(servers.connect(&write.tool).await) }.transpose() {
                Ok(connection) => connection,
                Err(_) if doubt.is_some() => break,
                Err(cause) => return Ok((WriteStatus::Failed, cause)),
            };
            self.record(Event::WriteMoved {
                handle: write.handle.clone(),
                status: WriteStatus::Committing,
                result: None,
            })
            .await?;
            let sent = match connection {
                Some(connection) => connection.call(&write.tool, &arguments).await,
                None => self.save_document(&arguments).await,
            };
            match sent {
                Sent::Done(result) => return Ok((WriteStatus::Done, result)),
                Sent::Failed(cause) if doubt.is_none() => return Ok((WriteStatus::Failed, cause)),
                Sent::Failed(cause) | Sent::Unknown(cause) => doubt = Some(cause),
            }
        }
        Ok((WriteStatus::Unknown, format!("{}; look in the tool whether it happened", doubt.unwrap_or_default())))
    }
}
