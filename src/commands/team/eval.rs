//! `ibid team eval`: the same contracts for one agent and for the team.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use ibid_language::fold;
use ibid_team::{Contract, RunRequest, RunView, State, shorten};
use serde::{Deserialize, Serialize};

use super::start::{prefixes, read_yaml, request_for};
use super::{Budget, follow, results, route};
use crate::client::{Client, Needs, with_client};
use crate::commands::scope::Scope;
use crate::output::{Exit, Output, Usage, note};
use crate::settings::Settings;

#[derive(Args)]
pub struct Eval {
    /// A team's name, or the path of its folder
    team: String,
    /// A YAML list; each item has a `brief` or a `contract`, and `expect`, the phrases that its results must hold
    contracts: PathBuf,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    brief: Option<String>,
    contract: Option<Contract>,
    expect: Vec<String>,
}

#[derive(Serialize)]
struct Comparison {
    agent: Tally,
    team: Tally,
}

#[derive(Default, Serialize)]
struct Tally {
    contracts: usize,
    completed: usize,
    expected: usize,
    omissions: usize,
    seconds: f64,
    tokens: u64,
    runs: Vec<Trial>,
}

#[derive(Serialize)]
struct Trial {
    id: String,
    outcome: String,
    state: State,
    omitted: Vec<String>,
}

impl Eval {
    pub(super) async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let cases: Vec<Case> = read_yaml(&self.contracts)?;
        if cases.is_empty() || cases.iter().any(|case| case.brief.is_some() == case.contract.is_some()) {
            return Err(Usage(format!(
                "{} must list items that each have a `brief` or a `contract`",
                self.contracts.display()
            ))
            .into());
        }
        let request = RunRequest { budget: self.budget.into(), unattended: true, ..request_for(&self.team)? };
        let comparison = with_client(settings, Needs::Everything, async |client| {
            let request = RunRequest { within: prefixes(&self.scope, client).await?, ..request };
            let mut comparison = Comparison { agent: Tally::default(), team: Tally::default() };
            for (number, case) in (1..).zip(&cases) {
                note(&format!("Contract {number} of {}", cases.len()));
                comparison.agent.add(client, case, RunRequest { solo: true, ..request.clone() }).await?;
                comparison.team.add(client, case, request.clone()).await?;
            }
            Ok(comparison)
        })
        .await?;
        output.show(&comparison, table).map(|()| Exit::Done)
    }
}

impl Tally {
    async fn add(&mut self, client: &Client, case: &Case, request: RunRequest) -> anyhow::Result<()> {
        let (request, began) =
            (RunRequest { brief: case.brief.clone(), contract: case.contract.clone(), ..request }, Instant::now());
        let run = follow::watch(client, client.post("/v1/runs", &request).await?, false).await?;
        self.seconds += began.elapsed().as_secs_f64();
        // An unattended run waits only for its writes to be approved, and a trial must change nothing.
        if run.summary.state == State::Waiting {
            client.post::<RunView>(&route(&run.summary.id, "/cancel"), &()).await?;
        }
        let mut text = String::new();
        for file in &run.results {
            text += &plain(&String::from_utf8_lossy(&results::fetch(client, &run, &file.name).await?));
        }
        let omitted: Vec<String> =
            case.expect.iter().filter(|phrase| !text.contains(&plain(phrase))).cloned().collect();
        let is_complete = matches!(run.summary.state, State::Done | State::Waiting)
            && run.unfinished.iter().all(|line| !line.starts_with("Task"));
        self.contracts += 1;
        self.completed += usize::from(is_complete);
        self.expected += case.expect.len();
        self.omissions += omitted.len();
        self.tokens += run.tokens;
        self.runs.push(Trial { id: run.summary.id, outcome: run.summary.outcome, state: run.summary.state, omitted });
        Ok(())
    }
}

fn plain(text: &str) -> String {
    fold(text).to_lowercase().split_whitespace().collect()
}

fn table(comparison: &Comparison) -> String {
    let sides = [("one agent", &comparison.agent), ("team", &comparison.team)];
    let mut lines =
        vec![format!("{:<10} {:>10} {:>10} {:>9} {:>10}", "", "completed", "omissions", "seconds", "tokens")];
    for (name, tally) in sides {
        let (completed, omissions) =
            (format!("{}/{}", tally.completed, tally.contracts), format!("{}/{}", tally.omissions, tally.expected));
        lines.push(format!("{name:<10} {completed:>10} {omissions:>10} {:>9.1} {:>10}", tally.seconds, tally.tokens));
    }
    for (name, tally) in sides {
        for run in tally.runs.iter().filter(|run| run.state != State::Done || !run.omitted.is_empty()) {
            let outcome = shorten(&run.outcome, 40).replace('\n', " ");
            lines.push(format!("{name}, run {} ({outcome}): {}; omitted {:?}", run.id, run.state.words(), run.omitted));
        }
    }
    lines.join("\n")
}
