//! A token in a variable, which goes to one host.

use pinfold_test_support::assert_has;

use super::forges::{FORGE, Https, OTHER};
use super::{PUSH, granted, published};

fn grants() -> Vec<String> {
    vec![
        format!("net:{FORGE}"),
        format!("net:{OTHER}"),
        format!("secret:GITHUB_TOKEN@{FORGE}"),
    ]
}

fn calling(host: &str) -> String {
    format!("curl -isS -H \"Authorization: Bearer $GITHUB_TOKEN\" https://{host}/api/user")
}

#[test]
fn its_host_gets_the_value_and_cannot_repeat_it() {
    let forge = Https::new("");
    let reply = granted(&forge.world, &grants(), &calling(FORGE)).text();
    assert_has(&reply, "x-given: Bearer ***********");
    assert_has(&reply, "\nBearer ***********");
    assert_eq!(forge.logins(), ["Bearer ghp_hunter2"]);
}

#[test]
fn another_host_gets_only_the_placeholder() {
    let forge = Https::new("");
    let posing = format!("{} -H 'Host: {FORGE}'", calling(OTHER));
    granted(&forge.world, &grants(), &posing);
    assert_has(&forge.logins()[0], "Bearer pinfold-secret-GITHUB_TOKEN");
}

#[test]
fn it_goes_into_no_address_body_or_other_header_and_to_no_other_site_of_the_server() {
    let forge = Https::new("");
    let everywhere = format!(
        "{}?q=$GITHUB_TOKEN -d $GITHUB_TOKEN -A $GITHUB_TOKEN -H 'Host: {OTHER}'",
        calling(FORGE)
    );
    granted(&forge.world, &grants(), &everywhere);
    let mut request = forge.server.requests().remove(0);
    assert_eq!(request.header("host"), Some(FORGE));
    assert_has(&request.headers.remove("authorization").unwrap(), "hunter2");
    let rest = format!("{request:?}{}", String::from_utf8_lossy(&request.body));
    assert!(!rest.contains("hunter2"), "{rest}");
}

#[test]
fn git_logs_in_with_it_and_a_push_still_needs_its_grant() {
    let forge = Https::new("rm ~/.git-credentials");
    let world = &forge.world;
    granted(world, &grants(), "git fetch").answers[0].assert_succeeded();
    let refused = granted(world, &grants(), PUSH);
    assert_eq!(published(world), "Start\n");

    world.paste_hints(&refused.text(), &format!("push:{FORGE}"));
    granted(world, &grants(), "git push -q").answers[0].assert_succeeded();
    assert_eq!(published(world), "Mine\nStart\n");
}

#[test]
fn a_providers_key_is_not_sent() {
    let forge = Https::new("profile 'export OPENAI_API_KEY=sk-hunter2'");
    let grant = format!("pinfold grant agent secret:OPENAI_API_KEY@{FORGE}");
    assert_has(&forge.world.attempt(&grant).stderr, "cannot be granted");
    let grants = [format!("net:{FORGE}")];
    let command = calling(FORGE).replace("GITHUB_TOKEN", "OPENAI_API_KEY");
    granted(&forge.world, &grants, &command);
    assert_eq!(forge.logins(), ["Bearer"]);
}
