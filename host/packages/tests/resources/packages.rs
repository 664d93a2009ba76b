//! What a package holds, what filters leave of it, and what its code's digest covers.

use async_trait::async_trait;
use pinfold_base::Problem;
use pinfold_packages::{
    Checked, Checker, InstallOptions, Installer, Libraries, Package, Scope, Unattended,
};
use serde_json::json;

use super::*;

/// Every file that loads, relative to the home folder.
fn loaded(home: &Home) -> Vec<String> {
    let all = load(home);
    let code = all.packages.iter().flat_map(|one| {
        one.components
            .iter()
            .map(|part| &part.path)
            .chain(&one.scripts)
    });
    let paths = code
        .chain(all.skills.iter().map(|one| &one.path))
        .chain(all.prompts.iter().map(|one| &one.path));
    let paths = paths.chain(all.themes.iter().map(|one| &one.path));
    paths
        .map(|path| {
            path.strip_prefix(home.path("~/kit"))
                .unwrap()
                .display()
                .to_string()
        })
        .collect()
}

fn kit(home: &Home) {
    let extensions = [
        "a.wasm",
        "b.ts",
        "b.d.ts",
        "many/index.ts",
        "many/helper.ts",
    ];
    let others = [
        "prompts/deep/p.md",
        "src/x.ts",
        "src/old.ts",
        "docs/q.md",
        "docs/.draft.md",
    ];
    for file in extensions
        .map(|name| format!("extensions/{name}"))
        .into_iter()
        .chain(others.map(String::from))
    {
        home.write(format!("~/kit/{file}"), "Text");
    }
    skill(home, "~/kit/skills/s", "Text");
    home.write("~/kit/themes/t.json", r#"{"name": "night"}"#);
    home.set("packages", json!(["~/kit"]));
}

#[test]
fn resources_are_found_by_convention_or_by_manifest() {
    let home = Home::new();
    kit(&home);
    let by_convention = [
        "extensions/a.wasm",
        "extensions/b.ts",
        "extensions/many/index.ts",
        "skills/s/SKILL.md",
        "prompts/deep/p.md",
        "themes/t.json",
    ];
    assert_eq!(loaded(&home), by_convention);

    let pi = json!({"extensions": ["./src/*.ts", "!old.ts"], "prompts": ["**/*.md", "!skills/**"]});
    home.write(
        "~/kit/package.json",
        format!("\u{feff}{}", json!({"pi": pi})),
    );
    assert_eq!(
        loaded(&home),
        [
            "extensions/a.wasm",
            "src/x.ts",
            "docs/q.md",
            "prompts/deep/p.md"
        ]
    );

    home.write(
        "~/kit/package.json",
        json!({"pi": {"extensions": ["src"]}, "pinfold": {"extensions": ["extensions/a.wasm"]}})
            .to_string(),
    );
    assert_eq!(loaded(&home), ["extensions/a.wasm"]);
}

#[test]
fn filters_narrow_and_a_project_only_adds_to_the_users_entry() {
    let home = Home::new();
    kit(&home);
    let extensions = ["extensions/*", "!*.wasm", "+src/x.ts"];
    home.set("packages", json!([{"source": "~/kit", "extensions": extensions, "skills": [], "themes": ["-themes/t.json"]}]));
    assert_eq!(loaded(&home), ["extensions/b.ts", "prompts/deep/p.md"]);

    let delta = json!({"source": "~/kit", "autoload": false, "extensions": ["+extensions/a.wasm"], "skills": ["+skills/s"], "prompts": ["!p.md"]});
    home.write(
        ".pinfold/settings.json",
        json!({"packages": [delta]}).to_string(),
    );
    assert_eq!(
        loaded(&home),
        ["extensions/b.ts", "skills/s/SKILL.md", "prompts/deep/p.md"]
    );
    assert_warns(&load(&home), &["may not filter or replace your packages"]);
}

#[test]
fn each_loose_extension_is_a_package_that_owns_only_itself() {
    let home = Home::new();
    for file in [
        "~/.pinfold/extensions/one.ts",
        "~/.pinfold/extensions/two/index.ts",
        "~/.pinfold/extensions/agent.js",
        "tried.ts",
    ] {
        home.write(file, "Text");
    }
    home.write(
        ".pinfold/extensions/one.ts",
        "Would read the user's config/one.json",
    );
    let mut options = ResourceOptions {
        extensions: vec!["tried.ts".into()],
        ..approving()
    };
    let resources = Resources::load(&dirs(&home), &options).unwrap();
    let found: Vec<_> = resources
        .packages
        .iter()
        .map(|one| (one.name.as_str(), one.root.clone()))
        .collect();
    let loose = |name| home.agent.join("extensions").join(name);
    assert_eq!(
        found,
        [
            ("tried", home.path("tried.ts")),
            ("local-agent", loose("agent.js")),
            ("one", loose("one.ts")),
            ("two", loose("two"))
        ]
    );
    assert_warns(&resources, &["has the same name as"]);

    options.no_extensions = true;
    assert_eq!(
        Resources::load(&dirs(&home), &options)
            .unwrap()
            .packages
            .len(),
        1
    );
    options.extensions = vec!["missing.ts".into()];
    assert!(
        Resources::load(&dirs(&home), &options)
            .unwrap_err()
            .message
            .contains("does not exist")
    );
}

struct Proposing;

#[async_trait]
impl Checker for Proposing {
    async fn check(&self, _: &Package, _: &Libraries) -> Result<Checked, Problem> {
        Ok(Checked {
            proposal: vec!["read:.".parse()?],
            ..Checked::default()
        })
    }
}

#[tokio::test]
async fn a_proposal_stands_in_for_a_missing_list_and_consent_covers_every_source_file() {
    let home = Home::new();
    let (dirs, options) = (
        &dirs(&home),
        InstallOptions {
            yes: true,
            ..InstallOptions::default()
        },
    );
    let installer = Installer {
        dirs,
        checker: &Proposing,
        frontend: &Unattended,
        options,
    };
    home.write("kit/index.ts", "Entry");
    for imported in ["kit/lib/helper.ts", "kit/node_modules/dep/index.js"] {
        let installed = installer.install("kit", Scope::User).await.unwrap();
        assert!(installed.package.proposed && installed.granted == ["read:.".parse().unwrap()]);
        home.write("kit/README.md", imported);
        assert_eq!(load(&home).packages.len(), 1);
        home.write(imported, "Changed");
        assert!(load(&home).packages.is_empty());
        assert_warns(&load(&home), &["its code has changed"]);
    }

    home.write("declared/index.ts", "Entry");
    home.write(
        "declared/package.json",
        r#"{"pinfold": {"capabilities": []}}"#,
    );
    let installed = installer.install("declared", Scope::User).await.unwrap();
    assert!(!installed.package.proposed && installed.granted.is_empty());
}
