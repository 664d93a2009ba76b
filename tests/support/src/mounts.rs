//! A user with a mount table of their own, for disks that fill and folders at fixed paths.

use std::io::Read;
use std::process::{Child, Command, Stdio};

use crate::{Home, Outcome, finish};

/// Namespaces that last until this is dropped. They need no privilege.
pub struct Mounts<'a> {
    home: &'a Home,
    holder: Child,
}

impl<'a> Mounts<'a> {
    /// Starts with the machine's own mounts.
    pub fn new(home: &'a Home) -> Self {
        let mut command = home.program("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", "echo; exec cat"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = command.spawn().unwrap();
        let ready = holder.stdout.as_mut().unwrap().read_exact(&mut [0]);
        ready.expect("this test needs user namespaces");
        Self { home, holder }
    }

    /// A shell script to run in them, which starts in the workspace. `pinfold` is the built binary.
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.home.program("nsenter");
        let script = format!(r#"pinfold() {{ "$BINARY" "$@"; }}; cd "$HOME/../work"; {script}"#);
        command
            .env("BINARY", std::env::var_os("CARGO_BIN_EXE_pinfold").unwrap())
            .args(["--user", "--mount", "--preserve-credentials", "--target"])
            .args([&self.holder.id().to_string(), "sh", "-ec", &script, "sh"]);
        command
    }

    /// Runs such a script to its end.
    pub fn run(&self, script: &str) -> Outcome {
        finish(&mut self.command(script), None)
    }
}

impl Drop for Mounts<'_> {
    fn drop(&mut self) {
        self.holder.stdin.take();
        self.holder.wait().unwrap();
    }
}
