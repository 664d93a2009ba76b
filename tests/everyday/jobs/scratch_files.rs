//! A `/tmp` that is private and writable, and that the file tools share.

use std::fs;
use std::path::Path;

use crate::harness::{Job, bash, edit, has_mounts, read, write};

/// A name in `/tmp`, which the unconfined run really uses.
struct Scratch(String);

impl Scratch {
    fn new() -> Self {
        Self(format!("/tmp/pinfold-scratch-{:016x}", fastrand::u64(..)))
    }

    /// Runs a job, and checks that the confined run left the machine's `/tmp` alone. Where
    /// there is no private one, the job is refused, and works once the hint is pasted.
    #[track_caller]
    fn is_private_in(&self, job: Job) {
        let job = job.given(&format!("rm -rf {}", self.0));
        if !has_mounts() {
            return job.needs("write:/tmp");
        }
        job.ends_the_same();
        assert!(!Path::new(&self.0).exists(), "/tmp is not private");
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}

#[test]
fn a_script_with_tmp_written_into_it() {
    let scratch = Scratch::new();
    let path = &scratch.0;
    let script = format!("program report 'set -e' 'git ls-files > {path}' 'grep libs {path}'");
    scratch.is_private_in(Job::new("./report").given(&script).printing("libs/x"));
}

#[test]
fn a_program_made_by_one_command_and_run_by_the_next() {
    let scratch = Scratch::new();
    let path = &scratch.0;
    let job = Job::calls([
        bash(format!("mkdir {path} && cp .husky/pre-commit {path}/run")),
        bash(format!("{path}/run")),
    ]);
    scratch.is_private_in(job.printing("lint"));
}

#[test]
fn commands_and_the_file_tools_see_the_same_files() {
    let scratch = Scratch::new();
    let file = format!("{}/plan", scratch.0);
    let job = Job::calls([
        write(&file, "written\n"),
        bash(format!("echo appended >> {file}")),
        edit(&file, "appended", "edited"),
        read(&file),
        bash(format!("tr '\\n' + < {file}")),
    ]);
    scratch.is_private_in(job.printing("written+edited+"));
}

#[test]
fn the_file_tools_see_it_from_a_workspace_under_tmp() {
    let scratch = Scratch::new();
    let job = Job::calls([
        bash(format!("echo scratch > {}; echo kept > kept", scratch.0)),
        read(&scratch.0),
        edit("kept", "kept", "edited"),
        bash("cat kept"),
    ]);
    scratch.is_private_in(job.under_tmp().printing("edited"));
}

#[test]
fn a_clone_in_tmp() {
    let scratch = Scratch::new();
    let path = &scratch.0;
    let job = Job::calls([
        bash(format!("git clone -q -b tools . {path}")),
        bash(format!("git -C {path} status -sb")),
    ]);
    scratch.is_private_in(job.printing("## tools"));
}

#[test]
fn mktemp_and_a_move_into_the_workspace() {
    let command = r#"file=$(mktemp -p /tmp) && sort -r .gitignore > "$file" && mv "$file" sorted"#;
    Scratch::new().is_private_in(Job::new(command));
}

#[test]
fn a_file_that_the_user_left_in_tmp() {
    let scratch = Scratch::new();
    let job = Job::new(format!("cat {}", scratch.0))
        .given(&format!("put {} 'a crash report'", scratch.0))
        .printing("a crash report");
    match has_mounts() {
        true => job.needs("read:/tmp"),
        false => job.ends_the_same(),
    }
}
