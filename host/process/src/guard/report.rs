//! What a review did, in words for the user.

use std::fmt;
use std::path::PathBuf;

use pinfold_base::text::one_line;

const MOST_NAMED: usize = 5;

/// Something that a confined command wrote at a protected path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetAside {
    /// Where it appeared. What was there before is back.
    pub path: PathBuf,
    /// Where it is now, or why it could not be moved.
    pub moved_to: Result<PathBuf, String>,
}

impl fmt::Display for SetAside {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match &self.moved_to {
            Ok(place) => format!(
                "it was set aside, for `pinfold restore`, as {}",
                place.display()
            ),
            Err(cause) => format!("it could not be set aside ({cause}), so check it yourself"),
        };
        let path = self.path.display();
        let text = format!("{path} is protected, and a command wrote it; {outcome}");
        formatter.write_str(&one_line(&text))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) set_aside: Vec<SetAside>,
    /// What a command removed, and is there again.
    pub(crate) put_back: Vec<PathBuf>,
    /// What could not be put back, and why.
    pub(super) lost: Vec<(PathBuf, String)>,
    /// What changed with no command seen to write it, and stays.
    pub(super) unexplained: Vec<PathBuf>,
}

impl Findings {
    pub(crate) fn notices(&self) -> Vec<String> {
        let named = self.set_aside.iter().take(MOST_NAMED);
        let mut notices: Vec<_> = named.map(ToString::to_string).collect();
        if let Some(more @ 1..) = self.set_aside.len().checked_sub(MOST_NAMED) {
            notices.push(format!(
                "{more} more were set aside; `pinfold restore` lists them"
            ));
        }
        if !self.put_back.is_empty() {
            let paths = list(&self.put_back);
            notices.push(format!(
                "a command removed what is protected, and it was put back: {paths}"
            ));
        }
        for (path, cause) in self.lost.iter().take(MOST_NAMED) {
            notices.push(format!(
                "{} is protected, and cannot be put back: {cause}",
                path.display()
            ));
        }
        if !self.unexplained.is_empty() {
            notices.push(format!(
                "changed while a command was running, and kept as yours; look at it if it is not: {}",
                list(&self.unexplained)
            ));
        }
        notices
            .iter()
            .map(|notice| one_line(notice).into_owned())
            .collect()
    }
}

fn list(paths: &[PathBuf]) -> String {
    let named: Vec<_> = paths
        .iter()
        .take(MOST_NAMED)
        .map(|path| path.to_string_lossy())
        .collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
