//! What packages are asked once a session has started, and before a run ends.

use std::path::{Path, PathBuf};

use pinfold_interface::events::Event;
use pinfold_interface::events::run::AgentBeforeSettle;
use pinfold_interface::events::session::{ResourcesDiscover, SessionChange};
use pinfold_packages::Discovered;
use pinfold_policy::Act;
use tokio_util::sync::CancellationToken;

use crate::Extensions;
use crate::requests::count_move;

const MOST_PATHS: usize = 1024;

#[doc(hidden)]
impl Extensions {
    /// The places that packages name for skills, prompts and themes, of those that they may read.
    pub async fn discover(&self, reason: SessionChange) -> Vec<Discovered> {
        let (catalog, mut all) = (self.host.catalog(), Vec::new());
        let cwd = self
            .host
            .options
            .policy
            .dirs()
            .workspace
            .to_string_lossy()
            .into_owned();
        let question = ResourcesDiscover { cwd, reason };
        for hook in catalog.listeners(ResourcesDiscover::NAME, "") {
            let Some(named) = hook.consult(&question, &CancellationToken::new()).await else {
                continue;
            };
            let account = &hook.extension.account;
            let readable = |paths: Vec<String>| -> Vec<PathBuf> {
                let real = paths
                    .iter()
                    .take(MOST_PATHS)
                    .map(|path| account.real_path(Path::new(path)));
                real.filter(|path| account.check(Act::Read(path)).is_ok())
                    .collect()
            };
            all.push(Discovered {
                package: hook.extension.package.clone(),
                skills: readable(named.skill_paths),
                prompts: readable(named.prompt_paths),
                themes: readable(named.theme_paths),
            });
        }
        all
    }

    /// Whether a package wants the model asked once more.
    pub async fn before_settle(
        &self,
        question: AgentBeforeSettle,
        cancel: &CancellationToken,
    ) -> bool {
        let (catalog, mut goes_on) = (self.host.catalog(), false);
        for hook in catalog.listeners(AgentBeforeSettle::NAME, "") {
            let answer = hook.consult(&question, cancel).await.unwrap_or_default();
            goes_on |= answer.goes_on == Some(true)
                && hook.may_steer("keep the agent going")
                && count_move(&hook.extension.account).is_ok();
        }
        goes_on
    }
}
