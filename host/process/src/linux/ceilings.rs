//! The limits that the kernel keeps a command to, and the use of those that it cannot.

use pinfold_policy::{Limit, Limits};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

use super::census::{Status, all_threads};
use super::vfork::{Failure, Step};

#[derive(Default)]
pub(super) struct Ceilings(Vec<(Resource, Rlimit)>);

impl Ceilings {
    pub(super) fn new(limits: &Limits) -> Self {
        // The kernel may count the user's other threads too, so this only stops a bomb until the
        // next review finds it.
        let threads = all_threads().map(|others| others + 2 * limits.get(Limit::Processes));
        let wanted = [
            (Resource::Nproc, threads),
            (Resource::Fsize, Some(limits.get(Limit::FileSize))),
        ];
        let lowered = wanted.into_iter().filter_map(|(resource, most)| {
            let (most, now) = (most?, getrlimit(resource));
            let lower = |limit: Option<u64>| Some(limit.map_or(most, |limit| limit.min(most)));
            let limit = Rlimit {
                current: lower(now.current),
                maximum: lower(now.maximum),
            };
            Some((resource, limit))
        });
        Self(lowered.collect())
    }

    pub(super) fn apply(&self) -> Result<(), Failure> {
        let mut each = self.0.iter();
        each.try_for_each(|(resource, limit)| setrlimit(*resource, *limit))
            .step("set the limits")
    }
}

/// A limit on address space would stop sanitizers and virtual machines, which reserve far more
/// than they use. So this counts what is in memory and is no file's.
pub(super) fn usage(processes: &[Pid], limits: &Limits) -> [(Limit, u64); 2] {
    let (mut threads, mut sizes) = (0, Vec::new());
    for status in processes.iter().copied().map(Status::of) {
        threads += status.number("Threads").unwrap_or_default();
        sizes.push(
            status
                .total(&["RssAnon", "RssShmem", "VmSwap"])
                .unwrap_or_default()
                << 10,
        );
    }
    // That counts a page once for each forked worker that shares it.
    if sizes.iter().sum::<u64>() > limits.get(Limit::ProgramMemory) {
        for (process, size) in processes.iter().zip(&mut sizes) {
            let share = Status::of_memory(*process).total(&["Pss_Anon", "Pss_Shmem", "SwapPss"]);
            *size = share.map_or(*size, |kibibytes| kibibytes << 10);
        }
    }
    [
        (Limit::Processes, threads),
        (Limit::ProgramMemory, sizes.iter().sum()),
    ]
}
