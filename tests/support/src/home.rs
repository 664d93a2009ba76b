//! A throwaway user: a home folder and a workspace, and the built binary run inside them.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::{ModelServer, PATIENCE, guest, node, repository};

/// Folders that are deleted with it. Programs started through it see none of the real user's
/// files, keys or proxies.
pub struct Home {
    _temporary: Option<tempfile::TempDir>,
    /// Holds the others; anything else put here is outside both.
    pub root: PathBuf,
    /// `HOME`.
    pub home: PathBuf,
    /// `~/.pinfold`, which does not exist at first.
    pub agent: PathBuf,
    /// The current folder, beside the home folder.
    pub workspace: PathBuf,
}

/// How a program ended.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// Its exit code, or -1 after a signal.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

impl Home {
    /// An empty home folder and workspace.
    pub fn new() -> Self {
        let temporary = tempfile::Builder::new()
            .prefix("pinfold-test-")
            .tempdir()
            .unwrap();
        let home = Self::existing(&temporary.path().canonicalize().unwrap());
        fs::create_dir(&home.home).unwrap();
        fs::create_dir(&home.workspace).unwrap();
        Self {
            _temporary: Some(temporary),
            ..home
        }
    }

    /// The one that another process has made in `root`, and will delete.
    pub fn existing(root: &Path) -> Self {
        Self {
            _temporary: None,
            root: root.into(),
            home: root.join("home"),
            agent: root.join("home/.pinfold"),
            workspace: root.join("work"),
        }
    }

    /// Like [`Self::new`], with a compile cache that outlives it, so that a guest compiles once.
    pub fn with_shared_cache() -> Self {
        let (home, cache) = (Self::new(), repository().join("target/test-cache"));
        fs::create_dir_all(&cache).unwrap();
        fs::create_dir(&home.agent).unwrap();
        std::os::unix::fs::symlink(cache, home.agent.join("cache")).unwrap();
        home
    }

    /// An absolute path: `~/x` is in the home folder, and `x` in the workspace.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~")
            .map_or_else(|_| self.workspace.join(path), |rest| self.home.join(rest))
    }

    /// Writes a file, named as for [`Self::path`], and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Reads a file, named as for [`Self::path`].
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Sets one key of the user's settings, keeping the others.
    pub fn set(&self, key: &str, value: Value) {
        let path = self.agent.join("settings.json");
        let mut settings =
            fs::read(&path).map_or(json!({}), |text| serde_json::from_slice(&text).unwrap());
        settings[key] = value;
        self.write(path, settings.to_string());
    }

    /// Makes the server's model, `test/model`, the default.
    pub fn use_model(&self, server: &ModelServer) {
        let models = json!({"providers": {"test": server.provider()}}).to_string();
        self.write("~/.pinfold/models.json", &models);
        self.set("defaultProvider", json!("test"));
        self.set("defaultModel", json!("model"));
    }

    /// Lays out a package outside the workspace, with the test guest of that name, and gives its path.
    pub fn package(&self, name: &str, guest_name: &str, capabilities: &[&str]) -> String {
        let folder = self.root.join("packages").join(name);
        let manifest =
            json!({"name": name, "version": "1.0.0", "pinfold": {"capabilities": capabilities}});
        self.write(folder.join("package.json"), manifest.to_string());
        self.write(
            folder.join("extensions/main.wasm"),
            fs::read(guest(guest_name)).unwrap(),
        );
        folder.to_str().unwrap().to_owned()
    }

    /// Any program, set up to run as this user in the workspace.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.workspace)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &self.home)
            .env("LANG", "C.UTF-8")
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .stdin(Stdio::null());
        command
    }

    /// The built binary, set up to run as this user. Only tests in `tests/` have one.
    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.program(std::env::var_os("CARGO_BIN_EXE_pinfold").unwrap());
        command.args(arguments);
        command
    }

    /// Runs the built binary to its end.
    pub fn run<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Outcome {
        finish(&mut self.command(arguments), None)
    }

    /// Pi itself, offline, set up to run as this user against the server's model.
    pub fn pi(&self, server: &ModelServer) -> Command {
        self.write(
            "~/.pi/agent/models.json",
            json!({"providers": {"test": server.provider()}}).to_string(),
        );
        let mut command = self.program(node::install(node::PI).join(".bin/pi"));
        command
            .env("PATH", node::path())
            .env("PI_OFFLINE", "1")
            .args(["--model", "test/model"]);
        command
    }
}

/// Runs a command to its end, with this standard input or none. A hang fails the test.
pub fn finish(command: &mut Command, input: Option<&str>) -> Outcome {
    command.stdin(if input.is_some() {
        Stdio::piped()
    } else {
        Stdio::null()
    });
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input.map(str::to_owned)) {
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let (id, (sender, receiver)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    let Ok(output) = receiver.recv_timeout(PATIENCE) else {
        Command::new("kill")
            .args(["-9", &id.to_string()])
            .status()
            .unwrap();
        panic!("{command:?} did not end");
    };
    output.into()
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    /// Asserts that it exited with 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.output());
        self
    }

    /// Asserts that it exited with 1.
    #[track_caller]
    pub fn failure(self) -> Self {
        assert_eq!(self.code, 1, "{}", self.output());
        self
    }

    /// Asserts that it printed this, on either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.output().contains(text),
            "expected {text:?} in:\n{}",
            self.output()
        );
        self
    }

    /// Asserts that it printed this on neither stream.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.output().contains(text),
            "did not expect {text:?} in:\n{}",
            self.output()
        );
        self
    }

    /// Standard output, then standard error.
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.output()))
    }

    /// Standard output as a JSON value on each line.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| {
                serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))
            })
            .collect()
    }
}
