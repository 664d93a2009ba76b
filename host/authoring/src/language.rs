//! The languages that have an SDK.

use std::str::FromStr;

/// A language that `pinfold new` and `pinfold build` know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Built by cargo.
    Rust,
    /// TypeScript or JavaScript, built by componentize-js.
    TypeScript,
    /// Built by componentize-py.
    Python,
    /// Built by clang.
    C,
    /// Built by Go's own compiler.
    Go,
    /// Only the interface, for a language that has no SDK. Its own tools build it.
    Wit,
}

/// The file by which a package's language is known, and from which it is built.
pub(crate) const ENTRY_POINTS: [(&str, Language); 6] = [
    ("Cargo.toml", Language::Rust),
    ("src/main.ts", Language::TypeScript),
    ("src/main.js", Language::TypeScript),
    ("src/main.py", Language::Python),
    ("src/main.c", Language::C),
    ("src/main.go", Language::Go),
];

impl FromStr for Language {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "rust" | "rs" => Ok(Self::Rust),
            "ts" | "typescript" | "js" | "javascript" => Ok(Self::TypeScript),
            "python" | "py" => Ok(Self::Python),
            "c" => Ok(Self::C),
            "go" | "golang" => Ok(Self::Go),
            "wit" => Ok(Self::Wit),
            _ => Err("the languages are rust, ts, python, go and c, or wit for any other"),
        }
    }
}
