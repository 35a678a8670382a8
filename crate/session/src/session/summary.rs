//! What tells one run from another in a list.

use logarium_log::units::Span;
use logarium_sim::world::World;

use crate::plain_data::views;

const MAX_COMMAND_LETTERS: usize = 140;

views! {
    pub struct Summary {
        /// The last command, and the time that passed after it.
        pub text: String,
        pub start: i64,
        pub now: i64,
        pub acked: i64,
        pub stored_bytes: u64,
    }
}

impl Summary {
    pub fn of(world: &World) -> Self {
        // Every reload adds a `restart all`, which says nothing about what the person did.
        let last = world.commands().rfind(|act| act.to_string() != "restart all");
        let mut text: String =
            last.map(ToString::to_string).unwrap_or_default().chars().take(MAX_COMMAND_LETTERS).collect();
        let passed_ms = last.map_or(0, |act| world.now.calendar - act.until);
        if passed_ms > 0 {
            text += &format!(", then {} passed", Span(passed_ms));
        }
        Self {
            text,
            start: world.start,
            now: world.now.calendar,
            acked: world.ledger.totals().acked,
            stored_bytes: world.stored_bytes(),
        }
    }
}
