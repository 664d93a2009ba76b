//! A tool that reports progress, and on request then never ends.

use std::time::Duration;

use pinfold_sdk::{Registry, json, ui};

fn activate(host: &mut Registry) {
    host.tool_with_schema(
        "report",
        "Report twice",
        json!({"type": "object"}),
        |arguments| {
            ui::progress("first");
            ui::progress("second");
            if arguments["hang"] == true {
                std::thread::sleep(Duration::from_secs(3600));
            }
            Ok("finished")
        },
    );
}

pinfold_sdk::extension!(activate);
