//! New sessions made from an existing one, and the tree as nested JSON.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Body, Entry, Header, Kind, SessionTree, TreeError};

impl SessionTree {
    /// A new session with every branch of this one.
    pub fn copy(&self, header: Header, path: Option<PathBuf>) -> Result<Self, TreeError> {
        let mut copy = Self::of_entries(header, path, self.entries.iter())?;
        copy.move_to(self.leaf_id())?;
        copy.warnings.clone_from(&self.warnings);
        Ok(copy)
    }

    /// A new session with only the branch that ends at `leaf`, and the labels on it.
    pub fn copy_branch(
        &self,
        leaf: Option<&str>,
        header: Header,
        path: Option<PathBuf>,
    ) -> Result<Self, TreeError> {
        let branch: Vec<_> = self.ancestors(leaf).collect();
        let mut copy = Self::of_entries(header, path, branch.iter().rev().copied())?;
        // A label may have been set or cleared on another branch.
        for entry in branch.iter().rev() {
            let label = self.label(entry.id());
            if label != copy.label(entry.id()) {
                copy.append(Body::Label {
                    target_id: entry.id.clone(),
                    label: label.map(str::to_owned),
                });
            }
        }
        Ok(copy)
    }

    fn of_entries<'a>(
        header: Header,
        path: Option<PathBuf>,
        entries: impl Iterator<Item = &'a Arc<Entry>>,
    ) -> Result<Self, TreeError> {
        let mut copy = Self::new(header, path);
        let mut spoken = false;
        for entry in entries {
            let line = if entry.bridged {
                entry.to_json().to_string().into()
            } else {
                entry.line.clone()
            };
            if let Some(writer) = &mut copy.writer {
                writer.queue(line.clone());
            }
            let parent = entry
                .parent_id()
                .and_then(|id| Some((copy.position(id).ok()?, id.to_owned())));
            let (id, kind, body) = (entry.id.clone(), entry.kind, entry.body.clone());
            copy.insert(Entry {
                id,
                parent,
                bridged: false,
                kind,
                line,
                body,
            });
            spoken |= matches!(kind, Kind::User | Kind::Assistant);
        }
        if spoken {
            copy.save()?;
        }
        Ok(copy)
    }

    /// The roots as a JSON array of `{entry, label?, labelTimestamp?, children}`.
    ///
    /// This is text because it nests as deep as the session is long, which no recursive serialiser survives.
    pub fn nested_json(&self) -> String {
        let roots = self.entries.len();
        let mut children = vec![Vec::new(); roots + 1];
        for (position, entry) in self.entries.iter().enumerate() {
            children[entry.parent.as_ref().map_or(roots, |(parent, _)| *parent)].push(position);
        }
        let mut json = String::from("[");
        let mut open = vec![children[roots].iter()];
        while let Some(siblings) = open.last_mut() {
            let Some(&position) = siblings.next() else {
                open.pop();
                json.push_str(if open.is_empty() { "]" } else { "]}" });
                continue;
            };
            let entry = &self.entries[position];
            let comma = if json.ends_with('[') { "" } else { "," };
            let _ = write!(json, r#"{comma}{{"entry":{}"#, entry.to_json());
            if let Some(label) = self.labels.get(entry.id()).map(|label| label.to_json()) {
                let _ = write!(
                    json,
                    r#","label":{},"labelTimestamp":{}"#,
                    label["label"], label["timestamp"]
                );
            }
            json.push_str(r#","children":["#);
            open.push(children[position].iter());
        }
        json
    }
}
