//! What WASI leaves out of files and time.

use std::path::PathBuf;

use pinfold_policy::Access;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Need;

requests! {
    /// What `stat` says of a file besides its size and times. Links are followed.
    "file.status" => fn file_status(FileStatus { path: PathBuf }) -> FileFacts,
    needs: Need::File(Access::Read, |request| &request.path);

    /// Sets a file's permissions. Its owner can always read it, and the set-id bits stay off.
    "file.set_mode" => fn set_mode(FileSetMode { path: PathBuf, mode: u32 }) -> (),
    needs: Need::File(Access::Write, |request| &request.path);

    /// A time zone's lead over UTC at a moment, in seconds.
    "time.offset" => fn offset(TimeOffset {
        /// In seconds since 1970.
        at: i64,
        /// Such as `Europe/Paris`; none for the user's.
        zone: Option<String>,
    }) -> i32,
    needs: Need::Nothing;

    /// What a time zone is called.
    "time.zone" => fn zone(TimeZone { at: i64, zone: Option<String> }) -> ZoneNames,
    needs: Need::Nothing;

    /// For the script engine: an operation of SQLite, cryptography or Brotli, run in the package's own sandbox.
    "node.call" => fn node_call(NodeCall { name: String, parameters: Value }) -> Value,
    needs: Need::Nothing;
}

/// A file's permissions, owner and identity.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FileFacts {
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub dev: u64,
    pub ino: u64,
    pub nlink: u64,
}

/// A time zone's names.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ZoneNames {
    /// In the tz database.
    pub name: String,
    /// At that moment, such as `CEST`.
    pub abbreviation: String,
}
