//! Putting an archive on disk, so that no interruption leaves a copy behind and no worse backup replaces a better one.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use ibid_backup::{Archive, Manifest};
use ibid_bus::Bus;
use tempfile::{Builder, TempPath};

/// A file gets such a name, with random characters after it, on its way to the archive's.
const PARTIAL: &str = ".ibid-backup-";
const RANDOM_CHARACTERS: usize = 6;

/// Says what was saved and where, which is beside `path` if that holds a backup and this one lacks damaged parts.
pub(super) async fn save_to(bus: &Bus, path: &Path) -> anyhow::Result<(Manifest, PathBuf)> {
    let cannot = || format!("cannot write {}", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    remove_leftovers(folder);
    let mut earlier = backup_at(path)?;

    // It has no name, so the system frees it however this process ends.
    let file = tempfile::tempfile_in(folder).with_context(cannot)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap_or_else(|error| {
        tracing::warn!(%error, "this file system cannot keep other users from reading the archive");
    });
    let manifest = ibid_backup::save(bus, BufWriter::new(&file)).await?;

    let mut target = path.to_owned();
    let has_more = earlier.as_mut().map(|earlier| has_more(earlier, &file)).transpose()?.unwrap_or(false);
    match earlier {
        Some(_) if has_more => bail!(
            "{} holds documents or keys that this store has never had, so it was kept. If the store was lost, run \
             `ibid restore` with it; otherwise choose another name",
            path.display()
        ),
        Some(earlier) if manifest.documents == 0 && earlier.manifest.documents > 0 => {
            bail!("this store has no documents now, so {} was kept; delete it, or choose another name", path.display())
        }
        Some(_) if !manifest.is_complete() => {
            target.add_extension("incomplete");
            backup_at(&target)?;
        }
        _ => {}
    }
    give_name(file, folder, &target).with_context(cannot)?;
    Ok((manifest, target))
}

/// Fails if something else is there.
fn backup_at(path: &Path) -> anyhow::Result<Option<Archive<File>>> {
    if !path.exists() {
        return Ok(None);
    }
    let file = path.is_file().then(|| File::open(path)).transpose();
    match file.with_context(|| format!("cannot read {}", path.display()))?.map(Archive::open) {
        Some(Ok(archive)) => Ok(Some(archive)),
        _ => bail!("{} exists and is not an ibid backup; choose another name", path.display()),
    }
}

/// A deleted document and a revoked key keep their records. So a store that lacks one is not a later state of the same.
fn has_more(earlier: &mut Archive<File>, later: &File) -> anyhow::Result<bool> {
    let mut later = Archive::open(later)?;
    for bucket in [ibid_catalog::BUCKET, ibid_keys::BUCKET] {
        if !earlier.keys(bucket)?.is_subset(&later.keys(bucket)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn give_name(mut file: File, folder: &Path, path: &Path) -> std::io::Result<()> {
    let mut names = Builder::new();
    names.prefix(PARTIAL).rand_bytes(RANDOM_CHARACTERS);
    file.sync_all()?;
    // The lock tells a file that is being written from a leftover. A file system without locks shows no leftovers.
    let _ = file.try_lock();
    let (_locked, name): (File, TempPath) = match names.make_in(folder, |name| link(&file, name)) {
        Ok(linked) => (file, linked.into_temp_path()),
        Err(_) => {
            let (mut copy, name) = names.tempfile_in(folder)?.into_parts();
            let _ = copy.try_lock();
            file.rewind()?;
            std::io::copy(&mut file, &mut copy)?;
            copy.sync_all()?;
            (copy, name)
        }
    };
    name.persist(path)?;
    // Not every system can open a folder or sync it, and the archive is in place by now.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> std::io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Removes what interrupted backups have left. One that cannot be removed is another user's.
fn remove_leftovers(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(PARTIAL));
        if random.is_some_and(|random| random.len() == RANDOM_CHARACTERS)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
