//! Kafka's own commands, such as `kafka-topics`. Reading their flags and printing their tables is text work, which the
//! session's caller does.
//!
//! When such a line's turn comes, the slice ends with an empty outcome for it. The caller may then insert commands, with
//! that line again behind them, and so gets another turn once they have run. They are part of the script that had the
//! line, and are undone with it.

use super::{Progress, Session};
use crate::language::{self, Line};
use crate::outcome::{Detail, Failure, FailureKind};

impl Progress {
    pub fn awaits_tool(&self) -> bool {
        self.outcomes.last().is_some_and(|last| matches!(last.detail, Detail::Tool { .. }))
    }
}

impl Session {
    /// Puts commands at the front of the queue. They all count as the line with this number.
    pub fn insert(&mut self, script: &str, number: usize) -> Result<(), Failure> {
        for line in language::parse(script)?.into_iter().rev() {
            self.queue.push_front(Line { number, mentions: Vec::new(), ..line });
        }
        Ok(())
    }

    /// Ends the script, and undoes it.
    pub fn refuse(&mut self, message: &str, line: usize) {
        self.fail(Failure { kind: FailureKind::Input, line, column: 1, message: message.into() });
        self.start_undo();
    }
}
