//! What a script contains, for a page that must know before it runs it.

use super::command::{ClientCommand, Question};
use super::{Command, parse};
use crate::plain_data::views;

views! {
    #[derive(Default)]
    pub struct ScriptContents {
        /// How many stretches of commands its pauses divide it into.
        pub pages: usize,
        pub starts_cluster: bool,
        pub has_expectations: bool,
        /// It has a `fetch` or a `poll`.
        pub reads_records: bool,
    }
}

/// A script that cannot be parsed contains nothing.
pub fn contents(script: &str) -> ScriptContents {
    let lines = parse(script).unwrap_or_default();
    let has = |test: fn(&Command) -> bool| lines.iter().any(|line| test(&line.command));
    ScriptContents {
        pages: lines.split(|line| matches!(line.command, Command::Pause)).filter(|page| !page.is_empty()).count(),
        starts_cluster: has(|command| matches!(command, Command::Cluster(_))),
        has_expectations: has(|command| matches!(command, Command::Expect(..))),
        reads_records: has(|command| {
            matches!(command, Command::Ask(Question::Fetch { .. }) | Command::Client(_, ClientCommand::Poll { .. }))
        }),
    }
}
