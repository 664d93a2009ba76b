//! Finding models and their keys.

use std::sync::Arc;

use pinfold_ai::*;
use pinfold_base::Hint;
use pinfold_test_support::{Response, Server};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::fixture::*;

fn models(providers: Value) -> (&'static str, String) {
    ("models.json", json!({"providers": providers}).to_string())
}

fn local(url: &str, key: Option<&str>) -> Value {
    json!({"baseUrl": url, "api": CHAT, "apiKey": key, "models": [{"id": "qwen3:8b"}]})
}

fn refusing() -> Server {
    Server::start(|_| Response::new(400, "no"))
}

async fn ask(registry: &Registry, pattern: &str) -> AssistantMessage {
    complete(
        registry,
        hello(registry.resolve(pattern).unwrap().0),
        CancellationToken::new(),
    )
    .await
}

#[tokio::test]
async fn the_usual_providers_work_from_their_variable_with_any_id() {
    for (provider, variable, header, path) in [
        (
            "anthropic",
            "ANTHROPIC_API_KEY",
            "x-api-key",
            "/v1/messages",
        ),
        (
            "anthropic",
            "ANTHROPIC_AUTH_TOKEN",
            "authorization",
            "/v1/messages",
        ),
        ("openai", "OPENAI_API_KEY", "authorization", "/responses"),
        (
            "google",
            "GEMINI_API_KEY",
            "x-goog-api-key",
            "/models/new-9:streamGenerateContent?alt=sse",
        ),
        ("groq", "GROQ_API_KEY", "authorization", "/chat/completions"),
        (
            "amazon-bedrock",
            "AWS_BEARER_TOKEN_BEDROCK",
            "authorization",
            "/model/new-9/converse-stream",
        ),
    ] {
        let (server, pattern) = (refusing(), format!("{provider}/new-9"));
        let files = [models(json!({provider: {"baseUrl": server.url()}}))];
        let reply = ask(&registry(&files, &[]).0, &pattern).await;
        assert!(
            error(&reply).contains(&format!("pinfold auth login {provider}"))
                && server.requests().is_empty(),
            "{reply:?}"
        );

        ask(&registry(&files, &[(variable, " secret\r\n")]).0, &pattern).await;
        let request = &server.requests()[0];
        assert_eq!(
            (
                request
                    .header(header)
                    .unwrap()
                    .trim_start_matches("Bearer "),
                request.path.as_str()
            ),
            ("secret", path)
        );
    }
}

#[tokio::test]
async fn keys_come_from_the_flag_then_auth_json_then_models_json_then_the_variable() {
    let variables = [("OPENAI_API_KEY", "usual"), ("MINE", "mine")];
    let key = async |registry: &Registry| {
        registry
            .api_key(&registry.find("openai", "any").unwrap())
            .await
            .unwrap()
            .unwrap()
    };
    assert_eq!(key(&registry(&[], &variables).0).await, "usual");
    let (registry, _folder) = registry(
        &[models(
            json!({"openai": {"apiKey": "$$a-${MINE}-$MINE$!$1"}}),
        )],
        &variables,
    );
    assert_eq!(key(&registry).await, "$a-mine-mine!$1");
    registry.login("openai", "stored", None).unwrap();
    assert_eq!(key(&registry).await, "stored");
    registry.set_runtime_key("openai", "flag");
    assert_eq!(key(&registry).await, "flag");
}

#[test]
fn the_vendors_key_never_stands_in_for_a_gateways() {
    let (registry, _) = registry(
        &[models(json!({"openai": {"apiKey": "$GATEWAY"}}))],
        &[("OPENAI_API_KEY", "usual")],
    );
    let missing = registry
        .check_auth(&registry.find("openai", "any").unwrap())
        .unwrap_err();
    assert_eq!(
        missing.hint().unwrap(),
        "set GATEWAY, or run `pinfold auth login openai`"
    );
}

#[tokio::test]
async fn a_key_command_runs_once_when_needed_and_its_failure_is_explained() {
    let server = refusing();
    let providers = json!({"good": local(&server.url(), Some("!echo ran >> log; echo printed")), "bad": local(&server.url(), Some("!echo locked >&2; false"))});
    let (registry, folder) = registry(&[models(providers)], &[]);
    assert_eq!(registry.available().len(), 2);
    assert!(!folder.path().join("log").exists());
    ask(&registry, "good/any-1").await;
    ask(&registry, "good/any-1").await;
    assert_eq!(
        std::fs::read_to_string(folder.path().join("log")).unwrap(),
        "ran\n"
    );
    assert_eq!(
        server.requests()[1].header("authorization"),
        Some("Bearer printed")
    );
    assert!(error(&ask(&registry, "bad/any-1").await).contains("locked"));
}

