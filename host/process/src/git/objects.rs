//! Reads a repository's objects. A command may overwrite their files, so each is checked against its id.

use std::collections::HashMap;
use std::io::{BufRead, Read, Write};
use std::path::Path;
use std::sync::Arc;

use pinfold_policy::object_id;

use super::Git;
use super::program::Running;

const LARGEST_OBJECT: usize = 16 << 20;
const MOST_KEPT_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(super) struct Object {
    pub(super) id: String,
    kind: String,
    content: Vec<u8>,
}

/// What a commit says of itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Commit {
    pub(super) time: i64,
    pub(super) id: String,
    tree: String,
    pub(super) parents: Vec<String>,
}

/// A name in a tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Listed {
    pub(super) mode: u32,
    pub(super) id: String,
}

pub(crate) struct Objects {
    /// `None` once it has failed, after which nothing is found.
    reader: Option<Running>,
    kept: HashMap<String, Arc<Object>>,
    kept_bytes: usize,
}

impl Objects {
    pub(crate) fn open(git: &Git, folder: &Path) -> Self {
        Self {
            reader: git.start(folder, &["cat-file", "--batch"]).ok(),
            kept: HashMap::new(),
            kept_bytes: 0,
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.reader.is_none()
    }

    pub(crate) fn blob(&mut self, id: &str) -> Option<Vec<u8>> {
        let object = self.exactly(id).filter(|object| object.kind == "blob")?;
        Some(object.content.clone())
    }

    /// The commit that an id stands for, which may be a tag's.
    pub(super) fn commit(&mut self, id: &str) -> Option<Commit> {
        let mut object = self.exactly(id)?;
        // Ids are checked, so tags cannot form a ring.
        while object.kind == "tag" {
            let target = fields(&object, "object ").pop()?;
            object = self.exactly(&target)?;
        }
        let signature = fields(&object, "committer ").pop()?;
        let time = signature
            .rsplit(' ')
            .nth(1)
            .and_then(|time| time.parse().ok());
        (object.kind == "commit").then_some(Commit {
            time: time.unwrap_or_default(),
            id: object.id.clone(),
            tree: fields(&object, "tree ").into_iter().next()?,
            parents: fields(&object, "parent "),
        })
    }

    /// What a commit has at a path. The outer `None` is for a tree that cannot be read.
    pub(super) fn listed(&mut self, commit: &Commit, path: &Path) -> Option<Option<Listed>> {
        const FOLDER: u32 = 0o40000;
        let mut found = Listed {
            mode: FOLDER,
            id: commit.tree.clone(),
        };
        for name in path {
            if found.mode != FOLDER {
                return Some(None);
            }
            let tree = self.exactly(&found.id)?;
            match find_in_tree(&tree, name.as_encoded_bytes()) {
                Some(inner) => found = inner,
                None => return Some(None),
            }
        }
        Some(Some(found))
    }

    /// The object that git finds for a name such as `HEAD`.
    pub(super) fn named(&mut self, name: &str) -> Option<Object> {
        if name.contains(['\n', '\r']) {
            return None;
        }
        let answer = read(self.reader.as_mut()?, name);
        self.reader.take_if(|_| answer.is_none());
        answer?.filter(|found| object_id(&found.kind, &found.content, &found.id) == found.id)
    }

    fn exactly(&mut self, id: &str) -> Option<Arc<Object>> {
        if let Some(known) = self.kept.get(id) {
            return Some(known.clone());
        }
        let object = Arc::new(self.named(id).filter(|found| found.id == id)?);
        self.kept_bytes += object.content.len();
        if self.kept_bytes > MOST_KEPT_BYTES {
            (self.kept, self.kept_bytes) = Default::default();
        }
        self.kept.insert(id.to_owned(), object.clone());
        Some(object)
    }
}

/// One exchange with `git cat-file`. The outer `None` means that it can take no other.
fn read(reader: &mut Running, name: &str) -> Option<Option<Object>> {
    let question = format!("{name}\n");
    let channel = &mut reader.channel;
    channel.get_ref().write_all(question.as_bytes()).ok()?;
    let mut header = String::new();
    channel.read_line(&mut header).ok()?;
    if header.ends_with(" missing\n") {
        return Some(None);
    }
    let [id, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let size = size
        .parse::<usize>()
        .ok()
        .filter(|size| *size <= LARGEST_OBJECT)?;
    let mut content = vec![0; size + 1];
    channel.read_exact(&mut content).ok()?;
    content.pop();
    Some(Some(Object {
        id: id.to_owned(),
        kind: kind.to_owned(),
        content,
    }))
}

fn fields(object: &Object, name: &str) -> Vec<String> {
    let text = String::from_utf8_lossy(&object.content);
    let header = text.lines().take_while(|line| !line.is_empty());
    (header.filter_map(|line| Some(line.strip_prefix(name)?.to_owned()))).collect()
}

fn find_in_tree(tree: &Object, wanted: &[u8]) -> Option<Listed> {
    let mut rest = &tree.content[..];
    loop {
        let (line, after) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
        let (mode, name) = line.split_at(line.iter().position(|byte| *byte == b' ')?);
        let id;
        (id, rest) = after[1..].split_at_checked(tree.id.len() / 2)?;
        if name[1..] == *wanted {
            return Some(Listed {
                mode: u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?,
                id: hex::encode(id),
            });
        }
    }
}
