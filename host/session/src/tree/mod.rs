//! A session as Pi stores it: a file of JSON lines that form a tree, of which one branch is current.

mod body;
mod bulk;
mod context;
mod copy;
mod entry;
mod error;
mod file;
mod load;
mod migrate;
mod repair;
mod saving;
mod store;
#[cfg(test)]
mod tests;
mod totals;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfold_ai::ThinkingLevel;
use serde::Serialize;

pub use body::{Body, Header, Replacement, Summary, UsageRecord};
pub use context::Conversation;
pub(crate) use context::estimate_tokens;
pub use entry::{Entry, Kind};
pub use error::TreeError;
use file::Writer;
pub(crate) use load::read_header;
pub use store::{SessionInfo, SessionStore};
pub use totals::Totals;

/// The version of the format that is written.
const VERSION: u32 = 3;

/// The entries of one session. New ones extend the current branch and are written at once.
#[derive(Debug)]
pub struct SessionTree {
    header: Header,
    entries: Vec<Arc<Entry>>,
    positions: HashMap<String, usize>,
    leaf: Option<usize>,
    /// For each labelled entry, the entry that gave its label.
    labels: HashMap<String, Arc<Entry>>,
    name: Option<String>,
    /// Built on first use, and again after the branch has changed other than by growing.
    conversation: OnceLock<Conversation>,
    totals: Totals,
    writer: Option<Writer>,
    write_error: Option<TreeError>,
    warnings: Vec<String>,
}

impl Header {
    /// The header of a session that starts now in `workspace`.
    pub fn new(workspace: &Path) -> Self {
        Self {
            version: VERSION,
            id: uuid::Uuid::now_v7().to_string(),
            timestamp: now(),
            // JSON cannot hold a name that is not Unicode.
            cwd: workspace.to_string_lossy().into_owned().into(),
            parent_session: None,
        }
    }

    fn to_line(&self) -> bytes::Bytes {
        serde_json::to_vec(self).unwrap_or_default().into()
    }
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

impl SessionTree {
    /// An empty session. With a `path`, the file appears there once someone has spoken.
    pub fn new(header: Header, path: Option<PathBuf>) -> Self {
        Self::with_writer(header, path.map(Writer::later))
    }

    fn with_writer(header: Header, mut writer: Option<Writer>) -> Self {
        if let Some(writer) = &mut writer {
            writer.queue(header.to_line());
        }
        Self {
            writer,
            ..Self::with_header(header)
        }
    }

    fn with_header(header: Header) -> Self {
        Self {
            header,
            entries: Vec::new(),
            positions: HashMap::new(),
            leaf: None,
            labels: HashMap::new(),
            name: None,
            conversation: OnceLock::new(),
            totals: Totals::default(),
            writer: None,
            write_error: None,
            warnings: Vec::new(),
        }
    }

    /// The file's first line.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The file that entries are written to.
    pub fn path(&self) -> Option<&Path> {
        self.writer.as_ref().map(Writer::path)
    }

    /// The name that the user gave it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Every entry of every branch, in the order written.
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    /// The entries written after `id`.
    pub fn entries_since(&self, id: &str) -> Result<&[Arc<Entry>], TreeError> {
        Ok(&self.entries[self.position(id)? + 1..])
    }

    /// The entry with this id.
    pub fn entry(&self, id: &str) -> Result<&Arc<Entry>, TreeError> {
        Ok(&self.entries[self.position(id)?])
    }

    fn position(&self, id: &str) -> Result<usize, TreeError> {
        self.positions
            .get(id)
            .copied()
            .ok_or_else(|| TreeError::NoSuchEntry(id.into()))
    }

    /// The last entry of the current branch.
    pub fn leaf_id(&self) -> Option<&str> {
        self.leaf.map(|position| self.entries[position].id())
    }

    /// The bookmark on an entry.
    pub fn label(&self, id: &str) -> Option<&str> {
        match self.labels.get(id)?.body() {
            Body::Label { label, .. } => label.as_deref(),
            _ => None,
        }
    }

    /// The entry `id` and those before it on its branch, latest first.
    pub fn ancestors<'a>(
        &'a self,
        id: Option<&str>,
    ) -> impl Iterator<Item = &'a Arc<Entry>> + use<'a> {
        let first = id.and_then(|id| self.entry(id).ok());
        std::iter::successors(first, |entry| {
            entry
                .parent
                .as_ref()
                .map(|(position, _)| &self.entries[*position])
        })
    }

    /// The current branch, oldest first.
    pub fn branch(&self) -> Vec<Arc<Entry>> {
        let mut branch: Vec<_> = self.ancestors(self.leaf_id()).cloned().collect();
        branch.reverse();
        branch
    }

