//! Files' permissions and time zones, which WASI leaves out.

use std::fs::{self, File, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use jiff::Timestamp;
use pinfold_base::files::open_without_links;
use pinfold_interface::requests::system::*;
use pinfold_policy::{Access, Act};
use pinfold_sandbox::wit::Error;
use serde_json::Value;

use super::{Answer, Exchange};
use crate::account::{Account, denied};
use crate::convert::line;

fn failed(error: std::io::Error) -> Error {
    Error::Failed(error.to_string())
}

/// The gate has passed the path. This decides on the very file that is then used.
fn open(account: &Account, path: &Path, access: Access) -> Answer<(File, Metadata)> {
    let path = &account.real_path(path);
    let kind = fs::symlink_metadata(path).map_err(failed)?;
    if !kind.is_file() && !kind.is_dir() {
        return Err(Error::Invalid("it is neither a file nor a folder".into()));
    }
    let file = open_without_links(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    let act = Act::Open {
        path,
        access,
        file: (&metadata).into(),
    };
    account.check(act).map_err(denied)?;
    Ok((file, metadata))
}

fn zone_at(name: Option<String>, seconds: i64) -> Answer<(jiff::tz::TimeZone, Timestamp)> {
    let zone = match name {
        None => jiff::tz::TimeZone::system(),
        Some(name) => (jiff::tz::TimeZone::get(&name))
            .map_err(|_| Error::Invalid(format!("Invalid time zone specified: {}", line(&name))))?,
    };
    let seconds = seconds.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    Ok((zone, Timestamp::from_second(seconds).unwrap_or_default()))
}

impl Serve for Exchange {
    async fn file_status(self, FileStatus { path }: FileStatus) -> Answer<FileFacts> {
        let (_, file) = open(&self.account, &path, Access::Read)?;
        Ok(FileFacts {
            mode: file.mode(),
            uid: file.uid(),
            gid: file.gid(),
            dev: file.dev(),
            ino: file.ino(),
            nlink: file.nlink(),
        })
    }

    async fn set_mode(self, FileSetMode { path, mode }: FileSetMode) -> Answer<()> {
        let (file, metadata) = open(&self.account, &path, Access::Write)?;
        // Or it could not be opened to be changed back, and a folder would hide what is in it from quotas.
        let kept = if metadata.is_dir() { 0o500 } else { 0o400 };
        (file.set_permissions(Permissions::from_mode(mode & 0o777 | kept))).map_err(failed)
    }

    async fn offset(self, TimeOffset { at, zone }: TimeOffset) -> Answer<i32> {
        zone_at(zone, at).map(|(zone, moment)| zone.to_offset(moment).seconds())
    }

    async fn zone(self, TimeZone { at, zone }: TimeZone) -> Answer<ZoneNames> {
        let (zone, moment) = zone_at(zone, at)?;
        Ok(ZoneNames {
            name: zone.iana_name().unwrap_or("UTC").into(),
            abbreviation: zone.to_offset_info(moment).abbreviation().into(),
        })
    }

    async fn node_call(self, NodeCall { name, parameters }: NodeCall) -> Answer<Value> {
        self.account
            .extras
            .call(&self.caller, name, parameters)
            .await
    }
}
