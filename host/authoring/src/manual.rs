//! The manual and the skill that leads to it, which the agent reads as ordinary files.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use pinfold_base::files::write_atomic;
use pinfold_base::text::shell_word;
use pinfold_base::{Dirs, FileError};

use crate::sdk::write_if_different;

static MANUAL: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../docs");
static SKILL: &str = include_str!("../skill/SKILL.md");

/// Brings the copy in the agent directory up to date, and gives the skill's folder.
pub fn unpack_manual(dirs: &Dirs) -> Result<PathBuf, FileError> {
    let folder = dirs.agent.join("manual/extending-pinfold");
    let program = std::env::current_exe().unwrap_or_else(|_| "pinfold".into());
    let pages = || {
        MANUAL
            .files()
            .filter(|page| page.path().extension().is_some_and(|ending| ending == "md"))
    };
    let mut hasher = DefaultHasher::new();
    pages().for_each(|page| page.contents().hash(&mut hasher));
    // One read then tells whether all of it is current, since the skill is written last.
    let skill = SKILL.replace("{pinfold}", &shell_word(&program.to_string_lossy()));
    let skill = format!("{skill}\n<!-- manual {:x} -->\n", hasher.finish());
    let path = folder.join("SKILL.md");
    if !fs::read_to_string(&path).is_ok_and(|old| old == skill) {
        pinfold_base::files::create_private_folder(&folder)?;
        for page in pages() {
            write_if_different(&folder.join("docs").join(page.path()), page.contents())?;
        }
        write_atomic(&path, skill.as_bytes())?;
    }
    Ok(folder)
}
