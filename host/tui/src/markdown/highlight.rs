//! Syntax colours, worked out on a thread of their own: loading a grammar takes far longer than a
//! frame. Code is drawn plain until its colours are ready.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::text::{Row, append, span};
use crate::theme::{Role, Theme};

const MOST_LINES_IN_A_BLOCK: usize = 2_000;
const MOST_LINES_CACHED: usize = 100_000;
/// Grammars can take quadratic time on a line, as on minified code.
const LONGEST_LINE: usize = 1_000;

/// The first match wins, trying the innermost scope first.
const SCOPES: &[(&str, Role)] = &[
    ("comment", Role::SyntaxComment),
    ("punctuation.definition.comment", Role::SyntaxComment),
    ("string", Role::SyntaxString),
    ("punctuation.definition.string", Role::SyntaxString),
    ("constant", Role::SyntaxNumber),
    ("keyword.operator", Role::SyntaxOperator),
    ("keyword", Role::SyntaxKeyword),
    ("storage", Role::SyntaxKeyword),
    ("entity.name.tag", Role::SyntaxKeyword),
    ("entity.name.function", Role::SyntaxFunction),
    ("variable.function", Role::SyntaxFunction),
    ("support.function", Role::SyntaxFunction),
    ("support.macro", Role::SyntaxFunction),
    ("entity", Role::SyntaxType),
    ("support", Role::SyntaxType),
    ("variable", Role::SyntaxVariable),
    ("markup.inserted", Role::ToolDiffAdded),
    ("markup.deleted", Role::ToolDiffRemoved),
    ("punctuation", Role::SyntaxPunctuation),
];

/// A line's runs, each a length in bytes and a role.
type Runs = Vec<(usize, Role)>;
/// Lines are keyed by a hash of the block up to them, so a block that grows keeps its colours.
type Cache = Arc<Mutex<HashMap<u64, Runs>>>;

struct Job {
    language: String,
    code: String,
}

/// Colours code blocks. The thread and the grammars start with the first block.
pub struct Highlighter {
    cache: Cache,
    jobs: OnceCell<mpsc::Sender<Job>>,
    on_ready: Arc<dyn Fn() + Send + Sync>,
    missed: Cell<bool>,
}

impl Highlighter {
    /// `on_ready` is called, from another thread, when there are new colours.
    pub fn new(on_ready: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            cache: Cache::default(),
            jobs: OnceCell::new(),
            on_ready: Arc::new(on_ready),
            missed: Cell::new(false),
        }
    }

    /// A row for each line of `code`, coloured as far as is known yet.
    pub fn rows(&self, language: &str, code: &str, theme: &Theme) -> Vec<Row> {
        let cache = self.cache.lock();
        let mut missed = false;
        let mut rows = Vec::new();
        for (key, line) in keyed_lines(language, code) {
            let runs = cache.get(&key);
            missed |= runs.is_none();
            let (mut row, mut rest) = (Row::new(), line.trim_end_matches('\n'));
            for &(length, role) in runs.into_iter().flatten() {
                let (run, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
                append(&mut row, run, theme.fg(role));
                rest = after;
            }
            append(&mut row, rest, theme.fg(Role::MdCodeBlock));
            rows.push(row);
        }
        let plain = code.lines().skip(rows.len());
        rows.extend(plain.map(|line| vec![span(line, theme.fg(Role::MdCodeBlock))]));
        if missed {
            self.missed.set(true);
            let job = Job {
                language: language.into(),
                code: code.into(),
            };
            // If the thread has gone, code stays plain.
            _ = self.jobs.get_or_init(|| self.start()).send(job);
        }
        rows
    }

    /// Whether any colours were missing since the last call.
    pub fn take_missed(&self) -> bool {
        self.missed.take()
    }

    fn start(&self) -> mpsc::Sender<Job> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let (cache, on_ready) = (self.cache.clone(), self.on_ready.clone());
        std::thread::spawn(move || {
            let mut worker = Worker::new(cache);
            for job in jobs {
                if worker.colour(&job) {
                    on_ready();
                }
            }
        });
        sender
    }
}

