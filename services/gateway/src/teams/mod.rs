//! Teams and their runs. The gateway only writes people's decisions into the ledger, and reads views out of it.

mod routes;

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use ibid_actor::Post;
use ibid_bus::Bus;
use ibid_proto::{Caller, Failure, FailureKind, Right, Role, now_millis};
use ibid_team::{Event, Files, Ledger, Run, RunRequest, RunView, SUPERVISOR, Settings, Team};
use ibid_team::{may_read, nudge, read_folder, shipped, shorten};

use crate::Gateway;
pub(crate) use routes::routes;

pub(crate) struct Teams {
    settings: Settings,
    ledger: Ledger,
    post: Post,
}

fn not_found(message: String) -> Failure {
    Failure::new(FailureKind::NotFound, "not_found", message)
}

impl Teams {
    pub(crate) async fn open(settings: &Settings, bus: &Bus, post: Post) -> Result<Self, Failure> {
        let teams = Self { settings: settings.clone(), ledger: Ledger::open(bus).await?, post };
        // A folder that cannot be read should stop the start, not surprise the first user.
        teams.folders().await?;
        Ok(teams)
    }

    /// The shipped teams and the operator's, which are read anew each time and replace a shipped one of their name.
    async fn folders(&self) -> Result<BTreeMap<String, Files>, Failure> {
        let Some(root) = self.settings.dir.clone() else { return Ok(shipped()) };
        let read = move || {
            let mut teams = shipped();
            for entry in std::fs::read_dir(root)? {
                let (name, folder) = entry.map(|entry| (entry.file_name(), entry.path()))?;
                if folder.join("team.yaml").is_file() {
                    teams.insert(name.to_string_lossy().into_owned(), read_folder(&folder)?);
                }
            }
            Ok(teams)
        };
        let teams: std::io::Result<_> = tokio::task::spawn_blocking(read).await.map_err(Failure::internal)?;
        teams.map_err(|error| {
            Failure::internal(format!("the folder in the setting `teams.dir` cannot be read: {error}"))
        })
    }

    async fn folder(&self, name: &str) -> Result<Files, Failure> {
        let mut folders = self.folders().await?;
        folders.remove(name).ok_or_else(|| {
            let names = folders.into_keys().collect::<Vec<_>>().join(", ");
            not_found(format!("there is no team `{}`; use one of {names}", shorten(name, 60)))
        })
    }

    /// The run is in the ledger and on the board, so a supervisor finds it even if this message is lost.
    async fn wake(&self, run: &Run) {
        if let Err(failure) = nudge(&self.post, Role::Gateway, run, None).await {
            tracing::warn!(%failure, "the supervisor will find the run by itself");
        }
    }
}

impl Gateway {
    async fn start_run(&self, caller: &Caller, mut request: RunRequest) -> Result<RunView, Failure> {
        let files = match request.files.take() {
            Some(files) => self.demand(caller, Right::Write, "run.start", "a team of one's own").map(|()| files)?,
            None => self.teams.folder(&request.team).await?,
        };
        let input =
            request.input.take().map(|file| BASE64_STANDARD.decode(file.base64).map(|bytes| (file.name, bytes.into())));
        let input = input
            .transpose()
            .map_err(|error| Failure::invalid("invalid_input", format!("`input.base64` is not Base64: {error}")))?;
        let (start, inputs) = request.admit(Team::read(files)?, input, caller, self.teams.settings.max_tokens)?;
        let run = self.in_time(self.teams.ledger.start(start, inputs)).await?;
        self.audit.record(caller, "run.start", &run.start.id).await;
        self.teams.wake(&run).await;
        Ok(run.view(now_millis()))
    }

    /// A run holds text from the documents that it read, so it closes to a caller who may no longer read one of them.
    async fn run(&self, caller: &Caller, id: &str) -> Result<Arc<Run>, Failure> {
        let run = self.in_time(self.teams.ledger.read_as(caller, id)).await?;
        self.in_time(self.catalog.catch_up()).await?;
        // A document that has since taken a deleted one's name says nothing of who may read the old text.
        let is_closed = |(name, used): (&String, &i64)| {
            self.catalog.get(name).is_some_and(|record| !caller.may_read(&record.readers) || record.created > *used)
        };
        if !caller.has(Right::Admin) && run.documents.iter().any(is_closed) {
            let message = "this run used a document that you may no longer read; start another, or ask an admin";
            return Err(Failure::new(FailureKind::Forbidden, "withheld", message));
        }
        Ok(run)
    }

    /// Appends a person's decision, and tells the supervisor.
    async fn steer(
        &self,
        caller: &Caller,
        action: &str,
        id: &str,
        decide: impl FnMut(&Run) -> Result<Vec<Event>, Failure>,
    ) -> Result<RunView, Failure> {
        let ledger = &self.teams.ledger;
        self.run(caller, id).await?;
        let run = self.in_time(ledger.update(id, decide)).await?;
        self.audit.record(caller, action, id).await;
        match run.ended {
            Some(_) => self.in_time(ledger.retire(&run)).await?,
            None => self.in_time(ledger.board.enter(&run)).await?,
        }
        self.teams.wake(&run).await;
        Ok(run.view(now_millis()))
    }

    async fn run_file(&self, caller: &Caller, id: &str, name: &str) -> Result<Bytes, Failure> {
        let run = self.run(caller, id).await?;
        let file = run.artefact(name).filter(|_| may_read(SUPERVISOR, name));
        let file =
            file.ok_or_else(|| not_found("the run has no such file; its `results` and its log list them".to_owned()))?;
        self.in_time(self.teams.ledger.load(&file.blob)).await
    }
}
