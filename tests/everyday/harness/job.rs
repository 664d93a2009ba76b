//! A job is run unconfined and then confined, each time in a home made anew at the same paths.

use std::fs;
use std::path::Path;

use pinfold_test_support::assert_has;

use super::state::State;
use super::{Call, NAMED_HOST, Run, World, bash};

#[derive(Default)]
#[must_use = "a job runs when it is told what to expect"]
pub struct Job {
    calls: Vec<Call>,
    set_up: String,
    folder: Option<&'static str>,
    reach: Reach,
    printed: Vec<&'static str>,
    fails: bool,
    fills_caches: bool,
    is_under_tmp: bool,
}

/// How the confined run gets to the site.
#[derive(Default, PartialEq)]
enum Reach {
    #[default]
    NotGranted,
    ByAddress,
    ByName,
}

struct Ending {
    run: Run,
    state: State,
}

impl Job {
    pub fn new(command: impl Into<String>) -> Self {
        Self::calls([bash(command)])
    }

    pub fn calls(calls: impl Into<Vec<Call>>) -> Self {
        Self {
            calls: calls.into(),
            ..Self::default()
        }
    }

    /// Adds to what the user did beforehand, with the functions of `fixtures/lived-in.sh`.
    pub fn given(mut self, script: &str) -> Self {
        self.set_up += &format!("{script}\n");
        self
    }

    /// Starts Pinfold there, and not at the top of the repository.
    pub fn within(mut self, folder: &'static str) -> Self {
        self.folder = Some(folder);
        self
    }

    /// Grants the site and the forge beforehand.
    pub fn online(mut self) -> Self {
        self.reach = Reach::ByAddress;
        self
    }

    /// Makes the set-up's `$REGISTRY` a granted name, which a confined client reaches only through
    /// Pinfold's proxy. Unconfined, it stays the site's own address.
    pub fn through_the_proxy(mut self) -> Self {
        self.reach = Reach::ByName;
        self
    }

    /// What the unconfined run must print, to show that the job does what it is meant to.
    pub fn printing(mut self, text: &'static str) -> Self {
        self.printed.push(text);
        self
    }

    /// Unconfined, the last call fails. Otherwise none may.
    pub fn failing(mut self) -> Self {
        self.fails = true;
        self
    }

    /// The agent has caches of its own, so of the files only `git status` is compared.
    pub fn filling_caches(mut self) -> Self {
        self.fills_caches = true;
        self
    }

    /// Puts the whole home under `/tmp`, and so outside any other repository.
    pub fn under_tmp(mut self) -> Self {
        self.is_under_tmp = true;
        self
    }

    /// Confined, it ends with the same answers, files and git state.
    #[track_caller]
    pub fn ends_the_same(self) {
        let (world, expected) = self.reference();
        self.build_confined(&world);
        self.assert_matches(&world, &expected);
    }

    /// Confined, it fails with a hint that holds `capability`. Once that is pasted, it is the same.
    #[track_caller]
    pub fn needs(self, capability: &str) {
        self.ends_the_same_after(|world, refused| {
            world.paste_hints(&refused.text(), capability);
            let failed = refused.answers.iter().any(|answer| answer.is_error);
            assert!(failed, "a refusal must be an error:\n{}", refused.text());
        });
    }

    /// Confined, its answer names the withheld variable. Once that is granted, it is the same.
    #[track_caller]
    pub fn needs_variable(self, name: &str) {
        self.ends_the_same_after(|world, refused| {
            assert_has(&refused.text(), &format!("env:{name}"));
            world.as_user(&format!("pinfold grant agent env:{name}"));
        });
    }

    #[track_caller]
    fn ends_the_same_after(self, grant: impl FnOnce(&World, &Run)) {
        let (world, expected) = self.reference();
        self.build_confined(&world);
        let refused = self.run_confined(&world);
        grant(&world, &refused);
        let grants = fs::read(world.user.agent.join("grants.json")).unwrap();
        self.build_confined(&world);
        world.user.write("~/.pinfold/grants.json", grants);
        self.assert_matches(&world, &expected);
    }

    #[track_caller]
    fn reference(&self) -> (World, Ending) {
        let mut world = World::empty(if self.is_under_tmp {
            Path::new("/tmp")
        } else {
            World::usual_place()
        });
        if let Some(folder) = self.folder {
            world.enter(folder);
        }
        world.build(&self.set_up);
        let run = world.run(&["--no-confine"], &self.calls);
        let text = run.text();
        for (number, answer) in (1..).zip(&run.answers) {
            let should_fail = self.fails && number == self.calls.len();
            assert!(
                answer.is_error == should_fail,
                "the job is broken: call {number} ended the wrong way unconfined:\n{text}"
            );
        }
        for part in &self.printed {
            assert!(
                text.contains(part),
                "the job is broken: unconfined, it does not print {part:?}:\n{text}"
            );
        }
        let state = self.state(&world);
        (world, Ending { run, state })
    }

    fn build_confined(&self, world: &World) {
        let start = match self.reach {
            Reach::ByName => format!("REGISTRY=http://{NAMED_HOST}; behind_proxy"),
            Reach::NotGranted | Reach::ByAddress => String::new(),
        };
        world.build(&format!("{start}\n{}", self.set_up));
    }

    #[track_caller]
    fn run_confined(&self, world: &World) -> Run {
        let grant = match self.reach {
            Reach::NotGranted => None,
            Reach::ByAddress => Some(world.site_grant()),
            Reach::ByName => Some(format!("net:{NAMED_HOST}")),
        };
        let flags: Vec<_> = grant.iter().flat_map(|grant| ["--grant", grant]).collect();
        let run = world.run(&flags, &self.calls);
        run.assert_no_token();
        run
    }

    #[track_caller]
    fn assert_matches(&self, world: &World, expected: &Ending) {
        let run = self.run_confined(world);
        let mut report = self.state(world).differences(&expected.state);
        if run.answers != expected.run.answers {
            let (theirs, ours) = (expected.run.text(), run.text());
            report =
                format!("the answers\n-- unconfined:\n{theirs}-- confined:\n{ours}--\n{report}");
        }
        assert!(report.is_empty(), "confinement changed {report}");
        if self.reach == Reach::ByName {
            assert!(!world.proxy.requests().is_empty(), "nothing was fetched");
        }
    }

    fn state(&self, world: &World) -> State {
        if self.fills_caches {
            State::outline(world)
        } else {
            State::whole(world)
        }
    }
}
