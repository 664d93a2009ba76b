//! One tool that does any one thing to files. In a path, `$PRIVATE` and `$OWN` are the package's folders.

use std::fs::{self, File};
use std::io::{self, Write};

use pinfold_sdk::{Registry, Result, Value, host, json};
use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags};

fn expand(path: &Value) -> String {
    let path = path.as_str().unwrap_or_default();
    path.replace("$PRIVATE", &host::private_folder().to_string_lossy())
        .replace("$OWN", &host::package_folder().to_string_lossy())
}

fn root() -> Descriptor {
    get_directories().remove(0).0
}

fn from_root(path: &str) -> String {
    host::workspace().join(path).to_string_lossy()[1..].to_owned()
}

fn open_beneath(folder: &Descriptor, path: &str) -> Result<Descriptor> {
    Ok(folder.open_at(
        PathFlags::SYMLINK_FOLLOW,
        path,
        OpenFlags::empty(),
        DescriptorFlags::READ,
    )?)
}

fn list(path: &str) -> io::Result<String> {
    let names =
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names.join(" "))
}

fn fill(file: &mut File, kibibytes: &str) -> Result {
    (0..kibibytes.parse()?).try_for_each(|_: u32| Ok(file.write_all(&[b'x'; 1024])?))
}

fn run(action: &str, path: &str, other: &str) -> Result<String> {
    match action {
        "read" => return Ok(fs::read_to_string(path)?),
        "list" => return Ok(list(path)?),
        "size" => return Ok(fs::metadata(path)?.len().to_string()),
        "read_link" => return Ok(fs::read_link(path)?.display().to_string()),
        "real_path" => return Ok(fs::canonicalize(path)?.display().to_string()),
        "read_beneath" => {
            let folder = open_beneath(&root(), &from_root(path))?;
            return Ok(String::from_utf8(
                open_beneath(&folder, other)?.read(1024, 0)?.0,
            )?);
        }
        "list_root_handle" => drop(root().read_directory()?),
        "read_often" => {
            let seen = (0..other.parse()?).filter_map(|_: u32| fs::read_to_string(path).ok());
            return Ok(Vec::from_iter(seen.collect::<std::collections::BTreeSet<_>>()).join(" "));
        }
        "open_many" => drop(
            (0..other.parse()?)
                .map(|_: u32| File::open(path))
                .collect::<io::Result<Vec<_>>>()?,
        ),
        "write" => fs::write(path, other)?,
        "append" => File::options()
            .append(true)
            .open(path)?
            .write_all(other.as_bytes())?,
        "fill" => fill(&mut File::create(path)?, other)?,
        "fill_deleted" => {
            let mut open = Vec::new();
            for _ in 0..8 {
                let file = open.push_mut(File::create(path)?);
                fs::remove_file(path)?;
                fill(file, other)?;
            }
        }
        "resize" => File::create(path)?.set_len(other.parse()?)?,
        "touch" => {
            let now = wasip2::filesystem::types::NewTimestamp::Now;
            root().set_times_at(PathFlags::SYMLINK_FOLLOW, &from_root(path), now, now)?;
        }
        "make_folders" => fs::create_dir_all(path)?,
        "remove" => fs::remove_file(path)?,
        "remove_all" => fs::remove_dir_all(path)?,
        "rename" => fs::rename(path, other)?,
        "hard_link" => fs::hard_link(path, other)?,
        "symlink" => root().symlink_at(path, &from_root(other))?,
        unknown => return Err(format!("no action is called {unknown}").into()),
    }
    Ok("done".into())
}

fn activate(registry: &mut Registry) {
    registry.tool_with_schema(
        "file",
        "Act on a file",
        json!({"type": "object"}),
        |arguments| {
            let action = arguments["action"].as_str().unwrap_or_default();
            run(
                action,
                &expand(&arguments["path"]),
                &expand(&arguments["other"]),
            )
        },
    );
}

pinfold_sdk::extension!(activate);
