//! `pinfold doctor`

use std::error::Error;
use std::fs;
use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::Dirs;
use pinfold_base::files::DraftFolder;
use pinfold_policy::{Policy, Principal};
use pinfold_process::{Command, Confinement, Level, Mechanisms, Options, Status};
use serde::Serialize;

use crate::{Outcome, report};

/// Commands run in a throwaway home, and whether each should get through.
const TRIALS: [(&str, &str, bool); 3] = [
    ("write the workspace", "echo > file", true),
    ("write outside the workspace", "echo > ../file", false),
    ("read ~/.ssh", "read line < ../.ssh/key", false),
];

#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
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
}

#[derive(Serialize)]
struct Trial {
    act: &'static str,
    allowed: bool,
    expected: bool,
}

impl Doctor {
    pub async fn run(self) -> Outcome {
        let mechanisms = Mechanisms::detect();
        let trials = run_trials().await;
        let findings = Findings {
            level: mechanisms.level(),
            mechanisms,
            gaps: mechanisms.gaps(),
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
        if found.namespaces_error.is_some() {
            report::note(
                "\nhint: let `pinfold` create user namespaces; Ubuntu's AppArmor and most containers forbid it by default",
            );
        }
    }
}

async fn run_trials() -> Result<Vec<Trial>, Box<dyn Error + Send + Sync>> {
    let temporary = DraftFolder::temporary()?;
    let home = temporary.path();
    for folder in ["workspace", ".ssh"] {
        fs::create_dir(home.join(folder))?;
    }
    fs::write(home.join(".ssh/key"), "no key\n")?;
    let dirs = Dirs::new(home, &home.join(".pinfold"), &home.join("workspace"));
    let options = Options {
        notify: Arc::new(drop),
        ..Options::default()
    };
    let confinement = Confinement::new(Policy::load(&dirs)?, options);
    let mut trials = Vec::new();
    for (act, script, expected) in TRIALS {
        let command = Command {
            program: "sh".into(),
            args: vec!["-c".into(), script.into()],
            ..Command::default()
        };
        let child = confinement.spawn(&Principal::Agent, command).await?;
        let allowed = child.wait().await.code == 0;
        trials.push(Trial {
            act,
            allowed,
            expected,
        });
    }
    Ok(trials)
}
