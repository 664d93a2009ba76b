//! Keyboards without Latin letters.

use pinfold_test_support::ModelServer;

use crate::{open, user_of};

/// Ctrl and `letter`, as the Kitty protocol sends them.
fn control(letter: char) -> String {
    format!("\x1b[{};5u", u32::from(letter))
}

#[test]
fn shortcuts_go_by_the_place_of_the_key() {
    let server = ModelServer::script([]);
    // The letters in the places of W and C: Russian, Greek and Korean.
    for (cut_word, clear) in [('ц', 'с'), ('ς', 'ψ'), ('ㅈ', 'ㅊ')] {
        let home = user_of(&server);
        let mut terminal = open(&home, &[]);
        terminal.send("сова цапля");
        terminal.shows("сова цапля");
        terminal.send(&control(cut_word));
        assert!(terminal.hides("цапля").contains("сова"));
        terminal.send(&control(clear).repeat(2));
        assert_eq!(terminal.exits_restored(), Some(0));
    }
}
