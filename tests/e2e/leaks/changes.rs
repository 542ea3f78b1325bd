//! Random changes, each made both to the [`World`] and to ibid: on disk and by a sync, over HTTP, over gRPC or in words.

use std::collections::{BTreeMap, BTreeSet};

use ibid_proto::ibid_client::IbidClient;
use ibid_proto::{DocumentList, PutDocumentRequest, Wait};
use serde_json::json;

use super::world::{Readers, TOP, World, new_word};
use crate::harness::{ADMIN_KEY, Home, Server, User};

pub struct Changes<'a> {
    home: &'a Home,
    server: &'a Server,
    admin: User<'a>,
    /// The kinds of change that have been made.
    pub made: BTreeSet<&'static str>,
}

fn is_narrower(readers: &Readers, than: &Readers) -> bool {
    than.is_empty() || (!readers.is_empty() && readers.iter().all(|reader| than.contains(reader)))
}

impl<'a> Changes<'a> {
    /// Gives the world's folders rules, and makes its documents.
    pub async fn begin(home: &'a Home, server: &'a Server, world: &mut World) -> Self {
        let mut changes = Self { home, server, admin: server.user(ADMIN_KEY), made: BTreeSet::new() };
        for folder in world.folders.clone() {
            // Or a folder whose last document leaves would look renamed.
            home.write(&format!("{folder}keep.bin"), "");
            let readers = Some(world.some_readers()).filter(|readers| !readers.is_empty());
            changes.set_rule(world, &folder, readers).await;
        }
        for index in 0..world.documents.len() {
            changes.edit(world, index).await;
        }
        changes
    }

    /// Any change to this document or a folder above it. Afterwards, ibid must list the readers that the world has.
    pub async fn make_one(&mut self, world: &mut World, index: usize) {
        let (document, readers) = (world.documents[index].clone(), world.some_readers());
        let files = world.documents.iter().filter(|other| other.is_file && !other.is_deleted).count();
        let kind = match (world.random.u8(..14), document.is_file) {
            (_, true) if document.is_deleted => self.restore(world, index).await,
            (_, false) if document.is_deleted => self.edit(world, index).await,
            (0 | 1, _) => self.set_own(world, index, Some(readers)).await,
            (2, _) => self.set_own(world, index, None).await,
            (3 | 4, _) => self.set_rule(world, &document.folder, Some(readers)).await,
            (5, _) => {
                let folder = world.random.choice([document.folder.as_str(), TOP, "/"]).unwrap();
                let readers = world.random.bool().then_some(readers);
                self.set_rule(world, folder, readers).await
            }
            (6, _) => {
                self.sync(&["--readers", &readers.join(",")]).await;
                world.rules.insert(TOP.to_owned(), readers);
                "sync with readers"
            }
            (7 | 8, is_file) if !is_file || files > 1 => self.delete(world, index).await,
            (9, true) => self.rename(world, index, document.folder).await,
            (10 | 11, true) => {
                let folder = world.random.choice(&world.folders).unwrap().clone();
                self.rename(world, index, folder).await
            }
            (12, true) => self.rename_folder(world, &document.folder).await,
            _ => self.edit(world, index).await,
        };
        self.made.insert(kind);

        let list: DocumentList = serde_json::from_value(self.admin.get("/v1/documents").await.1).unwrap();
        let listed = list.documents.iter().map(|it| (it.name.clone(), it.readers.iter().map(String::as_str).collect()));
        let present = world.documents.iter().filter(|document| !document.is_deleted);
        let wanted = present.map(|it| (it.name(), BTreeSet::from_iter(world.readers_of(it))));
        assert_eq!(BTreeMap::from_iter(listed), BTreeMap::from_iter(wanted), "after: {kind}, of {}", document.stem);
    }

    async fn sync(&self, flags: &[&str]) {
        self.home.run(&[&["add", TOP, "--sync"], flags].concat()).await.expect(0, &[]);
    }

    fn move_file(&self, from: &str, to: &str) {
        std::fs::rename(self.home.path(from), self.home.path(to)).unwrap();
    }

