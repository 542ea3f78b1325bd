//! Keeping readers with a file or a folder that was renamed, moved, or added again under a second name.
//!
//! A file is recognised by its bytes or, if it was edited in place as well, by its id.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use ibid_catalog::{WHOLE_STORE, folders_above, is_folder, is_narrower, readers_in_words, same_readers};
use ibid_gateway::{EffectiveReaders, KnownFile, Origins, OriginsRequest, SoughtFile};

use super::file::{Found, Identity};
use super::spelling::on_disk;
use super::survey::Survey;
use crate::client::Client;
use crate::output::note;

/// What an upload needs in order to show the file to nobody new.
#[derive(Default)]
pub(super) struct Moves {
    /// By name, the readers that a file brings along.
    pub(super) readers: HashMap<String, Vec<String>>,
    /// The files that were stored for readers whom the caller is not among.
    pub(super) hidden: HashSet<String>,
}

/// The documents that the changed files may have been.
struct Past<'a> {
    by_name: HashMap<&'a str, &'a KnownFile>,
    /// By hash and by file id, the latest document whose file has left its place.
    left: HashMap<&'a str, &'a KnownFile>,
    /// By origin, the documents in use.
    by_origin: HashMap<&'a str, Vec<&'a KnownFile>>,
}

/// Who may read the folders that files go to.
struct Places<'a> {
    client: &'a Client,
    known: HashMap<String, EffectiveReaders>,
}

impl Moves {
    /// Gives renamed folders their rules at once, before any of their files is uploaded. With `has_own_rule`, the user
    /// has just said who reads the source.
    pub(super) async fn follow(
        client: &Client,
        survey: &Survey<'_>,
        changed: &[(&Found, Identity)],
        has_own_rule: bool,
    ) -> anyhow::Result<Self> {
        let origins = look_up(client, &survey.source.origin, changed).await?;
        let past = Past::new(&origins.documents, changed);
        let moved = changed.iter().filter_map(|(file, identity)| Some((*file, past.of(file, identity)?)));
        let moved: Vec<(&Found, &KnownFile)> = moved.collect();

        let mut places = Places { client, known: HashMap::new() };
        let mut settled: HashSet<&str> = survey.documents.keys().flat_map(|name| folders_above(name)).collect();
        let scope = survey.source.scope();
        settled.extend(has_own_rule.then_some(scope));
        for &(file, earlier) in &moved {
            // Outer folders come first, and where two rules come to one folder, the nearer holds.
            let rules = earlier.rules.iter().enumerate().rev();
            let rules: BTreeMap<&str, usize> = rules
                .filter_map(|(index, rule)| Some((counterpart(&rule.folder, earlier, file, scope)?, index)))
                .collect();
            for (folder, index) in rules.into_iter().filter(|(folder, _)| settled.insert(folder)) {
                let (rule, there) = (&earlier.rules[index], places.of(folder).await?);
                let above = earlier.rules.get(index + 1).map_or(&[][..], |above| &above.readers);
                if there.readers_from.as_deref() != Some(folder) && keeps(&rule.readers, above, &there.readers) {
                    client.set_rule(folder, &rule.readers).await?;
                    places.known.clear();
                    note(&format!("`{folder}` has the readers of `{}`, where its files were before.", rule.folder));
                }
            }
        }

        let mut moves = Self { hidden: origins.hidden.iter().cloned().collect(), ..Self::default() };
        for (file, earlier) in moved {
            let folder = places.of(folders_above(&file.name).next().unwrap_or(WHOLE_STORE)).await?.readers;
            let here = past.by_name.get(file.name.as_str()).copied();
            match brought_along(file, earlier, here, &folder, has_own_rule) {
                Some(readers) => _ = moves.readers.insert(file.name.clone(), readers),
                None if here.is_none_or(|here| here.deleted) && !is_narrower(&folder, &earlier.readers) => {
                    let (name, readers) = (&file.name, readers_in_words(&folder));
                    note(&format!(
                        "warning: {name} was {}, and now has its new folder's readers: {readers}",
                        earlier.name
                    ));
                }
                None => {}
            }
        }
        Ok(moves)
    }
}

async fn look_up(client: &Client, root: &str, changed: &[(&Found, Identity)]) -> anyhow::Result<Origins> {
    let (mut all, mut listed) = (Origins::default(), HashSet::new());
    for batch in changed.chunks(OriginsRequest::MAX_FILES) {
        let sought = |(file, identity): &(&Found, Identity)| {
            let Identity { sha256, file_id } = identity.clone();
            SoughtFile { name: file.name.clone(), sha256, file_id }
        };
        let request = OriginsRequest { root: root.to_owned(), files: batch.iter().map(sought).collect() };
        let found: Origins = client.post("/v1/origins", &request).await?;
        all.documents.extend(found.documents.into_iter().filter(|known| listed.insert(known.name.clone())));
        all.hidden.extend(found.hidden);
    }
    Ok(all)
}

