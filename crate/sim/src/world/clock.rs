//! Moving time on: event by event while something is happening, and in jumps while nothing is.
//!
//! There are two clocks. The *calendar* is the wall clock: it stamps records, and times `retention.ms` and `segment.ms`.
//! The *liveness* clock times the network, heartbeats and timeouts, such as `session.timeout.ms`.
//!
//! Time runs *exactly*, which means that both clocks move together, in three cases:
//! 1. For a few message trips after any change, so that its direct effects arrive.
//! 2. For the longest timeout after a fault or a change of membership, so that every failure can be detected.
//! 3. While a process says that it is waiting for something, up to a limit that it gives. This covers a client's
//!    retries, a member's rebalance and a broker's search for the active controller.
//!
//! Otherwise only *keep-alives* are left: heartbeats, empty fetches and commits that change nothing. The liveness clock
//! then stands still, and the calendar jumps to its next deadline. When to jump depends on the world alone, never on how
//! far the caller wants to go, so two steps give the same bytes as one step of their sum.

use logarium_node::{Bug, Liveness, earlier};

use super::agenda::Summary;
use super::{Pid, Program, World};

/// Added to the longest timeout, for the elections and retries that come before it starts to run.
const TIMEOUT_SLACK_MS: i64 = 5000;
/// Each is one way: a request and its response, and the pair that those cause.
const TRIPS_AFTER_A_CHANGE: i64 = 4;

/// Of those that are due in the same millisecond, the first here goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    /// A message arrives, or a request times out.
    Network,
    LivenessTimer(Pid),
    CalendarTimer(Pid),
    /// From here on, only keep-alives are left.
    Idle,
}

/// Until when time runs exactly, for the first two of those reasons.
#[derive(Clone, Copy, Default)]
pub(super) struct Holds {
    /// For the messages that follow any change, even a keep-alive's write.
    for_messages: Liveness,
    /// For timeouts, and for the messages that follow a producer's batch.
    for_activity: Liveness,
    /// For timeouts alone.
    for_timeouts: Liveness,
    /// The caller of `advance` wants every keep-alive.
    is_exact: bool,
    /// The calendar time at which the latest jump ended.
    jumped_to: i64,
    /// The event that is being carried out is not merely one of the last messages before a jump.
    is_active: bool,
}

impl Holds {
    /// See [`logarium_node::Context::exact_since`].
    pub fn exact_since(&self) -> Option<i64> {
        self.is_active.then_some(self.jumped_to)
    }

    pub fn lets_fetches_rest(&self, now: Liveness) -> bool {
        !self.is_exact && now >= self.for_timeouts
    }
}

/// What comes next.
struct Next {
    wait_ms: i64,
    due: Due,
    /// The calendar goes there alone.
    jumps: bool,
    /// Until when time runs exactly, leaving aside what a keep-alive can cause.
    active_until: Liveness,
}

impl World {
    fn after_messages(&self) -> Liveness {
        self.now.live + TRIPS_AFTER_A_CHANGE * self.slowest_trip_ms()
    }

    pub fn hold_for_messages(&mut self) {
        self.clock.for_messages = self.clock.for_messages.max(self.after_messages());
    }

    pub(super) fn hold_for_records(&mut self) {
        self.clock.for_activity = self.clock.for_activity.max(self.after_messages());
    }

