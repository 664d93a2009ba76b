//! Azure, Vertex and Cloudflare, whose addresses and credentials come from the user's account.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use pinfold_test_support::{Home, Outcome, Response, Server, assert_has, finish};
use serde_json::{Value, json};

fn hearing() -> Server {
    Server::start(|_| Response::json(400, &json!({"error": {"message": "heard"}})))
}

fn run(home: &Home, variables: &[(&str, &str)], arguments: &[&str]) -> Outcome {
    finish(
        home.command(arguments).envs(variables.iter().copied()),
        None,
    )
}

#[test]
fn azure_takes_its_address_version_and_deployment_from_variables() {
    let (home, server) = (Home::new(), hearing());
    let (ask, key) = (
        ["-p", "--model", "azure/gpt-5.5", "Hi"],
        ("AZURE_OPENAI_API_KEY", "a-key"),
    );
    run(&home, &[key], &ask)
        .failure()
        .says("AZURE_OPENAI_RESOURCE_NAME is not set")
        .says("AZURE_OPENAI_BASE_URL");
    let variables = [
        key,
        (
            "AZURE_OPENAI_BASE_URL",
            &format!(" {}/openai/v1/ ", server.url()),
        ),
        ("AZURE_OPENAI_API_VERSION", "preview"),
        (
            "AZURE_OPENAI_DEPLOYMENT_NAME_MAP",
            "gpt-5=other, gpt-5.5 = mine",
        ),
    ];
    run(&home, &variables, &ask).says("heard");
    let sent = &server.requests()[0];
    assert_eq!(sent.path, "/openai/v1/responses?api-version=preview");
    assert_eq!(
        (sent.header("api-key"), &sent.json()["model"]),
        (Some("a-key"), &json!("mine"))
    );
}

#[test]
fn a_variable_fills_one_label_of_an_address_and_no_more() {
    let home = Home::new();
    for (provider, key, part) in [
        (
            "azure",
            "AZURE_OPENAI_API_KEY",
            "AZURE_OPENAI_RESOURCE_NAME",
        ),
        (
            "cloudflare-workers-ai",
            "CLOUDFLARE_API_KEY",
            "CLOUDFLARE_ACCOUNT_ID",
        ),
    ] {
        let check = |value| {
            run(
                &home,
                &[(key, "a-key"), (part, value)],
                &["auth", "check", "--provider", provider],
            )
        };
        check("other.example/#").failure().says(part);
        check("my-account").success();
    }
}

/// A user whose Vertex is `vertex`, with these credentials where `gcloud` puts them.
fn ask_vertex(vertex: &Server, home: &Home, credentials: Value) -> Outcome {
    let providers = json!({"providers": {"google-vertex": {"baseUrl": vertex.url()}}});
    home.write("~/.pinfold/models.json", providers.to_string());
    home.write(
        "~/.config/gcloud/application_default_credentials.json",
        credentials.to_string(),
    );
    let variables = [
        ("GOOGLE_CLOUD_PROJECT", "project"),
        ("GOOGLE_CLOUD_LOCATION", "global"),
    ];
    run(
        home,
        &variables,
        &["-p", "--model", "google-vertex/gemini-3.8-flash", "Hi"],
    )
}

fn token_server() -> Server {
    Server::start(|request| match request.path.as_str() {
        "/impersonate" => Response::json(200, &json!({"accessToken": "borrowed"})),
        _ if request.body.ends_with(b"revoked") => {
            Response::json(400, &json!({"error": "invalid_grant"}))
        }
        _ => Response::json(200, &json!({"access_token": "minted", "expires_in": 3600})),
    })
}

#[test]
fn vertex_takes_the_credentials_of_gcloud() {
    let (home, vertex, tokens) = (Home::new(), hearing(), token_server());
    let mut user = json!({
        "type": "authorized_user", "token_uri": tokens.url(), "client_id": "id", "client_secret": "secret",
        "refresh_token": "lasting", "quota_project_id": "payer",
    });
    ask_vertex(&vertex, &home, user.clone()).says("heard");
    let sent = &vertex.requests()[0];
    assert_eq!(
        sent.path,
        "/v1/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
    );
    let headers =
        ["authorization", "x-goog-user-project", "x-goog-api-key"].map(|name| sent.header(name));
    assert_eq!(
        (headers, tokens.requests().len()),
        ([Some("Bearer minted"), Some("payer"), None], 1)
    );

    let impersonated = json!({
        "type": "impersonated_service_account", "source_credentials": user,
        "service_account_impersonation_url": tokens.url() + "/impersonate",
    });
    ask_vertex(&vertex, &home, impersonated).says("heard");
    assert_eq!(
        tokens.requests()[2].header("authorization"),
        Some("Bearer minted")
    );
    assert_eq!(
        vertex.requests()[1].header("authorization"),
        Some("Bearer borrowed")
    );

    user["refresh_token"] = "revoked".into();
    ask_vertex(&vertex, &home, user)
        .failure()
        .says("invalid_grant")
        .says("gcloud auth application-default login");
    ask_vertex(&vertex, &home, json!({"type": "external_account"}))
        .failure()
        .says("print-access-token");
    assert_eq!(vertex.requests().len(), 2);
}

#[test]
#[ignore = "needs openssl"]
fn a_service_account_signs_for_its_token() {
    let (home, vertex, tokens) = (Home::new(), hearing(), token_server());
    let openssl =
        |words: &str| finish(home.program("openssl").args(words.split(' ')), None).success();
    openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out key.pem");
    let account = json!({"type": "service_account", "token_uri": tokens.url(), "client_email": "robot", "private_key": home.read("key.pem")});
    ask_vertex(&vertex, &home, account).says("heard");
    assert_eq!(
        vertex.requests()[0].header("authorization"),
        Some("Bearer minted")
    );

    let form = String::from_utf8(tokens.requests().remove(0).body).unwrap();
    let (signed, signature) = form
        .split_once("assertion=")
        .unwrap()
        .1
        .rsplit_once('.')
        .unwrap();
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(signed.split_once('.').unwrap().1)
        .unwrap();
    assert_has(&String::from_utf8(claims).unwrap(), r#""iss":"robot""#);
    home.write("signed", signed);
    home.write(
        "signature",
        BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap(),
    );
    openssl("dgst -sha256 -prverify key.pem -signature signature signed").says("Verified OK");
}

#[test]
fn a_server_of_ones_own_keeps_an_id_that_is_now_built_in() {
    let (home, server) = (Home::new(), hearing());
    let own =
        json!({"baseUrl": server.url(), "api": "openai-completions", "models": [{"id": "mine"}]});
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"azure": own}}).to_string(),
    );
    run(&home, &[("AZURE_OPENAI_API_KEY", "a-key")], &["-p", "Hi"]).says("heard");
    let sent = &server.requests()[0];
    assert_eq!(
        (sent.path.as_str(), sent.header("authorization")),
        ("/chat/completions", None)
    );
}
