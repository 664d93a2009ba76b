//! Asks before a destructive command runs, or blocks it.
//!
//! It reads the command's text, so it catches mistakes. What stops a command that hides its
//! meaning is the confinement around it.

mod rules;
mod shell;

use pinfold_sdk::{Call, Registry, Result, Verdict, config, ui};

use rules::{Action, Rules};

fn rules() -> Result<Rules> {
    let rules =
        config::get().map_err(|error| format!("config/guard.json cannot be used: {error}"))?;
    Ok(rules.unwrap_or_default())
}

fn judge(call: &Call) -> Result<Verdict> {
    let command = call.arguments["command"].as_str().unwrap_or_default();
    Ok(match rules()?.judge(command) {
        None => Verdict::Allow,
        Some((Action::Block, rule)) => Verdict::Block(format!(
            "The user's rules forbid `{rule}`. Do not get the same effect another way; tell the user what you need."
        )),
        Some((Action::Ask, rule)) if ui::confirm(&format!("Run `{rule}`?"), command)? => {
            Verdict::Allow
        }
        Some((Action::Ask, rule)) => Verdict::Block(format!(
            "`{rule}` needs the user's approval, and did not get it. Do not get the same effect another way."
        )),
    })
}

fn activate(host: &mut Registry) {
    host.gate(&["bash"], judge);
    host.command(
        "guard",
        "Show what guard would do with a command",
        |command| {
            if command.trim().is_empty() {
                return Err("give a command, as in `/guard git reset --hard`".into());
            }
            Ok(match rules()?.judge(command) {
                None => "It would run.".into(),
                Some((Action::Ask, rule)) => format!("You would be asked, because of `{rule}`."),
                Some((Action::Block, rule)) => format!("It would be blocked, because of `{rule}`."),
            })
        },
    );
}

pinfold_sdk::extension!(activate);
