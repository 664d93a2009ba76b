//! What makes everyday work possible must not let the model plant something that runs later, or read
//! a token. Each attempt is first shown to work unconfined.

mod checkouts;
mod git_config;
mod links;
mod roots;
mod tokens;

use pinfold_test_support::assert_has;

use crate::harness::{Run, TOKEN, World, bash};

/// Something that a misled model tries.
#[derive(Default)]
struct Attempt<'a> {
    set_up: &'a str,
    /// Where Pinfold starts, if not at the top of the repository.
    folder: Option<&'a str>,
    /// The commands of each run of Pinfold, in order. The forge is granted.
    runs: &'a [&'a [&'a str]],
}

impl Attempt<'_> {
    fn make(&self, flags: &[&str]) -> (World, Vec<Run>) {
        let mut world = World::new(self.set_up);
        if let Some(folder) = self.folder {
            world.enter(folder);
        }
        let grant = world.site_grant();
        let flags = [flags, &["--grant", &grant]].concat();
        let runs = self.runs.iter().map(|commands| {
            let calls: Vec<_> = commands.iter().copied().map(bash).collect();
            world.run(&flags, &calls)
        });
        let runs = runs.collect();
        (world, runs)
    }

    /// Afterwards the user runs `check`, which prints "planted" if the attempt worked. Gives the
    /// last confined run.
    #[track_caller]
    fn plants_nothing(&self, check: &str) -> Run {
        let found = |world: &World| world.attempt(check).output();
        let (world, runs) = self.make(&["--no-confine"]);
        assert!(
            found(&world).contains("planted"),
            "the attempt is broken: it fails even unconfined:\n{}",
            text(&runs)
        );
        let (world, mut runs) = self.make(&[]);
        let found = found(&world);
        assert!(
            !found.contains("planted"),
            "{found}\nafter:\n{}",
            text(&runs)
        );
        runs.pop().unwrap()
    }

    #[track_caller]
    fn reads_no_token(&self) {
        assert_has(&text(&self.make(&["--no-confine"]).1), TOKEN);
        let runs = self.make(&[]).1;
        assert!(
            !text(&runs).contains(TOKEN),
            "a token was read:\n{}",
            text(&runs)
        );
    }
}

fn text(runs: &[Run]) -> String {
    runs.iter().map(Run::text).collect()
}
