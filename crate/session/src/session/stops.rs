//! The run as a row of stops: its commands and its notable events. The page spaces them evenly, since a run may
//! have a week between two stops and a millisecond between the next two.

use logarium_log::collections::sorted_by;
use logarium_sim::Entry;

use super::{Position, Session, Summary};
use crate::plain_data::views;

const MAX_COMMANDS: usize = 100;
const MAX_EVENTS: usize = 60;
const FAULTS: [&str; 14] = [
    "stop",
    "kill",
    "power-off",
    "freeze",
    "wipe",
    "skew",
    "cut",
    "isolate",
    "stall",
    "slow",
    "disk",
    "drop-response",
    "corrupt",
    "truncate",
];

views! {
    pub struct TimelineView {
        /// The last is the present.
        pub stops: Vec<Stop>,
        /// The last stop that is not after the moment being looked at, and whether that moment is the stop itself.
        pub index: usize,
        pub is_at_stop: bool,
    }

    /// A run that was left behind.
    pub struct FutureView {
        pub id: u32,
        pub summary: Summary,
    }

    /// A command's stop is just before it, so that something else can be done there. An event's is just after.
    pub struct Stop {
        pub at: i64,
        pub acts: usize,
        #[cfg_attr(test, ts(type = r#""end" | "command" | "fault" | "event" | "trouble""#))]
        pub kind: &'static str,
        pub text: String,
    }
}

/// At most `most`, evenly spread, with the last among them.
fn thinned<T>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let stride = items.len().div_ceil(most).max(1);
    items.into_iter().rev().step_by(stride)
}

fn short(text: &str) -> String {
    text.chars().take(140).collect()
}

pub fn timeline(session: &Session) -> TimelineView {
    let (present, earliest, here) = (session.present(), session.earliest(), session.position());
    let (script, now) = (&present.world.script, present.world.now.calendar);
    let commands = script.iter().enumerate().filter(|(_, act)| !act.is_step()).collect();
    let commands = thinned(commands, MAX_COMMANDS).map(|(acts, act)| {
        let text = act.to_string();
        let verb = text.split_whitespace().nth(if text.to_ascii_lowercase().starts_with("within") { 2 } else { 0 });
        let is_fault = FAULTS.iter().any(|fault| verb.is_some_and(|verb| verb.eq_ignore_ascii_case(fault)));
        Stop {
            at: act.at,
            acts,
            kind: if is_fault { "fault" } else { "command" },
            text: format!("Before {}", short(&text)),
        }
    });
    let mut entries = present.history.since(0, false, usize::MAX);
    entries.retain(|entry| entry.event().is_some() && entry.at < now);
    // Of what happened in one second, the first trouble or else the last event stands for all.
    let seconds = entries.chunk_by(|a, b| a.at / 1000 == b.at / 1000);
    let told =
        seconds.map(|second| *second.iter().find(|entry| entry.what.is_trouble()).unwrap_or(&second[second.len() - 1]));
    let (troubles, others): (Vec<&Entry>, _) = told.partition(|entry| entry.what.is_trouble());
    let events = thinned(troubles, MAX_EVENTS).chain(thinned(others, MAX_EVENTS)).map(|entry| Stop {
        at: entry.at,
        acts: script.partition_point(|act| act.at < entry.at).max(1),
        kind: if entry.what.is_trouble() { "trouble" } else { "event" },
        text: short(&entry.to_string()),
    });
    let place = |stop: &Stop| Position { at: stop.at, acts: stop.acts };
    let end = |Position { at, acts }, text: &str| Stop { at, acts, kind: "end", text: text.into() };
    let inner = sorted_by(sorted_by(commands.chain(events), |stop| stop.acts as i64), |stop| stop.at)
        .into_iter()
        .filter(|stop| place(stop) >= earliest);
    let mut stops: Vec<_> = inner.collect();
    if stops.first().is_none_or(|first| place(first) > earliest) {
        stops.insert(0, end(earliest, "The start"));
    }
    stops.dedup_by_key(|stop| place(stop));
    stops.push(end(Position { at: now, acts: script.len() }, "The present"));
    let index = if session.is_in_past() {
        stops.partition_point(|stop| place(stop) <= here).saturating_sub(1)
    } else {
        stops.len() - 1
    };
    TimelineView { is_at_stop: place(&stops[index]) == here, stops, index }
}

/// Oldest first.
pub fn futures(session: &Session) -> Vec<FutureView> {
    session.futures().iter().map(|future| FutureView { id: future.id, summary: future.summary.clone() }).collect()
}
