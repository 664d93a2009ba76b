//! Trust, context files, and the edge of the project.

use pinfold_packages::{Settings, Trust};
use serde_json::json;

use super::*;

#[test]
fn nothing_of_a_project_loads_before_it_is_trusted_but_its_context_file() {
    let home = Home::new();
    for folder in [".pinfold/skills/a", ".pi/skills/b", ".agents/skills/c"] {
        skill(&home, folder, "Text");
    }
    for file in [
        ".pinfold/extensions/x.ts",
        ".pi/prompts/p.md",
        ".pinfold/SYSTEM.md",
        ".pinfold/APPEND_SYSTEM.md",
        "AGENTS.md",
    ] {
        home.write(file, "Text");
    }
    home.write(".pinfold/themes/t.json", "{}");
    home.write(
        ".pinfold/settings.json",
        r#"{"defaultModel": "m", "defaultProjectTrust": "always"}"#,
    );
    let counts = |approve| {
        let all = Resources::load(
            &dirs(&home),
            &ResourceOptions {
                approve,
                ..approving()
            },
        )
        .unwrap();
        assert_eq!(all.context_files.len(), 1);
        let texts = all
            .system_prompt
            .iter()
            .chain(&all.append_system_prompt)
            .chain(&all.settings.default_model())
            .count();
        [
            all.skills.len(),
            all.packages.len(),
            all.prompts.len(),
            all.themes.len(),
            texts,
        ]
    };
    let trust = || {
        Trust::of(
            &dirs(&home),
            &Settings::load(&dirs(&home), false).unwrap(),
            None,
        )
        .unwrap()
    };

    assert_eq!(
        (trust(), counts(None), counts(Some(true))),
        (Trust::Undecided, [0; 5], [3, 1, 1, 1, 3])
    );
    Trust::save(&dirs(&home), &home.root, true).unwrap();
    assert_eq!(
        (counts(None), counts(Some(false))),
        ([3, 1, 1, 1, 3], [0; 5])
    );
    Trust::save(&dirs(&home), &home.workspace, false).unwrap();
    home.set("defaultProjectTrust", json!("always"));
    assert_eq!((trust(), counts(None)), (Trust::Untrusted, [0; 5]));
}

#[test]
fn the_home_folder_is_no_project() {
    let home = Home::new();
    skill(&home, "~/.pinfold/skills/a", "Text");
    skill(&home, "~/.agents/skills/b", "Text");
    home.set("shellPath", json!("/bin/sh"));
    for approve in [None, Some(true)] {
        let options = ResourceOptions {
            approve,
            ..approving()
        };
        let resources =
            Resources::load(&Dirs::new(&home.home, &home.agent, &home.home), &options).unwrap();
        assert_eq!(skill_names(&resources), ["a", "b"]);
        assert_warns(&resources, &[]);
    }
}

#[test]
fn context_files_run_from_the_user_to_the_nearest_folder() {
    let home = Home::new();
    home.write(".git/HEAD", "");
    for (file, text) in [
        ("~/.pinfold/AGENTS.md", "User"),
        ("CLAUDE.md", "\u{feff}Repository\r\n"),
        ("app/AGENTS.md", "Replaced"),
        ("app/AGENTS.override.md", "Override"),
        ("~/.pinfold/SYSTEM.md", "User's system"),
        ("app/deep/.pinfold/SYSTEM.md", "Project's system"),
        ("~/.pinfold/APPEND_SYSTEM.md", "User's addition"),
        ("app/deep/extra.md", "From a file"),
    ] {
        home.write(file, text);
    }
    link(&home, "app/deep/AGENTS.md", "CLAUDE.md");
    skill(&home, ".agents/skills/shared", "Text");
    let dirs = Dirs::new(&home.home, &home.agent, &home.path("app/deep"));

    let resources = Resources::load(&dirs, &approving()).unwrap();
    let contents: Vec<_> = resources
        .context_files
        .iter()
        .map(|file| file.content.as_str())
        .collect();
    assert_eq!(contents, ["User", "Repository\n", "Override"]);
    assert_eq!(resources.system_prompt.as_deref(), Some("Project's system"));
    assert_eq!(resources.append_system_prompt, ["User's addition"]);
    assert_eq!(skill_names(&resources), ["shared"]);

    let (system_prompt, append_system_prompt) = (Some("extra.md".into()), vec!["As typed".into()]);
    let options = ResourceOptions {
        no_context_files: true,
        system_prompt,
        append_system_prompt,
        ..approving()
    };
    let resources = Resources::load(&dirs, &options).unwrap();
    assert!(resources.context_files.is_empty());
    assert_eq!(resources.system_prompt.as_deref(), Some("From a file"));
    assert_eq!(resources.append_system_prompt, ["As typed"]);
}

#[test]
fn nothing_that_a_project_names_or_links_leads_outside_it_or_to_its_secrets() {
    let home = Home::new();
    skill(&home, "~/private/notes", "SECRET");
    home.write("~/private/tool.ts", "SECRET");
    home.write(".env", "SECRET");
    for name in [
        "AGENTS.md",
        ".pinfold/SYSTEM.md",
        ".pinfold/prompts/a.md",
        ".pinfold/skills/b/SKILL.md",
    ] {
        link(&home, name, "~/private/notes/SKILL.md");
    }
    link(&home, ".agents/skills", "~/private");
    link(&home, ".pinfold/extensions/tool.ts", "~/private/tool.ts");
    link(&home, "CLAUDE.md", ".env");
    let named = json!({"skills": ["~/private", "../../home/private"], "prompts": ["../.env"], "packages": ["~/private/tool.ts"]});
    home.write(".pinfold/settings.json", named.to_string());

    let resources = load(&home);
    assert!(resources.packages.is_empty() && !format!("{resources:?}").contains("SECRET"));
    assert_warns(&resources, &["leads out of the project"; 11]);

    // The same names in the user's own settings do load.
    home.write("~/.pinfold/settings.json", named.to_string());
    assert_eq!(
        (skill_names(&load(&home)), load(&home).packages.len()),
        (vec!["notes"], 1)
    );
}
