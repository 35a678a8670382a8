//! Commands that take time. Each is plain data that says what it is waiting for.

use logarium_log::units::{Count, Date, SECOND};
use logarium_node::client::consumer::{Errand, Position};
use logarium_node::event::Weight;
use logarium_node::{Liveness, TopicPartition};
use logarium_sim::world::{Pid, Process, World};

use super::ask::Asking;
use super::transactions::TransactionWait;
use super::{END_OF_CALENDAR, consumers, producers};
use crate::outcome::{Refusal, Report};

const READY_TIMEOUT_MS: i64 = 30 * SECOND;

pub(crate) enum Status {
    Running(Task),
    Done(Report),
}

#[derive(Clone)]
pub(crate) enum Task {
    /// `text` is what to say on arriving, if not the time.
    Step {
        until: i64,
        exact: bool,
        arrived: bool,
        text: Option<String>,
    },
    StepNext {
        until: i64,
    },
    Ready {
        deadline: Liveness,
    },
    Stop(Vec<Pid>),
    Remove(Pid),
    Ask(Box<Asking>),
    Produce {
        pid: Pid,
        job: u64,
    },
    Consumer {
        pid: Pid,
        deadline: Liveness,
        wait: ConsumerWait,
    },
    Transaction(TransactionWait),
}

#[derive(Clone)]
pub(crate) enum ConsumerWait {
    Poll,
    /// A consumer can seek only in a partition that it has been assigned.
    Assignment(TopicPartition, Position),
    Position(TopicPartition),
    Errand(Errand),
}

impl Task {
    pub fn ready(world: &World) -> Self {
        Self::Ready { deadline: world.now.live + READY_TIMEOUT_MS }
    }

    pub fn step(until: i64, exact: bool) -> Self {
        Self::Step { until, exact, arrived: false, text: None }
    }

    /// Carries out one event, unless there is none up to `limit` on the calendar. Then it returns false.
    ///
    /// Time stops at each of the task's own deadlines. So where else it is stopped makes no difference to the run.
    pub fn advance(&mut self, world: &mut World, limit: i64) -> bool {
        let by = |deadline: Liveness| world.now.calendar + (deadline - world.now.live).max(1);
        let (until, exact) = match self {
            Self::Step { until, exact, .. } => (*until, *exact),
            Self::StepNext { until } => (*until, false),
            Self::Produce { .. } => (END_OF_CALENDAR, false),
            Self::Stop(_) | Self::Remove(_) => (END_OF_CALENDAR, true),
            Self::Ask(asking) => (by(asking.next_deadline(world.now.live)), true),
            Self::Transaction(wait) => (by(wait.deadline), true),
            Self::Ready { deadline } | Self::Consumer { deadline, .. } => (by(*deadline), true),
        };
        let only_calendar = world.is_real_time && matches!(self, Self::Step { exact: false, .. });
        let has_moved =
            if only_calendar { world.skip(until.min(limit)) } else { world.advance(until.min(limit), exact) };
        if let Self::Step { arrived, .. } = self {
            *arrived = !has_moved && world.now.calendar == until;
        }
        has_moved || world.now.calendar < limit
    }

    pub fn check(&mut self, world: &mut World) -> Result<Option<Report>, Refusal> {
        let now = world.now.calendar;
        Ok(match self {
            Self::Step { arrived, text, .. } => {
                arrived.then(|| Report::say(text.take().unwrap_or_else(|| format!("It is {}.", Date(now)))))
            }
            Self::StepNext { until } => {
                let news = world.news.iter().find(|entry| entry.what.weight() > Weight::Routine);
                let quiet =
                    (now >= *until || !world.has_pending_work()).then(|| "Nothing worth telling is due.".into());
                // It goes on to the end of the millisecond, and so is the same as a plain step.
                if let Some(text) = news.map(|entry| format!("{} {entry}", Date(entry.at))).or(quiet) {
                    *self = Self::Step { until: now, exact: false, arrived: false, text: Some(text) };
                }
                None
            }
            Self::Ready { deadline } => {
                (is_ready(world) || world.now.live >= *deadline).then(|| describe_cluster(world))
            }
            Self::Stop(pids) => pids.iter().all(|pid| world.processes[*pid].is_down()).then(|| {
                let sentences: Vec<_> =
                    pids.iter().map(|pid| format!("{} is down.", world.processes[*pid].name)).collect();
                Report::say(sentences.join(" "))
            }),
            Self::Remove(pid) => world.processes[*pid].is_down().then(|| {
                world.remove(*pid);
                Report::say(format!("Removed {}.", world.processes[*pid].name))
            }),
            Self::Ask(asking) => asking.check(world),
            Self::Transaction(wait) => wait.check(world)?,
            Self::Produce { pid, job } => producers::check_produce(world, *pid, *job)?,
            Self::Consumer { pid, deadline, wait } => consumers::check(world, *pid, *deadline, wait)?,
        })
    }

    /// Nobody waits for it any more. A producer goes on in the background.
    pub fn abandon(&self, world: &mut World) {
        match self {
            Self::Produce { pid, .. } => producers::stop_waiting(world, *pid),
            Self::Consumer { pid, .. } => consumers::cancel(world, *pid),
            _ => {}
        }
    }
}

fn is_ready(world: &World) -> bool {
    let is_settled = |process: &Process| {
        let consumer = process.consumer().filter(|_| process.is_up() && !process.conditions.isolated);
        consumer.is_none_or(|consumer| consumer.client.has_positions())
    };
    let has_quorum = world.quorum_leader().and_then(Process::raft).is_some_and(|raft| raft.is_established_leader());
    has_quorum && world.brokers_are_current() && world.processes.iter().all(is_settled)
}

fn describe_cluster(world: &World) -> Report {
    let serving = world.brokers().filter(|id| world.is_answering(*id)).count() as i64;
    let quorum = world.quorum_leader().map_or("no controller".into(), |leader| leader.name.to_string());
    Report::say(format!("{} serving, and {quorum} leads the quorum.", Count(serving, "broker")))
}
