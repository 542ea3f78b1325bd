//! `ibid ask`

use clap::Args;
use ibid_proto::{AskRequest, Status};

use super::reply::readable;
use super::scope::Scope;
use crate::client::{Client, Needs, with_client};
use crate::output::{Exit, Output, Usage, note};
use crate::settings::Settings;

#[derive(Args)]
pub struct Ask {
    /// A question, or an order such as "list the documents"
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    /// Continue this conversation, or start one with this id
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

impl Ask {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let text = self.text.join(" ");
        if text.trim().is_empty() {
            return Err(Usage("the question is empty; try `ibid ask \"How much leave do I get?\"`".to_owned()).into());
        }
        with_client(settings, Needs::Everything, async |client| {
            let request =
                AskRequest { text, conversation: self.conversation, ..self.scope.prepare(client, false).await? };
            let reply = client.ask(&request).await?;
            output.show(&reply, readable)?;
            Ok(match reply.status() {
                Status::Answered | Status::Done => Exit::Done,
                Status::Blocked => Exit::NoAnswer,
                Status::NoAnswer => {
                    explain_an_empty_scope(client, &request).await?;
                    Exit::NoAnswer
                }
                Status::NeedsConfirmation => {
                    note(&format!("To confirm: ibid ask yes --conversation {:?}", reply.conversation));
                    Exit::Waiting
                }
            })
        })
        .await
    }
}

async fn explain_an_empty_scope(client: &Client, request: &AskRequest) -> anyhow::Result<()> {
    if client.page(request.within(), "", 1).await?.total == 0 {
        note(&match request.within() {
            "" => "There are no documents yet. Add some with `ibid add PATH`, or ask with `--docs PATH`.".to_owned(),
            within => format!("No document's name begins with `{within}`. `ibid ls` lists the names."),
        });
    }
    Ok(())
}
