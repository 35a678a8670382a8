//! Directing a transactional producer: its start, `begin`, `commit` and `abort`.

use logarium_log::TransactionResult::{self, Abort, Commit};
use logarium_log::units::{SECOND, Span};
use logarium_node::client::producer::TransactionStage::{self, *};
use logarium_node::event::error_cause;
use logarium_node::message::error_name;
use logarium_node::transaction::TransactionState;
use logarium_node::workload::ProducerProgram;
use logarium_node::{KafkaError, Liveness};
use logarium_sim::world::{Pid, Program, World};

use super::clients::{check_running, find_producer, producer_mut};
use super::task::{Status, Task};
use crate::language::quoted;
use crate::outcome::{Answer, Refusal, Report};

/// Java's `commitTransaction` returns before the markers are written. The command waits this much longer for them.
const MARKER_WAIT_MS: i64 = SECOND;

#[derive(Clone)]
pub(crate) struct TransactionWait {
    pid: Pid,
    pub deadline: Liveness,
    awaited: Awaited,
}

#[derive(Clone, Copy)]
enum Awaited {
    Epoch,
    /// A producer that has just started has no epoch to begin in yet.
    Begin,
    Decision(TransactionResult),
    Markers(TransactionResult),
}

/// Each call blocks for `max.block.ms` at most.
fn wait_for(world: &mut World, pid: Pid, awaited: Awaited) -> Result<Status, Refusal> {
    let deadline = world.now.live + producer_mut(world, pid)?.client.settings.max_block_ms;
    Ok(Status::Running(Task::Transaction(TransactionWait { pid, deadline, awaited })))
}

fn with_producer(world: &mut World, pid: Pid, act: impl FnOnce(&mut ProducerProgram)) {
    world.turn(pid, |program, _| {
        if let Program::Producer(producer) = program {
            act(producer);
        }
    });
    world.hold_for_messages();
}

/// For a producer that has just been added.
pub(super) fn initialize(world: &mut World, pid: Pid) -> Result<Status, Refusal> {
    wait_for(world, pid, Awaited::Epoch)
}

fn find_transactional(world: &mut World, name: &str) -> Result<(Pid, TransactionStage), Refusal> {
    let pid = find_producer(world, name)?;
    if world.processes[pid].consumer().is_some_and(|consumer| consumer.processor.is_some()) {
        return Err(format!("{name} is a processor, and commits by itself."));
    }
    let producer = producer_mut(world, pid)?;
    let stage = match (producer.client.transaction_stage(), producer.wanted_end) {
        (None, _) => return Err(format!("{name} has no transactional.id. Add a producer with transactional.id=….")),
        (Some(Open), Some(result)) => Ending(result),
        (Some(stage), _) => stage,
    };
    check_running(world, pid)?;
    Ok((pid, stage))
}

/// What a call gets once the transaction or the producer has failed.
fn failure(name: &str, stage: TransactionStage) -> Option<Report> {
    let error = stage.error()?;
    let cause = error_cause(error).map(|cause| format!("{}. ", cause.text)).unwrap_or_default();
    let remedy = match stage {
        MustAbort(_) => format!("The transaction can only be aborted: abort {name}."),
        _ => format!("This producer can do nothing more. To make a new one: stop {name}, then start {name}."),
    };
    Some(Report::answer(Answer::failed(error), cause + &remedy))
}

/// Java throws `IllegalStateException` for these, and sends nothing.
fn misuse(name: &str, stage: TransactionStage) -> Refusal {
    match stage {
        Open => {
            format!("{name} has a transaction open already, and can have only one. Try commit {name} or abort {name}.")
        }
        Ending(result) => format!("{name} is still waiting for its {0}. Try {0} {name} again.", result.name()),
        _ => format!("{name} has a transactional.id and no open transaction. Try begin {name}."),
    }
}

