//! What a running process holds, read from `/proc`.

use std::fs;

/// The resources of one process.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Resident memory now.
    pub megabytes: f64,
    /// The most that it has been.
    pub peak_megabytes: f64,
    /// Ranges of its address space.
    pub mappings: usize,
    /// Its threads.
    pub threads: usize,
    /// Its open files, pipes and sockets.
    pub descriptors: usize,
}

impl Footprint {
    /// Looks at the process with this id.
    pub fn of(process: u32) -> Self {
        let path = |name: &str| format!("/proc/{process}/{name}");
        let status = fs::read_to_string(path("status")).unwrap();
        let megabytes = |field: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(field));
            let kibibytes = line.unwrap().trim().trim_end_matches(" kB");
            kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6
        };
        Self {
            megabytes: megabytes("VmRSS:"),
            peak_megabytes: megabytes("VmHWM:"),
            mappings: fs::read_to_string(path("maps")).unwrap().lines().count(),
            threads: fs::read_dir(path("task")).unwrap().count(),
            descriptors: fs::read_dir(path("fd")).unwrap().count(),
        }
    }
}
