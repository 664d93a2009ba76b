//! A file that has no name until it is whole, so that a kill leaves nothing of it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, fchown};

use pinfold_base::files::DRAFT_PREFIX;
use pinfold_policy::{Act, may_be_protected};
use pinfold_process::exact;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, XattrFlags};
use rustix::io::Errno;

use crate::files::Admitted;

/// A write takes these bits away unless it is root's, which only a write in place can copy.
const SET_ID: u32 = 0o6000;
/// The kernel's limit on an attribute's value, and on the list of their names.
const ATTRIBUTE_BYTES: usize = 64 << 10;

impl Admitted {
    /// Makes a file that does not exist, and its folders.
    pub(super) fn create_whole(&self, content: &[u8]) -> io::Result<()> {
        let (folder, name) = exact::parent(&self.path, |_| true)?;
        if rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok() {
            return Err(Errno::EXIST.into());
        }
        link(&draft(&folder, content)?, &folder, name)
    }

    /// Puts a new file in the place of `old`. False if that cannot be done with nothing lost.
    pub(super) fn replace(&self, old: &File, content: &[u8]) -> io::Result<bool> {
        let ((folder, name), metadata) = (exact::parent(&self.path, |_| false)?, old.metadata()?);
        // Named after the file, so that the next try takes away what a kill has left.
        let passing = OsString::from(format!("{DRAFT_PREFIX}{}", metadata.ino()));
        let is_plain = metadata.nlink() == 1 && metadata.mode() & SET_ID == 0;
        let twin = (is_plain && self.may_be_replaced(&passing))
            .then(|| twin(old, &metadata, &folder, content).ok())
            .flatten();
        let named = rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
        if (named.st_dev, named.st_ino) != (metadata.dev(), metadata.ino()) {
            return Err(io::Error::other(
                "another program replaced it meanwhile, so it was not changed",
            ));
        }
        let Some(twin) = twin else { return Ok(false) };
        // A link replaces nothing, so the file has another name for a moment. On the same mount that
        // is in the agent directory, which is swept, and not among the user's files.
        let own = self.toolbox.confinement.policy().dirs().agent.join("draft");
        let own = exact::parent(&own, |_| false).map(|(own, _)| own);
        let mut places = own.iter().chain([&folder]);
        Ok(places.any(|place| {
            _ = rustix::fs::unlinkat(place, &passing, AtFlags::empty());
            let is_moved = link(&twin, place, &passing).is_ok()
                && rustix::fs::renameat(place, &passing, &folder, name).is_ok();
            if !is_moved {
                _ = rustix::fs::unlinkat(place, &passing, AtFlags::empty());
            }
            is_moved
        }))
    }

    /// A running command's mount on a protected or singly granted file would not pass to a new one,
    /// and a grant of a file is no grant of its folder.
    fn may_be_replaced(&self, sibling: &OsStr) -> bool {
        let (policy, agent) = (self.toolbox.confinement.policy(), &self.toolbox.principal);
        let has_folder = || {
            policy.allows(agent, Act::Write(&self.path.with_file_name(sibling)))
                && policy
                    .roots(agent)
                    .iter()
                    .all(|root| root.path != self.path)
        };
        !may_be_protected(&self.path) && (!self.toolbox.is_confined() || has_folder())
    }
}

fn draft(folder: &OwnedFd, content: &[u8]) -> io::Result<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mode = Mode::from_raw_mode(0o666);
    let mut draft = File::from(rustix::fs::openat(folder, ".", flags, mode)?);
    draft.write_all(content)?;
    Ok(draft)
}

/// A draft that differs from `old` in its content alone.
fn twin(old: &File, metadata: &Metadata, folder: &OwnedFd, content: &[u8]) -> io::Result<File> {
    let draft = draft(folder, content)?;
    fchown(&draft, Some(metadata.uid()), Some(metadata.gid()))?;
    let wanted = attributes(old)?;
    // The folder may have given the draft an access list that the file does not have.
    for name in attributes(&draft)?.keys() {
        if is_copied(name) && !wanted.contains_key(name) {
            rustix::fs::fremovexattr(&draft, &name[..])?;
        }
    }
    for (name, value) in wanted.iter().filter(|(name, _)| is_copied(name)) {
        rustix::fs::fsetxattr(&draft, &name[..], value, XattrFlags::empty())?;
    }
    draft.set_permissions(metadata.permissions())?;
    if attributes(&draft)? != wanted {
        return Err(io::ErrorKind::Unsupported.into());
    }
    draft.sync_data()?;
    // A sweep passes over a draft that is locked.
    _ = draft.try_lock();
    Ok(draft)
}

fn link(draft: &File, folder: &OwnedFd, name: &OsStr) -> io::Result<()> {
    let path = format!("/proc/self/fd/{}", draft.as_raw_fd());
    let linked = rustix::fs::linkat(CWD, path, folder, name, AtFlags::SYMLINK_FOLLOW);
    Ok(linked?)
}

/// The others, such as a program's capabilities, are the system's to give and may vouch for the old content.
fn is_copied(attribute: &[u8]) -> bool {
    attribute.starts_with(b"user.") || attribute == b"system.posix_acl_access"
}

/// The extended attributes, which include access lists and security labels.
fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut buffer = vec![0; ATTRIBUTE_BYTES];
    let names = match rustix::fs::flistxattr(file, &mut buffer[..]) {
        Err(Errno::NOTSUP) => Vec::new(),
        length => buffer[..length?].to_vec(),
    };
    names
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(|name| {
            let length = rustix::fs::fgetxattr(file, name, &mut buffer[..])?;
            Ok((name.to_vec(), buffer[..length].to_vec()))
        })
        .collect()
}
