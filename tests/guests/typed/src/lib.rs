//! A component that knows nothing of Pinfold, and exports its own typed functions.

use exports::test::typed::shapes::{self, CanvasBorrow, Shape};
use wasi::config::store;

wit_bindgen::generate!({ generate_all });

struct Typed;

impl Guest for Typed {
    fn say(text: String) -> String {
        text
    }

    fn name() -> String {
        "the world's".into()
    }

    fn halve(number: u8) -> Result<u8, String> {
        match number % 2 {
            0 => Ok(number / 2),
            _ => Err(format!("{number} is odd")),
        }
    }

    fn load(path: String) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }

    fn save(path: String, text: String) -> Result<(), String> {
        std::fs::write(path, text).map_err(|error| error.to_string())
    }

    fn setting(key: Option<String>) -> Option<String> {
        match key {
            Some(key) => store::get(&key).ok()?,
            None => Some(format!("{:?}", store::get_all().ok()?)),
        }
    }

    fn spin() {
        loop {
            std::hint::spin_loop();
        }
    }

    fn bash() -> String {
        "the component's".into()
    }
}

impl shapes::Guest for Typed {
    type Canvas = Typed;

    fn reverse(shapes: Vec<Shape>) -> Vec<Shape> {
        shapes.into_iter().rev().collect()
    }

    fn name() -> String {
        "the interface's".into()
    }

    fn paint(_: CanvasBorrow<'_>) {}
}

impl shapes::GuestCanvas for Typed {
    fn new() -> Self {
        Self
    }
}

export!(Typed);
