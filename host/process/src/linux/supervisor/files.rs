//! Shows a command's writes to the witness, and says who is to make each call that names a path.

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Supervisor;
use super::call::{Answer, Call};
use super::request::{Request, is_writing, open_flags};
use super::signatures::{Act, Signature};
use crate::activity::Effect;
use crate::linux::charge::Reads;
use crate::view::Access;

impl Supervisor {
    pub(super) fn use_path(&self, call: &Call, signature: Signature) -> Result<Answer, Errno> {
        let (act, flags) = (signature.act, open_flags(call, signature).ok().flatten());
        // The kernel then takes no notice of the flags that write. In memory they could change.
        if act == Act::Open && flags.is_some_and(|flags| flags.contains(OFlags::PATH)) {
            return Ok(Answer::GoAhead);
        }
        let must_be_ours = self.must_be_ours(act, flags);
        let request = match self.request(call, signature) {
            Ok(request) => request,
            Err(error) if must_be_ours => return Err(error),
            // Its caller has gone, or it names no path.
            Err(Errno::SRCH | Errno::NOENT | Errno::NOTDIR) => return Ok(Answer::GoAhead),
            Err(_) => {
                if act.effect() != Effect::None && flags.is_none_or(is_writing) {
                    self.witness.iter().for_each(|witness| witness.lose_sight());
                }
                return Ok(Answer::GoAhead);
            }
        };
        match self.carry_out(&request, must_be_ours)? {
            Some(answer) => Ok(answer),
            None if must_be_ours => Err(Errno::ACCESS),
            None => Ok(Answer::GoAhead),
        }
    }

    /// Whether Landlock would let through what a second thread could make of the call.
    fn must_be_ours(&self, act: Act, flags: Option<OFlags>) -> bool {
        match flags {
            Some(flags) => self.charge.reads == Reads::Ours && is_read_only(flags),
            None if act == Act::Truncate => self.means.leaves_truncation_open(),
            None => act.changes_attributes() && self.means.stands_in_for_namespaces(),
        }
    }

    /// `None` leaves the call to Landlock.
    fn carry_out(
        &self,
        request: &Request<'_>,
        must_be_ours: bool,
    ) -> Result<Option<Answer>, Errno> {
        let (act, path) = (request.act, &request.target.path);
        let is_bare = self.means.stands_in_for_namespaces();
        if act.only_looks() {
            return self.describe_stand_in(request);
        }
        if let Some(flags) = request
            .flags
            .filter(|flags| is_bare && self.only_reads(request, *flags))
        {
            return self.open_to_read(request, flags - OFlags::CREATE);
        }
        if let Some(witness) = &self.witness {
            witness.hears(&self.describe(request), self.means.has_namespaces)?;
        }
        match request.flags {
            _ if is_bare && act.changes_attributes() => self.change_attributes(request).map(Some),
            _ if is_bare && path.starts_with("/dev") => self.use_device(request),
            Some(flags) if is_bare && path.starts_with("/proc") => self.reopen(request, flags),
            _ if !matches!(act.effect(), Effect::Content) => self.change_entry(request),
            _ if !must_be_ours && !self.charge.tends(path) => Ok(None),
            _ if self.view.access(path) < Access::Write => Err(Errno::ACCESS),
            Some(flags) => self.open(request, flags).map(Some),
            None => self.truncate(request).map(Some),
        }
    }

    /// `flock` asks for a file to be made that is there already, and that it need not write.
    fn only_reads(&self, request: &Request<'_>, flags: OFlags) -> bool {
        let path = &request.target.path;
        !is_writing(flags)
            || !is_writing(flags - OFlags::CREATE)
                && !flags.contains(OFlags::EXCL)
                && self.view.access(path) < Access::Write
                && path.exists()
    }

    fn truncate(&self, request: &Request<'_>) -> Result<Answer, Errno> {
        let path = &request.target.path;
        if path.starts_with("/dev") || path.starts_with("/proc") {
            return Err(Errno::ACCESS);
        }
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = self.root.open(path, flags)?;
        request.call.is_waiting()?;
        rustix::fs::ftruncate(file, request.value(0)).map(|()| Answer::Done)
    }
}

pub(super) fn is_read_only(flags: OFlags) -> bool {
    !flags.intersects(OFlags::WRONLY | OFlags::RDWR)
}
