//! `pinfold audit`

use std::collections::BTreeMap;
use std::process::ExitCode;

use pinfold_base::Dirs;
use pinfold_base::text::one_line;
use pinfold_policy::audit::{self, Outcome, Record};

use crate::report;

#[derive(Debug, clap::Args)]
pub struct Audit {
    /// List the records of this package, or of `agent`, in place of the summary
    package: Option<String>,
    /// Leave out what was allowed
    #[arg(long)]
    refused: bool,
    /// Print every record as JSON
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn run(self, dirs: &Dirs) -> crate::Outcome {
        let mut records = audit::read(dirs, self.package.as_deref())?;
        records.retain(|record| !self.refused || record.outcome == Outcome::Refused);
        if self.json {
            report::json(&records);
        } else if records.is_empty() {
            let whose = self
                .package
                .map(|name| format!(" for `{name}`"))
                .unwrap_or_default();
            report::note(format_args!("Nothing is recorded{whose} yet."));
        } else if self.package.is_some() {
            records.iter().for_each(|record| report::data(line(record)));
        } else {
            summarize(&records);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn capability(record: &Record) -> &str {
    record.capability.as_deref().unwrap_or("never granted")
}

fn line(record: &Record) -> String {
    let second = record.time.split('.').next().unwrap_or_default();
    let line = format!(
        "{second}Z  {}  {}  ({})",
        record.outcome,
        record.act,
        capability(record)
    );
    one_line(&line).into_owned()
}

fn summarize(records: &[Record]) {
    let mut counts: BTreeMap<&str, BTreeMap<_, usize>> = BTreeMap::new();
    for record in records {
        let key = (record.outcome, capability(record));
        *counts
            .entry(&record.package)
            .or_default()
            .entry(key)
            .or_default() += 1;
    }
    for (package, counts) in counts {
        report::data(one_line(package));
        for ((outcome, capability), count) in counts {
            report::data(format_args!(
                "  {outcome} {count:>6}  {}",
                one_line(capability)
            ));
        }
    }
}
