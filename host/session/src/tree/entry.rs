//! One line of a session file. Only its place in the tree is read at first; the rest on demand.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use pinfold_ai::{BranchSummaryMessage, CompactionSummaryMessage, CustomMessage, Message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{Body, repair};

/// What sort of entry a line is. Known without reading its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    System,
    User,
    Assistant,
    ToolResult,
    /// A message with any other role, such as a shell command that the user ran.
    OtherMessage,
    ModelChange,
    ThinkingLevelChange,
    Usage,
    Compaction,
    ContextEdit,
    BranchSummary,
    Custom,
    CustomMessage,
    Label,
    SessionInfo,
    Unknown,
}

impl Kind {
    /// Whether the entry's body is a [`Body::Message`].
    pub fn is_message(self) -> bool {
        matches!(
            self,
            Self::System | Self::User | Self::Assistant | Self::ToolResult | Self::OtherMessage
        )
    }

    pub(super) fn of(body: &Body) -> Self {
        match body {
            Body::Message { message } => match **message {
                Message::System(_) => Self::System,
                Message::User(_) => Self::User,
                Message::Assistant(_) => Self::Assistant,
                Message::ToolResult(_) => Self::ToolResult,
                _ => Self::OtherMessage,
            },
            Body::ModelChange { .. } => Self::ModelChange,
            Body::ThinkingLevelChange { .. } => Self::ThinkingLevelChange,
            Body::Usage(_) => Self::Usage,
            Body::Compaction { .. } => Self::Compaction,
            Body::ContextEdit { .. } => Self::ContextEdit,
            Body::BranchSummary { .. } => Self::BranchSummary,
            Body::Custom { .. } => Self::Custom,
            Body::CustomMessage { .. } => Self::CustomMessage,
            Body::Label { .. } => Self::Label,
            Body::SessionInfo { .. } => Self::SessionInfo,
            Body::Unknown => Self::Unknown,
        }
    }
}

/// The fields that place a line in the tree. Reading them skips the content without copying it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    name: Cow<'a, str>,
    pub id: String,
    pub parent_id: Option<String>,
    #[serde(borrow)]
    message: Option<Speaker<'a>>,
}

#[derive(Deserialize)]
struct Speaker<'a> {
    #[serde(borrow, default)]
    role: Cow<'a, str>,
}

impl<'a> Envelope<'a> {
    /// Reads the envelope of `line`; none if it is no entry.
    pub fn read(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok().or_else(|| {
            // An unknown kind of entry may use `message` for something else.
            let json: Value = repair::parse(line)?;
            let text = |value: &Value| value.as_str().map(str::to_owned);
            Some(Self {
                name: text(&json["type"])?.into(),
                id: text(&json["id"])?,
                parent_id: text(&json["parentId"]),
                message: text(&json["message"]["role"]).map(|role| Speaker { role: role.into() }),
            })
        })
    }

    pub fn kind(&self) -> Kind {
        match &*self.name {
            "message" => match self.message.as_ref().map(|speaker| &*speaker.role) {
                Some("system") => Kind::System,
                Some("user") => Kind::User,
                Some("assistant") => Kind::Assistant,
                Some("toolResult") => Kind::ToolResult,
                _ => Kind::OtherMessage,
            },
            "model_change" => Kind::ModelChange,
            "thinking_level_change" => Kind::ThinkingLevelChange,
            "usage" => Kind::Usage,
            "compaction" => Kind::Compaction,
            "context_edit" => Kind::ContextEdit,
            "branch_summary" => Kind::BranchSummary,
            "custom" => Kind::Custom,
            "custom_message" => Kind::CustomMessage,
            "label" => Kind::Label,
            "session_info" => Kind::SessionInfo,
            _ => Kind::Unknown,
        }
    }
}

/// A node of the session tree. It serialises to its line in the file, unknown fields included.
#[derive(Debug)]
pub struct Entry {
    pub(super) id: String,
    /// The parent's position and id. A parent always comes first, so the tree has no cycles.
    pub(super) parent: Option<(usize, String)>,
    /// Whether the line names a parent that the file lacks.
    pub(super) bridged: bool,
    pub(super) kind: Kind,
    pub(super) line: Bytes,
    pub(super) body: OnceLock<Body>,
}

