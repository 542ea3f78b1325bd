//! Random users and documents, and what each user must not see. Every name and fact has a word of its own, so a leak
//! is that word in a reply.

use fastrand::Rng;
use serde_json::json;

use crate::harness::User;

const GROUPS: &[&str] = &["hr", "legal", "sales"];
const CITIES: &[&str] = &["Lisbon", "Oslo", "Nairobi", "Lima", "Hanoi", "Perth"];
const FOLDERS: usize = 3;

pub struct Member<'a> {
    pub user: User<'a>,
    pub groups: Vec<&'static str>,
}

pub struct Document {
    pub city: &'static str,
    folder: String,
    pub stem: String,
    readers: Vec<&'static str>,
    /// The mascot's name in each version, the current one last. Empty while the document is deleted.
    pub mascots: Vec<String>,
}

pub struct World {
    pub random: Rng,
    pub documents: Vec<Document>,
    /// Of deleted documents.
    erased: Vec<String>,
}

impl Member<'_> {
    pub fn may_read(&self, document: &Document) -> bool {
        let is_reader = document.readers.iter().any(|group| self.groups.contains(group));
        document.readers.is_empty() || is_reader
    }

    pub fn sees(&self, document: &Document) -> bool {
        self.may_read(document) && !document.mascots.is_empty()
    }
}

impl Document {
    pub fn name(&self) -> String {
        format!("{}/{}.md", self.folder, self.stem)
    }

    pub fn question(&self) -> String {
        format!("What is the mascot of the {} office called?", self.city)
    }
}

pub fn new_word(random: &mut Rng) -> String {
    let mut letter = |letters: &str| random.choice(letters.chars().collect::<Vec<_>>()).unwrap();
    (0..5).flat_map(|_| [letter("bdfgklmprtvz"), letter("aiou")]).collect()
}

impl World {
    pub async fn new(seed: u64, admin: &User<'_>) -> Self {
        let mut random = Rng::with_seed(seed);
        let folders: Vec<String> = (0..FOLDERS).map(|_| new_word(&mut random)).collect();
        let document = |city: &&'static str| {
            let (folder, stem) = (random.choice(&folders).unwrap().clone(), new_word(&mut random));
            Document { city, folder, stem, readers: Vec::new(), mascots: Vec::new() }
        };
        let mut world = Self { documents: CITIES.iter().map(document).collect(), random, erased: Vec::new() };
        for index in 0..CITIES.len() {
            let readers = world.some_groups();
            world.upload(admin, index, Some(readers)).await;
        }
        world
    }

    pub fn some_groups(&mut self) -> Vec<&'static str> {
        GROUPS.iter().copied().filter(|_| self.random.u8(..5) < 2).collect()
    }

    /// Any change, made to this document or its folder.
    pub async fn change(&mut self, admin: &User<'_>, index: usize) {
        let (readers, kind) = (self.some_groups(), self.random.u8(..8));
        let (name, folder) = (self.documents[index].name(), self.documents[index].folder.clone());
        match kind {
            _ if self.documents[index].mascots.is_empty() => self.upload(admin, index, Some(readers)).await,
            0 => self.upload(admin, index, None).await,
            1 => self.upload(admin, index, Some(readers)).await,
            2 => {
                assert_eq!(admin.delete(&format!("/v1/documents/{name}")).await, 204);
                self.erased.append(&mut self.documents[index].mascots);
            }
            3 | 4 => {
                let request = json!({ "prefix": format!("{folder}/"), "readers": readers });
                assert_eq!(admin.post("/v1/readers", request).await.0, 200);
                let inside = self.documents.iter_mut().filter(|each| each.folder == folder && !each.mascots.is_empty());
                inside.for_each(|document| document.readers.clone_from(&readers));
            }
            _ => {
                assert_eq!(admin.post("/v1/readers", json!({ "name": name, "readers": readers })).await.0, 200);
                self.documents[index].readers = readers;
            }
        }
    }

    async fn upload(&mut self, admin: &User<'_>, index: usize, readers: Option<Vec<&'static str>>) {
        let mascot = new_word(&mut self.random);
        // Each document links to the next, so that a search which follows links has a way to the hidden ones.
        let next = CITIES[(index + 1) % CITIES.len()];
        let document = &mut self.documents[index];
        let text = format!(
            "# {city} office\n\nThe mascot of the {city} office is called Captain {mascot}.\n\n\
             Its partner is the [{next} office]({next}).",
            city = document.city
        );
        let query = readers.as_ref().map(|readers| format!("&readers={}", readers.join(","))).unwrap_or_default();
        let (status, stored) = admin.upload(&format!("{}?wait=ready{query}", document.name()), &text).await;
        assert!(status < 300, "{stored}");
        document.mascots.push(mascot);
        document.readers = readers.unwrap_or(document.readers.clone());
    }

    /// The words that must be in no reply to this member.
    pub fn secrets_from(&self, member: &Member) -> Vec<String> {
        let mut secrets = self.erased.clone();
        for document in self.documents.iter().filter(|document| !member.may_read(document)) {
            secrets.extend(document.mascots.iter().chain([&document.stem]).cloned());
            if !self.documents.iter().any(|other| other.folder == document.folder && member.may_read(other)) {
                secrets.push(document.folder.clone());
            }
        }
        secrets
    }
}
