//! A small HTTP/1.1 server on loopback, whose every byte the test controls.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

/// A request that the server got.
#[derive(Debug, Clone)]
pub struct Request {
    /// Such as `POST`.
    pub method: String,
    /// The path and query, as sent.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    /// The whole body.
    pub body: Vec<u8>,
}

impl Request {
    /// A header, by its lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The body as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

type WriteBody = Box<dyn FnOnce(&mut TcpStream) -> io::Result<()> + Send>;

enum Body {
    Whole(Vec<u8>),
    Streamed(WriteBody),
}

/// What the server answers.
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: Body,
}

impl Response {
    /// A response with a known length, after which the connection stays open.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Body::Whole(body.into()),
        }
    }

    /// A JSON response.
    pub fn json(status: u16, value: &Value) -> Self {
        Self::new(status, value.to_string()).header("content-type", "application/json")
    }

    /// Status 200 with a body that `write` sends at its own pace. Closing the connection ends it.
    pub fn stream(write: impl FnOnce(&mut TcpStream) -> io::Result<()> + Send + 'static) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            body: Body::Streamed(Box::new(write)),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

type Handler = Box<dyn Fn(&Request) -> Response + Send + Sync>;

struct Shared {
    handle: Handler,
    keeps_requests: bool,
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

/// Serves until it is dropped, with a thread for each connection.
pub struct Server {
    port: u16,
    shared: Arc<Shared>,
}

impl Server {
    /// Listens on a free port of 127.0.0.1.
    pub fn start(handle: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::listen(Box::new(handle), true)
    }

    /// Like [`Self::start`], but it keeps no request.
    pub(crate) fn forgetful(handle: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::listen(Box::new(handle), false)
    }

    fn listen(handle: Handler, keeps_requests: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared {
            handle,
            keeps_requests,
            requests: Mutex::default(),
            stopped: false.into(),
        });
        let serving = shared.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                if serving.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let shared = serving.clone();
                std::thread::spawn(move || serve(connection, &shared));
            }
        });
        Self { port, shared }
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// `127.0.0.1:<port>`.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// `http://127.0.0.1:<port>`.
    pub fn url(&self) -> String {
        format!("http://{}", self.host())
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        drop(TcpStream::connect(self.host()));
    }
}

fn serve(mut connection: TcpStream, shared: &Shared) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection.try_clone()?);
    loop {
        let request = read_request(&mut reader)?;
        if shared.keeps_requests {
            shared.requests.lock().unwrap().push(request.clone());
        }
        let response = (shared.handle)(&request);
        let mut head = format!("HTTP/1.1 {} Status\r\n", response.status);
        head.extend(
            response
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n")),
        );
        match response.body {
            Body::Whole(body) => {
                head += &format!("content-length: {}\r\n\r\n", body.len());
                connection.write_all(&[head.as_bytes(), &body].concat())?;
            }
            Body::Streamed(write) => {
                connection.write_all(format!("{head}connection: close\r\n\r\n").as_bytes())?;
                return write(&mut connection);
            }
        }
    }
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().ok_or(io::ErrorKind::UnexpectedEof)?
}

fn read_request(reader: &mut BufReader<TcpStream>) -> io::Result<Request> {
    let start = read_line(reader)?;
    let mut words = start.split(' ').map(str::to_owned);
    let (method, path) = words
        .next()
        .zip(words.next())
        .ok_or(io::ErrorKind::InvalidData)?;
    let mut request = Request {
        method,
        path,
        headers: BTreeMap::new(),
        body: Vec::new(),
    };
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        request
            .headers
            .insert(name.to_lowercase(), value.trim().to_owned());
    }
    if let Some(length) = request.header("content-length") {
        reader
            .take(length.parse().map_err(io::Error::other)?)
            .read_to_end(&mut request.body)?;
    } else if request.header("transfer-encoding") == Some("chunked") {
        loop {
            let length = u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
            reader.take(length).read_to_end(&mut request.body)?;
            read_line(reader)?;
            if length == 0 {
                break;
            }
        }
    }
    Ok(request)
}