impl Entry {
    pub(crate) fn for_guests(&self) -> pinfold_interface::shapes::Entry {
        pinfold_interface::shapes::Entry(self.to_json())
    }

    /// Unique in its session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The entry before this one on its branch.
    pub fn parent_id(&self) -> Option<&str> {
        self.parent.as_ref().map(|(_, id)| id.as_str())
    }

    /// What sort of entry this is. Cheap, unlike the first call of [`Self::body`].
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The content.
    pub fn body(&self) -> &Body {
        self.body.get_or_init(|| {
            self.read_body()
                .or_else(|| self.salvage())
                .unwrap_or(Body::Unknown)
        })
    }

    fn read_body(&self) -> Option<Body> {
        #[derive(Deserialize)]
        struct Holder {
            message: Arc<Message>,
        }
        if !self.kind.is_message() {
            return self.read();
        }
        // Messages are nearly all of a file, and going through `Body` would buffer each one more time.
        let Holder { message } = self.read()?;
        let is_misread = self.kind != Kind::OtherMessage && matches!(*message, Message::Other(_));
        (!is_misread).then_some(Body::Message { message })
    }

    /// Reads it without its nulls and its figures: JavaScript writes a cost that it cannot compute as
    /// `null`, and that must not cost the conversation a message.
    fn salvage(&self) -> Option<Body> {
        let mut json: Value = self.read()?;
        let figures = [
            "usage",
            "timestamp",
            "durationMs",
            "thinkingLevel",
            "tokensBefore",
        ];
        let holder = if self.kind.is_message() {
            json.get_mut("message")?
        } else {
            &mut json
        };
        holder
            .as_object_mut()?
            .retain(|name, value| !value.is_null() && !figures.contains(&name.as_str()));
        serde_json::from_value(json).ok()
    }

    /// When it was written, in milliseconds since 1970.
    pub fn timestamp(&self) -> i64 {
        #[derive(Deserialize)]
        struct Stamp {
            timestamp: String,
        }
        let stamp = self
            .read::<Stamp>()
            .and_then(|stamp| stamp.timestamp.parse::<jiff::Timestamp>().ok());
        stamp.map_or(0, |stamp| stamp.as_millisecond())
    }

    /// What the entry adds to the conversation, if anything.
    pub fn message(&self) -> Option<Arc<Message>> {
        let message = match self.body() {
            Body::Message { message } => return Some(message.clone()),
            Body::CustomMessage {
                custom_type,
                content,
                display,
                details,
                extra,
            } => Message::Custom(CustomMessage {
                custom_type: custom_type.clone(),
                content: content.clone().unwrap_or_default(),
                display: *display,
                details: details.clone(),
                timestamp: self.timestamp(),
                extra: extra.clone(),
            }),
            Body::BranchSummary { from_id, summary } => {
                Message::BranchSummary(BranchSummaryMessage {
                    summary: summary.summary.clone(),
                    from_id: from_id.clone(),
                    timestamp: self.timestamp(),
                    ..Default::default()
                })
            }
            Body::Compaction {
                summary,
                tokens_before,
                ..
            } => Message::CompactionSummary(CompactionSummaryMessage {
                summary: summary.summary.clone(),
                tokens_before: *tokens_before,
                timestamp: self.timestamp(),
                ..Default::default()
            }),
            _ => return None,
        };
        Some(Arc::new(message))
    }

    /// The whole line as JSON, with the parent that the tree uses.
    pub fn to_json(&self) -> Value {
        let mut json: Value = self.read().unwrap_or_default();
        if let (true, Some(fields)) = (self.bridged, json.as_object_mut()) {
            fields.insert("parentId".into(), self.parent_id().into());
        }
        json
    }

    /// Some of the line's fields.
    pub(super) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        repair::parse(&self.line)
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}
