//! The tables of `docs/pi-compatibility.md`, which are what the tests found.

use std::fs;
use std::sync::Mutex;

use pinfold_test_support::repository;

static PAGE: Mutex<()> = Mutex::new(());

/// Checks the text between the page's two `<!-- name -->` marks, or with `UPDATE_DOCS` set writes it.
#[track_caller]
pub fn check(name: &str, found: &str) {
    let _alone = PAGE.lock();
    let path = repository().join("docs/pi-compatibility.md");
    let (page, mark) = (
        fs::read_to_string(&path).unwrap(),
        format!("<!-- {name} -->\n"),
    );
    let [before, written, after]: [&str; 3] =
        page.split(&mark).collect::<Vec<_>>().try_into().unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, [before, found, after].join(&mark)).unwrap();
    }
    let new: Vec<_> = found
        .lines()
        .filter(|line| !written.contains(line))
        .collect();
    assert!(
        written == found,
        "the page is out of date; run with UPDATE_DOCS=1 to write:\n{}",
        new.join("\n")
    );
}

/// Does `work` for every item on two threads, and gives the results in order. Each failure is
/// printed under its item's name, and all are tried before the test fails.
pub fn for_each<Item: Sync, Found: Send>(
    items: &[(String, Item)],
    work: impl Fn(&str, &Item) -> Found + Sync,
) -> Vec<Found> {
    let (waiting, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while let Some((index, (name, item))) = next() {
                    let thread = std::thread::Builder::new().name(name.clone());
                    let result = thread
                        .spawn_scoped(scope, || work(name, item))
                        .unwrap()
                        .join();
                    results.lock().unwrap().push((index, result.ok()));
                }
            });
        }
    });
    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(index, _)| *index);
    let failed: Vec<_> = results
        .iter()
        .filter(|(_, result)| result.is_none())
        .map(|(index, _)| &items[*index].0)
        .collect();
    assert!(failed.is_empty(), "failed: {failed:?}");
    results
        .into_iter()
        .filter_map(|(_, result)| result)
        .collect()
}
