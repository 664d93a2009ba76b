//! What the agents are given to load: Pi's examples, components, skills and sessions.

use std::fs;

use pinfold_test_support::{Home, node};
use serde_json::json;

const EXAMPLES: [&str; 10] = [
    "bookmark",
    "hello",
    "model-status",
    "permission-gate",
    "pirate",
    "protected-paths",
    "question",
    "session-name",
    "status-line",
    "todo",
];

/// Gives ten of Pi's examples to Pi as loose files, and to Pinfold in this many packages.
pub fn add_examples(home: &Home, packages: usize) {
    for (number, names) in EXAMPLES.chunks(EXAMPLES.len() / packages).enumerate() {
        let package = home.root.join(format!("examples{number}"));
        for name in names {
            let file = format!("extensions/{name}.ts");
            let source = fs::read(node::pi_folder().join("examples").join(&file)).unwrap();
            home.write(package.join(&file), &source);
            home.write(format!("~/.pi/agent/{file}"), &source);
        }
        let manifest = json!({"pinfold": {"capabilities": ["conversation", "steer"]}});
        home.write(package.join("package.json"), manifest.to_string());
        home.run(["install", package.to_str().unwrap(), "--yes"])
            .success();
    }
}

/// Installs packages that have a tool each, and writes skills.
pub fn add_components(home: &Home, packages: usize, skills: usize) {
    for number in 0..packages {
        let package = home.package(&format!("kit{number}"), "named", &[]);
        home.run(["install", &package]).success();
    }
    for number in 0..skills {
        let skill = format!(
            "---\nname: skill{number}\ndescription: Does task number {number} well\n---\nDo it.\n"
        );
        home.write(format!("~/.pinfold/skills/skill{number}/SKILL.md"), skill);
    }
}

/// Entries of 2 KB each, of which a compaction leaves the last ten in the model's context.
pub fn session(home: &Home, entries: usize) -> String {
    let (time, text) = ("2026-01-01T00:00:00.000Z", "word ".repeat(360));
    let content = json!([{"type": "text", "text": text}]);
    let usage = json!({"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 2,
        "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}});
    let messages = [
        json!({"role": "user", "content": content, "timestamp": 0}),
        json!({"role": "assistant", "content": content, "api": "openai-completions", "provider": "test",
            "model": "model", "usage": usage, "stopReason": "stop", "timestamp": 0}),
    ];
    let id = |number: usize| format!("{number:08x}");
    let header = json!({"type": "session", "version": 3, "id": "large", "timestamp": time, "cwd": home.workspace});
    let mut lines = format!("{header}\n");
    for number in 0..=entries {
        let mut entry = if number == entries {
            json!({"type": "compaction", "summary": "so far", "firstKeptEntryId": id(entries - 10), "tokensBefore": 1})
        } else {
            json!({"type": "message", "message": messages[number % 2]})
        };
        entry["id"] = json!(id(number));
        entry["parentId"] = json!(number.checked_sub(1).map(id));
        entry["timestamp"] = json!(time);
        lines += &format!("{entry}\n");
    }
    lines
}
