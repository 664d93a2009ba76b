//! Runs a program that talks to a server nobody vouches for, within limits on all that it can use up.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};

const POLL: Duration = Duration::from_millis(100);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// What the runs for one download may use.
pub(super) struct Bounds {
    /// Of the folder that it fills.
    pub disk_bytes: u64,
    /// Of each process.
    pub memory_bytes: u64,
    pub started: Instant,
    pub time: Duration,
    /// How long the folder may stay as it is.
    pub idle: Option<Duration>,
}

/// The limit that a download went past.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Excess {
    #[error("it is larger than the limit of {} MiB", .0 >> 20)]
    Disk(u64),
    #[error("it needs more than the limit of {} MiB of memory", .0 >> 20)]
    Memory(u64),
    #[error("its messages are past the limit of {} MiB", MAX_OUTPUT_BYTES >> 20)]
    Output,
    #[error("it took longer than the limit of {} s", .0.as_secs())]
    Time(Duration),
    #[error("nothing arrived within the limit of {} s", .0.as_secs())]
    Idle(Duration),
}

impl Bounds {
    /// Sets the limits that the kernel keeps, which hold even if this process is killed.
    #[expect(unsafe_code, reason = "limits are set between fork and exec")]
    pub fn impose(&self, command: &mut Command) {
        let limits = [
            (Resource::Fsize, self.disk_bytes + 1),
            // macOS counts address space, of which every process reserves more than this.
            #[cfg(target_os = "linux")]
            (Resource::Data, self.memory_bytes),
            (Resource::Core, 0),
        ];
        let lower = move || {
            for (resource, most) in limits {
                let old = getrlimit(resource);
                let current = Some(old.current.map_or(most, |current| current.min(most)));
                setrlimit(resource, Rlimit { current, ..old })?;
            }
            Ok(())
        };
        // SAFETY: it makes system calls only, and neither allocates nor locks.
        unsafe { command.pre_exec(lower) };
    }

    /// Runs a command that fills `folder` to its end, or ends it at a limit.
    pub fn run(&self, command: &mut Command, folder: &Path) -> io::Result<Result<Output, Excess>> {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let streams = (collect(child.stdout.take()), collect(child.stderr.take()));
        let watched = self.watch(&streams.1, folder).and_then(|stderr| {
            let stdout = self.watch(&streams.0, folder)?;
            Ok((stdout, stderr))
        });
        if watched.is_err() {
            kill_family(&mut child);
        }
        let status = child.wait()?;
        Ok(watched.map(|(stdout, stderr)| Output {
            status,
            stdout,
            stderr,
        }))
    }

    /// Waits for the end of a stream.
    fn watch(&self, stream: &Receiver<Vec<u8>>, folder: &Path) -> Result<Vec<u8>, Excess> {
        let (mut last_size, mut last_change) = (0, Instant::now());
        loop {
            let received = stream.recv_timeout(POLL);
            let size = size_of(folder);
            if size != last_size {
                (last_size, last_change) = (size, Instant::now());
            }
            match (received, self.idle) {
                _ if size > self.disk_bytes => return Err(Excess::Disk(self.disk_bytes)),
                (Ok(text), _) if text.len() as u64 > MAX_OUTPUT_BYTES => {
                    return Err(Excess::Output);
                }
                (Ok(text), _) => return Ok(text),
                (Err(RecvTimeoutError::Disconnected), _) => return Ok(Vec::new()),
                _ if self.started.elapsed() > self.time => return Err(Excess::Time(self.time)),
                (_, Some(idle)) if last_change.elapsed() > idle => return Err(Excess::Idle(idle)),
                _ => {}
            }
        }
    }
}

/// Reads a stream to its end, or to just past the limit.
fn collect(stream: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(stream) = stream {
        std::thread::spawn(move || {
            let mut text = Vec::new();
            drop(stream.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut text));
            sender.send(text)
        });
    }
    receiver
}

/// Many small files take more room than their lengths add up to.
fn size_of(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(file) if file.is_dir() => size_of(&entry.path()),
        Ok(file) => file.len().max(file.blocks() * 512),
        Err(_) => 0,
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(size).sum()
}

/// Its helpers would go on downloading without it. They have no process group of their own,
/// because a password can be asked for only from the terminal's.
fn kill_family(child: &mut Child) {
    let parent_of = |entry: fs::DirEntry| {
        let id: i32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?;
        Some((Pid::from_raw(id)?, Pid::from_raw(parent.parse().ok()?)?))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes: Vec<(Pid, Pid)> = entries.filter_map(parent_of).collect();
    let mut family = vec![Pid::from_child(child)];
    while let Some(member) = family.pop() {
        let children = processes.iter().filter(|(_, parent)| *parent == member);
        family.extend(children.map(|(id, _)| *id));
        _ = kill_process(member, Signal::KILL);
    }
}

#[cfg(test)]
mod tests {
    use pinfold_test_support::{PATIENCE, wait_for};

    use super::*;

    /// The script's helper notes its id, and must not outlive the refusal.
    fn refusal(helper: &str, time: Duration, idle: Duration) -> Excess {
        let root = tempfile::tempdir().unwrap();
        let (folder, id) = (root.path().join("filled"), root.path().join("id"));
        fs::create_dir(&folder).unwrap();
        let bounds = Bounds {
            disk_bytes: 1 << 20,
            memory_bytes: 1 << 30,
            started: Instant::now(),
            time,
            idle: Some(idle),
        };
        let mut command = Command::new("sh");
        let script = format!("({helper}) & echo $! >../id; wait");
        bounds.impose(command.args(["-c", &script]).current_dir(&folder));
        let excess = bounds.run(&mut command, &folder).unwrap().unwrap_err();
        let stat = format!("/proc/{}/stat", fs::read_to_string(id).unwrap().trim());
        wait_for("the helper's end", || {
            let is_alive = fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
            (!is_alive).then_some(())
        });
        excess
    }

    #[test]
    fn a_stall_a_trickle_and_many_small_files_each_meet_their_limit() {
        let short = Duration::from_secs(1);
        assert_eq!(refusal("sleep 600", PATIENCE, short), Excess::Idle(short));
        let trickle = "while echo >>file; do sleep 0.1; done";
        assert_eq!(refusal(trickle, short, PATIENCE), Excess::Time(short));
        let many = "n=0; while echo >$n; do n=$((n+1)); done";
        assert_eq!(refusal(many, PATIENCE, PATIENCE), Excess::Disk(1 << 20));
    }
}
