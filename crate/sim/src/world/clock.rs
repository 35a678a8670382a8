//! Moving time on: event by event while something is happening, and in jumps while nothing is.
//!
//! Three things keep time exact:
//! 1. Any change *stirs* the world for a few message trips, so that its direct effects arrive.
//! 2. A fault or a change of membership *upsets* it for the longest timeout, so that every countdown can run out.
//! 3. A machine may say that it is waiting for something, until its patience is used up.
//!
//! Otherwise only keep-alives are left. The liveness clock then stands still, and the calendar jumps to its next
//! deadline. When to jump depends on the world alone, never on how far the caller wants to go, so two steps give the
//! same bytes as one step of their sum.

use logarium_node::{Liveness, earlier};

use super::{Pid, Program, World};

/// Added to the longest timeout, for the elections and retries that come before it starts to run.
const UPSET_SLACK_MS: i64 = 5000;

impl World {
    pub fn stir(&mut self) {
        self.exact_until = self.exact_until.max(self.now.live + 4 * self.slowest_trip_ms());
    }

    pub fn upset(&mut self) {
        let server = &self.settings.broker;
        let of_servers = [
            server.session_timeout_ms * 9 / 8 + server.heartbeat_interval_ms,
            server.replica_lag_time_max_ms * 3 / 2,
            server.replica_socket_timeout_ms + server.replica_fetch_backoff_ms,
            3 * (server.quorum_fetch_timeout_ms + server.quorum_election_timeout_ms),
        ];
        let of_clients = self.processes.iter().map(|process| match &process.program {
            Program::Consumer(consumer) if consumer.settings.consumer_protocol => {
                server.consumer_session_timeout_ms.max(consumer.settings.request_timeout_ms)
            }
            Program::Consumer(consumer) => {
                consumer.settings.session_timeout_ms.max(consumer.settings.request_timeout_ms)
            }
            _ => 0,
        });
        let longest = of_clients.chain(of_servers).max().unwrap_or(0);
        self.exact_until = self.exact_until.max(self.now.live + longest + UPSET_SLACK_MS + 4 * self.slowest_trip_ms());
        self.last_upset = self.now.calendar;
        for process in &mut self.processes {
            process.waiting_since = process.waiting_since.map(|_| self.now.live);
        }
    }

    /// Whether anything but keep-alives is still to come.
    pub fn has_plans(&self) -> bool {
        let has_plans = |process: &super::Process| {
            let patience = process.waiting_since.zip(process.wake.patience_ms);
            process.wake.calendar.is_some()
                || patience.is_some_and(|(since, patience)| since + patience > self.now.live)
        };
        self.exact_until > self.now.live || self.processes.iter().filter(|process| process.is_up()).any(has_plans)
    }

    /// Carries out all that is due in this millisecond.
    pub fn settle(&mut self) {
        while self.advance(self.now.calendar, true) {}
    }

    pub fn next_event_in(&self) -> i64 {
        let wakes = self.processes.iter().filter(|process| process.is_up()).filter_map(|process| process.wake.live);
        let live = wakes.chain(self.network.next_visit()).min().map_or(i64::MAX, |time| time - self.now.live);
        live.min(self.next_on_calendar().saturating_sub(self.now.calendar)).max(0)
    }

    fn next_on_calendar(&self) -> i64 {
        let running = self.processes.iter().filter(|process| process.is_up());
        running
            .filter_map(|process| Some(process.wake.calendar?.saturating_sub(process.conditions.skew_ms)))
            .min()
            .unwrap_or(i64::MAX)
    }

    /// Like `advance`, but the liveness clock stands still whatever is going on.
    pub fn skip(&mut self, until: i64) -> bool {
        let now = self.now.calendar;
        self.advance(now, true) || {
            self.now.calendar = self.next_on_calendar().clamp(now, until.max(now));
            self.now.calendar > now
        }
    }

    /// Carries out the next event, unless it comes after `until` on the calendar. Then it moves time to `until` and
    /// returns false. With `exact` it never jumps.
    pub fn advance(&mut self, until: i64, exact: bool) -> bool {
        let mut busy_until = if exact || self.is_live { Liveness(i64::MAX) } else { self.exact_until };
        let mut live: Option<(Liveness, Pid)> = None;
        let mut calendar: Option<(i64, Pid)> = None;
        for (pid, process) in self.processes.iter().enumerate().filter(|(_, process)| process.is_up()) {
            live = earlier(live, process.wake.live.map(|time| (time, pid)));
            calendar = earlier(
                calendar,
                process.wake.calendar.map(|time| (time.saturating_sub(process.conditions.skew_ms), pid)),
            );
            if let Some((since, patience)) = process.waiting_since.zip(process.wake.patience_ms) {
                busy_until = busy_until.max(since + patience);
            }
        }
        let live_wait = |time: Option<Liveness>| time.map_or(i64::MAX, |time| (time - self.now.live).max(0));
        let (visit_in, live_in) = (live_wait(self.network.next_visit()), live_wait(live.map(|(time, _)| time)));
        let calendar_in = calendar.map_or(i64::MAX, |(time, _)| time.saturating_sub(self.now.calendar).max(0));

        let jumps = busy_until <= self.now.live && visit_in.min(live_in) > 0;
        let idle_in = if busy_until > self.now.live { busy_until - self.now.live } else { i64::MAX };
        let next_in = if jumps { calendar_in } else { visit_in.min(live_in).min(calendar_in).min(idle_in) };
        let passing = next_in.min(until - self.now.calendar);
        self.now.calendar += passing;
        if !jumps {
            self.now.live = self.now.live + passing;
        }
        match (live, calendar) {
            _ if passing < next_in => return false,
            _ if !jumps && visit_in == next_in => {
                self.network.take_visit().into_iter().for_each(|id| self.visit_connection(id))
            }
            (Some((_, pid)), _) if !jumps && live_in == next_in => self.wake(pid),
            (_, Some((_, pid))) if calendar_in == next_in => {
                self.wake(pid);
                self.stir();
            }
            _ => {}
        }
        true
    }
}
