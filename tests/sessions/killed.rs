//! A process that is killed loses nothing that had finished.

use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use pinfold_test_support::{ModelServer, PATIENCE, Reply};
use serde_json::{Value, json};

use crate::{entries, session_files, texts, with_model};

/// What a request or a file shows as finished: each prompt, call and real result, in order.
fn of_request(request: &Value) -> Vec<String> {
    let messages = request["messages"].as_array().unwrap()[1..]
        .iter()
        .zip(texts(request));
    let mark = |(message, text): (&Value, String)| match message["role"].as_str().unwrap() {
        "assistant" => Some(format!(
            "call {}",
            message["tool_calls"][0]["id"].as_str().unwrap()
        )),
        "tool" => text
            .contains("the content")
            .then(|| format!("result {}", message["tool_call_id"].as_str().unwrap())),
        _ => Some(text),
    };
    messages.filter_map(mark).collect()
}

fn of_file(entries: &[Value]) -> Vec<String> {
    let mark = |message: &Value| match message["role"].as_str()? {
        "assistant" => Some(format!("call {}", message["content"][0]["id"].as_str()?)),
        "toolResult" => Some(format!("result {}", message["toolCallId"].as_str()?)),
        "user" => message["content"][0]["text"].as_str().map(str::to_owned),
        _ => None,
    };
    entries
        .iter()
        .filter_map(|entry| mark(&entry["message"]))
        .collect()
}

#[test]
fn killed_at_100_random_points_it_resumes_with_every_finished_message() {
    let (sender, requests) = mpsc::channel();
    let sender = Arc::new(Mutex::new(sender));
    let (home, _server) = with_model(ModelServer::from_fn(move |request| {
        let _ = sender.lock().unwrap().send(of_request(request));
        Reply::call("read", json!({"path": "file.txt"}))
    }));
    home.write("file.txt", "the content\n".repeat(200));
    let mut random = fastrand::Rng::with_seed(20_260_101);
    for series in 0..10 {
        let id = format!("series-{series}");
        let mut on_disk = Vec::new();
        // The last round of a series only shows that the tenth kill can be resumed from.
        for round in 0..=10 {
            let prompt = format!("prompt {series}.{round}");
            let mut child = home
                .command(["--session-id", &id, "-p", &prompt])
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            // Some die while starting, and the others at any moment after one of their first requests.
            let awaited = if round == 10 { 1 } else { random.usize(0..4) };
            let ours = |request: &Vec<String>| request.contains(&prompt);
            let heard = std::iter::repeat_with(|| requests.recv_timeout(PATIENCE).unwrap());
            let mut seen: Vec<_> = heard.filter(ours).take(awaited).collect();
            std::thread::sleep(Duration::from_micros(random.u64(0..15_000)));
            child.kill().unwrap();
            assert_eq!(child.wait().unwrap().code(), None, "it ended by itself");
            seen.extend(requests.try_iter().filter(ours));

            if let Some(first) = seen.first() {
                assert_eq!(
                    first[..first.len() - 1],
                    on_disk,
                    "{prompt} resumed with another history"
                );
            }
            let file = session_files(&home.agent)
                .into_iter()
                .rfind(|file| file.to_string_lossy().contains(&id));
            let now = file
                .map(|file| of_file(&entries(&file)))
                .unwrap_or_default();
            assert!(now.starts_with(&on_disk), "{prompt} damaged the file");
            assert!(
                seen.last().is_none_or(|last| now.starts_with(last)),
                "{prompt} lost a finished message"
            );
            on_disk = now;
        }
    }
}
