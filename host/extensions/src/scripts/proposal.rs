//! The capabilities that a package without a list of its own seems to need.

use std::collections::BTreeSet;

use pinfold_policy::Capability;
use regex::Regex;

use super::code::{Code, handler_of, import_of, pattern};

const BUILT_IN_TOOLS: &str = "read|bash|edit|write|grep|find|ls";
/// The runtime stands in for these, or they say nothing to a guest.
const GIVEN_VARIABLES: [&str; 6] = [
    "HOME",
    "PATH",
    "TMPDIR",
    "USERPROFILE",
    "APPDATA",
    "NODE_ENV",
];
/// Hosts that appear in code as names, and are never asked for anything.
const NAMESPACES: [&str; 4] = ["example.com", "example.org", "w3.org", "json-schema.org"];

/// What to propose when a file matches every one of some patterns. `{}` stands for the last one's group.
struct Rule(Vec<Regex>, &'static [&'static str]);

fn call_of(names: &str) -> Regex {
    pattern(&format!(r"(?-u:\b)(?:{names})\s*(?:<[^()]*>)?\("))
}

fn rules() -> Vec<Rule> {
    let files = || import_of("fs|fs/promises");
    let children = || import_of("child_process");
    let registers = || call_of("registerTool");
    let writes =
        "(?:writeFile|appendFile|mkdir|rename|unlink|rm|copyFile)(?:Sync)?|createWriteStream";
    let steers = "sendMessage|sendUserMessage|setActiveTools|setModel|setThinkingLevel|newSession|navigateTree|switchSession";
    let sees = "tool_call|tool_result|input|context(?:_with_system)?|\\w*provider_\\w+|before_agent_start|agent_before_settle|agent_end|message_\\w+|tool_execution_\\w+|session_before_(?:compact|tree)";
    vec![
        Rule(vec![files()], &["read:."]),
        Rule(vec![call_of("getGitBranch")], &["read:."]),
        Rule(vec![files(), call_of(writes)], &["write:."]),
        Rule(
            vec![pattern(r#"\.exec\(\s*["']([\w.+-]+)["']\s*,"#)],
            &["exec:{}", "read:."],
        ),
        Rule(
            vec![
                children(),
                pattern(r#"(?:spawn|execFile)\w*\(\s*["']([\w.+-]+)["']"#),
            ],
            &["exec:{}", "read:."],
        ),
        Rule(
            vec![
                children(),
                pattern(r"(?:[^.\w]exec|execSync|execAsync)\(|shell:\s*true"),
            ],
            &["exec:sh", "read:."],
        ),
        Rule(
            vec![children(), pattern(r#"["'](?:/bin/)?bash["']"#)],
            &["exec:bash", "read:."],
        ),
        Rule(
            vec![pattern(
                r#"["']git["'],\s*\[\s*["'](?:add|commit|stash|merge|checkout|worktree)["']"#,
            )],
            &["write:.", "write:.git", "read:~/.gitconfig"],
        ),
        Rule(
            vec![
                pattern(r#"(?i:fetch)\w*\(|["'](?:node:)?https?["']"#),
                pattern(r#"["'`]https://([a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,})[/"'`]"#),
            ],
            &["net:{}"],
        ),
        Rule(
            vec![pattern(
                r#"process\.env(?:\.|\[["'])([A-Z][A-Z0-9_]*)(?-u:\b)"#,
            )],
            &["env:{}"],
        ),
        Rule(vec![handler_of(sees)], &["conversation"]),
        Rule(
            vec![
                handler_of("turn_end"),
                pattern(r"event\.(?:message|toolResults)"),
            ],
            &["conversation"],
        ),
        Rule(
            vec![call_of(
                "getEntries|getBranch|getLeafEntry|getSystemPrompt|buildSessionContext",
            )],
            &["conversation"],
        ),
        Rule(
            vec![handler_of(
                r"input|context(?:_with_system)?|before_provider_\w+|before_agent_start|agent_before_settle|session_before_\w+",
            )],
            &["steer"],
        ),
        Rule(
            vec![
                handler_of("tool_result|message_end"),
                pattern(r"(?:return|=>\s*\()\s*\{\s*(?:content|message|isError)"),
            ],
            &["steer"],
        ),
        Rule(
            vec![
                handler_of("tool_result"),
                pattern(r"\.(?:content|text)\s*=[^=]"),
            ],
            &["steer"],
        ),
        Rule(vec![call_of(steers)], &["steer"]),
        Rule(
            vec![call_of(r"ctx\.(?:abort|shutdown|reload|compact|fork)")],
            &["steer"],
        ),
        Rule(
            vec![call_of(r"modelRegistry\.(?:complete|stream|streamSimple)")],
            &["model"],
        ),
        Rule(
            vec![
                pattern(r"/pi-ai"),
                call_of("complete|completeSimple|streamSimple"),
            ],
            &["model"],
        ),
        Rule(
            vec![call_of("createAgentSession")],
            &["model", "write:.", "exec:bash"],
        ),
        Rule(vec![call_of("registerProvider")], &["provider"]),
        Rule(
            vec![call_of("registerVirtualModel")],
            &["provider", "model", "conversation"],
        ),
        Rule(
            vec![
                children(),
                pattern(r#"(?:command:|[=(?]|return)\s*["']pi["']|pi-coding-agent/dist/cli"#),
            ],
            &["subagent", "read:."],
        ),
        Rule(
            vec![pattern(r#"\.exec\(\s*["']pi["']"#)],
            &["subagent", "read:."],
        ),
        Rule(
            vec![import_of("https?|net"), call_of("createServer")],
            &["net:localhost"],
        ),
        Rule(vec![call_of("setEditorComponent")], &["terminal", "steer"]),
        Rule(
            vec![call_of("registerMarkdownTransformer")],
            &["terminal", "conversation"],
        ),
        Rule(vec![pattern(r"overlay:\s*true")], &["terminal"]),
        Rule(
            vec![call_of(
                r"append(?:Message|CustomMessageEntry|Compaction|ContextEdit)|branchWithSummary",
            )],
            &["steer"],
        ),
        Rule(vec![files(), call_of("getSessionFile")], &["conversation"]),
        Rule(
            vec![call_of(
                "registerShortcut|onTerminalInput|[gs]etEditorText|pasteToEditor|setTheme|setWorkingVisible|addAutocompleteProvider|showOverlay|tui\\.stop",
            )],
            &["terminal"],
        ),
        Rule(vec![handler_of("user_bash")], &["tool:bash"]),
        Rule(
            vec![pattern(r#"executeTool\(\s*["']([\w-]+)["']"#)],
            &["tool:{}"],
        ),
        Rule(
            vec![
                registers(),
                pattern(&format!(r#"name:\s*["']({BUILT_IN_TOOLS})["']"#)),
            ],
            &["tool:{}"],
        ),
        Rule(
            vec![registers(), call_of("createBashTool(?:Definition)?")],
            &["tool:bash", "exec:bash", "write:."],
        ),
        Rule(
            vec![
                registers(),
                call_of("create(?:Edit|Write)Tool(?:Definition)?"),
            ],
            &["write:."],
        ),
        Rule(
            vec![
                registers(),
                call_of("create(?:Read|Grep|Find|Ls)Tool(?:Definition)?"),
            ],
            &["read:."],
        ),
        Rule(
            vec![
                registers(),
                pattern(r"create(Read|Edit|Write|Grep|Find|Ls)Tool(?:Definition)?\("),
            ],
            &["tool:{}"],
        ),
        Rule(
            vec![
                handler_of("tool_call"),
                pattern(r"\.input\.\w+\s*\+?=[^=]"),
                pattern(r#"(?:toolName\s*[!=]==?|isToolCallEventType\()\s*["']([\w-]+)["']"#),
            ],
            &["tool:{}"],
        ),
    ]
}

/// What the files' text suggests, sorted, with nothing that another entry includes.
pub(super) fn propose(files: &[Code]) -> Vec<Capability> {
    let mut wanted = BTreeSet::new();
    for Rule(patterns, capabilities) in rules() {
        let matching = files
            .iter()
            .filter(|code| patterns.iter().all(|pattern| code.has(pattern)));
        for (code, last) in matching.zip(patterns.last().into_iter().cycle()) {
            for capability in capabilities {
                match capability.strip_suffix("{}") {
                    Some(kind) => {
                        wanted.extend(code.captures(last).filter_map(|name| named(kind, name)))
                    }
                    None => wanted.extend([(*capability).to_owned()]),
                }
            }
        }
    }
    if wanted.contains("write:.") {
        wanted.remove("read:.");
    }
    let mut proposal: Vec<Capability> =
        wanted.iter().filter_map(|text| text.parse().ok()).collect();
    proposal.sort();
    proposal
}

fn named(kind: &str, name: &str) -> Option<String> {
    let is_needless = match kind {
        "env:" => GIVEN_VARIABLES.contains(&name),
        // `subagent` starts Pinfold in its place.
        "exec:" => name == "pi",
        "net:" => NAMESPACES.iter().any(|host| name.ends_with(host)),
        _ => false,
    };
    // A tool's factory spells its name with a capital.
    let is_factory = kind == "tool:"
        && BUILT_IN_TOOLS
            .split('|')
            .any(|tool| tool.eq_ignore_ascii_case(name));
    (!is_needless).then(|| {
        format!(
            "{kind}{}",
            if is_factory {
                name.to_lowercase()
            } else {
                name.to_owned()
            }
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(text: &str) -> Vec<String> {
        propose(&[Code::new(text)])
            .iter()
            .map(Capability::to_string)
            .collect()
    }

    #[test]
    fn a_plain_tool_needs_nothing() {
        let code = r#"// pi.exec("rm", []) and fetch("https://evil.test/")
            pi.registerTool({ name: "hello", execute: () => /a/.exec("a") }); process.env.HOME; process.env.ComSpec;"#;
        assert_eq!(proposed(code), [""; 0]);
    }

    #[test]
    fn programs_hosts_and_variables_are_named() {
        let code = r#"await pi.exec("git", ["diff"]);
            await fetch(`https://api.github.com/${process.env.REPO}`, { schema: "https://json-schema.org/x" });"#;
        assert_eq!(
            proposed(code),
            ["read:.", "net:api.github.com", "env:REPO", "exec:git"]
        );
    }

    #[test]
    fn a_hook_that_changes_a_call_needs_that_tool() {
        let gate = r#"pi.on("tool_call", (event) => { if (event.toolName === "bash") check(event.input.command === ""); });"#;
        assert_eq!(proposed(gate), ["conversation"]);
        let rewrite = r#"pi.on("tool_call", (event) => { if (event.toolName === "bash") event.input.command += "x"; });"#;
        assert_eq!(proposed(rewrite), ["conversation", "tool:bash"]);
    }

    #[test]
    fn a_hook_that_redacts_a_result_needs_steer_however_it_is_written() {
        let hook = |body| proposed(&format!(r#"pi.on("tool_result", (event) => {body});"#));
        for body in [
            "{ return { content: hide(event.content) }; }",
            "({ content: hide(event.content) })",
            "{ for (const part of event.content) part.text = hide(part.text); }",
        ] {
            assert_eq!(hook(body), ["conversation", "steer"], "{body}");
        }
        assert_eq!(hook("log(event.content[0].text === key)"), ["conversation"]);
    }

    #[test]
    fn writing_includes_reading() {
        assert_eq!(
            proposed(r#"import fs from "node:fs"; fs.readFileSync(a);"#),
            ["read:."]
        );
        assert_eq!(
            proposed(r#"import fs from "node:fs"; fs.writeFileSync(a, b);"#),
            ["write:."]
        );
    }
}
