//! What the processes want of the clocks, summed up, so that finding the next event does not walk them all.
//!
//! It is a tournament tree. Each process has a leaf, and every other entry sums up the two below it.

use logarium_node::{Liveness, earlier};

use super::{Pid, Process};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Summary {
    /// The first timer on each clock, and whose it is.
    pub live: Option<(Liveness, Pid)>,
    pub calendar: Option<(i64, Pid)>,
    /// Until when a node, or a client, expects a change.
    pub nodes_wait_until: Liveness,
    pub clients_wait_until: Liveness,
    /// The most that one process's faults add to a message's trip.
    pub slowness_ms: i64,
}

impl Summary {
    fn of(pid: Pid, process: &Process) -> Self {
        let (wake, conditions) = (process.wake, process.conditions);
        let slowness_ms = conditions.disk_delay_ms + 2 * conditions.network_delay_ms;
        let mut summary = Self { slowness_ms, ..Self::default() };
        if process.is_up() {
            summary.live = wake.live.map(|time| (time, pid));
            summary.calendar = wake.calendar.map(|time| (time.saturating_sub(conditions.skew_ms), pid));
            match process.node_id() {
                Some(_) => summary.nodes_wait_until = process.waits_until(),
                None => summary.clients_wait_until = process.waits_until(),
            }
        }
        summary
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            live: earlier(self.live, other.live),
            calendar: earlier(self.calendar, other.calendar),
            nodes_wait_until: self.nodes_wait_until.max(other.nodes_wait_until),
            clients_wait_until: self.clients_wait_until.max(other.clients_wait_until),
            slowness_ms: self.slowness_ms.max(other.slowness_ms),
        }
    }
}

/// The root is at 1, and the two below `n` are at `2n` and `2n + 1`. The second half are the leaves.
#[derive(Clone, Default)]
pub(super) struct Agenda(Vec<Summary>);

impl Agenda {
    pub fn summary(&self) -> Summary {
        self.0.get(1).copied().unwrap_or_default()
    }

    /// After a process's turn.
    pub fn update(&mut self, processes: &[Process], pid: Pid) {
        if self.0.len() != 2 * processes.len() {
            return self.rebuild(processes);
        }
        let mut place = processes.len() + pid;
        let mut summary = Summary::of(pid, &processes[pid]);
        while self.0[place] != summary {
            self.0[place] = summary;
            if place == 1 {
                break;
            }
            summary = summary.and(&self.0[place ^ 1]);
            place /= 2;
        }
    }

    /// After a fault, or any other change that is made outside a turn.
    pub fn rebuild(&mut self, processes: &[Process]) {
        self.0 = vec![Summary::default(); 2 * processes.len()];
        (0..processes.len()).for_each(|pid| self.update(processes, pid));
    }

    pub fn is_up_to_date(&self, processes: &[Process]) -> bool {
        let each = processes.iter().enumerate().map(|(pid, process)| Summary::of(pid, process));
        self.summary() == each.fold(Summary::default(), |all, one| all.and(&one))
    }
}
