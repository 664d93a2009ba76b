//! The same conversation goes through Pi and Pinfold, for each protocol of each built-in provider.
//!
//! A request is taken apart into facts such as `body.messages[].role = "user"`. A fact that only one side has must
//! be in `differences.txt` with its reason, and each line there must still be needed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pinfold_ai::{Context, Message, Model, Options, Registry, ThinkingLevel, complete};
use pinfold_test_support::{Home, Request, Response, Server};
use regex::Regex;
use serde_json::{Value, from_value, json};

use super::conversation;

const SESSION: &str = "0199c1c4-5f0e-7000-8000-000000000001";
/// Models that are treated unlike the first of their protocol.
const FURTHER: [&str; 5] = [
    "anthropic/claude-haiku-4-5",
    "amazon-bedrock/global.moonshotai.kimi-k3",
    "google/gemini-2.5-flash",
    "moonshotai/kimi-k3",
    "openai/gpt-4.1",
];
/// Pi reaches some of their models in another protocol, for the reason in `differences.txt`.
const OTHERWISE_SPOKEN: [&str; 2] = ["fireworks", "openrouter"];
/// What a conversation says, whose order must be the same.
const WORDS: &str =
    "Look at this|Two files|[a-d]\\.(png|txt)|A picture|No such file|Two more|Third|Fourth|And now";

/// Each key variable has a value of its own, so the requests show which one each side read.
fn variables(registry: &Registry) -> HashMap<String, String> {
    let is_plain = |name: &String| {
        name == "AWS_BEARER_TOKEN_BEDROCK"
            || !name.starts_with("AWS_") && !name.ends_with("AUTH_TOKEN")
    };
    let keys = registry.key_variables().into_iter().filter(is_plain);
    let others = [
        ("AWS_REGION", "us-east-1"),
        ("AWS_BEDROCK_FORCE_HTTP1", "1"),
        (
            "AZURE_OPENAI_DEPLOYMENT_NAME_MAP",
            "x=y, gpt-6.2-sol=my-deployment",
        ),
        ("CLOUDFLARE_ACCOUNT_ID", "account"),
        ("CLOUDFLARE_GATEWAY_ID", "gateway"),
    ];
    (keys.map(|name| (name.clone(), format!("sk-{name}"))))
        .chain(others.map(|(name, value)| (name.into(), value.into())))
        .collect()
}

/// For each provider and protocol, the first thinking model that both list, with images if there is one.
fn pairs(registry: &Registry) -> Vec<(Arc<Model>, Model)> {
    let theirs = super::pi_models(registry);
    let theirs: HashMap<_, _> = theirs
        .iter()
        .map(|model| (model.reference(), model))
        .collect();
    let (mut ours, mut seen) = (registry.models(), BTreeSet::new());
    ours.sort_by_key(|model| (!model.reasoning, !model.takes_images()));
    let pair = |ours: Arc<Model>| {
        let theirs = *theirs.get(&ours.reference())?;
        let is_comparable = theirs.api == ours.api || ours.provider == "mistral";
        assert!(
            is_comparable || OTHERWISE_SPOKEN.contains(&ours.provider.as_str()),
            "Pi speaks {} to {}",
            theirs.api,
            ours.reference()
        );
        let is_chosen = is_comparable && seen.insert((ours.provider.clone(), ours.api.clone()));
        (is_chosen || FURTHER.contains(&&*ours.reference())).then(|| (ours, theirs.clone()))
    };
    let pairs: Vec<_> = ours.into_iter().filter_map(pair).collect();
    for provider in registry.providers() {
        assert!(
            pairs.iter().any(|(ours, _)| ours.provider == provider),
            "{provider} is not compared"
        );
    }
    pairs
}

/// The vendor's address as a path on the test's server, so that addresses are compared too.
fn behind(server: &Server, case: usize, model: &Model) -> String {
    let address = match model.provider.as_str() {
        "amazon-bedrock" | "azure" | "google-vertex" => "own",
        _ => model.base_url.trim_start_matches("https://"),
    };
    format!("{}/{case}/{address}", server.url())
}

fn facts(request: &Request) -> Vec<String> {
    fn add(path: &str, value: &Value, facts: &mut Vec<String>) {
        match value {
            Value::Object(fields) if !fields.is_empty() => fields
                .iter()
                .for_each(|(name, value)| add(&format!("{path}.{name}"), value, facts)),
            Value::Array(items) if !items.is_empty() => items
                .iter()
                .for_each(|item| add(&format!("{path}[]"), item, facts)),
            _ => facts.push(format!("{path} = {value}")),
        }
    }
    // Anthropic's library adds this query, which selects nothing.
    let path = request
        .path
        .splitn(3, '/')
        .last()
        .unwrap()
        .trim_end_matches("?beta=true");
    let mut facts = vec![format!("path = {path}")];
    let headers = request
        .headers
        .iter()
        .filter(|(name, _)| !["host", "content-length"].contains(&name.as_str()));
    for (name, values) in headers {
        facts.extend(
            values
                .split(',')
                .map(|value| format!("header.{name} = {value}")),
        );
    }
    add("body", &request.json(), &mut facts);
    facts
}

