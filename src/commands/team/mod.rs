//! `ibid team`

mod eval;
mod folders;
mod follow;
mod results;
mod start;
mod steer;

use clap::{Args, Subcommand};
use ibid_team::BudgetChange;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::output::{Exit, Output};
use crate::settings::Settings;

#[derive(Args)]
pub struct Team {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the teams
    List,
    /// Copy a team into a folder, to edit
    Init(folders::Init),
    /// Check a team's folder
    Check(folders::Check),
    /// Start a team on a job, and watch its tasks
    Run(start::Run),
    /// Show a run's tasks, or list the runs
    Status(steer::Status),
    /// Approve or refuse a run's staged writes
    Approve(steer::Approve),
    /// Answer a run's question
    Reply(steer::Reply),
    /// Go on with a run that was interrupted or is over budget
    Resume(steer::Resume),
    /// End a run for good
    Cancel(steer::Cancel),
    /// Print what a run did, what is unfinished and what it cost
    Report(steer::Report),
    /// Give the same contracts to one agent and to the team, and compare them
    Eval(eval::Eval),
}

/// In place of the team's own budget.
#[derive(Args, Clone, Copy)]
struct Budget {
    /// Spend at most this many tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Make at most this many tool calls
    #[arg(long, value_name = "N")]
    max_tool_calls: Option<u64>,
    /// Have at most this many tasks
    #[arg(long, value_name = "N")]
    max_tasks: Option<u64>,
    /// Work for at most this long
    #[arg(long, value_name = "N")]
    max_seconds: Option<u64>,
}

impl From<Budget> for BudgetChange {
    fn from(budget: Budget) -> Self {
        Self {
            tokens: budget.max_tokens,
            tool_calls: budget.max_tool_calls,
            tasks: budget.max_tasks,
            seconds: budget.max_seconds,
        }
    }
}

impl Team {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        match self.command {
            Command::List => folders::list(settings, output).await,
            Command::Init(init) => init.run(settings, output).await,
            Command::Check(check) => check.run(output),
            Command::Run(run) => run.run(settings, output).await,
            Command::Status(status) => status.run(settings, output).await,
            Command::Approve(approve) => approve.run(settings, output).await,
            Command::Reply(reply) => reply.run(settings, output).await,
            Command::Resume(resume) => resume.run(settings, output).await,
            Command::Cancel(cancel) => cancel.run(settings, output).await,
            Command::Report(report) => report.run(settings, output).await,
            Command::Eval(eval) => eval.run(settings, output).await,
        }
    }
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// The route of a run, followed by `rest`.
fn route(run: &str, rest: &str) -> String {
    format!("/v1/runs/{}{rest}", encoded(run))
}
