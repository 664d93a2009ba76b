//! Fuzzy matching, and finding paths for completion. The calls that read folders block.

use std::path::Path;

/// A workspace with more entries than this is searched only in part.
const MOST_INDEXED: usize = 200_000;
const MOST_OFFERED: usize = 100;

/// How well `text` matches `query`, which is in lower case; lower is better. Each word of the
/// query must occur in order, though not necessarily in one piece.
fn score(query: &str, text: &str) -> Option<usize> {
    if query.is_empty() {
        return Some(0);
    }
    let text = text.to_lowercase();
    let name = text
        .trim_end_matches('/')
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let word_score = |word: &str| {
        if text.starts_with(word) || text[name..].starts_with(word) {
            return Some(text.len());
        }
        if text.contains(word) {
            return Some(1_000 + text.len());
        }
        let mut rest = text.char_indices();
        let mut places = word
            .chars()
            .map(|wanted| rest.find(|(_, found)| *found == wanted));
        let first = places.next()??.0;
        let last = places.try_fold(first, |_, place| Some(place?.0))?;
        Some(10_000 + 10 * (last - first) + text.len())
    };
    query.split_whitespace().map(word_score).sum()
}

/// The indices of the `texts` that match `query`, best first.
pub fn rank<'a>(query: &str, texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let query = query.to_lowercase();
    let scored = texts
        .enumerate()
        .filter_map(|(index, text)| Some((score(&query, text)?, index)));
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, index)| index).collect()
}

/// The workspace's files and folders that git does not ignore, shallowest first.
pub fn index(workspace: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(workspace);
    walk.hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git");
    let relative = |entry: ignore::DirEntry| {
        let path = entry.path().strip_prefix(workspace).ok()?.to_str()?;
        Some(marked(path, entry.file_type()?.is_dir()))
    };
    let mut paths: Vec<_> = walk
        .build()
        .flatten()
        .skip(1)
        .take(MOST_INDEXED)
        .filter_map(relative)
        .collect();
    paths.sort_by_cached_key(|path| {
        (
            path.trim_end_matches('/').matches('/').count(),
            path.clone(),
        )
    });
    paths
}

/// The best matches for `query` in an index.
pub fn search(index: &[String], query: &str) -> Vec<String> {
    let ranked = rank(query, index.iter().map(String::as_str)).into_iter();
    let paths = ranked
        .map(|at| &index[at])
        .filter(|path| !path.ends_with('/') || *path != query);
    paths.take(MOST_OFFERED).cloned().collect()
}

/// The paths that start with `typed`, as a shell would complete it.
pub fn starting_with(typed: &str, workspace: &Path) -> Vec<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let on_disk = match folder.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => workspace.join(folder),
    };
    let offer = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let wanted = name.starts_with(start) && (!start.is_empty() || !name.starts_with('.'));
        wanted.then(|| marked(&format!("{folder}{name}"), entry.path().is_dir()))
    };
    let mut paths: Vec<_> = on_disk
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(offer)
        .collect();
    paths.sort();
    paths.truncate(MOST_OFFERED);
    paths
}

fn marked(path: &str, is_folder: bool) -> String {
    format!("{path}{}", if is_folder { "/" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn prefers_a_prefix_then_a_piece_then_scattered_letters() {
        let texts = ["my/a/init", "src/domain.rs", "src/Main.rs", "nothing"];
        assert_eq!(super::rank("main", texts.into_iter()), [2, 1, 0]);
    }
}