/// The finished lines of a block in a named language.
fn keyed_lines<'a>(
    language: &str,
    code: &'a str,
) -> impl Iterator<Item = (u64, &'a str)> + use<'a> {
    let mut hasher = DefaultHasher::new();
    language.hash(&mut hasher);
    let most = if language.is_empty() {
        0
    } else {
        MOST_LINES_IN_A_BLOCK
    };
    let lines = code
        .split_inclusive('\n')
        .take_while(|line| line.ends_with('\n'));
    lines.take(most).map(move |line| {
        line.hash(&mut hasher);
        (hasher.finish(), line)
    })
}

struct Worker {
    cache: Cache,
    syntaxes: SyntaxSet,
    scopes: Vec<(Scope, Role)>,
    /// Where the last block ended, so that a streaming one is parsed only once.
    resume: Option<(u64, ParseState, ScopeStack)>,
}

impl Worker {
    fn new(cache: Cache) -> Self {
        let scopes = SCOPES
            .iter()
            .filter_map(|(name, role)| Some((Scope::new(name).ok()?, *role)));
        let syntaxes = SyntaxSet::load_defaults_newlines();
        Self {
            cache,
            syntaxes,
            scopes: scopes.collect(),
            resume: None,
        }
    }

    /// Returns whether there was anything to do.
    fn colour(&mut self, job: &Job) -> bool {
        let lines: Vec<_> = keyed_lines(&job.language, &job.code).collect();
        let Some(&(last, _)) = lines.last() else {
            return false;
        };
        if self.cache.lock().contains_key(&last) {
            return false;
        }
        if self.cache.lock().len() > MOST_LINES_CACHED {
            self.cache.lock().clear();
            self.resume = None;
        }
        let resumed = self.resume.take().and_then(|(key, state, stack)| {
            Some((
                lines.iter().position(|line| line.0 == key)? + 1,
                state,
                stack,
            ))
        });
        let (start, mut state, mut stack) = resumed.unwrap_or_else(|| {
            let syntax = self
                .syntaxes
                .find_syntax_by_token(grammar_name(&job.language));
            let syntax = syntax.unwrap_or_else(|| self.syntaxes.find_syntax_plain_text());
            (0, ParseState::new(syntax), ScopeStack::new())
        });
        for &(key, line) in &lines[start..] {
            let runs = self.runs(line, &mut state, &mut stack).unwrap_or_default();
            self.cache.lock().insert(key, runs);
        }
        self.resume = Some((last, state, stack));
        true
    }

    fn runs(&self, line: &str, state: &mut ParseState, stack: &mut ScopeStack) -> Option<Runs> {
        if line.len() > LONGEST_LINE {
            return None;
        }
        let operations = state.parse_line(line, &self.syntaxes).ok()?;
        let mut runs = Runs::new();
        for (text, operation) in ScopeRegionIterator::new(&operations, line) {
            stack.apply(operation).ok()?;
            let known = stack.as_slice().iter().rev().find_map(|scope| {
                self.scopes
                    .iter()
                    .find(|(prefix, _)| prefix.is_prefix_of(*scope))
            });
            if !text.is_empty() {
                runs.push((
                    text.len(),
                    known.map_or(Role::MdCodeBlock, |(_, role)| *role),
                ));
            }
        }
        Some(runs)
    }
}

/// The nearest bundled grammar, for languages that have none of their own.
fn grammar_name(language: &str) -> &str {
    match language {
        "typescript" | "ts" | "tsx" | "jsx" | "mjs" | "cjs" => "js",
        "shell" | "console" => "sh",
        "jsonc" | "jsonl" => "json",
        "csharp" => "cs",
        "kotlin" | "kt" => "scala",
        "toml" | "ini" => "properties",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::theme::Appearance;

    #[test]
    fn code_is_plain_until_its_colours_arrive_and_keeps_them_as_it_grows() {
        let (sender, ready) = mpsc::channel();
        let highlighter = Highlighter::new(move || _ = sender.send(()));
        let theme = Theme::builtin(Appearance::Dark);
        assert_eq!(highlighter.rows("json", "[1,\n", &theme)[0].len(), 1);
        assert!(highlighter.take_missed());
        ready.recv().unwrap();
        let rows = highlighter.rows("json", "[1,\n2", &theme);
        assert!(rows[0].contains(&span("1", theme.fg(Role::SyntaxNumber))));
        assert!(!highlighter.take_missed());
    }
}
