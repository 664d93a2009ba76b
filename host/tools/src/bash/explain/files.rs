//! The files that a command was kept from, and the grants that open them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pinfold_policy::setup::is_hidden;
use pinfold_policy::{
    Access, Act, Capability, PathScope, Principal, has_protected_name, is_git_folder,
};
use pinfold_process::Hindrance;

use super::symptoms::Symptoms;
use super::{Ending, Explanation};

const MOST_NAMED: usize = 3;
const MOST_WORDS: usize = 200;

impl Explanation<'_> {
    pub(super) fn files(&mut self, ending: &Ending<'_>, symptoms: &Symptoms<'_>) {
        let exit = ending.exit;
        let has_complaint = !symptoms.complaints.is_empty();
        let named = self.paths_in(ending.command);
        let known = self.denials.len();
        let put_back = exit
            .hindrances
            .iter()
            .filter_map(|hindrance| match hindrance {
                Hindrance::PutBack(path) => Some(path),
                _ => None,
            });
        let put_back: Vec<_> = put_back.collect();
        let told = put_back.iter().take(MOST_NAMED);
        (self.notes).extend(
            told.map(|path| format!("{} is protected, so it was put back.", path.display())),
        );
        let planted = exit.set_aside.iter().map(|planted| &planted.path);
        self.were_taken_back(planted.chain(put_back).collect());
        for hindrance in &exit.hindrances {
            match hindrance {
                Hindrance::Unwritable(path) | Hindrance::InClosedFolder(path)
                    if has_complaint || !self.is_incidental(path) =>
                {
                    self.could_not_write(path, matches!(hindrance, Hindrance::InClosedFolder(_)));
                }
                _ => {}
            }
        }
        let has_seen_writes = self.denials.len() > known;
        for hindrance in &exit.hindrances {
            let is_named = |path: &Path| named.iter().any(|word| word.starts_with(path));
            match hindrance {
                Hindrance::Hidden(path) => self.found_empty(path),
                Hindrance::Credentials(path) if is_named(path) => self.found_empty(path),
                Hindrance::Credentials(path) if exit.code != 0 && symptoms.lacks_login(!exit.refusals.is_empty()) => {
                    self.could_not_read(path);
                }
                Hindrance::Changes(path) => self.notes.push(format!(
                    "Uncommitted changes to {} are hidden, and safe: commands find there what git has. To use them needs read:{}",
                    path.display(),
                    PathScope::of(path, self.policy().dirs())
                )),
                _ => {}
            }
        }
        // A missing path leaves no trace, and not every system tells of a refused write.
        let policy = self.policy();
        for path in &named {
            let is_in_sight =
                policy.allows(&Principal::Agent, Act::Read(&path.with_file_name("entry")));
            if !is_in_sight || has_complaint || exit.code != 0 {
                self.could_not_read(path);
            }
        }
        for path in self.paths_in(&symptoms.absences.join("\n")) {
            self.found_empty(&path);
        }
        for path in self
            .paths_in(&symptoms.complaints.join("\n"))
            .iter()
            .filter(|_| !has_seen_writes)
        {
            // Messages begin with the name of the program that complains.
            let is_program = path.is_file() && path.parent().is_some_and(|up| up.ends_with("bin"));
            if self.could_not_read(path) {
                self.is_refusal = true;
            } else if !is_program && !symptoms.met_a_mount() {
                self.could_not_write(path, !path.exists());
            }
        }
        self.users_tmp(ending, symptoms);
        if symptoms.met_a_mount() && !has_seen_writes {
            self.notes.push("The repository's own folder, and one that holds a protected path, can be moved or removed only unconfined.".into());
        } else if exit.code != 0
            && has_complaint
            && self.denials.is_empty()
            && !self.needs_no_confinement
        {
            self.notes
                .push("Only the repository and the temporary folders can be written.".into());
        }
    }

    /// Whether programs try to write there in passing, and do without.
    fn is_incidental(&self, path: &Path) -> bool {
        let dirs = self.policy().dirs();
        is_hidden(path, &dirs.home)
            || path.extension().is_some_and(|ending| ending == "lock")
            || path.starts_with("/var/cache")
            || path.to_string_lossy().contains("/hsperfdata_")
    }

    /// Asks for each file, or for the whole protected folder where there are many.
    fn were_taken_back(&mut self, paths: Vec<&PathBuf>) {
        let policy = self.policy();
        let is_closed =
            |folder: &&Path| !policy.allows(&Principal::Agent, Act::Write(&folder.join("entry")));
        let mut by_top: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for path in paths {
            let closed = path.ancestors().skip(1).take_while(is_closed);
            let top = closed
                .filter(|top| pinfold_policy::may_be_protected(top))
                .last();
            by_top.entry(top.unwrap_or(path)).or_default().push(path);
        }
        for (top, paths) in by_top {
            let wanted = if paths.len() > MOST_NAMED {
                vec![top]
            } else {
                paths
            };
            wanted
                .into_iter()
                .for_each(|path| self.could_not_write(path, false));
        }
    }

    fn found_empty(&mut self, path: &Path) {
        self.is_refusal |= self.could_not_read(path);
    }

    fn could_not_read(&mut self, path: &Path) -> bool {
        let denial = path
            .exists()
            .then(|| self.refusal(Act::Read(path)))
            .flatten();
        denial.map(|denial| self.deny(denial)).is_some()
    }

    fn could_not_write(&mut self, path: &Path, is_by_folder: bool) {
        let Some(mut denial) = self.refusal(Act::Write(path)) else {
            return;
        };
        self.is_refusal = true;
        let dirs = self.policy().dirs();
        let is_open = |folder: &Path| {
            self.policy()
                .allows(&Principal::Agent, Act::Write(&folder.join("entry")))
        };
        // Git writes all over its folder, and a checkout beside it.
        let git = path
            .ancestors()
            .find(|above| is_git_folder(above) && !is_open(above));
        let repository = git.map(|git| {
            git.parent()
                .filter(|_| git.ends_with(".git"))
                .unwrap_or(git)
        });
        let nearest = path.ancestors().skip(1).find(|above| above.exists());
        let folder = repository.or(nearest.filter(|folder| is_by_folder && !is_open(folder)));
        let (Some(folder), Some(own)) = (folder, denial.capability.clone()) else {
            return self.deny(denial);
        };
        denial.capability = Some(Capability::Write(PathScope::around(folder, dirs)));
        self.deny(denial);
        let inside = path.strip_prefix(folder).unwrap_or(path);
        if folder == dirs.home && is_hidden(path, folder)
            || has_protected_name(inside, Access::Write) && git.is_none()
        {
            self.need(own.to_string());
            // The lock is then given the name of the file that it stands for.
            (own.to_string().strip_suffix(".lock").into_iter())
                .for_each(|file| self.need(file.into()));
        }
    }

    /// What is in the user's `/tmp` is simply missing from the command's own.
    fn users_tmp(&mut self, ending: &Ending<'_>, symptoms: &Symptoms<'_>) {
        let confinement = &self.toolbox.confinement;
        let texts = symptoms.absences.iter().copied().chain([ending.command]);
        for word in texts.flat_map(words).take(MOST_WORDS) {
            let path = Path::new(word);
            if confinement.hides_in_tmp(path) {
                self.notes.push(format!("{word} is in the user's /tmp, and commands have their own; that needs read:{word}"));
                self.need(format!("read:{word}"));
            }
        }
    }

    pub(super) fn paths_in(&self, text: &str) -> Vec<PathBuf> {
        let resolve = |word: &str| {
            let word =
                (word.strip_prefix("$HOME/")).map_or(word.to_owned(), |rest| format!("~/{rest}"));
            // A command has its own of these.
            let is_own = ["/dev", "/proc"]
                .iter()
                .any(|own| Path::new(&word).starts_with(own));
            self.toolbox.resolve(&word).ok().filter(|_| !is_own)
        };
        words(text).take(MOST_WORDS).filter_map(resolve).collect()
    }
}

/// The words that could be paths.
pub(in crate::bash) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| {
        character.is_whitespace() || "'\"`‘’:;,()<>|&=".contains(character)
    })
    .filter(|word| word.contains(['/', '.']))
}
