//! The capability parser, and path and host matching, as properties.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use pinfold_base::Dirs;
use pinfold_policy::{Act, Capability, HostPattern, Policy, Principal, is_public_address};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Capability {
    text.parse().unwrap()
}

fn pattern(host: &str) -> HostPattern {
    match parse(&format!("net:{host}")) {
        Capability::Net(pattern) => pattern,
        other => panic!("{other} is not a host"),
    }
}

/// A policy over folders that do not exist; these tests ask it and touch nothing.
fn package_with(grants: &[&str]) -> (std::sync::Arc<Policy>, Principal) {
    let path = Path::new;
    let dirs = Dirs::new(
        path("/absent/home"),
        path("/absent/agent"),
        path("/absent/work"),
    );
    let (policy, package) = (
        Policy::load(&dirs).unwrap(),
        Principal::package("id", "kit", "/absent/kit"),
    );
    grants
        .iter()
        .for_each(|grant| policy.grant_for_run(&package, parse(grant)));
    (policy, package)
}

#[test]
fn each_capability_has_one_spelling() {
    for (typed, spelled) in [
        (" read:./docs/ ", "read:docs"),
        ("write: .", "write:."),
        ("read:~//notes", "read:~/notes"),
        ("read:./~", "read:./~"),
        ("net:API.GitHub.com.", "net:api.github.com"),
        ("net:bücher.example", "net:xn--bcher-kva.example"),
        ("net:0x7f.1:80", "net:127.0.0.1:80"),
        ("net:[::ffff:127.0.0.1]", "net:127.0.0.1"),
        ("net:[0::1]:8080", "net:[::1]:8080"),
        (
            "secret:TOKEN@Example.com:8443",
            "secret:TOKEN@example.com:8443",
        ),
    ] {
        assert_eq!(parse(typed).to_string(), spelled);
    }
}

#[test]
fn a_bad_capability_is_refused_with_its_cause() {
    for (typed, cause) in [
        ("read", "needs a colon"),
        ("read:../x", "no `..`"),
        ("read:src/**", "no wildcards"),
        ("net:https://example.com", "host alone"),
        ("net:example.com:0", "a port is"),
        ("net:a*.example.com", "no host name"),
        ("net:::1", "square brackets"),
        ("secret:TOKEN", "needs `@`"),
        ("secret:TOKEN@*.example.com", "one named host"),
        ("env:1X", "variable's name"),
        ("exec:git status", "without arguments"),
        ("exec:./run", "absolute path"),
        ("model:gpt", "no such kind"),
        ("tool:a\u{1b}[2J", "control character"),
    ] {
        let error = typed.parse::<Capability>().unwrap_err().to_string();
        assert!(
            error.contains(cause) && !error.contains('\u{1b}'),
            "{typed}: {error}"
        );
    }
}

#[test]
fn yes_accepts_only_the_everyday_capabilities() {
    let accepted = "read:. write:docs net:api.github.com model conversation steer subagent";
    let rest = "read:~ read:/etc read:.env write:.git write:a/AGENTS.md net:* net:*.example.com \
        net:localhost net:intranet net:127.0.0.1 net:10.0.0.1 env:HOME secret:T@example.com exec:git \
        tool:bash provider terminal write:HEAD read:gh read:agent/auth.json";
    assert!(
        accepted
            .split(' ')
            .all(|text| parse(text).is_accepted_by_yes())
    );
    for text in rest.split_whitespace() {
        assert!(!parse(text).is_accepted_by_yes(), "{text}");
    }
}

#[test]
fn special_addresses_are_not_public() {
    let special = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.169.254 168.63.129.16 172.31.0.1 \
        192.168.0.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00:ec2::254 ff02::1 \
        ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001:db8::1 2001::1";
    for text in special.split_whitespace() {
        assert!(!is_public_address(text.parse().unwrap()), "{text}");
    }
    for text in [
        "1.1.1.1",
        "172.32.0.1",
        "100.128.0.1",
        "2606:4700::1111",
        "64:ff9b::101:101",
    ] {
        assert!(is_public_address(text.parse().unwrap()), "{text}");
    }
}

#[test]
fn a_name_that_leads_to_a_private_address_needs_that_address_granted() {
    let reach = |grants: &[&str], host, address: &str| {
        let (policy, package) = package_with(grants);
        let act = Act::Connect {
            host,
            port: 443,
            address: Some(address.parse().unwrap()),
        };
        policy
            .foresee(&package, act)
            .map_err(|denial| denial.grant_command().unwrap())
    };
    assert_eq!(
        reach(&["net:wiki.example"], "wiki.example", "1.1.1.1"),
        Ok(())
    );
    assert_eq!(
        reach(&["net:wiki.example"], "wiki.example", "10.0.0.5"),
        Err("pinfold grant kit net:10.0.0.5:443".into())
    );
    assert_eq!(
        reach(
            &["net:wiki.example", "net:10.0.0.5:443"],
            "wiki.example",
            "10.0.0.5"
        ),
        Ok(())
    );
    assert_eq!(reach(&["net:localhost"], "localhost", "::1"), Ok(()));
    assert!(reach(&["net:localhost"], "localhost", "10.0.0.5").is_err());
    assert!(reach(&["net:*", "net:localhost"], "rebound.example", "127.0.0.1").is_err());
    assert!(reach(&["net:*"], "localhost", "127.0.0.1").is_err());
}