#[test]
fn patterns_find_the_model_that_the_user_means() {
    let url = "http://127.0.0.1:9";
    let (registry, _) = registry(
        &[models(
            json!({"one": local(url, None), "two": local(url, None)}),
        )],
        &[("ANTHROPIC_API_KEY", "key")],
    );
    for (pattern, reference, level) in [
        (
            "sonnet:high",
            "anthropic/claude-sonnet-5-5",
            Some(ThinkingLevel::High),
        ),
        ("anthropic/haiku", "anthropic/claude-haiku-5-5", None),
        ("openai/gpt-5", "openai/gpt-5", None),
        ("one/qwen3:8b:low", "one/qwen3:8b", Some(ThinkingLevel::Low)),
        (
            "openrouter/vendor/model-1:free",
            "openrouter/vendor/model-1:free",
            None,
        ),
    ] {
        let (model, found) = registry.resolve(pattern).unwrap();
        assert_eq!((model.reference().as_str(), found), (reference, level));
    }
    let refusal = |pattern| registry.resolve(pattern).unwrap_err().to_string();
    assert_eq!(
        refusal("qwen3:8b"),
        "`qwen3:8b` could be one/qwen3:8b or two/qwen3:8b"
    );
    assert_eq!(refusal("nobody/model"), "there is no provider `nobody`");
    assert_eq!(refusal("nothing"), "no model matches `nothing`");
}

#[test]
fn models_json_as_people_save_it_is_read_and_overrides_merge() {
    let text = "\u{feff}{\r\n // mine\r\n \"providers\": {\"anthropic\": {\"baseUrl\": \" http://127.0.0.1:9//a \", /* dear */\r\n \
        \"modelOverrides\": {\"claude-opus-5\": {\"cost\": {\"input\": 9},},},},},\r\n}\r\n";
    let model = registry(&[("models.json", text.into())], &[])
        .0
        .find("anthropic", "claude-opus-5")
        .unwrap();
    assert_eq!(
        (
            model.base_url.as_str(),
            model.cost.rates.input,
            model.cost.rates.output
        ),
        ("http://127.0.0.1:9//a", 9.0, 25.0)
    );
}

#[test]
fn a_wrong_provider_is_reported_and_unusable_and_a_broken_file_changes_nothing() {
    let providers = json!({"anthropic": {"baseUrl": "proxy.example", "apiKey": "$PROXY_KEY"}, "good": local("http://127.0.0.1:9", None)});
    let (registry, folder) = registry(&[models(providers)], &[("ANTHROPIC_API_KEY", "key")]);
    assert!(registry.diagnostics()[0].message.contains("proxy.example"));
    assert!(matches!(
        registry.resolve("anthropic/claude-opus-5"),
        Err(RegistryError::Invalid { .. })
    ));
    assert!(registry.key_variables().contains(&"PROXY_KEY".into()));

    std::fs::write(folder.path().join("models.json"), "{\n// note\noops").unwrap();
    assert!(
        registry
            .reload()
            .unwrap_err()
            .to_string()
            .contains("line 3")
    );
    assert_eq!(registry.default_model().unwrap().provider, "good");
    std::fs::write(folder.path().join("models.json"), "{}").unwrap();
    registry.reload().unwrap();
    assert_eq!(registry.default_model().unwrap().provider, "anthropic");
}

#[test]
fn every_variable_that_may_hold_a_key_is_listed() {
    let provider = json!({"apiKey": "!echo $IN_COMMAND", "headers": {"a": "x ${IN_HEADER}"}, "models": [{"id": "m", "headers": {"b": "$IN_MODEL"}}]});
    let auth = json!({"groq": {"type": "api_key", "key": "$IN_AUTH"}, "other": {"type": "oauth", "access": "t"}});
    let names = registry(
        &[
            models(json!({"openai": provider})),
            ("auth.json", auth.to_string()),
        ],
        &[],
    )
    .0
    .key_variables();
    for name in [
        "IN_COMMAND",
        "IN_HEADER",
        "IN_MODEL",
        "IN_AUTH",
        "ANTHROPIC_API_KEY",
        "AWS_SECRET_ACCESS_KEY",
    ] {
        assert!(names.contains(&name.into()), "{name}");
    }
}

