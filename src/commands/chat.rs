//! `ibid chat`

use std::io::{IsTerminal, Write};

use clap::Args;
use ibid_proto::AskRequest;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::reply::readable;
use super::scope::Scope;
use crate::client::{Needs, with_client};
use crate::output::{Exit, Output, note};
use crate::settings::Settings;

#[derive(Args)]
pub struct Chat {
    #[command(flatten)]
    scope: Scope,
    /// Continue this conversation, or start one with this id
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

impl Chat {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        with_client(settings, Needs::Everything, async |client| {
            let id = self.conversation.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
            let mut request = AskRequest { conversation: Some(id.clone()), ..self.scope.prepare(client, false).await? };
            let interactive = std::io::stdin().is_terminal();
            if interactive {
                note(&format!("Ask in English or Chinese. Ctrl-D or `exit` ends; `--conversation {id}` resumes."));
            }
            let (mut lines, mut exit) = (BufReader::new(tokio::io::stdin()).split(b'\n'), Exit::Done);
            loop {
                if interactive {
                    write!(std::io::stderr(), "\n> ")?;
                }
                let Some(line) = lines.next_segment().await? else { return Ok(exit) };
                request.text = String::from_utf8_lossy(&line).trim().to_owned();
                match request.text.as_str() {
                    "" => {}
                    "exit" | "quit" | "退出" => return Ok(exit),
                    _ => match client.ask(&request).await {
                        Ok(reply) => output.show(&reply, readable)?,
                        Err(error) => exit = output.error(&error),
                    },
                }
            }
        })
        .await
    }
}
