//! Skills, prompts and themes that a running package names.

use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::real_path;
use pinfold_policy::{Act, Policy};

use super::{Kind, Opener, Resources, loose};
use crate::Package;
use crate::discover::read_without_links;

/// The paths that one package named, each a file or a folder.
pub struct Discovered {
    pub package: std::sync::Arc<Package>,
    pub skills: Vec<PathBuf>,
    pub prompts: Vec<PathBuf>,
    pub themes: Vec<PathBuf>,
}

/// A file's text, if the package may read it itself.
fn text_for(package: &Package, policy: &Policy, path: &Path) -> Option<String> {
    let path = &real_path(path);
    (policy.allows(&package.principal(), Act::Read(path))).then(|| read_without_links(path).ok())?
}

impl Resources {
    /// Adds what is in the files that the package may read. Names that are taken stay as they are.
    pub fn add_discovered(&mut self, dirs: &Dirs, policy: &Policy, discovered: Discovered) {
        let Discovered {
            package,
            skills,
            prompts,
            themes,
        } = discovered;
        let mut opener = Opener::new(dirs);
        let text = |path: &Path| text_for(&package, policy, path);
        for (kind, paths) in [
            (Kind::Skills, skills),
            (Kind::Prompts, prompts),
            (Kind::Themes, themes),
        ] {
            for (_, mut found) in loose::flagged(dirs, &mut opener.cache, kind, &paths) {
                // A link may have led elsewhere while the folder was scanned, so what was read then is checked too.
                found.skills.retain(|skill| {
                    text(&skill.path).is_some_and(|text| {
                        let letters =
                            |text: &str| text.replace(|one: char| !one.is_alphanumeric(), "");
                        letters(&text).contains(&letters(&skill.description))
                    })
                });
                found.prompts.retain(|prompt| {
                    text(&prompt.path).is_some_and(|text| text.contains(&prompt.content))
                });
                found.themes.retain(|theme| text(&theme.path).is_some());
                // They could quote a file that it may not read.
                found.diagnostics.clear();
                found
                    .skills
                    .retain(|new| self.skills.iter().all(|old| old.name != new.name));
                found
                    .prompts
                    .retain(|new| self.prompts.iter().all(|old| old.name != new.name));
                found
                    .themes
                    .retain(|new| self.themes.iter().all(|old| old.name != new.name));
                self.add(&package.origin, found);
            }
        }
    }
}
