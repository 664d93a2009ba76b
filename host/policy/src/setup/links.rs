//! Protected names that are links, whose targets are then just as secret or as trusted.

use std::collections::BTreeSet;

use pinfold_base::files::real_path;
use pinfold_base::git;

use super::{Search, stamp_of};
use crate::protected::{TRUSTED_NAMES, is_env_name};

const SECRETS: [&str; 2] = [".env", ".env.local"];

impl Search<'_> {
    pub(super) fn protected_links(&mut self) {
        let ground = self.ground;
        let top = git::checkout(&ground.workspace).map(|(top, _)| top);
        for folder in
            BTreeSet::from_iter(top.into_iter().chain([&*ground.workspace, &*ground.home]))
        {
            for name in TRUSTED_NAMES.iter().chain(&SECRETS) {
                let link = folder.join(name);
                // What is no link changes often, and leads nowhere.
                if link
                    .symlink_metadata()
                    .is_ok_and(|found| !found.is_symlink())
                {
                    continue;
                }
                self.found.inputs.insert(link.clone(), stamp_of(&link));
                let target = real_path(&link);
                if target == link {
                    continue;
                }
                if TRUSTED_NAMES.contains(name) {
                    self.obeyed(&target);
                }
                // Another name of that family is judged by itself, as an example is.
                let is_named = target
                    .file_name()
                    .is_some_and(|own| own.as_encoded_bytes().starts_with(b".env"));
                if is_env_name(name.as_ref())
                    && !is_named
                    && target.is_file()
                    && self.is_writable(&target)
                {
                    self.found.linked_secrets.insert(target);
                }
            }
        }
    }
}
