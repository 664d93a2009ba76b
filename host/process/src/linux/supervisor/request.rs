//! Our own copy of what a call says about paths.

use std::ffi::{OsString, c_int};
use std::path::PathBuf;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Supervisor;
use super::call::Call;
use super::signatures::{Act, Operand, Signature, WRITING};
use crate::activity::{Effect, Write};

/// A real path, and what its spelling said besides.
pub(super) struct Place {
    pub(super) path: PathBuf,
    /// It ended in a slash or a dot.
    pub(super) is_folder: bool,
    /// Its last step was a name, so that it means an entry of a folder.
    pub(super) is_entry: bool,
}

impl Place {
    /// The name to give the kernel, which then checks what the slash asks for.
    pub(super) fn name(&self) -> Option<OsString> {
        let mut name = self.path.file_name().filter(|_| self.is_entry)?.to_owned();
        name.push(if self.is_folder { "/" } else { "" });
        Some(name)
    }
}

pub(super) struct Request<'a> {
    pub(super) call: &'a Call,
    pub(super) act: Act,
    pub(super) target: Place,
    pub(super) source: Option<Place>,
    /// Those of an `open`.
    pub(super) flags: Option<OFlags>,
    /// The first argument after the target.
    pub(super) rest: usize,
}

impl Request<'_> {
    /// The arguments after the target.
    pub(super) fn value(&self, index: usize) -> u64 {
        self.call.arguments[self.rest + index]
    }
}

/// The flags with which a call opens a file, if it does.
pub(super) fn open_flags(call: &Call, signature: Signature) -> Result<Option<OFlags>, Errno> {
    let bits = match signature.act {
        Act::Open => call.number_at(signature.rest()),
        Act::Creat => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        Act::OpenHow => {
            let mut flags = [0; size_of::<u64>()];
            call.read(call.arguments[signature.rest()], &mut flags)?;
            u64::from_ne_bytes(flags) as c_int
        }
        _ => return Ok(None),
    };
    Ok(Some(OFlags::from_bits_retain(bits.cast_unsigned())))
}

pub(super) fn is_writing(flags: OFlags) -> bool {
    (WRITING.iter()).any(|flag| flags.bits() & flag.cast_unsigned() != 0)
}

impl Supervisor {
    pub(super) fn request<'a>(
        &self,
        call: &'a Call,
        signature: Signature,
    ) -> Result<Request<'a>, Errno> {
        let (act, mut target) = (signature.act, signature.target);
        let flags = open_flags(call, signature)?;
        if let Some(flags) = flags {
            target.follows =
                !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
        }
        // This is how `futimens` is made.
        if matches!(act, Act::Times(_)) && target.folder.is_some() && call.arguments[1] == 0 {
            target.path = None;
        }
        let is_entry = !matches!(act.effect(), Effect::None | Effect::Content | Effect::Mode);
        let locate = |operand| self.locate(call, operand, is_entry);
        Ok(Request {
            call,
            act,
            target: locate(target)?,
            source: signature.source.map(locate).transpose()?,
            flags,
            rest: signature.rest(),
        })
    }

    fn locate(&self, call: &Call, operand: Operand, is_entry: bool) -> Result<Place, Errno> {
        let folder = (operand.folder).map_or(libc::AT_FDCWD, |index| call.number_at(index));
        let has = |flag| (operand.options).is_some_and(|index| call.number_at(index) & flag != 0);
        let path = operand.path.map(|index| call.path_at(index)).transpose()?;
        if path
            .as_ref()
            .is_some_and(|path| path.as_os_str().is_empty())
            && !has(libc::AT_EMPTY_PATH)
        {
            return Err(Errno::NOENT);
        }
        let path = path.unwrap_or_default();
        let text = path.as_os_str().as_encoded_bytes();
        let last = text
            .rsplit(|byte| *byte == b'/')
            .find(|step| !step.is_empty());
        let is_dots = matches!(last, Some(b"." | b".."));
        let is_folder = is_dots || text.ends_with(b"/");
        let follows = operand.follows && !has(libc::AT_SYMLINK_NOFOLLOW)
            || has(libc::AT_SYMLINK_FOLLOW)
            || is_folder && !is_entry;
        let real = self.root.resolve(call.process, folder, &path, follows)?;
        Ok(Place {
            path: self.charge.respell(real),
            is_folder,
            is_entry: !is_dots,
        })
    }

    /// What the witness is told.
    pub(super) fn describe(&self, request: &Request<'_>) -> Write {
        let effect = match request.flags {
            Some(flags) if !is_writing(flags) => Effect::None,
            _ => request.act.effect(),
        };
        let mut ends = request.source.iter().chain([&request.target]);
        Write {
            process: request.call.process,
            effect,
            path: request.target.path.clone(),
            source: request.source.as_ref().map(|source| source.path.clone()),
            moves_folder: effect == Effect::Move && ends.any(|end| self.root.is_folder(&end.path)),
        }
    }
}