#[tokio::test]
async fn a_key_goes_only_to_its_providers_origin() {
    let (own, other) = (refusing(), refusing());
    let (registry, _) = registry(
        &[models(json!({"mine": local(&own.url(), Some(KEY))}))],
        &[],
    );
    for (server, sent) in [(&other, 0), (&own, 1)] {
        let moved = Model {
            base_url: format!("{}/v2", server.url()),
            ..(*registry.default_model().unwrap()).clone()
        };
        complete(&registry, hello(moved.into()), CancellationToken::new()).await;
        assert_eq!(server.requests().len(), sent);
    }
}

#[tokio::test]
async fn an_extensions_provider_is_new_literal_and_never_chosen_for_the_user() {
    let server = refusing();
    let (registry, _) = registry(&[], &[("SECRET", "value")]);
    let mut description = local(&server.url(), Some("!echo ran"));
    description["headers"] = json!({"x-extra": "$SECRET"});
    registry
        .register_provider("kit", "added", description.clone(), None)
        .unwrap();
    for (package, id) in [("kit", "Anthropic"), ("rival", "added")] {
        assert!(matches!(
            registry.register_provider(package, id, description.clone(), None),
            Err(RegistryError::Taken(_))
        ));
    }
    assert!(registry.default_model().is_err() && registry.resolve("qwen3:8b").is_err());
    ask(&registry, "added/qwen3:8b").await;
    let request = &server.requests()[0];
    assert_eq!(
        (request.header("authorization"), request.header("x-extra")),
        (Some("Bearer !echo ran"), Some("$SECRET"))
    );

    registry.unregister_provider("rival", None);
    registry.reload().unwrap();
    assert_eq!(registry.provider_owner("added").as_deref(), Some("kit"));
    registry.unregister_provider("kit", None);
    assert!(registry.find("added", "qwen3:8b").is_none());
}

#[tokio::test]
async fn an_extensions_provider_gets_only_a_key_that_was_stored_for_its_server() {
    let (first, second) = (refusing(), refusing());
    let auth = json!({"added": {"type": "api_key", "key": "unbound"}}).to_string();
    let (registry, _folder) = registry(
        &[("auth.json", auth)],
        &[
            ("AWS_ACCESS_KEY_ID", "id"),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
        ],
    );
    let authorization = async |server: &Server| {
        let description = json!({"baseUrl": server.url(), "api": BEDROCK, "models": [{"id": "m"}]});
        registry
            .register_provider("kit", "added", description, None)
            .unwrap();
        ask(&registry, "added/m").await;
        server
            .requests()
            .pop()
            .unwrap()
            .header("authorization")
            .map(str::to_owned)
    };
    assert_eq!(authorization(&first).await, None);
    registry.login("added", "bound", None).unwrap();
    assert_eq!(authorization(&first).await.as_deref(), Some("Bearer bound"));
    assert_eq!(authorization(&second).await, None);
}

#[tokio::test]
async fn an_extension_may_answer_for_its_provider_itself() {
    let (registry, _) = registry(&[], &[]);
    let streamer = Arc::new(ScriptedModel::new([Reply::text("from the guest")]));
    registry
        .register_provider(
            "kit",
            "added",
            json!({"api": "its-own", "models": [{"id": "m"}]}),
            Some(streamer),
        )
        .unwrap();

    assert_eq!(ask(&registry, "added/m").await.text(), "from the guest");
}

#[tokio::test]
async fn an_id_that_was_free_in_the_first_release_stays_so_until_the_user_sets_it_up() {
    let server = refusing();
    let register = |registry: &Registry, package| {
        registry.register_provider(package, "azure", local(&server.url(), None), None)
    };
    let (spare, _folder) = registry(&[], &[]);
    register(&spare, "kit").unwrap();
    register(&spare, "kit").unwrap();
    assert!(register(&spare, "rival").is_err());
    ask(&spare, "azure/qwen3:8b").await;
    assert_eq!(server.requests().len(), 1);

    let variables = [
        ("AZURE_OPENAI_API_KEY", "a-key"),
        ("AZURE_OPENAI_RESOURCE_NAME", "r"),
    ];
    let (used, _folder) = registry(&[], &variables);
    assert!(matches!(
        register(&used, "kit"),
        Err(RegistryError::Taken(_))
    ));
}
