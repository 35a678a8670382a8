//! A session on the real clock, for real clients.
//!
//! Their sessions would expire if liveness ever ran ahead of them. So a command waits in real time, `step` moves only
//! the calendar, and nothing is ever undone.

use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::Replayability;

use super::{Progress, Session};
use crate::commands::{END_OF_CALENDAR, producers};
use crate::language::Command;
use crate::outcome::Refusal;

/// If the host stalls for longer, as when a laptop sleeps, only the calendar makes up for it.
const MAX_CATCH_UP_MS: i64 = 2000;

impl Session {
    /// `now` is the host's time.
    pub fn go_live(&mut self, now: i64) {
        let world = &mut self.now.world;
        world.is_real_time = true;
        world.replayability = Replayability::None;
        world.now.calendar = now.max(world.now.calendar);
        // A folder remembers how far `step` had moved the calendar.
        world.host.clock_lag_ms = world.now.calendar - now;
        self.host_time = now;
        self.horizon = Some(world.now.calendar);
        self.timeline = Default::default();
        self.snapshots.drop_unreferenced();
    }

    /// Goes on with the commands in the queue, or without any, as far as real time has come.
    pub fn keep_up(&mut self, elapsed_ms: i64, budget: u64) -> Progress {
        self.horizon = self.horizon.map(|horizon| horizon + elapsed_ms);
        self.host_time += elapsed_ms;
        let progress = self.resume(budget);
        if let Some(horizon) = self.horizon.filter(|_| progress.done) {
            let world = &mut self.now.world;
            world.now.calendar = world.now.calendar.max(horizon - MAX_CATCH_UP_MS);
            let most_stored = MAX_STORED_BYTES.max(world.stored_bytes());
            (0..budget).all(|_| world.advance(horizon, true) && world.stored_bytes() <= most_stored);
        }
        // A step that is under way has moved the calendar only part of the way to the horizon.
        let reached = self.horizon.filter(|_| progress.done).unwrap_or(self.world().now.calendar);
        let host = &mut self.now.world.host;
        host.clock_lag_ms = host.clock_lag_ms.max(reached - self.host_time);
        if self.world().stored_bytes() > MAX_STORED_BYTES {
            producers::cancel_all(&mut self.now.world);
        }
        self.now.world.script.clear();
        self.now.history.sample(&self.now.world);
        self.now.take_news();
        progress
    }

    /// In how many milliseconds `keep_up` has work.
    pub fn idle_for(&self) -> i64 {
        let behind = self.horizon.map_or(0, |horizon| horizon - self.world().now.calendar);
        let most = if self.running.is_some() || !self.queue.is_empty() { 1 } else { i64::MAX };
        if behind > 0 { 0 } else { self.world().next_event_in().min(most) }
    }

    pub(super) fn admit_live(&mut self, command: &Command) -> Result<(), Refusal> {
        match (command, &mut self.horizon) {
            (Command::Step { ms, exact: false, .. }, Some(horizon)) if *horizon + ms <= END_OF_CALENDAR => {
                *horizon += ms
            }
            (Command::Mark(_) | Command::Rewind(_) | Command::StepNext, Some(_)) => {
                return Err("Real clients live in real time, so there is no mark, rewind or step next here.".into());
            }
            _ => {}
        }
        Ok(())
    }
}
