//! Tools that reach for the network and the environment.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream, UdpSocket};

use pinfold_sdk::http::Request;
use pinfold_sdk::{Registry, Result, Value, json, ui};

fn text<'a>(arguments: &'a Value, name: &str) -> &'a str {
    arguments[name].as_str().unwrap_or_default()
}

/// A header's value may name a variable as `$NAME`, at its end.
fn request(arguments: &Value) -> Result<Request> {
    let method = arguments["method"].as_str().unwrap_or("GET");
    let mut request = Request::new(method, text(arguments, "url"));
    for (name, value) in arguments["headers"].as_object().into_iter().flatten() {
        let value = value.as_str().unwrap_or_default();
        request = match value.split_once('$') {
            Some((start, variable)) => {
                request.header(name, &(start.to_owned() + &std::env::var(variable)?))
            }
            None => request.header(name, value),
        };
    }
    Ok(request.body(vec![
        b'x';
        arguments["bodyBytes"].as_u64().unwrap_or_default()
            as usize
    ]))
}

fn activate(registry: &mut Registry) {
    let mut tool = |name: &str, run: fn(Value) -> Result<String>| {
        registry.tool_with_schema(name, name, json!({"type": "object"}), run);
    };
    tool("fetch", |arguments| {
        let response = request(&arguments)?.send()?;
        let shown = response
            .header(text(&arguments, "show"))
            .map_or(String::new(), |value| format!("[{value}] "));
        let status = response.status;
        Ok(format!("{status} {shown}{}", response.text()?))
    });
    tool("follow_lines", |arguments| {
        for line in BufReader::new(request(&arguments)?.send()?).lines() {
            ui::progress(&line?);
        }
        Ok("ended".into())
    });
    tool("sockets", |arguments| {
        let outcomes = [
            TcpStream::connect(text(&arguments, "address")).map(drop),
            TcpListener::bind("127.0.0.1:0").map(drop),
            UdpSocket::bind("127.0.0.1:0").map(drop),
        ];
        Ok(format!(
            "{:?}",
            outcomes.map(|outcome| outcome.map_err(|error| error.kind()))
        ))
    });
    tool("variables", |_| {
        Ok(Value::from_iter(std::env::vars()).to_string())
    });
}

pinfold_sdk::extension!(activate);
