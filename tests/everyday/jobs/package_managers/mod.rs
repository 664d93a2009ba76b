//! Each package manager installs, builds and tests a small project, from a granted registry that
//! the user's settings name and that it reaches through the proxy.

mod clients;
mod managers;
mod taking_turns;

use pinfold_test_support::assert_has;

use self::managers::Manager;
use crate::harness::{Job, NAMED_HOST, World, bash, hints};

impl Manager {
    fn set_up(&self) -> String {
        format!("{}\n{}", self.project, self.registry)
    }

    fn works_in_a_new_home(self) {
        Job::new(&self.command)
            .given(&self.set_up())
            .through_the_proxy()
            .filling_caches()
            .ends_the_same();
    }

    /// The user's own run leaves caches and state. The registry then moves to a name that is not
    /// granted, so a manager either does without it or says that it needs it, and nothing else.
    fn works_after_the_user(self) {
        let world = World::new(&format!(
            "{}\n(. ~/.profile; {}) >\"$ROOT/expected\"
            git clean -qfdx
            REGISTRY=http://{NAMED_HOST}; behind_proxy\n{}",
            self.set_up(),
            self.command,
            self.registry
        ));
        let mut run = world.run(&[], &[bash(&self.command)]);
        if run.answers[0].is_error {
            let (refusal, grant) = (run.text(), format!("pinfold grant agent net:{NAMED_HOST}"));
            assert_has(&refusal, &grant);
            let is_only_that = |hint: &&str| {
                [grant.clone(), format!("{grant}:80")]
                    .iter()
                    .any(|one| one == hint)
            };
            assert!(hints(&refusal).iter().all(is_only_that), "{refusal}");
            world.paste_hints(&refusal, NAMED_HOST);
            run = world.run(&[], &[bash(&self.command)]);
        }
        run.assert_no_token();
        assert_eq!(run.text(), world.as_user("cat \"$ROOT/expected\""));
        run.answers[0].assert_succeeded();
    }
}

macro_rules! try_each {
    ($($manager:ident),*) => {$(
        mod $manager {
            #[test]
            #[ignore = "slow, and installs its tools"]
            fn in_a_new_home() {
                super::managers::$manager().works_in_a_new_home();
            }

            #[test]
            #[ignore = "slow, and installs its tools"]
            fn after_the_user() {
                super::managers::$manager().works_after_the_user();
            }
        }
    )*};
}

try_each!(
    npm, pnpm_10, pnpm_12, yarn_1, yarn_4, pip, uv, uvx, cargo, go, maven, gradle
);
