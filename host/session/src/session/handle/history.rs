//! Reading the conversation, and moving to another branch or session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_ai::Message;

use super::AgentSession;
use crate::{
    Compacted, ForkPoint, Move, Navigation, SessionError, SessionInfo, SessionTree, Stats,
};

impl AgentSession {
    /// Looks at the tree. It is locked meanwhile, so `look` must not call the session.
    pub fn tree<T>(&self, look: impl FnOnce(&SessionTree) -> T) -> T {
        self.core.history.look(look)
    }

    /// The messages that the model reads: the current branch, after its latest compaction.
    pub fn messages(&self) -> Vec<Arc<Message>> {
        self.core.history.messages()
    }

    /// The text of the latest reply that has any.
    pub fn last_answer(&self) -> Option<String> {
        self.core.history.last_answer()
    }

    /// Counts and costs. Each call reads only the entries added since the last.
    pub fn stats(&self) -> Stats {
        self.core.stats()
    }

    /// Names the session; a blank name clears it.
    pub fn set_name(&self, name: &str) {
        self.core.set_name(name);
    }

    /// Bookmarks an entry, or clears its bookmark.
    pub fn set_label(&self, entry_id: &str, label: Option<String>) -> Result<(), SessionError> {
        self.core.history.set_label(entry_id, label)
    }

    /// Writes the session as one HTML page, by default in the workspace, and gives the page's path.
    pub fn export_html(&self, path: Option<&Path>) -> Result<PathBuf, SessionError> {
        self.core.export_html(path)
    }

    /// Aborts any run, and replaces the older messages by a summary. They stay in the file.
    pub async fn compact(&self, instructions: Option<&str>) -> Result<Compacted, SessionError> {
        self.core.compact(instructions).await
    }

    /// Sets whether a context near the model's limit is compacted, and saves that in the settings.
    pub fn set_auto_compaction(&self, enabled: bool) -> Result<(), SessionError> {
        self.core.set_auto_compaction(enabled)
    }

    /// Continues from another entry of this session. For a prompt, that means from just before it.
    pub async fn navigate(
        &self,
        target_id: &str,
        navigation: Navigation,
    ) -> Result<Move, SessionError> {
        self.core.navigate(target_id, navigation).await
    }

    /// The user's prompts on every branch, oldest first.
    pub fn fork_points(&self) -> Vec<ForkPoint> {
        self.core.history.fork_points()
    }

    /// Starts a new session with all that came before one of the user's prompts.
    pub async fn fork(&self, entry_id: &str) -> Result<Move, SessionError> {
        self.core.fork(entry_id).await
    }

    /// Starts a new session with a copy of the current branch.
    pub async fn clone_session(&self) -> Result<Move, SessionError> {
        self.core.clone_session().await
    }

    /// Starts an empty session, which may name the file that it follows on from.
    pub async fn new_session(&self, parent: Option<&Path>) -> Result<Move, SessionError> {
        self.core.new_session(parent).await
    }

    /// Continues the session in another file, in that session's own workspace.
    pub async fn switch(&self, path: &Path) -> Result<Move, SessionError> {
        self.core.switch(path).await
    }

    /// The saved sessions of this workspace, or of all, latest first.
    pub async fn list_sessions(&self, everywhere: bool) -> Vec<SessionInfo> {
        self.core.list_sessions(everywhere).await
    }
}