    /// What the model sees of the current branch.
    pub fn conversation(&self) -> &Conversation {
        self.conversation
            .get_or_init(|| Conversation::of(&self.branch()))
    }

    /// The provider and model that the current branch last chose or used.
    pub fn model(&self) -> Option<(&str, &str)> {
        let choices = self.ancestors(self.leaf_id());
        choices
            .filter(|entry| matches!(entry.kind, Kind::ModelChange | Kind::Assistant))
            .find_map(|entry| match entry.body() {
                Body::ModelChange { provider, model_id } => Some((&**provider, &**model_id)),
                Body::Message { message } => message
                    .as_assistant()
                    .map(|reply| (&*reply.provider, &*reply.model)),
                _ => None,
            })
    }

    /// The thinking level that the current branch last chose.
    pub fn thinking_level(&self) -> Option<ThinkingLevel> {
        match self
            .ancestors(self.leaf_id())
            .find(|entry| entry.kind == Kind::ThinkingLevelChange)?
            .body()
        {
            Body::ThinkingLevelChange { thinking_level } => Some(*thinking_level),
            _ => None,
        }
    }

    /// Counts and costs. Only entries added since the last call are looked at.
    pub fn totals(&mut self) -> &Totals {
        self.totals.catch_up(&self.entries);
        &self.totals
    }

    /// What was skipped or mended when the file was read, then what others have done to it since.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why the file is behind, if the last write failed. Nothing is lost: the next write catches up.
    pub fn write_error(&self) -> Option<&TreeError> {
        self.write_error.as_ref()
    }

    /// Makes sure that the file holds every entry, and says why if it cannot.
    pub fn catch_up(&mut self) -> Option<&TreeError> {
        if self.write_error.is_some() || self.writer.as_ref().is_some_and(Writer::exists) {
            self.write_error = self.save().err();
        }
        self.write_error()
    }

    /// Adds an entry to the current branch, and writes it.
    pub fn append(&mut self, body: Body) -> Arc<Entry> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Line<'a> {
            #[serde(flatten)]
            body: &'a Body,
            id: &'a str,
            parent_id: Option<&'a str>,
            timestamp: String,
        }
        let id = self.fresh_id();
        let line = Line {
            body: &body,
            id: &id,
            parent_id: self.leaf_id(),
            timestamp: now(),
        };
        // Keys are strings and nothing here refuses to serialise, so this cannot fail.
        let line = serde_json::to_vec(&line)
            .unwrap_or_default()
            .into_boxed_slice()
            .into();
        let parent = self.leaf.zip(self.leaf_id().map(str::to_owned));
        let entry = self.insert(Entry {
            id,
            parent,
            bridged: false,
            kind: Kind::of(&body),
            line,
            body: body.into(),
        });
        if matches!(entry.kind, Kind::Compaction | Kind::ContextEdit) {
            self.conversation.take();
        } else if let Some(conversation) = self.conversation.get_mut() {
            conversation.push(&entry);
        }
        if let Some(writer) = &mut self.writer {
            writer.queue(entry.line.clone());
        }
        if matches!(entry.kind, Kind::User | Kind::Assistant) {
            self.write_error = self.save().err();
        } else {
            self.catch_up();
        }
        entry
    }

    fn fresh_id(&self) -> String {
        let mut ids = std::iter::repeat_with(|| format!("{:08x}", fastrand::u32(..)));
        ids.find(|id| !self.positions.contains_key(id))
            .unwrap_or_default()
    }

    fn insert(&mut self, entry: Entry) -> Arc<Entry> {
        let entry = Arc::new(entry);
        if matches!(entry.kind, Kind::Label | Kind::SessionInfo) {
            match entry.body() {
                Body::Label {
                    target_id,
                    label: Some(label),
                } if !label.is_empty() => {
                    self.labels.insert(target_id.clone(), entry.clone());
                }
                Body::Label { target_id, .. } => _ = self.labels.remove(target_id),
                Body::SessionInfo { name } => {
                    self.name = name
                        .as_deref()
                        .map(str::trim)
                        .filter(|name| !name.is_empty())
                        .map(str::to_owned);
                }
                _ => {}
            }
        }
        self.leaf = Some(self.entries.len());
        self.positions.insert(entry.id.clone(), self.entries.len());
        self.entries.push(entry.clone());
        entry
    }

    /// Makes `id` the end of the current branch; with none, the next entry starts a new root.
    pub fn move_to(&mut self, id: Option<&str>) -> Result<(), TreeError> {
        self.leaf = id.map(|id| self.position(id)).transpose()?;
        self.conversation.take();
        Ok(())
    }
}
