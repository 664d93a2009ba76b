//! Entries that a package with `steer` writes itself.

use std::sync::Arc;

use pinfold_ai::Message;
use serde_json::Value;

use crate::SessionEvent;
use crate::session::Core;
use crate::tree::Body;

/// The entry as it is stored, marked so that nobody takes it for the user's or the model's own.
fn body_of(package: &str, entry: Value) -> Result<Body, String> {
    let mut body = serde_json::from_value(entry)
        .map_err(|error| format!("the entry cannot be used: {error}"))?;
    let extra = match &mut body {
        Body::CustomMessage { extra, .. } => {
            extra.clear();
            extra
        }
        Body::Message { message } => match Arc::make_mut(message) {
            Message::User(message) => &mut message.extra,
            Message::Assistant(message) => &mut message.extra,
            Message::ToolResult(message) => &mut message.extra,
            Message::Custom(message) => &mut message.extra,
            _ => return Err("a package cannot write a message of that role".into()),
        },
        Body::Compaction {
            system_message: None,
            summary,
            ..
        }
        | Body::BranchSummary { summary, .. } => {
            summary.from_hook = true;
            return Ok(body);
        }
        Body::ContextEdit { .. } => return Ok(body),
        _ => return Err("a package cannot write an entry of that type".into()),
    };
    extra.insert("package".into(), package.into());
    Ok(body)
}

impl Core {
    /// See [`pinfold_extensions::SessionHost::write_entry`].
    pub(crate) fn write_for(
        &self,
        package: &str,
        parent: Option<&str>,
        entry: Option<Value>,
    ) -> Result<Option<String>, String> {
        let body = entry.map(|entry| body_of(package, entry)).transpose()?;
        let body = body.map(|body| self.mend_entry(body));
        // Asked first, since a run holds its lock while it takes a step.
        let (is_idle, _step) = (self.activity.work().is_none(), self.audience.step());
        if let Some(parent) = parent {
            let moved = self
                .history
                .change(|tree| tree.move_to(Some(parent).filter(|id| !id.is_empty())));
            moved.map_err(|error| error.to_string())?;
        }
        let entry = body.map(|body| self.history.append(body));
        // A front end that starts over would lose the run under way.
        if is_idle {
            self.audience.publish(SessionEvent::Replaced {
                branch: self.history.look(|tree| tree.branch()),
            });
        } else if let Some(entry) = entry {
            self.audience.publish(SessionEvent::EntryAppended { entry });
        }
        Ok(self.history.leaf_id())
    }
}
