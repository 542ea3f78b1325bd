//! One module a command.

pub mod add;
pub mod ask;
pub mod chat;
pub mod documents;
pub mod eval;
mod mcp;
mod reply;
pub mod scope;
pub mod serve;

use crate::cli::Command;
use crate::output::{Exit, Output};
use crate::settings::Settings;

pub async fn run(command: Command, settings: Settings, output: Output) -> anyhow::Result<Exit> {
    match command {
        Command::Ask(ask) => ask.run(settings, output).await,
        Command::Chat(chat) => chat.run(settings, output).await,
        Command::Add(add) => add.run(settings, output).await,
        Command::Ls(ls) => ls.run(settings, output).await,
        Command::Show(show) => show.run(settings, output).await,
        Command::Rm(rm) => rm.run(settings, output).await,
        Command::Eval(eval) => eval.run(settings, output).await,
        Command::Mcp => mcp::run(settings).await,
        Command::Serve(serve) => serve.run(settings).await,
        Command::ParseWorker => anyhow::bail!("the parser's child process starts before settings are read"),
    }
}
