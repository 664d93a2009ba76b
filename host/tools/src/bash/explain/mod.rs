//! Tells the model what confinement did to a command, and which grant would let it through.
//!
//! It only explains; nothing is allowed or refused here.

mod files;
mod symptoms;
mod variables;

use pinfold_base::text::{one_line, shell_word};
use pinfold_policy::{Act, Capability, Denial, Policy, Principal};
use pinfold_process::{Exit, Hindrance};

pub(super) use self::files::words;
use self::symptoms::Symptoms;
use crate::Toolbox;

const MOST_DENIALS: usize = 8;
const MOST_SET_ASIDE: usize = 5;

/// One command that has ended.
pub(super) struct Ending<'a> {
    pub(super) command: &'a str,
    pub(super) output: &'a str,
    pub(super) exit: &'a Exit,
}

pub(super) struct Explanation<'a> {
    toolbox: &'a Toolbox,
    denials: Vec<Denial>,
    notes: Vec<String>,
    /// The words to grant, in the order in which they were found to be needed.
    needs: Vec<String>,
    /// Whether the command did not do what it would have done outside, whatever its exit code.
    pub(super) is_refusal: bool,
    needs_no_confinement: bool,
}

impl<'a> Explanation<'a> {
    pub(super) fn of(toolbox: &'a Toolbox, ending: &Ending<'_>) -> Self {
        let exit = ending.exit;
        let symptoms = Symptoms::of(ending.output);
        let set_aside = exit.set_aside.iter().take(MOST_SET_ASIDE);
        let mut explanation = Self {
            toolbox,
            denials: Vec::new(),
            notes: set_aside.map(ToString::to_string).collect(),
            needs: Vec::new(),
            is_refusal: false,
            needs_no_confinement: false,
        };
        if let Some(cause) = symptoms.needs_no_confinement() {
            explanation.notes.push(cause.into());
            explanation.needs_no_confinement = true;
        }
        for hindrance in &exit.hindrances {
            if let Hindrance::Limit(report) = hindrance {
                explanation
                    .notes
                    .extend(report.lines().map(|line| line.trim().to_owned()));
            }
        }
        explanation.network(exit, &symptoms);
        let signing = Act::Use(&Capability::Sign, "sign with an SSH key");
        let unsigned = symptoms
            .lacks_ssh_signature()
            .then(|| explanation.refusal(signing));
        match unsigned.flatten() {
            // The key's file is missing too, and nobody should be asked to show it.
            Some(denial) => explanation.deny(denial),
            None => explanation.files(ending, &symptoms),
        }
        explanation.variables(ending);
        explanation
    }

    /// What follows the command's output.
    pub(super) fn for_model(&self) -> Option<String> {
        let mut lines = self.lines();
        let allow = serde_json::to_string(&self.needs).unwrap_or_default();
        lines.push(match self.grant_command() {
            _ if lines.is_empty() => return None,
            Some(grant) if !self.needs_no_confinement => format!(
                "If the task needs this, run the command again with \"allow\": {allow}, and the user will be asked. They can also allow it with `{grant}`."
            ),
            _ => "If the task needs this, run the command again with `allow` listing capabilities, or failing that with `unconfined`, and the user will be asked.".into(),
        });
        Some(format!("[Confinement]\n{}", lines.join("\n")))
    }

    /// The same for a user who does not see the result.
    pub(super) fn for_user(&self, ending: &Ending<'_>) -> Option<String> {
        let hint = match self.grant_command() {
            _ if self.needs_no_confinement => {
                "run it yourself, or approve an unconfined run in a session that can ask".into()
            }
            grant => format!("allow it with `{}`", grant?),
        };
        // They have been told of these already.
        let lines = self
            .lines()
            .split_off(ending.exit.set_aside.len().min(MOST_SET_ASIDE));
        let command = one_line(ending.command);
        let command = &command[..command.floor_char_boundary(200)];
        let lines = lines.join("\n  ");
        Some(format!(
            "denied: part of the command {command}\n  {lines}\n  hint: {hint}"
        ))
    }

    fn lines(&self) -> Vec<String> {
        let denials = self.denials.iter().map(|denial| match &denial.capability {
            Some(capability) => format!("{denial}; that needs {capability}"),
            None => denial.to_string(),
        });
        let lines = self.notes.iter().cloned().chain(denials);
        lines.map(|line| one_line(&line).into_owned()).collect()
    }

    fn grant_command(&self) -> Option<String> {
        let words: Vec<_> = self.needs.iter().map(|word| shell_word(word)).collect();
        (!words.is_empty()).then(|| format!("pinfold grant agent {}", words.join(" ")))
    }

    fn policy(&self) -> &'a Policy {
        self.toolbox.confinement.policy()
    }

    fn need(&mut self, word: String) {
        if !self.needs.contains(&word) {
            self.needs.push(word);
        }
    }

    fn deny(&mut self, denial: Denial) {
        let is_known = |known: &Denial| {
            *known == denial || known.capability.is_some() && known.capability == denial.capability
        };
        if self.denials.len() < MOST_DENIALS && !self.denials.iter().any(is_known) {
            (denial.capability.iter()).for_each(|capability| self.need(capability.suggestion()));
            self.denials.push(denial);
        }
    }

    /// Records a refusal in the audit log, if the act is refused and there is room to tell of it.
    fn refusal(&self, act: Act<'_>) -> Option<Denial> {
        let denial = self.policy().foresee(&Principal::Agent, act).err()?;
        if self.denials.len() == MOST_DENIALS || self.denials.contains(&denial) {
            return Some(denial);
        }
        self.policy().check(&Principal::Agent, act).err()
    }

    fn network(&mut self, exit: &Exit, symptoms: &Symptoms<'_>) {
        exit.refusals
            .iter()
            .for_each(|denial| self.deny(denial.clone()));
        for hindrance in &exit.hindrances {
            if let Hindrance::Port(port) = *hindrance {
                let (host, address) = ("localhost", None);
                let denial = self.refusal(Act::Connect {
                    host,
                    port,
                    address,
                });
                denial.into_iter().for_each(|denial| self.deny(denial));
            }
        }
        if exit.code != 0
            && exit.refusals.is_empty()
            && symptoms.lacks_network()
            && !self.needs_no_confinement
        {
            self.notes.push("Commands have a loopback of their own. A server on the user's needs net:localhost:<port>, and any other host needs net:<host> and a client that obeys HTTP_PROXY.".into());
        }
    }
}
