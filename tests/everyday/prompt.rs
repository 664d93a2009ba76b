//! The permission prompt, in a terminal of 80 columns.

use std::fs;
use std::num::NonZeroU16;

use pinfold_test_support::wait_for;
use serde_json::{Value, json};

use crate::harness::World;
use crate::pty::Terminal;

#[derive(Default)]
struct Bells(usize);

impl vt100::Callbacks for Bells {
    fn audible_bell(&mut self, _: &mut vt100::Screen) {
        self.0 += 1;
    }
}

/// How often the bell has rung. The same byte also ends other sequences, so it takes an emulator.
fn bells(world: &World) -> usize {
    let size = NonZeroU16::new(80).unwrap();
    let mut emulator = vt100::Parser::new_with_callbacks(size, size, 0, Bells::default());
    emulator.process(
        fs::read(world.user.root.join("typescript"))
            .unwrap()
            .as_slice(),
    );
    emulator.callbacks().0
}

/// Makes the call, with a long command of several lines, and looks at the prompt.
fn shows_the_whole_command_and_rings(mut arguments: Value) {
    let words: Vec<_> = (0..36)
        .map(|number| format!("--option-{number:02}"))
        .collect();
    let (first, second) = words.split_at(18);
    let command = format!("echo {}\necho {}", first.join(" "), second.join(" "));
    arguments["command"] = json!(command);
    let world = World::new("");
    let _model = world.model_calling(&[("bash", arguments)]);
    let terminal = Terminal::start(world.shell("exec script -qfc pinfold \"$ROOT/typescript\""));
    terminal.settles_on("~/code/app");
    assert_eq!(bells(&world), 0);

    terminal.enter("go");
    let screen = terminal.shows("→ No");
    let squeezed = |text: &str| text.replace([' ', '\n', '║'], "");
    let prompt = &screen[screen.find('╔').unwrap()..];
    assert!(squeezed(prompt).contains(&squeezed(&command)), "{screen}");
    wait_for("the bell", || (bells(&world) > 0).then_some(()));

    terminal.send("\x1b[27u");
    terminal.settles_on("done");
    terminal.send("\x04");
    terminal.until("the end", |screen, _| !screen.bracketed_paste());
}

#[test]
fn for_capabilities() {
    shows_the_whole_command_and_rings(json!({"allow": ["write:~/notes", "env:GITHUB_TOKEN"]}));
}

#[test]
fn for_an_unconfined_run() {
    shows_the_whole_command_and_rings(json!({"unconfined": true, "reason": "to test"}));
}
