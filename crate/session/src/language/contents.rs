//! What a script contains, for a page that must know before it runs it.

use super::command::{ClientCommand, Question};
use super::controls::declared_by;
use super::{Command, Line, parse};
use crate::outcome::Detail;
use crate::plain_data::views;

views! {
    #[derive(Default)]
    pub struct ScriptContents {
        /// How many stretches of commands its pauses divide it into.
        pub pages: usize,
        pub starts_cluster: bool,
        /// It says what holds of its own run, or asks the reader to predict or to change that.
        pub has_expectations: bool,
        pub rewinds: bool,
        pub plays: bool,
        /// It has a `fetch` or a `poll`.
        pub reads_records: bool,
        /// The first topic that it creates, and the first that it produces to.
        pub creates: Option<String>,
        pub produces_to: Option<String>,
    }
}

/// A script that cannot be parsed contains nothing.
pub fn contents(script: &str) -> ScriptContents {
    let lines = parse(script).unwrap_or_default();
    let has = |test: fn(&Command) -> bool| lines.iter().any(|line| test(&line.command));
    let is_page = |page: &[Line]| page.iter().any(|line| declared_by(line).is_none());
    ScriptContents {
        pages: lines.split(|line| matches!(line.command, Command::Pause)).filter(|page| is_page(page)).count(),
        starts_cluster: has(|command| matches!(command, Command::Cluster(_))),
        has_expectations: has(|command| {
            matches!(
                command,
                Command::Expect(..)
                    | Command::Goal { .. }
                    | Command::Highlight(_)
                    | Command::Present { detail: Detail::Question { .. }, .. }
            )
        }),
        rewinds: has(|command| matches!(command, Command::Rewind(_))),
        plays: has(|command| matches!(command, Command::Step { play: Some(_), .. })),
        creates: lines.iter().find_map(|line| match &line.command {
            Command::Ask(Question::CreateTopic { topic, .. }) => Some(topic.clone()),
            _ => None,
        }),
        produces_to: lines.iter().find_map(|line| match &line.command {
            Command::Client(_, ClientCommand::Produce { workload, .. }) => Some(workload.topic.to_string()),
            _ => None,
        }),
        reads_records: has(|command| {
            matches!(command, Command::Ask(Question::Fetch { .. }) | Command::Client(_, ClientCommand::Poll { .. }))
        }),
    }
}

/// Whether it has anything but this language's own commands. It may be pasted settings, or have Kafka's commands.
pub fn is_foreign(script: &str) -> bool {
    parse(script).map_or(true, |lines| lines.iter().any(|line| matches!(line.command, Command::Tool)))
}
