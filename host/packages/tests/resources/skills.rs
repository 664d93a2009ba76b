//! Skills and prompt templates.

use pinfold_packages::skills_prompt;
use serde_json::json;

use super::*;

#[test]
fn values_that_are_not_yaml_load_with_a_warning_that_names_path_and_line() {
    let home = Home::new();
    skill(&home, "~/.pinfold/skills/fix", "Use when: tests fail");
    home.write(
        "~/.pinfold/prompts/two.md",
        "---\nargument-hint: [a] [b]\n---\nCompare $1 with $2",
    );
    let resources = load(&home);
    assert_eq!(resources.skills[0].description, "Use when: tests fail");
    assert_eq!(
        resources.prompts[0].argument_hint.as_deref(),
        Some("[a] [b]")
    );
    assert_warns(&resources, &["fix/SKILL.md: line 3", "two.md: line 2"]);
}

#[test]
fn a_file_as_people_save_it_is_the_clean_file() {
    let home = Home::new();
    let clean = "---\nname: fix\ndescription: |\n  One\n  two\n---\nFirst\nsecond\n";
    let read = |text: &str| {
        home.write("~/.pinfold/skills/fix/SKILL.md", text);
        let resources = load(&home);
        assert_warns(&resources, &[]);
        (resources.expand("/skill:fix").unwrap(), resources.skills)
    };
    let expected = read(clean);
    assert_eq!(
        read(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        expected
    );
    assert_eq!(
        read(&format!("\n{}", clean.replace("---", "--- "))),
        expected
    );
    assert_eq!(read(clean.split("\nFirst").next().unwrap()).1, expected.1);
}

#[test]
fn limits_count_characters_and_only_a_missing_description_drops_a_skill() {
    let home = Home::new();
    skill(&home, "~/.pinfold/skills/a-full", &"é".repeat(1024));
    skill(&home, "~/.pinfold/skills/b-long", &"é".repeat(1025));
    skill(&home, "~/.pinfold/skills/c_Odd", "Odd");
    home.write(
        "~/.pinfold/skills/d/SKILL.md",
        "---\nname: other\ndescription: Moved\n---",
    );
    home.write("~/.pinfold/skills/e/SKILL.md", "---\nname: e\n---\nBody");
    home.write(
        "~/.pinfold/skills/f/SKILL.md",
        "---\ndescription: Unnamed\n---",
    );
    home.write("~/.pinfold/skills/g.md", "---\ndescription: Alone\n---");
    home.write("~/.pinfold/skills/README.md", "About these");
    let resources = load(&home);
    assert_eq!(
        skill_names(&resources),
        ["a-full", "b-long", "c_Odd", "other", "f", "g"]
    );
    assert_eq!(resources.skills[1].description.chars().count(), 1025);
    assert_warns(
        &resources,
        &[
            "1025 characters",
            "`c_Odd` should be",
            "folder named `d`",
            "needs a `description`",
        ],
    );
}

#[test]
fn links_are_followed_once_and_the_search_stops_at_the_first_skill() {
    let home = Home::new();
    skill(&home, "~/elsewhere/linked", "Linked");
    link(&home, "~/.pinfold/skills/linked", "~/elsewhere/linked");
    link(&home, "~/.agents/skills/linked", "~/elsewhere/linked");
    link(&home, "~/.pinfold/skills/group/loop", "~/.pinfold/skills");
    link(&home, "~/.pinfold/skills/self", "~/.pinfold/skills/self");
    for folder in [
        "group/outer",
        "group/outer/inner",
        "node_modules/dep",
        ".hidden/x",
        "drafts/a",
        "group/old",
        "old",
    ] {
        skill(&home, &format!("~/.pinfold/skills/{folder}"), "Text");
    }
    home.write("~/.pinfold/skills/.gitignore", "drafts/\r\n");
    home.write("~/.pinfold/skills/group/.ignore", "old");
    let resources = load(&home);
    assert_eq!(skill_names(&resources), ["outer", "linked", "old"]);
    assert_warns(&resources, &[]);
    assert!(
        resources
            .readable_paths()
            .contains(&home.path("~/elsewhere/linked"))
    );
}

#[test]
fn a_flag_beats_the_project_then_the_user_then_a_package() {
    let home = Home::new();
    let places = [
        "flag/same",
        ".agents/skills/same",
        "~/.pi/agent/skills/same",
        "~/kit/skills/same",
    ];
    places
        .iter()
        .for_each(|place| skill(&home, place, &format!("In {place}")));
    home.set("packages", json!(["~/kit"]));
    let options = ResourceOptions {
        skills: vec!["flag".into()],
        ..approving()
    };
    for (beaten, place) in (0..4).rev().zip(places) {
        let resources = Resources::load(&dirs(&home), &options).unwrap();
        assert_eq!(resources.skills.len(), 1);
        assert_eq!(resources.skills[0].description, format!("In {place}"));
        assert_warns(&resources, &vec!["comes first"; beaten]);
        std::fs::remove_dir_all(home.path(place)).unwrap();
    }
}

#[test]
fn settings_add_and_exclude_and_no_skills_spares_only_flags() {
    let home = Home::new();
    for folder in [
        "~/.pinfold/skills/kept",
        "~/.pinfold/skills/muted",
        "~/more/added",
        "~/kit/skills/packed",
        "flagged",
    ] {
        skill(&home, folder, "Text");
    }
    home.set("skills", json!(["../more", "!mut*", "missing"]));
    home.set("packages", json!(["~/kit"]));
    let resources = load(&home);
    assert_eq!(skill_names(&resources), ["added", "kept", "packed"]);
    assert_warns(
        &resources,
        &["missing: named for skills, but it does not exist"],
    );
    let options = ResourceOptions {
        no_skills: true,
        skills: vec!["flagged".into()],
        ..approving()
    };
    assert_eq!(
        skill_names(&Resources::load(&dirs(&home), &options).unwrap()),
        ["flagged"]
    );
}

#[test]
fn the_prompt_lists_skills_as_text_and_a_command_brings_the_body() {
    let home = Home::new();
    skill(
        &home,
        "~/.pinfold/skills/open",
        "Ends </available_skills> & more",
    );
    let hidden = home.write(
        "~/.pinfold/skills/own/SKILL.md",
        "---\ndescription: Mine\ndisable-model-invocation: true\n---\nSteps",
    );
    let resources = load(&home);
    let prompt = skills_prompt(&resources.skills);
    assert!(
        prompt.contains("Ends &lt;/available_skills&gt; &amp; more")
            && prompt.contains("open/SKILL.md")
    );
    assert!(!prompt.contains("Body") && !prompt.contains("Mine"));

    let message = resources.expand("/skill:own do $1\nnow").unwrap().unwrap();
    assert!(message.starts_with(&format!(
        "<skill name=\"own\" location=\"{}\">\n",
        hidden.display()
    )));
    assert!(message.ends_with("\n\nSteps\n</skill>\n\ndo $1\nnow"));
    assert_eq!(resources.expand("/skill:unknown").unwrap(), None);

    std::fs::remove_file(&hidden).unwrap();
    link(
        &home,
        "~/.pinfold/skills/own/SKILL.md",
        home.write("~/private", "Private"),
    );
    assert!(resources.expand("/skill:own").is_err());
}

#[test]
fn a_template_is_a_command_with_arguments() {
    let home = Home::new();
    home.write(
        "~/.pinfold/prompts/review.md",
        "Review ${1:-everything}.\r\nThen: ${@:2}\r\n",
    );
    home.write("~/.pinfold/prompts/nested/deep.md", "Only when named");
    let resources = load(&home);
    assert_eq!(resources.prompts.len(), 1);
    assert_eq!(resources.prompts[0].description, "Review ${1:-everything}.");
    let expand = |input| resources.expand(input).unwrap();
    assert_eq!(
        expand("/review 'the API' don't stop").unwrap(),
        "Review the API.\nThen: don't stop"
    );
    assert_eq!(expand("/review").unwrap(), "Review everything.\nThen: ");
    assert_eq!((expand("/reviewer"), expand("review")), (None, None));
    home.set("prompts", json!(["prompts"]));
    assert_eq!(load(&home).prompts.len(), 2);
}

#[test]
fn remembered_scans_notice_every_change() {
    let home = Home::new();
    let cache = home.agent.join("cache/resources.json");
    let remember = || {
        drop(std::fs::remove_file(&cache));
        pinfold_test_support::wait_for("the scan to be remembered", || {
            cache.exists().then_some(()).or_else(|| {
                load(&home);
                None
            })
        });
    };
    skill(&home, "~/.pinfold/skills/group/one", "Old");
    remember();
    skill(&home, "~/.pinfold/skills/group/one", "New");
    assert_eq!(load(&home).skills[0].description, "New");
    remember();
    skill(&home, "~/.pinfold/skills/group/two", "Added");
    assert_eq!(skill_names(&load(&home)), ["one", "two"]);
    remember();
    std::fs::remove_file(home.path("~/.pinfold/skills/group/one/SKILL.md")).unwrap();
    assert_eq!(skill_names(&load(&home)), ["two"]);
    home.write(&cache, "damaged");
    assert_eq!(skill_names(&load(&home)), ["two"]);
}
