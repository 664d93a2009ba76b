//! `pinfold completions`

use std::process::ExitCode;

use clap::CommandFactory;

use crate::arguments::Arguments;
use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell to write them for
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut Arguments::command(),
            "pinfold",
            &mut script,
        );
        report::data(String::from_utf8_lossy(&script));
        Ok(ExitCode::SUCCESS)
    }
}
