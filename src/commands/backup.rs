//! `ibid backup` and `ibid restore`. Both go straight to the store, since no one role may read all of it.

use std::fs::File;
use std::io::{BufReader, BufWriter, IsTerminal, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use ibid_backup::{Archive, Manifest};

use crate::data_dir::DataDir;
use crate::node::open_bus;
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
            bail!("{} holds nothing to back up; check `--data-dir`, or give `--nats`", data.path().display());
        }
        let bus = open_bus(&settings, &data).await?;
        let manifest = if to_stdout {
            let manifest = ibid_backup::save(&bus, BufWriter::new(std::io::stdout())).await?;
            note(&format!("Backed up {}.", contents(&manifest)));
            manifest
        } else {
            let manifest = save_to(&bus, &self.file).await?;
            output
                .show(&manifest, |manifest| format!("Backed up {} to {}.", contents(manifest), self.file.display()))?;
            manifest
        };
        for name in &manifest.damaged {
            note(&format!("error: a stored part of `{name}` was missing; delete the document and add it again"));
        }
        Ok(if manifest.damaged.is_empty() { Exit::Done } else { Exit::Failed })
    }
}

/// An earlier backup at that path stays until the new one is whole and on disk. Only its owner can read the file.
async fn save_to(bus: &ibid_bus::Bus, path: &Path) -> anyhow::Result<Manifest> {
    let cannot = || format!("cannot write {}", path.display());
    if path.exists() && !(path.is_file() && Archive::open(File::open(path).with_context(cannot)?).is_ok()) {
        bail!("{} exists and is not an ibid backup; choose another name", path.display());
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial = tempfile::Builder::new().prefix(".ibid-backup-").tempfile_in(folder).with_context(cannot)?;
    let manifest = ibid_backup::save(bus, BufWriter::new(partial.as_file())).await?;
    partial.as_file().sync_all().with_context(cannot)?;
    partial.persist(path).with_context(cannot)?;
    Ok(manifest)
}

impl Restore {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let file = open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let mut archive = Archive::open(BufReader::new(file))?;
        if self.check {
            archive.verify()?;
            output.show(&archive.manifest, |manifest| format!("The backup is whole: {}.", contents(manifest)))?;
            return Ok(Exit::Done);
        }
        let settings = with_store(settings, self.nats)?;
        let data = DataDir::open(&settings.data_dir)?;
        // A process that has the database open would not hear of the new records. Roles on NATS do.
        let held = || format!("another ibid holds {}; end it, or use another `--data-dir`", data.path().display());
        let _hold = if settings.nats.is_none() { Some(data.try_hold()?.with_context(held)?) } else { None };
        ibid_backup::restore(&open_bus(&settings, &data).await?, &mut archive).await?;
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
