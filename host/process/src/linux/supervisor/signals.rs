//! Lets a command signal its principal's processes and no others, where no namespace sees to that.

use std::ffi::c_int;

use rustix::io::Errno;
use rustix::process::{Pid, getpgid, test_kill_process};
use seccompiler::BackendError;
use seccompiler::SeccompCmpOp::{Eq, Ne};

use super::Supervisor;
use super::call::{Answer, Call};
use crate::linux::calls::{Calls, rule};
use crate::linux::means::Means;
use crate::linux::vfork::checked;

const TO_THREADS: [i64; 4] = [
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

pub(super) fn calls(means: Means) -> Result<Calls, BackendError> {
    // A limit on its processor time kills a process as well as a signal does.
    let limits_another = vec![rule(&[(0, Ne, 0)])?];
    let mut calls = Calls::from([
        (libc::SYS_kill, Vec::new()),
        (libc::SYS_prlimit64, limits_another),
    ]);
    if means.leaves_signals_open() {
        calls.extend(TO_THREADS.map(|call| (call, Vec::new())));
        calls.insert(libc::SYS_fcntl, vec![rule(&[(1, Eq, libc::F_SETOWN)])?]);
    }
    Ok(calls)
}

impl Supervisor {
    #[expect(unsafe_code, reason = "the command chose the signal's number")]
    pub(super) fn signal(&self, call: &Call) -> Result<Answer, Errno> {
        let target = call.number_at(if call.number == libc::SYS_fcntl { 2 } else { 0 });
        // Its own group, which no process of another session can join.
        if target == 0 {
            return Ok(Answer::GoAhead);
        }
        let keeper = self.keeper_of_target(target)?;
        // Landlock would stop a signal to what an earlier command left running.
        if call.number == libc::SYS_kill && self.family.keeper_of(call.process) != Some(keeper) {
            // SAFETY: this takes only numbers.
            return checked(unsafe { libc::kill(target, call.number_at(1)) })
                .map(|()| Answer::Done);
        }
        Ok(Answer::GoAhead)
    }

    /// The keeper of a process or, for a negative number, of a group.
    fn keeper_of_target(&self, target: c_int) -> Result<Pid, Errno> {
        let id = target
            .checked_abs()
            .and_then(Pid::from_raw)
            .ok_or(Errno::SRCH)?;
        if target > 0 {
            test_kill_process(id)?;
            return self.family.keeper_of(id).ok_or(Errno::PERM);
        }
        // That would be everyone.
        if target == -1 {
            return Err(Errno::PERM);
        }
        let mut members = self.family.members().into_iter();
        let member = members.find(|member| getpgid(Some(*member)) == Ok(id));
        member
            .and_then(|member| self.family.keeper_of(member))
            .ok_or(Errno::SRCH)
    }
}