/// For `produce`. With a report, that is the command's whole outcome.
pub(super) fn check_may_send(world: &mut World, name: &str) -> Result<Option<Report>, Refusal> {
    match find_transactional(world, name)? {
        (_, Open) => Ok(None),
        (_, stage) => failure(name, stage).map(Some).ok_or_else(|| misuse(name, stage)),
    }
}

pub(super) fn begin(world: &mut World, name: &str) -> Result<Status, Refusal> {
    match find_transactional(world, name)? {
        (_, stage @ (Open | Ending(_))) => Err(misuse(name, stage)),
        (pid, _) => wait_for(world, pid, Awaited::Begin),
    }
}

pub(super) fn end(world: &mut World, name: &str, result: TransactionResult, wait: bool) -> Result<Status, Refusal> {
    let (pid, stage) = find_transactional(world, name)?;
    match (stage, result) {
        (Open, _) | (MustAbort(_), Abort) => with_producer(world, pid, |producer| producer.wanted_end = Some(result)),
        // After a timeout, the same call may be made again, and no other.
        (Ending(under_way), _) if under_way == result => {}
        _ => return failure(name, stage).map(Status::Done).ok_or_else(|| misuse(name, stage)),
    }
    if wait {
        wait_for(world, pid, Awaited::Decision(result))
    } else {
        Ok(Status::Done(Report::say(format!("{name} has begun its {}.", result.name()))))
    }
}

impl TransactionWait {
    pub fn check(&mut self, world: &mut World) -> Result<Option<Report>, Refusal> {
        let name = world.processes[self.pid].name.clone();
        let is_late = world.now.live >= self.deadline;
        let producer = producer_mut(world, self.pid)?;
        let Some(manager) = producer.client.transactions.clone() else { return Ok(None) };
        let has_returned = manager.stage == Ready && producer.wanted_end.is_none();
        let (producer_id, max_block_ms) = (producer.client.producer_id(), producer.client.settings.max_block_ms);
        let id = &*manager.transactional_id;
        let succeeded = |text: String| Some(Report::answer(Answer::default(), text));
        Ok(match self.awaited {
            Awaited::Markers(result) => markers_report(world, id, result, is_late).and_then(succeeded),
            _ if manager.stage.error().is_some() && producer.wanted_end.is_none() => failure(&name, manager.stage),
            Awaited::Epoch if has_returned => succeeded(format!(
                "Added the producer {name}. As {}, it has the producer id {} and epoch {}.",
                quoted(id),
                producer_id.unwrap_or(-1),
                manager.epoch
            )),
            Awaited::Begin if has_returned => {
                with_producer(world, self.pid, |producer| producer.client.begin_transaction());
                succeeded(format!("{name} is in a transaction. Its coordinator hears of that with the first record."))
            }
            Awaited::Decision(result) if has_returned => {
                self.awaited = Awaited::Markers(result);
                self.deadline = world.now.live + MARKER_WAIT_MS;
                return self.check(world);
            }
            _ if is_late => {
                let cause = manager.retried_after.and_then(|error| Some((error_name(error), error_cause(error)?.text)));
                let last = cause.map(|(error, text)| format!(" It last got {error}. {text}.")).unwrap_or_default();
                let text = format!("{name} has waited max.block.ms={}, and goes on trying.{last}", Span(max_block_ms));
                Some(Report::answer(Answer::failed(KafkaError::RequestTimedOut), text))
            }
            _ => None,
        })
    }
}

/// `None` while the markers are worth waiting for.
fn markers_report(world: &World, id: &str, result: TransactionResult, is_late: bool) -> Option<String> {
    let outcome = if result == Commit { "Committed" } else { "Aborted" };
    match world.transaction(id) {
        Some(known) if !matches!(known.state, TransactionState::Prepare(_)) => Some(format!("{outcome}.")),
        _ => is_late.then(|| {
            format!("{outcome}, but not every partition has its marker yet. Try why transaction {}.", quoted(id))
        }),
    }
}
