//! Runs the user's own programs outside confinement, with nothing that the agent could have set.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use pinfold_policy::{Act, Policy, Principal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::CredentialError;
use crate::environment::without_provider_keys;
use crate::launch::{self, Environment, Unconfined};
use crate::{Child, Command, find_installed, program};

const MOST_OUTPUT: u64 = 1 << 20;
/// These say where a program finds code to load.
const LOADED_CODE: [&str; 15] = [
    "BASH_ENV",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "DYLD_FRAMEWORK_PATH",
    "DYLD_INSERT_LIBRARIES",
    "DYLD_LIBRARY_PATH",
    "GEM_HOME",
    "GEM_PATH",
    "GIT_EXEC_PATH",
    "LD_AUDIT",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "NODE_PATH",
    "PERL5LIB",
    "PYTHONPATH",
    "RUBYLIB",
];

struct Setting {
    is_repositorys: bool,
    key: String,
    value: String,
}

pub(super) struct User<'a> {
    policy: &'a Policy,
    variables: Environment,
    /// Git's, as they hold in the workspace.
    settings: Vec<Setting>,
}

impl<'a> User<'a> {
    pub(super) async fn find(policy: &'a Policy) -> Result<Self, CredentialError> {
        if let Some(path) = &policy.setup().settings.git_in_reach {
            return Err(CredentialError::SettingsInReach(path.clone()));
        }
        let is_writable = |path: &Path| {
            let real = path.canonicalize().ok();
            real.is_none_or(|real| {
                let written = if real.is_dir() {
                    real.join("entry")
                } else {
                    real
                };
                policy.allows(&Principal::Agent, Act::Write(&written))
            })
        };
        // A link in a writable folder can be turned anywhere, and an empty entry means the workspace.
        let keep_safe = |mut paths: Vec<PathBuf>| {
            paths.retain(|path| path.is_absolute() && !path.ancestors().any(is_writable));
            env::join_paths(paths).unwrap_or_default()
        };
        let mut variables = without_provider_keys(policy);
        variables.insert("PATH".into(), keep_safe(program::search_path()));
        for name in LOADED_CODE.map(OsStr::new) {
            let given = variables.remove(name);
            let safe = given.map(|list| keep_safe(env::split_paths(&list).collect()));
            variables.extend(
                safe.filter(|list| !list.is_empty())
                    .map(|list| (name.into(), list)),
            );
        }
        let mut user = Self {
            policy,
            variables,
            settings: Vec::new(),
        };

        let words = ["config", "--list", "--show-scope", "-z"];
        let listed = user.git(&words, &policy.dirs().workspace, "").await?;
        for [scope, entry] in listed.split('\0').collect::<Vec<_>>().as_chunks().0 {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            user.settings.push(Setting {
                is_repositorys: matches!(*scope, "local" | "worktree"),
                key: key.into(),
                value: value.into(),
            });
        }
        Ok(user)
    }

    pub(super) fn get(&self, name: &str) -> Option<String> {
        let value = self.variables.get(OsStr::new(name))?;
        Some(value.to_string_lossy().into_owned())
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    /// Some of git's settings, in order. A repository may have come in an archive, so one of its own
    /// that is not harmless is an error: to pass it over could be to act as someone else.
    pub(super) fn git_settings(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        is_harmless: impl Fn(&str, &str) -> bool,
    ) -> Result<Vec<(String, String)>, CredentialError> {
        let wanted = self.settings.iter().filter(|one| is_wanted(&one.key));
        let checked = wanted.map(
            |Setting {
                 is_repositorys,
                 key,
                 value,
             }| {
                match *is_repositorys && !is_harmless(key, value) {
                    true => Err(CredentialError::RepositorySets(key.clone())),
                    false => Ok((key.clone(), value.clone())),
                }
            },
        );
        checked.collect()
    }

    /// What git prints.
    pub(super) async fn git(
        &self,
        words: &[&str],
        folder: &Path,
        input: &str,
    ) -> Result<String, CredentialError> {
        let mut git = self.start("git", words, folder).await?;
        if let Some(mut stdin) = git.stdin.take() {
            stdin.write_all(input.as_bytes()).await?;
        }
        let (output, _) = tokio::join!(read_text(git.stdout.take()), read_text(git.stderr.take()));
        Ok(output)
    }

    /// Starts a command line of the user's with more words, as git would.
    pub(super) async fn shell(&self, line: &str, words: &[&str]) -> Result<Child, CredentialError> {
        let script = format!("{line} \"$@\"");
        self.start(
            "sh",
            &[&["-c", &script, line], words].concat(),
            "/".as_ref(),
        )
        .await
    }

    async fn start(
        &self,
        name: &'static str,
        words: &[&str],
        folder: &Path,
    ) -> Result<Child, CredentialError> {
        let program = find_installed(self.policy, &Principal::Agent, name);
        let program = program.ok_or(CredentialError::NoProgram(name))?;
        let command = Command {
            args: words.iter().map(Into::into).collect(),
            stdin: true,
            ..Command::default()
        };
        Ok(launch::run(
            Unconfined,
            &command,
            program,
            folder.into(),
            self.variables.clone(),
        )
        .await?)
    }
}

pub(super) async fn read_text(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(MOST_OUTPUT).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
