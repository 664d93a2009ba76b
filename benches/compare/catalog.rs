//! Whether the catalogue of models slows the start.

use serde_json::json;

use crate::figures::{beside, median, milliseconds};
use crate::runs::{Agent, Stage};

/// To the first request, with the test's server standing in for `provider`.
fn start(provider: &str, model: &str) -> f64 {
    let stage = Stage::new();
    let mut file: serde_json::Value =
        serde_json::from_str(&stage.home.read("~/.pinfold/models.json")).unwrap();
    let server = file["providers"]["test"].take();
    let described = match provider {
        "test" => server,
        _ => json!({"baseUrl": server["baseUrl"], "apiKey": server["apiKey"]}),
    };
    stage.home.write(
        "~/.pinfold/models.json",
        json!({"providers": {provider: described}}).to_string(),
    );
    let runs = (0..21).map(|_| stage.run(Agent::Pinfold, 0, &["--model", model]));
    median(runs.map(|run| milliseconds(run.first_request)))
}

pub fn measure() {
    let own = start("test", "test/model");
    for (work, model) in [
        (
            "start with a model of the catalogue",
            "openrouter/moonshotai/kimi-k2.7-code",
        ),
        ("start with a search of the whole catalogue", "kimi"),
    ] {
        beside(
            work,
            "ms",
            start("openrouter", model),
            ("one's own model", own),
        );
    }
}