/// The facts that only one side has, or has more often, each after that side's name.
fn differences(ours: &Request, theirs: &Request) -> Vec<String> {
    let (mut only_ours, mut only_theirs) = (Vec::new(), facts(theirs));
    for fact in facts(ours) {
        match only_theirs.iter().position(|other| *other == fact) {
            Some(position) => drop(only_theirs.remove(position)),
            None => only_ours.push(format!("Pinfold {fact}")),
        }
    }
    only_ours.extend(only_theirs.iter().map(|fact| format!("Pi {fact}")));
    only_ours
}

#[tokio::test]
#[ignore = "needs Node"]
async fn every_difference_from_pis_requests_has_its_reason() {
    let home = Home::new();
    let registry = Registry::load(&home.agent).unwrap();
    let (variables, pairs) = (variables(&registry), pairs(&registry));
    let cases: Vec<_> = (pairs.iter())
        .flat_map(|pair| [ThinkingLevel::High, ThinkingLevel::Off].map(|level| (pair, level)))
        .collect();
    let refuse = |_: &Request| Response::json(400, &json!({"error": {"message": "heard"}}));
    let (our_server, pi_server) = (Server::start(refuse), Server::start(refuse));

    let mut jobs = Vec::new();
    for (case, ((ours, theirs), level)) in cases.iter().enumerate() {
        jobs.push(json!({
            "provider": theirs.provider, "id": theirs.id, "baseUrl": behind(&pi_server, case, theirs),
            "level": level, "context": conversation::with(theirs), "sessionId": SESSION,
        }));
        let providers =
            json!({"providers": {&ours.provider: {"baseUrl": behind(&our_server, case, ours)}}});
        home.write("~/.pinfold/models.json", providers.to_string());
        let registry = Registry::load(&home.agent)
            .unwrap()
            .with_environment(variables.clone());
        let mut said = conversation::with(ours);
        let request = pinfold_ai::Request {
            model: registry.find(&ours.provider, &ours.id).unwrap(),
            context: Context {
                system_prompt: said["systemPrompt"].as_str().unwrap().into(),
                messages: from_value::<Vec<Arc<Message>>>(said["messages"].take())
                    .unwrap()
                    .into(),
                tools: from_value(said["tools"].take()).unwrap(),
            },
            options: Options {
                thinking: *level,
                session_id: Some(SESSION.into()),
                ..Options::default()
            },
        };
        let reply = complete(&registry, request, Default::default()).await;
        assert_eq!(
            reply.error_message.as_deref(),
            Some("400 heard"),
            "{}",
            ours.reference()
        );
    }
    let pi_errors = super::run_pi(&variables, &json!(jobs).to_string());

    let lines = include_str!("differences.txt").lines();
    let rules = lines.filter_map(|line| line.strip_prefix("    "));
    let mut rules: Vec<_> = rules
        .map(|rule| (Regex::new(rule).unwrap(), false))
        .collect();
    let (requests, words) = (
        [our_server.requests(), pi_server.requests()],
        Regex::new(WORDS).unwrap(),
    );
    let mut unexplained = BTreeSet::new();
    for (case, ((model, _), level)) in cases.iter().enumerate() {
        let [ours, theirs] = requests.each_ref().map(|requests| {
            let found = requests
                .iter()
                .find(|request| request.path.starts_with(&format!("/{case}/")));
            found.unwrap_or_else(|| {
                panic!("nothing was sent for {}:\n{pi_errors}", model.reference())
            })
        });
        let [our_order, their_order] = [ours, theirs].map(|request| {
            let body = String::from_utf8_lossy(&request.body);
            words
                .find_iter(&body)
                .map(|word| word.as_str().to_owned())
                .collect::<Vec<_>>()
        });
        assert_eq!(our_order, their_order, "{}", model.reference());
        for difference in differences(ours, theirs) {
            let line = format!("{} {} {level}: {difference}", model.api, model.reference());
            match rules.iter_mut().find(|(rule, _)| rule.is_match(&line)) {
                Some((_, is_used)) => *is_used = true,
                None => drop(unexplained.insert(line)),
            }
        }
    }
    let stale = rules.iter().filter(|(_, is_used)| !is_used);
    unexplained.extend(stale.map(|(rule, _)| format!("no longer a difference: {rule}")));
    println!("{} requests were compared", cases.len());
    assert!(
        unexplained.is_empty(),
        "\n{}",
        Vec::from_iter(unexplained).join("\n")
    );
}
