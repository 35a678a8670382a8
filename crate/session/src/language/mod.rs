//! The scenario language: one command a line. docs/scenarios.md is its manual.
//!
//! A script is read whole before any of it runs. An error names its line and column, and the nearest valid word.

mod arguments;
mod command;
mod complete;
mod contents;
mod controls;
mod help;
mod migrate;
mod parse;
mod parse_clients;
mod parse_lessons;
mod parse_processor;
mod settings;
mod subject;
mod values;
mod what_if;
mod words;

use std::rc::Rc;

pub use command::*;
pub use complete::complete;
pub use contents::{ScriptContents, contents, is_foreign};
pub use controls::with_control;
pub use help::{VERBS, help};
pub use logarium_sim::{DEFAULT_PRODUCER, MAX_CLIENTS, MAX_DURATION_MS, is_reserved};
pub use migrate::without_conflicts;
pub use settings::Scope;
pub use subject::{Check, Comparison, METRICS, Subject};
pub use what_if::what_if;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    /// Both count from 1.
    pub line: usize,
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub number: usize,
    /// Without its comment.
    pub text: Rc<str>,
    pub command: Command,
    /// How long to wait for it at most.
    pub within_ms: Option<i64>,
    /// Where in `text` the command proper starts, after any `within`.
    pub verb_at: usize,
    /// How something ambiguous in it was read.
    pub notes: Vec<String>,
    /// Every topic, process or mark that the line needs to exist, and where it names it.
    pub mentions: Vec<(Named, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    Topic(String),
    Process(String),
    Mark(String),
}

/// How each of Kafka's own commands begins, as in `kafka-topics`.
const TOOL_PREFIX: &str = "kafka-";

/// More than this would hold up the page while it is read.
pub const MAX_SCRIPT_BYTES: usize = 4 << 20;

pub fn parse(script: &str) -> Result<Vec<Line>, InputError> {
    if script.len() > MAX_SCRIPT_BYTES {
        return Err(too_long());
    }
    let script = normalised(script);
    let texts = lines_of(&script);
    let controls = controls::declared(&texts)?;
    let mut lines = Vec::new();
    let mut bytes = 0;
    for (text, number) in texts.into_iter().zip(1..) {
        let text = controls::substituted(text, &controls);
        bytes += text.len();
        if bytes > MAX_SCRIPT_BYTES {
            return Err(too_long());
        }
        if let Some(line) = parse_line(&text, number)? {
            controls::check_reference(&line, &controls)?;
            lines.push(line);
        }
    }
    Ok(lines)
}

/// The lines after a pause, as a script of their own. It declares the earlier controls again. Every line keeps its
/// number, so that errors point into the script as it was written.
pub(crate) fn as_sequel(before: &[Line], lines: &[Line]) -> String {
    let mut text = String::new();
    let mut number = 1;
    for line in before.iter().filter(|line| controls::declared_by(line).is_some()).chain(lines) {
        text.extend([&"\n".repeat(line.number - number), &*line.text]);
        number = line.number;
    }
    text
}

fn too_long() -> InputError {
    InputError { line: 1, column: 1, message: "A script may have 4 MiB, and this has more.".into() }
}

fn normalised(script: &str) -> String {
    script.strip_prefix('\u{feff}').unwrap_or(script).replace("\r\n", "\n")
}

fn lines_of(script: &str) -> Vec<&str> {
    script.split(['\n', '\r']).collect()
}

fn parse_line(text: &str, number: usize) -> Result<Option<Line>, InputError> {
    parse::line(text, number).map_err(|(column, message)| InputError { line: number, column, message })
}

/// A column, and what is wrong there.
type Problem = (usize, String);

/// ` Did you mean "…"?`, if any candidate is near enough.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word: String = word.to_ascii_lowercase().chars().take(80).collect();
    let distances = candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_ascii_lowercase()), candidate));
    let nearest = distances.min().filter(|(distance, _)| *distance <= 2.max(word.chars().count() / 2));
    nearest.map(|(_, candidate)| format!(" Did you mean \"{candidate}\"?")).unwrap_or_default()
}

/// A user's word inside a message: in quotes, harmless in a terminal, and not too long.
pub(crate) fn quoted(word: &str) -> String {
    let mut short: String = word.chars().take(60).collect();
    if short.len() < word.len() {
        short.push('…');
    }
    logarium_log::units::Literal(Some(short.replace('\0', "\u{2400}").as_bytes())).to_string()
}
