//! The withheld variables that a command may have wanted. Reading one leaves no trace, so this goes
//! by their names in the command, its output and the scripts that it names.

use pinfold_base::git::read_plain_file;
use pinfold_policy::{Act, Principal};

use super::{Ending, Explanation};

const LARGEST_SCRIPT: u64 = 256 << 10;
const MOST_SCRIPTS: usize = 8;

impl Explanation<'_> {
    pub(super) fn variables(&mut self, ending: &Ending<'_>) {
        let withheld = self.toolbox.confinement.withheld_variables();
        if withheld.is_empty() {
            return;
        }
        let mut scripts = self.paths_in(ending.command);
        scripts.retain(|path| {
            path.is_file() && self.policy().allows(&Principal::Agent, Act::Read(path))
        });
        let scripts = scripts
            .iter()
            .take(MOST_SCRIPTS)
            .filter_map(|path| read_plain_file(path, LARGEST_SCRIPT));
        let scripts: Vec<_> = scripts
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .collect();
        for name in withheld {
            let mut texts = scripts
                .iter()
                .map(String::as_str)
                .chain([ending.command, ending.output]);
            let has_name = |text: &str| {
                (text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
                    .any(|word| word == name)
            };
            if let Some(denial) = texts
                .any(has_name)
                .then(|| self.refusal(Act::Env(&name)))
                .flatten()
            {
                self.deny(denial);
            }
        }
    }
}
