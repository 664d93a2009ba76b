//! A new package, which builds as it is.

use std::path::Path;

use pinfold_base::Problem;
use serde_json::json;

use crate::Language;
use crate::sdk::{self, write_if_different};

/// What the templates call their tool.
const PLACEHOLDER: &str = "my_tool";
const IGNORED: &str = ".pinfold-sdk/\nnode_modules/\ntarget/\n__pycache__/\n";

/// What [`scaffold`] made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scaffolded {
    /// The package's name, which is its folder's.
    pub name: String,
    /// The name of its one tool.
    pub tool: String,
}

/// Fills a folder that is new or empty with a package that offers one tool.
pub fn scaffold(folder: &Path, language: Language) -> Result<Scaffolded, Problem> {
    let name = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let is_allowed = |letter: char| {
        letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_".contains(letter)
    };
    if !name.starts_with(|first: char| first.is_ascii_lowercase())
        || !name.chars().all(is_allowed)
        || name.len() > 48
    {
        let rule = "use up to 48 lower-case letters, digits, `-` and `_`, starting with a letter";
        return Err(Problem::new(
            format!("`{name}` cannot be a package's name"),
            rule,
        ));
    }
    if folder.exists()
        && !folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
    {
        return Err(Problem::new(
            format!("{} exists already", folder.display()),
            "choose another name",
        ));
    }
    // The ending keeps a name such as `class` or `read` from meaning something else.
    let tool = format!("{}_lines", name.replace('-', "_"));
    for file in sdk::template(language) {
        let text = String::from_utf8_lossy(file.contents()).replace(PLACEHOLDER, &tool);
        // A manifest under its real name would be taken for part of Pinfold's own build.
        let path = file.path().to_string_lossy();
        write_if_different(&folder.join(path.trim_end_matches(".in")), text.as_bytes())?;
    }
    let mut manifest = json!({
        "name": name,
        "version": "0.1.0",
        "description": "Counts the lines in a file",
        "keywords": ["pinfold-package"],
        "files": ["extensions", "skills", "prompts", "themes"],
        "pinfold": {"capabilities": ["read:."]},
    });
    if language == Language::Wit {
        manifest["description"] = "".into();
        manifest["pinfold"]["capabilities"] = json!([]);
    }
    write_if_different(
        &folder.join("package.json"),
        format!("{manifest:#}\n").as_bytes(),
    )?;
    write_if_different(&folder.join(".gitignore"), IGNORED.as_bytes())?;
    match language {
        Language::Wit => sdk::lay_out_interface(folder)?,
        _ => sdk::unpack(folder, language)?,
    }
    Ok(Scaffolded { name, tool })
}
