//! `ibid gaps`

use clap::Args;
use ibid_gateway::insights::{Gap, GapList};

use crate::client::{Needs, with_client};
use crate::output::{Exit, Output, note};
use crate::settings::Settings;

#[derive(Args)]
pub struct Gaps {
    /// How many days to look back
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=366))]
    days: u32,
    /// The most gaps to list
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

impl Gaps {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let (days, limit) = (self.days.to_string(), self.limit.to_string());
        let query = [("days", days.as_str()), ("limit", limit.as_str())];
        let list: GapList =
            with_client(settings, Needs::Catalog, async |client| client.get("/v1/gaps", &query).await).await?;
        output.show(&list, |list| list.gaps.iter().map(describe).collect::<Vec<_>>().join("\n\n"))?;
        if list.total == 0 {
            note("No gaps: no recent question is unanswered or voted down.");
        } else if list.total > list.gaps.len() {
            note(&format!("These are {} of {}; `--limit` lists more.", list.gaps.len(), list.total));
        }
        Ok(Exit::Done)
    }
}

fn describe(gap: &Gap) -> String {
    let one_line = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut questions = gap.questions.iter().map(one_line);
    let mut lines = vec![questions.next().unwrap_or_default()];
    lines.push(format!("  {} unanswered, {} voted down", gap.unanswered, gap.voted_down));
    lines.extend(questions.map(|question| format!("  also:    {question}")));
    lines.extend(gap.comments.iter().map(|comment| format!("  comment: {}", one_line(comment))));
    lines.extend(gap.documents.iter().map(|name| format!("  closest: {name}")));
    lines.join("\n")
}
