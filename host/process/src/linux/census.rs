//! What `/proc` says of processes.

use std::fs;

use rustix::process::Pid;

/// Everything below these processes, as far as none is born or adopted meanwhile.
pub(super) fn descendants(mut unvisited: Vec<Pid>) -> Vec<Pid> {
    let mut found = Vec::new();
    while let Some(process) = unvisited.pop() {
        let threads = fs::read_dir(format!("/proc/{}/task", process.as_raw_pid()));
        for thread in threads.into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in children
                .split(' ')
                .filter_map(|id| Pid::from_raw(id.parse().ok()?))
            {
                found.push(child);
                unvisited.push(child);
            }
        }
    }
    found
}

pub(super) struct Status(String);

impl Status {
    pub(super) fn of(process: Pid) -> Self {
        Self::read(process, "status")
    }

    /// Its memory, with each shared page divided among its users. This walks all its pages.
    pub(super) fn of_memory(process: Pid) -> Self {
        Self::read(process, "smaps_rollup")
    }

    fn read(process: Pid, name: &str) -> Self {
        let bytes = fs::read(format!("/proc/{}/{name}", process.as_raw_pid())).unwrap_or_default();
        Self(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(super) fn number(&self, field: &str) -> Option<u64> {
        self.word(field)?.parse().ok()
    }

    pub(super) fn umask(&self) -> Option<u32> {
        u32::from_str_radix(self.word("Umask")?, 8).ok()
    }

    /// Whether this thread is to take a signal. One for the whole process goes to its first thread.
    pub(super) fn has_signal_waiting(&self) -> bool {
        let mask =
            |field| (self.word(field)).map_or(0, |bits| u64::from_str_radix(bits, 16).unwrap_or(0));
        let is_first = self.word("Pid") == self.word("Tgid");
        (mask("SigPnd") | if is_first { mask("ShdPnd") } else { 0 }) & !mask("SigBlk") != 0
    }

    /// The sum of some fields, if it has them all.
    pub(super) fn total(&self, fields: &[&str]) -> Option<u64> {
        fields.iter().map(|field| self.number(field)).sum()
    }

    fn word(&self, field: &str) -> Option<&str> {
        let value =
            (self.0.lines()).find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        value.split_whitespace().next()
    }

    /// Another process that it names, such as `PPid`.
    pub(super) fn related(&self, field: &str) -> Option<Pid> {
        Pid::from_raw(self.number(field)?.try_into().ok()?)
    }
}

/// How many threads the whole machine has.
pub(super) fn all_threads() -> Option<u64> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    load.split_once('/')?.1.split(' ').next()?.parse().ok()
}