#[test]
fn a_secret_goes_to_its_host_over_https_and_is_never_a_provider_key() {
    let (policy, package) = package_with(&[
        "secret:T@api.example",
        "secret:T@127.0.0.1:9",
        "secret:KEY@api.example",
        "env:KEY",
        "env:LANG",
    ]);
    let send = |name, host, port, https| {
        policy.allows(
            &package,
            Act::Secret {
                name,
                host,
                port,
                https,
            },
        )
    };
    assert!(
        !policy.allows(&package, Act::Env("LANG")),
        "nothing opens before the keys are known"
    );
    policy.add_provider_keys(["KEY".to_owned()]);
    assert!(policy.allows(&package, Act::Env("LANG")) && !policy.allows(&package, Act::Env("KEY")));
    assert!(send("T", "api.example", 443, true) && send("T", "127.0.0.1", 9, false));
    assert!(!send("T", "api.example", 80, false) && !send("T", "other.example", 443, true));
    assert!(!send("KEY", "api.example", 443, true) && !send("T", "127.0.0.1", 10, false));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_parses_is_spelled_so_that_it_parses_to_itself(
        text in "(read|write|net|env|secret|exec|tool):([ a~./:@*_1\\[\\]-]{0,9}|\\PC{0,9})"
    ) {
        if let Ok(capability) = text.parse::<Capability>() {
            prop_assert_eq!(capability.to_string().parse(), Ok(capability));
        }
    }

    #[test]
    fn a_folder_covers_what_is_below_it_and_no_neighbour(
        granted in prop::collection::vec("[ab]{1,2}", 1..3),
        asked in prop::collection::vec("[ab]{1,2}", 0..4),
    ) {
        let (policy, package) = package_with(&[&format!("read:{}", granted.join("/"))]);
        let path = Path::new("/absent/work").join(asked.join("/"));
        prop_assert_eq!(policy.allows(&package, Act::Read(&path)), asked.starts_with(&granted));
        prop_assert!(!policy.allows(&package, Act::Write(&path)));
        prop_assert!(!policy.allows(&package, Act::Read(&path.join("../../../../x"))));
    }

    #[test]
    fn the_suggested_grant_allows_the_act(
        names in prop::collection::vec("a|\\.env|\\.git|\\.ssh|AGENTS\\.md|work|home", 1..4),
    ) {
        let (policy, package) = package_with(&["read:."]);
        let path = Path::new("/absent").join(names.join("/"));
        let denial = policy.foresee(&package, Act::Write(&path)).unwrap_err();
        policy.grant_for_run(&package, denial.capability.unwrap());
        prop_assert!(policy.allows(&package, Act::Write(&path)));
    }

    #[test]
    fn a_wildcard_covers_subdomains_alone(parent in "[a-c]{1,3}\\.test", label in "[a-c]{1,3}", port in 1_u16..) {
        let wildcard = pattern(&format!("*.{parent}"));
        let (below, beside, above) = (format!("{label}.{parent}"), format!("{label}{parent}"), format!("{parent}.{label}"));
        prop_assert!(wildcard.matches(&below.to_uppercase(), port));
        prop_assert!(!wildcard.matches(&parent, port) && !wildcard.matches(&beside, port) && !wildcard.matches(&above, port));
        let one_port = pattern(&format!("{parent}:{port}"));
        prop_assert!(one_port.matches(&parent, port) && !one_port.matches(&parent, port ^ 1) && !one_port.matches(&below, port));
    }

    #[test]
    fn no_spelling_of_a_private_address_passes_a_wildcard(first in prop::sample::select(vec![10_u8, 127]), rest: [u8; 3]) {
        let address = Ipv4Addr::new(first, rest[0], rest[1], rest[2]);
        let number = u32::from(address);
        prop_assert!(!is_public_address(IpAddr::V6(address.to_ipv6_mapped())));
        for spelling in [address.to_string(), number.to_string(), format!("{number:#x}"), format!("[::ffff:{address}]")] {
            prop_assert!(!pattern("*").matches(&spelling, 80));
            prop_assert!(pattern(&address.to_string()).matches(&spelling, 80));
        }
    }
}
