//! Hands the text to the user's own editor.

use pinfold_base::{Problem, files};

/// The editor to run: the setting, else `$VISUAL`, `$EDITOR` or `vi`.
pub fn command(setting: Option<String>) -> String {
    let variables = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    let mut candidates = setting.into_iter().chain(variables);
    candidates
        .find(|command| !command.trim().is_empty())
        .unwrap_or_else(|| "vi".into())
}

/// Runs `command` on a file that holds `text`, and gives back what it saved.
pub async fn edit(command: &str, text: &str) -> Result<String, Problem> {
    let failed = |cause: &dyn std::fmt::Display| {
        let message = format!("the editor `{command}` failed ({cause}), so your text is unchanged");
        Problem::new(
            message,
            "name another in $VISUAL, $EDITOR or the `externalEditor` setting",
        )
    };
    let folder = tempfile::tempdir().map_err(|cause| failed(&cause))?;
    let path = folder.path().join("prompt.md");
    files::write_atomic(&path, text.as_bytes())?;
    // The command may have arguments of its own, as in `code --wait`.
    let mut shell = tokio::process::Command::new("sh");
    shell
        .args(["-c", &format!("{command} \"$1\""), "sh"])
        .arg(&path);
    match shell.status().await.map_err(|cause| failed(&cause))? {
        status if status.success() => Ok(files::read_text(&path)?.trim_end().to_owned()),
        status => Err(failed(&status)),
    }
}
