//! The policy's words for an act, as the page shows them.

use std::path::Path;

use pinfold_base::Dirs;
use pinfold_session::commands::wording::home_relative;

/// With `~` for the home folder, where the first path starts there.
pub(crate) fn shortened(act: &str, dirs: &Dirs) -> String {
    let (verb, path) = act.split_at(act.find(" /").map_or(act.len(), |space| space + 1));
    format!("{verb}{}", home_relative(Path::new(path), dirs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_starts_at_home_is_shortened() {
        let home = Path::new("/shepherd");
        let dirs = Dirs::new(home, &home.join("agent"), &home.join("work"));
        assert_eq!(shortened("read /shepherd/a b", &dirs), "read ~/a b");
        for act in ["read /shepherds/a", "read /x /shepherd/a", "reach a.test"] {
            assert_eq!(shortened(act, &dirs), act);
        }
    }
}