    pub fn hold_for_timeouts(&mut self) {
        self.end_fetch_rests(None);
        // Whoever was waiting in vain may now get somewhere, so each wait starts again.
        for process in &mut self.processes {
            process.waiting_since = process.waiting_since.map(|_| self.now.live);
        }
        self.agenda.rebuild(&self.processes);
        let server = &self.settings.broker;
        let of_servers = [
            // The controller looks for brokers to fence eight times in each broker.session.timeout.ms.
            server.session_timeout_ms * 9 / 8 + server.heartbeat_interval_ms,
            // A leader looks for followers to drop twice in each replica.lag.time.max.ms.
            server.replica_lag_time_max_ms * 3 / 2,
            server.replica_socket_timeout_ms + server.replica_fetch_backoff_ms,
            // An election may need a few rounds.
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
        let is_bug_planted = self.bug == Some(Bug::JumpBeforeTimeouts);
        let longest = of_clients.chain(of_servers).max().filter(|_| !is_bug_planted).unwrap_or(0);
        self.clock.for_timeouts = self.clock.for_timeouts.max(self.after_messages() + longest + TIMEOUT_SLACK_MS);
        self.clock.for_activity = self.clock.for_activity.max(self.clock.for_timeouts);
        self.last_fault_at = self.now.calendar;
    }

    /// Whether anything but keep-alives is still to come.
    pub fn has_pending_work(&self) -> bool {
        let wanted = self.agenda.summary();
        let holds =
            [self.clock.for_messages, self.clock.for_activity, wanted.nodes_wait_until, wanted.clients_wait_until];
        wanted.calendar.is_some() || holds.iter().any(|until| *until > self.now.live)
    }

    /// Carries out all that is due in this millisecond.
    pub fn settle(&mut self) {
        while self.advance(self.now.calendar, true) {}
    }

    pub fn next_event_in(&self) -> i64 {
        let live = earlier(self.agenda.summary().live.map(|(time, _)| time), self.network.next_visit());
        let wait_ms = live.map_or(i64::MAX, |time| time - self.now.live);
        wait_ms.min(self.next_on_calendar().saturating_sub(self.now.calendar)).max(0)
    }

    fn next_on_calendar(&self) -> i64 {
        self.agenda.summary().calendar.map_or(i64::MAX, |(time, _)| time)
    }

    /// Like `advance`, but the liveness clock stands still whatever is going on. Returns whether it did anything.
    pub fn skip(&mut self, until: i64) -> bool {
        let now = self.now.calendar;
        self.advance(now, true) || {
            self.now.calendar = self.next_on_calendar().clamp(now, until.max(now));
            self.clock.jumped_to = self.now.calendar;
            self.now.calendar > now
        }
    }

    /// Carries out the next event, unless it comes after `until` on the calendar. Then it moves time to `until` and
    /// returns false. With `exact` it never jumps.
    pub fn advance(&mut self, until: i64, exact: bool) -> bool {
        self.clock.is_exact = exact || self.is_real_time;
        if self.clock.is_exact && until > self.now.calendar {
            self.end_fetch_rests(None);
        }
        let Next { wait_ms, due, jumps, active_until } = self.next_due(self.clock.is_exact);
        let passing = wait_ms.min(until - self.now.calendar);
        self.now.calendar += passing;
        if !jumps {
            self.now.live = self.now.live + passing;
        } else if passing > 0 {
            self.clock.jumped_to = self.now.calendar;
        }
        if passing < wait_ms {
            return false;
        }
        self.clock.is_active = self.now.live < active_until;
        match due {
            Due::Network => {
                if let Some(id) = self.network.take_visit() {
                    self.visit_connection(id);
                }
            }
            Due::LivenessTimer(pid) => self.wake(pid),
            Due::CalendarTimer(pid) => {
                self.wake(pid);
                self.hold_for_messages();
            }
            Due::Idle => {}
        }
        self.clock.is_active = false;
        true
    }

    fn next_due(&self, exact: bool) -> Next {
        let now = self.now;
        debug_assert!(self.agenda.is_up_to_date(&self.processes));
        let Summary { live, calendar, nodes_wait_until, clients_wait_until, .. } = self.agenda.summary();
        let active_until = if exact { Liveness(i64::MAX) } else { self.clock.for_activity.max(clients_wait_until) };
        // A broker also waits to pass on a high watermark, which a keep-alive's write has moved.
        let busy_until = active_until.max(self.clock.for_messages).max(nodes_wait_until);
        let on_liveness = earlier(
            self.network.next_visit().map(|time| ((time - now.live).max(0), Due::Network)),
            live.map(|(time, pid)| ((time - now.live).max(0), Due::LivenessTimer(pid))),
        );
        let on_calendar =
            calendar.map(|(time, pid)| (time.saturating_sub(now.calendar).max(0), Due::CalendarTimer(pid)));
        let until_idle = (busy_until > now.live).then(|| (busy_until - now.live, Due::Idle));
        let jumps = until_idle.is_none() && on_liveness.is_none_or(|(wait_ms, _)| wait_ms > 0);
        let next = if jumps { on_calendar } else { earlier(earlier(on_liveness, on_calendar), until_idle) };
        let (wait_ms, due) = next.unwrap_or((i64::MAX, Due::Idle));
        Next { wait_ms, due, jumps, active_until }
    }
}