impl<'a> Past<'a> {
    fn new(documents: &'a [KnownFile], changed: &[(&Found, Identity)]) -> Self {
        let now_at: HashMap<&str, &Identity> = changed.iter().map(|(file, now)| (file.origin.as_str(), now)).collect();
        let has_left = |known: &KnownFile| match now_at.get(known.origin.as_str()) {
            _ if known.deleted => true,
            Some(now) => now.sha256 != known.sha256,
            None => !known.origin.is_empty() && on_disk(Path::new(&known.origin)).is_none(),
        };
        let mut past = Self { by_name: HashMap::new(), left: HashMap::new(), by_origin: HashMap::new() };
        for known in documents {
            past.by_name.insert(&known.name, known);
            if has_left(known) {
                for mark in [&known.sha256, &known.file_id].into_iter().filter(|mark| !mark.is_empty()) {
                    past.left.entry(mark).or_insert(known);
                }
            }
            if !known.deleted {
                past.by_origin.entry(&known.origin).or_default().push(known);
            }
        }
        past
    }

    /// The document of another name that the file was, or still is.
    fn of(&self, file: &Found, now: &Identity) -> Option<&'a KnownFile> {
        let here = self.by_name.get(file.name.as_str());
        if here.is_some_and(|here| !here.deleted && here.sha256 == now.sha256) {
            return None;
        }
        let same_file = self.by_origin.get(file.origin.as_str()).filter(|_| here.is_none_or(|here| here.deleted));
        let same_file =
            same_file.and_then(|all| all.iter().min_by_key(|known| (known.readers.is_empty(), known.readers.len())));
        let [by_bytes, by_id] = [&now.sha256, &now.file_id].map(|mark| self.left.get(mark.as_str()));
        // Many files can have the same bytes, so one that has the id as well comes first.
        let by_both = by_id.filter(|known| known.sha256 == now.sha256);
        let by_bytes_here = here.filter(|here| here.sha256 == now.sha256 && by_bytes.is_none_or(|other| other.deleted));
        same_file.or(by_both).or(by_bytes_here).or(by_bytes).or(by_id).copied().filter(|known| known.name != file.name)
    }
}

impl Places<'_> {
    async fn of(&mut self, folder: &str) -> anyhow::Result<EffectiveReaders> {
        if !self.known.contains_key(folder) {
            self.known.insert(folder.to_owned(), self.client.readers(folder).await?);
        }
        Ok(self.known[folder].clone())
    }
}

/// The folder within `scope` that takes the place of `folder` above `earlier`, if that one was renamed or is being added
/// a second time. A file that has only left it has none.
fn counterpart<'a>(folder: &str, earlier: &KnownFile, file: &'a Found, scope: &'a str) -> Option<&'a str> {
    let within = earlier.name.strip_prefix(folder)?;
    let depth = within.matches('/').count();
    let new = folders_above(&file.name).nth(depth).filter(|&new| new != WHOLE_STORE && new.starts_with(scope));
    if earlier.origin == file.origin {
        return new.or(is_folder(scope).then_some(scope));
    }
    let old_on_disk = on_disk(Path::new(&earlier.origin).ancestors().nth(depth + 1)?);
    let has_files = old_on_disk.is_some_and(|old| old.read_dir().is_ok_and(|mut entries| entries.next().is_some()));
    new.filter(|new| !has_files && Path::new(&file.name[new.len()..]).parent() == Path::new(within).parent())
}

/// Whether readers go along to a new place. Moving something into a more restricted folder restricts it.
fn keeps(own: &[String], above_before: &[String], above_now: &[String]) -> bool {
    same_readers(above_now, above_before) || !is_narrower(above_now, own) || is_narrower(own, above_now)
}

/// The readers that the upload of a file must name, given what it was before and what has its new name now.
fn brought_along(
    file: &Found,
    earlier: &KnownFile,
    here: Option<&KnownFile>,
    folder: &[String],
    has_own_rule: bool,
) -> Option<Vec<String>> {
    let above = earlier.rules.first().map_or(&[][..], |rule| &rule.readers);
    let is_second_name = earlier.origin == file.origin && !earlier.deleted && !has_own_rule;
    let own = match earlier.has_own {
        true => keeps(&earlier.readers, above, folder),
        false => is_second_name && !is_narrower(folder, &earlier.readers),
    };
    let own = own.then(|| earlier.readers.clone());
    let Some(here) = here.filter(|here| here.has_own || !here.deleted) else { return own };
    // It takes another file's name, whose readers stay if they show it to nobody new. Old bytes that return in an edit
    // must not open the document either.
    let wanted = own.unwrap_or_else(|| folder.to_vec());
    let stays = match here.deleted {
        true => same_readers(&here.readers, &wanted),
        false => is_narrower(&here.readers, &wanted) || (earlier.deleted && !is_narrower(&wanted, &here.readers)),
    };
    (!stays).then_some(wanted)
}