    async fn set_rule(&mut self, world: &mut World, folder: &str, readers: Option<Readers>) -> &'static str {
        let request = json!({ "prefix": folder, "readers": readers, "inherit": readers.is_none(), "new": true });
        assert_eq!(self.admin.post("/v1/readers", request).await.0, 200);
        world.rules.remove(folder);
        world.rules.extend(readers.map(|readers| (folder.to_owned(), readers)));
        "rule"
    }

    async fn set_own(&self, world: &mut World, index: usize, readers: Option<Readers>) -> &'static str {
        let request =
            json!({ "name": world.documents[index].name(), "readers": readers, "inherit": readers.is_none() });
        assert_eq!(self.admin.post("/v1/readers", request).await.0, 200);
        world.documents[index].own = readers;
        "own readers"
    }

    /// Also creates it.
    async fn edit(&self, world: &mut World, index: usize) -> &'static str {
        let (mascot, route, readers) = (new_word(&mut world.random), world.random.u8(..3), world.some_readers());
        let readers = (route < 2 && world.random.bool()).then_some(readers);
        let folder = world.readers_in(&world.documents[index].folder);
        let document = &mut world.documents[index];
        document.mascots.push(mascot);
        let (name, text, is_new) = (document.name(), document.text(), std::mem::take(&mut document.is_deleted));
        if document.is_file {
            self.home.write(&name, text);
            self.sync(&[]).await;
            return "edit on disk";
        }
        // Other text under a deleted name keeps its readers if they open nothing.
        document.own.take_if(|own| is_new && !is_narrower(own, &folder));
        document.own = readers.clone().or(document.own.take());
        if route == 2 && is_new {
            let reply = self.admin.ask_in("order", &format!("save this as {name}: {text}")).await;
            assert_eq!(reply["documents"], json!([name]), "{reply}");
            let is_ready = async || self.admin.get("/v1/documents").await.1["unfinished"] == 0;
            ibid_testing::eventually("the document is ready", is_ready).await;
            "upload in words"
        } else if route == 1 {
            let readers =
                readers.map(|it| ibid_proto::Readers { groups: it.iter().map(ToString::to_string).collect() });
            let (content, wait) = (text.into(), Wait::Ready.into());
            let request = self.admin.grpc(PutDocumentRequest { name, content, readers, wait, ..Default::default() });
            IbidClient::connect(self.server.url.clone()).await.unwrap().put_document(request).await.unwrap();
            "upload over gRPC"
        } else {
            let query = readers.map(|readers| format!("&readers={}", readers.join(","))).unwrap_or_default();
            let (status, stored) = self.admin.upload(&format!("{name}?wait=ready{query}"), &text).await;
            assert!(status < 300, "{stored}");
            "upload over HTTP"
        }
    }

    async fn delete(&self, world: &mut World, index: usize) -> &'static str {
        let inherited = world.readers_in(&world.documents[index].folder);
        let document = &mut world.documents[index];
        (document.is_deleted, document.inherited_when_deleted) = (true, inherited);
        if document.is_file {
            self.move_file(&document.name(), document.city);
            self.sync(&[]).await;
        } else {
            assert_eq!(self.admin.delete(&format!("/v1/documents/{}", document.name())).await, 204);
        }
        "deletion"
    }

    async fn restore(&self, world: &mut World, index: usize) -> &'static str {
        let now = world.readers_in(&world.documents[index].folder);
        let document = &mut world.documents[index];
        document.is_deleted = false;
        // A folder that was closed meanwhile closes it too.
        let is_as_before =
            is_narrower(&now, &document.inherited_when_deleted) && is_narrower(&document.inherited_when_deleted, &now);
        document.own.take_if(|own| !is_as_before && is_narrower(&now, own) && !is_narrower(own, &now));
        self.home.write(&format!("{}keep.bin", document.folder), "");
        self.move_file(document.city, &document.name());
        self.sync(&[]).await;
        "restoration"
    }

    async fn rename(&self, world: &mut World, index: usize, folder: String) -> &'static str {
        let old = world.documents[index].clone();
        let (before, after) = (world.readers_in(&old.folder), world.readers_in(&folder));
        let is_as_before = is_narrower(&before, &after) && is_narrower(&after, &before);
        let document = &mut world.documents[index];
        (document.folder, document.stem) = (folder, new_word(&mut world.random));
        // Moving a file into a more restricted folder restricts it.
        document.own.take_if(|own| !is_as_before && is_narrower(&after, own) && !is_narrower(own, &after));
        self.move_file(&old.name(), &document.name());
        let can_be_told = self.home.path(&document.name()).metadata().unwrap().created().is_ok();
        if world.random.bool() && can_be_told {
            document.mascots.push(new_word(&mut world.random));
            self.home.write(&document.name(), document.text());
        }
        let kind = if document.folder == old.folder { "rename" } else { "move" };
        world.former.push(old);
        self.sync(&[]).await;
        kind
    }

    async fn rename_folder(&self, world: &mut World, old: &str) -> &'static str {
        let parent = &old[..=old.trim_end_matches('/').rfind('/').unwrap()];
        let new = format!("{parent}{}/", new_word(&mut world.random));
        let renamed = |folder: &str| folder.strip_prefix(old).map(|rest| format!("{new}{rest}"));
        for document in world.documents.iter_mut().filter(|document| document.is_file && !document.is_deleted) {
            let Some(folder) = renamed(&document.folder) else { continue };
            let above = world.rules.iter().filter(|(ruled, _)| document.folder.starts_with(*ruled));
            let rules = Vec::from_iter(above.filter_map(|(ruled, readers)| Some((renamed(ruled)?, readers.clone()))));
            world.rules.extend(rules);
            world.former.push(document.clone());
            document.folder = folder;
        }
        world.folders.iter_mut().for_each(|folder| *folder = renamed(folder).unwrap_or(folder.clone()));
        self.move_file(old, &new);
        // A subfolder with no file is made anew. The old one would get its rule too, but only with its next file.
        let has_file = |folder: &String| world.documents.iter().any(|it| it.is_file && it.folder == *folder);
        for folder in world.folders.iter().filter(|folder| folder.starts_with(&new) && !has_file(folder)) {
            std::fs::remove_dir_all(self.home.path(folder)).unwrap();
            self.home.write(&format!("{folder}keep.bin"), "");
        }
        self.sync(&[]).await;
        "folder rename"
    }
}
