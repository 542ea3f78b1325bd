//! `ibid team list`, `init` and `check`

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use ibid_team::{Team, TeamFolder, TeamList, check_path, read_folder};

use super::encoded;
use crate::client::{Needs, with_client};
use crate::output::{Exit, Output, Usage};
use crate::settings::Settings;

#[derive(Args)]
pub struct Init {
    /// The team to start from
    team: String,
    /// Where to put it [default: my-TEAM]
    folder: Option<PathBuf>,
}

#[derive(Args)]
pub struct Check {
    /// The folder that holds team.yaml
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub(super) async fn list(settings: Settings, output: Output) -> anyhow::Result<Exit> {
    let list: TeamList =
        with_client(settings, Needs::Catalog, async |client| client.get("/v1/teams", &[]).await).await?;
    output.show(&list, |list| {
        let teams = list.teams.iter().map(|team| {
            let llm = if team.needs_llm { "Needs an LLM" } else { "Needs no LLM" };
            format!(
                "{}\n  {}\n  Takes a {}. {llm}. Roles: {}.",
                team.name,
                team.description,
                team.input,
                team.roles.join(", ")
            )
        });
        teams.collect::<Vec<_>>().join("\n")
    })?;
    Ok(Exit::Done)
}

impl Init {
    pub(super) async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let folder = self.folder.unwrap_or_else(|| format!("my-{}", self.team).into());
        if std::fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
            bail!("{} is not empty; name a new folder", folder.display());
        }
        let route = format!("/v1/teams/{}", encoded(&self.team));
        let team: TeamFolder =
            with_client(settings, Needs::Catalog, async |client| client.get(&route, &[]).await).await?;
        for (path, text) in &team.files {
            check_path(path).map_err(anyhow::Error::msg)?;
            super::results::write(&folder.join(path), text.as_bytes())?;
        }
        let shown = Path::new(".").join(&folder);
        output.show(&team, |_| {
            format!("Wrote {0}. Edit it, then: ibid team check {0}; ibid team run {0}", shown.display())
        })?;
        Ok(Exit::Done)
    }
}

impl Check {
    pub(super) fn run(self, output: Output) -> anyhow::Result<Exit> {
        // The command was called rightly, so a faulty team is a failure and no usage error.
        let team = read(&self.folder).map_err(|error| anyhow::anyhow!("{error:#}"))?;
        output.show(&team.view(), |team| format!("{} can run. Roles: {}.", team.name, team.roles.join(", ")))?;
        Ok(Exit::Done)
    }
}

pub(super) fn read(folder: &Path) -> anyhow::Result<Team> {
    let files =
        read_folder(folder).map_err(|error| Usage(format!("cannot read the team in {}: {error}", folder.display())))?;
    Team::read(files).with_context(|| folder.display().to_string())
}
