//! `ibid backup` and `ibid restore`. Both go straight to the store, since no one role may read all of it.

mod file;

use std::fs::File;
use std::io::{BufReader, BufWriter, IsTerminal, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use ibid_backup::{Archive, Manifest};

use crate::data_dir::{DataDir, Seen};
use crate::node::{check_database_is_there, open_bus, open_bus_to_restore};
use crate::output::{Exit, Output, Usage, counted, note};
use crate::settings::Settings;

#[derive(Args)]
pub struct Backup {
    /// The archive to write, or `-` for standard output
    file: PathBuf,
    /// Back up the NATS JetStream at this URL, and not the data directory
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
}

#[derive(Args)]
pub struct Restore {
    /// The archive that `ibid backup` wrote, or `-` for standard input
    file: PathBuf,
    /// Restore into the NATS JetStream at this URL, and not the data directory
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// Only check that the archive is whole
    #[arg(long)]
    check: bool,
}

fn with_store(settings: Settings, nats: Option<String>) -> Result<Settings, Usage> {
    let settings = Settings { nats: nats.or(settings.nats), ..settings };
    if settings.url.is_some() && settings.nats.is_none() {
        let remedy = "run it beside the server with `--data-dir`, or give `--nats`, in place of `--url`";
        return Err(Usage(format!("this command works on the store, not through a gateway; {remedy}")));
    }
    Ok(settings)
}

fn contents(manifest: &Manifest) -> String {
    let records = |bucket: &str| manifest.records.get(bucket).copied().unwrap_or(0) as usize;
    let documents = counted(manifest.documents as usize, "document");
    format!(
        "{documents}, {} and {}",
        counted(records("conversations"), "conversation"),
        counted(records("keys"), "key")
    )
}

impl Backup {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let settings = with_store(settings, self.nats)?;
        let to_stdout = self.file == Path::new("-");
        if to_stdout && (output.json || std::io::stdout().is_terminal()) {
            bail!(Usage("the archive needs standard output to itself; redirect it, with no `--json`".to_owned()));
        }
        let data = DataDir::open(&settings.data_dir)?;
        if settings.nats.is_none() && !data.database().exists() {
            check_database_is_there(&data)?;
            bail!("{} holds nothing to back up; check `--data-dir`, or give `--nats`", data.path().display());
        }
        let bus = open_bus(&settings, &data).await?;
        let had_keys = settings.nats.is_some() && data.has_seen(Seen::KeysInNats);
        if had_keys && bus.bucket(ibid_keys::BUCKET).await?.revision().await? == 0 {
            bail!("NATS has lost its keys, and so probably all else; run `ibid restore`, not a backup");
        }
        let manifest = if to_stdout {
            let manifest = ibid_backup::save(&bus, BufWriter::new(std::io::stdout())).await?;
            note(&format!("Backed up {}.", contents(&manifest)));
            manifest
        } else {
            let (manifest, path) = file::save_to(&bus, &self.file).await?;
            output.show(&manifest, |manifest| format!("Backed up {} to {}.", contents(manifest), path.display()))?;
            if path != self.file {
                note(&format!(
                    "The earlier backup at {} was kept, as it may hold what this one lacks.",
                    self.file.display()
                ));
            }
            manifest
        };
        report_damage(&manifest, "error");
        Ok(if manifest.is_complete() { Exit::Done } else { Exit::Failed })
    }
}

/// Tells the user what the archive lacks, as the store was damaged when it was made.
fn report_damage(manifest: &Manifest, level: &str) {
    for name in &manifest.damaged {
        let remedy = if ibid_catalog::is_folder(name) { "set its readers" } else { "add the file" };
        note(&format!("{level}: `{name}` was damaged in the store, and is not whole in the backup; {remedy} again"));
    }
    for (from, count) in &manifest.left_out {
        note(&format!("{level}: the backup lacks {} of `{from}`", counted(*count as usize, "damaged record")));
    }
}

impl Restore {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let file = open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let mut archive = Archive::open(BufReader::new(file))?;
        // Before the store is opened, so that a bad archive leaves no new, empty database in place of a lost one.
        archive.verify()?;
        report_damage(&archive.manifest, "warning");
        if self.check {
            output.show(&archive.manifest, |manifest| format!("The backup is whole: {}.", contents(manifest)))?;
            return Ok(Exit::Done);
        }
        let settings = with_store(settings, self.nats)?;
        let data = DataDir::open(&settings.data_dir)?;
        // A process that has the database open would not hear of the new records. Roles on NATS do.
        let held = || format!("another ibid holds {}; end it, or use another `--data-dir`", data.path().display());
        let _hold = if settings.nats.is_none() { Some(data.try_hold()?.with_context(held)?) } else { None };
        ibid_backup::restore(&open_bus_to_restore(&settings, &data).await?, &mut archive).await?;
        let made = super::access::time(archive.manifest.created);
        note(&format!("Keys and readers are as they were at {made}. Revoke and restrict again what you have since."));
        output.show(&archive.manifest, |manifest| format!("Restored {}.", contents(manifest))).map(|()| Exit::Done)
    }
}

/// An archive is read from its end, so standard input goes through a temporary file.
fn open(path: &Path) -> std::io::Result<File> {
    if path != Path::new("-") {
        return File::open(path);
    }
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut std::io::stdin(), &mut file)?;
    file.rewind().map(|()| file)
}
