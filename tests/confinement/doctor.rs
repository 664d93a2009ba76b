use pinfold_test_support::Home;
use serde_json::json;

#[test]
fn it_names_the_protections_tries_them_and_leaves_nothing() {
    let home = Home::new();
    let has_namespaces = pinfold_process::Mechanisms::detect().namespaces;
    let (words, level) = match has_namespaces {
        true => ("this machine: confined", "full"),
        false => ("this machine: partly confined", "partial"),
    };
    home.run(["doctor"]).success().says(words).says("Landlock");
    let findings = home.run(["doctor", "--json"]).success().json();
    assert_eq!(
        (&findings["level"], &findings["namespaces"]),
        (&json!(level), &json!(has_namespaces))
    );
    let trials = findings["trials"].as_array().unwrap();
    assert_eq!(
        trials
            .iter()
            .map(|trial| &trial["allowed"])
            .collect::<Vec<_>>(),
        [
            true, false, false, true, true, false, true, false, false, true, true
        ]
    );
    assert!(!home.agent.exists());
}
