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

/// Of those that are due in the same millisecond, the first here goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Visit,
    Live(Pid),
    Calendar(Pid),
    /// From here on, only keep-alives are left.
    Calm,
}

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
            Program::Consumer(consumer) if consumer.client.settings.consumer_protocol => {
                server.consumer_session_timeout_ms.max(consumer.client.settings.request_timeout_ms)
            }
            Program::Consumer(consumer) => {
                consumer.client.settings.session_timeout_ms.max(consumer.client.settings.request_timeout_ms)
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
        let (wait_ms, jumps, due) = self.next_due(exact || self.is_live);
        let passing = wait_ms.min(until - self.now.calendar);
        self.now.calendar += passing;
        if !jumps {
            self.now.live = self.now.live + passing;
        }
        match due {
            _ if passing < wait_ms => return false,
            Due::Visit => self.network.take_visit().into_iter().for_each(|id| self.visit_connection(id)),
            Due::Live(pid) => self.wake(pid),
            Due::Calendar(pid) => {
                self.wake(pid);
                self.stir();
            }
            Due::Calm => {}
        }
        true
    }

    /// In how many milliseconds the next thing is due, whether the calendar jumps there alone, and what it is.
    fn next_due(&self, exact: bool) -> (i64, bool, Due) {
        let now = self.now;
        let mut busy_until = if exact { Liveness(i64::MAX) } else { self.exact_until };
        let (mut live, mut calendar) = (None, None);
        for (pid, process) in self.processes.iter().enumerate().filter(|(_, process)| process.is_up()) {
            let (wake, skew_ms) = (process.wake, process.conditions.skew_ms);
            live = earlier(live, wake.live.map(|time| (time, pid)));
            calendar = earlier(calendar, wake.calendar.map(|time| (time.saturating_sub(skew_ms), pid)));
            if let Some((since, patience)) = process.waiting_since.zip(wake.patience_ms) {
                busy_until = busy_until.max(since + patience);
            }
        }
        let on_liveness = earlier(
            self.network.next_visit().map(|time| ((time - now.live).max(0), Due::Visit)),
            live.map(|(time, pid)| ((time - now.live).max(0), Due::Live(pid))),
        );
        let on_calendar = calendar.map(|(time, pid)| (time.saturating_sub(now.calendar).max(0), Due::Calendar(pid)));
        let calm = (busy_until > now.live).then(|| (busy_until - now.live, Due::Calm));
        let jumps = calm.is_none() && on_liveness.is_none_or(|(wait_ms, _)| wait_ms > 0);
        let next = if jumps { on_calendar } else { earlier(earlier(on_liveness, on_calendar), calm) };
        let (wait_ms, due) = next.unwrap_or((i64::MAX, Due::Calm));
        (wait_ms, jumps, due)
    }
}
