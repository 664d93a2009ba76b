//! Installs that run together, and installs that are cut short.

use std::process::Stdio;
use std::time::Instant;

use pinfold_test_support::Home;
use serde_json::{Value, json};

use crate::fixtures::*;

#[test]
fn twenty_installs_at_once_all_land() {
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("helper", "1.0.0", &[]));
    let names: Vec<String> = (0..20).map(|number| format!("kit-{number}")).collect();
    for name in &names {
        registry.publish(with(
            skill_package(name, "1.0.0", &["model"]),
            "dependencies",
            json!({"helper": "1"}),
        ));
    }
    std::thread::scope(|threads| {
        for name in &names {
            threads.spawn(|| {
                home.run(["install", &format!("npm:{}", *name), "--yes"])
                    .success()
            });
        }
    });
    let listed = listed(&home);
    assert_eq!((listed.len(), stored(&home).len()), (20, 20));
    for listing in listed {
        assert_eq!(
            (&listing["problem"], &listing["granted"]),
            (&Value::Null, &json!(["model"]))
        );
    }
}

#[test]
fn an_install_killed_at_any_point_leaves_the_old_state_or_the_new_one() {
    const POINTS: u32 = 40;
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("kit", "1.0.0", &["model"]));
    registry.publish(skill_package("kit", "2.0.0", &["steer"]));
    let started = Instant::now();
    home.run(["install", "npm:kit@2", "--yes"]).success();
    let (whole, mut killed) = (started.elapsed(), 0);

    for point in 0..POINTS * 2 {
        // Every other round starts from an old version, and the rest from nothing.
        let had_old = point % 2 == 0;
        home.run(["install", "npm:kit@1", "--yes"]).success();
        if !had_old {
            home.run(["remove", "kit"]).success();
        }
        let mut child = home
            .command(["install", "npm:kit@2", "--yes"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole * (point / 2) / POINTS);
        child.kill().unwrap();
        killed += u32::from(child.wait().unwrap().code().is_none());

        let listed = listed(&home);
        assert!(
            listed.len() == 1 || listed.is_empty() && !had_old,
            "{listed:?}"
        );
        for listing in listed {
            let (version, needed) = if listing["source"] == "npm:kit@1" {
                ("1.0.0", "model")
            } else {
                ("2.0.0", "steer")
            };
            assert_eq!(listing["problem"], Value::Null);
            assert_eq!(
                listing["package"]["skills"][0]["description"],
                format!("From {version}")
            );
            assert!(
                listing["granted"]
                    .as_array()
                    .unwrap()
                    .contains(&json!(needed)),
                "{listing}"
            );
        }
    }
    assert!(killed > 0);
    home.run(["install", "npm:kit@2", "--yes"]).success();
    assert_eq!(
        (stored(&home).len(), &listed(&home)[0]["granted"]),
        (1, &json!(["steer"]))
    );
}
