//! A real model on a real server. `docs/models.md` says how to run it.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use pinfold_test_support::{Home, finish, wait_for};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

/// Ends the server with its runners, which are processes of their own.
struct Stopped(Child);

impl Drop for Stopped {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.0), Signal::KILL).ok();
        drop(self.0.wait());
    }
}

#[test]
#[ignore = "needs `ollama` on PATH, and SMOLLM2 naming a folder with HuggingFaceTB/SmolLM2-135M-Instruct"]
fn a_real_server_answers_a_prompt() {
    let (home, weights) = (
        Home::new(),
        std::env::var("SMOLLM2").expect("SMOLLM2 is not set"),
    );
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .to_string();
    let ollama = |arguments: &[&str]| {
        let mut command = home.program("ollama");
        command
            .args(arguments)
            .env("OLLAMA_HOST", &address)
            .env("OLLAMA_NO_CLOUD", "1");
        command
    };
    let _server = Stopped(
        ollama(&["serve"])
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    wait_for("ollama to listen", || TcpStream::connect(&address).ok());
    home.write("Modelfile", format!("FROM {weights}\n"));
    finish(&mut ollama(&["create", "smol"]), None).success();

    let model = json!({"id": "smol", "maxTokens": 200, "samplingParams": {"temperature": 0}});
    let provider = json!({"baseUrl": format!("http://{address}/v1"), "api": "openai-completions", "models": [model]});
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"ollama": provider}}).to_string(),
    );
    let answer = home.run([
        "-p",
        "--model",
        "ollama/smol",
        "--no-tools",
        "--system-prompt",
        "Answer briefly.",
        "What is the capital of France?",
    ]);
    println!("{}", answer.success().says("Paris").stdout);
}
