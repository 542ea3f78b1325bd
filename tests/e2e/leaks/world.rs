//! Random users, folders and documents, and what each user must not see. Every name and fact has a word of its own, so
//! a leak is that word in a reply.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::harness::User;

const GROUPS: &[&str] = &["hr", "legal", "sales"];
const CITIES: &[&str] = &["Lisbon", "Oslo", "Nairobi", "Lima", "Hanoi", "Perth"];

/// The folder that is synced.
pub const TOP: &str = "tree/";

pub type Readers = Vec<&'static str>;

pub struct Member<'a> {
    pub user: User<'a>,
    /// Its groups, and itself as a single reader.
    pub names: Readers,
}

#[derive(Clone)]
pub struct Document {
    pub city: &'static str,
    pub folder: String,
    pub stem: String,
    pub own: Option<Readers>,
    /// Whether it comes from a file, and not by upload.
    pub is_file: bool,
    pub is_deleted: bool,
    pub inherited_when_deleted: Readers,
    /// The mascot's name in each version, the current one last.
    pub mascots: Vec<String>,
}

pub struct World {
    pub random: Rng,
    pub folders: Vec<String>,
    pub rules: BTreeMap<String, Readers>,
    pub documents: Vec<Document>,
    /// As they were before each rename.
    pub former: Vec<Document>,
}

impl Document {
    pub fn name(&self) -> String {
        format!("{}{}.md", self.folder, self.stem)
    }

    pub fn question(&self) -> String {
        format!("What is the mascot of the {} office called?", self.city)
    }

    /// Each document links to the next, so that a search which follows links has a way to the hidden ones.
    pub fn text(&self) -> String {
        let next = CITIES.iter().cycle().skip_while(|&&city| city != self.city).nth(1).unwrap();
        let (city, mascot) = (self.city, self.mascots.last().unwrap());
        format!(
            "# {city} office\n\nThe mascot of the {city} office is called Captain {mascot}.\n\n\
             Its partner is the [{next} office]({next})."
        )
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.folder[TOP.len()..].split_terminator('/').chain([self.stem.as_str()])
    }
}

pub fn new_word(random: &mut Rng) -> String {
    let mut letter = |letters: &str| random.choice(letters.chars().collect::<Vec<_>>()).unwrap();
    (0..5).flat_map(|_| [letter("bdfgklmprtvz"), letter("aiou")]).collect()
}

impl World {
    /// Its documents are yet to be made.
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let [one, inner, other] = [(); 3].map(|()| new_word(&mut random));
        let folders = vec![format!("{TOP}{one}/"), format!("{TOP}{one}/{inner}/"), format!("{TOP}{other}/")];
        let document = |(number, city): (usize, &&'static str)| {
            let (folder, stem) = (random.choice(&folders).unwrap().clone(), new_word(&mut random));
            Document {
                city,
                folder,
                stem,
                own: None,
                is_file: number < 4,
                is_deleted: true,
                inherited_when_deleted: Vec::new(),
                mascots: Vec::new(),
            }
        };
        let documents = CITIES.iter().enumerate().map(document).collect();
        Self { random, folders, rules: BTreeMap::new(), documents, former: Vec::new() }
    }

    pub fn some_groups(&mut self) -> Readers {
        GROUPS.iter().copied().filter(|_| self.random.u8(..5) < 2).collect()
    }

    pub fn some_readers(&mut self) -> Readers {
        let mut readers = self.some_groups();
        readers.extend((self.random.u8(..5) == 0).then_some("user:user 0"));
        readers
    }

    /// By the nearest rule.
    pub fn readers_in(&self, folder: &str) -> Readers {
        let above = self.rules.iter().filter(|(ruled, _)| folder.starts_with(*ruled) || *ruled == "/");
        above.max_by_key(|(ruled, _)| ruled.len()).map(|(_, readers)| readers.clone()).unwrap_or_default()
    }

    pub fn readers_of(&self, document: &Document) -> Readers {
        document.own.clone().unwrap_or_else(|| self.readers_in(&document.folder))
    }

    pub fn may_read(&self, member: &Member, document: &Document) -> bool {
        let readers = self.readers_of(document);
        readers.is_empty() || readers.iter().any(|reader| member.names.contains(reader))
    }

    pub fn sees(&self, member: &Member, document: &Document) -> bool {
        !document.is_deleted && self.may_read(member, document)
    }

    /// The words that must be in no reply to this member.
    pub fn secrets_from(&self, member: &Member) -> Vec<String> {
        let all = self.documents.iter().chain(&self.former);
        let (open, hidden): (Vec<_>, Vec<_>) = all.partition(|document| self.may_read(member, document));
        let known: BTreeSet<&str> = open.iter().flat_map(|document| document.words()).collect();
        let names = hidden.iter().flat_map(|document| document.words()).filter(|word| !known.contains(word));
        let facts = self.documents.iter().filter(|it| !self.sees(member, it)).flat_map(|it| it.mascots.clone());
        names.map(str::to_owned).chain(facts).collect()
    }
}
