//! `pinfold doctor`

mod advice;
mod settings;
mod trials;

use std::process::ExitCode;

use pinfold_base::Dirs;
use pinfold_base::text::one_line;
use pinfold_process::{Level, Mechanisms, Status};
use serde::Serialize;

use self::trials::Trial;
use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Print an AppArmor profile that lets this very program create namespaces
    #[arg(long, conflicts_with = "json")]
    apparmor_profile: bool,
}

#[derive(Serialize)]
struct Findings {
    level: Level,
    #[serde(flatten)]
    mechanisms: &'static Mechanisms,
    gaps: Vec<&'static str>,
    trials: Vec<Trial>,
    /// Why the trials could not be run.
    error: Option<String>,
    /// How to have commands confined further.
    hint: Option<String>,
    /// What has no effect in the settings files.
    settings: Vec<String>,
}

impl Doctor {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        if self.apparmor_profile {
            report::data(advice::apparmor_profile()?.trim_end());
            return Ok(ExitCode::SUCCESS);
        }
        let mechanisms = Mechanisms::detect();
        let trials = trials::run(mechanisms).await;
        let findings = Findings {
            level: mechanisms.level(),
            mechanisms,
            settings: settings::findings(dirs),
            gaps: mechanisms.gaps(),
            hint: advice::for_this_machine(mechanisms),
            error: trials.as_ref().err().map(ToString::to_string),
            trials: trials.unwrap_or_default(),
        };
        if self.json {
            report::json(&findings);
        } else {
            findings.print();
        }
        let is_sound = findings.error.is_none()
            && findings
                .trials
                .iter()
                .all(|trial| trial.allowed == trial.expected);
        Ok(if is_sound {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

impl Findings {
    fn print(&self) {
        let row = |name: &str, value: &str| report::data(format_args!("  {name:<29}{value}"));
        let yes_or_no = |is_there| if is_there { "yes" } else { "no" };
        let found = self.mechanisms;
        report::data(format_args!(
            "Commands on this machine: {}",
            Status { level: self.level }
        ));
        if cfg!(target_os = "linux") {
            row(
                "Landlock",
                &found
                    .landlock
                    .map_or("no".into(), |version| format!("version {version}")),
            );
            row("seccomp", yes_or_no(found.seccomp));
            row("supervisor", yes_or_no(found.supervisor));
            row(
                "namespaces",
                &found
                    .namespaces_error
                    .as_ref()
                    .map_or("yes".into(), |cause| format!("no: {cause}")),
            );
        } else {
            row("Seatbelt", yes_or_no(found.seatbelt));
        }

        report::data("\nTried just now, in a throwaway home:");
        for trial in &self.trials {
            let outcome = if trial.allowed { "allowed" } else { "refused" };
            let verdict = if trial.allowed == trial.expected {
                ""
            } else {
                ", which is WRONG"
            };
            row(trial.act, &format!("{outcome}{verdict}"));
        }
        if let Some(error) = &self.error {
            report::data(format_args!("  {error}"));
        }
        if !self.gaps.is_empty() {
            report::data("\nLimits here:");
            self.gaps
                .iter()
                .for_each(|gap| report::data(format_args!("  - {gap}")));
        }
        if !self.settings.is_empty() {
            report::data("\nSettings with no effect:");
            (self.settings.iter())
                .for_each(|line| report::data(format_args!("  - {}", one_line(line))));
        }
        if let Some(hint) = &self.hint {
            report::note(format_args!("\nhint: {hint}"));
        }
    }
}
