//! Directing a consumer by hand: `poll`, `seek`, `commit`, `claim` and `release`.

use logarium_log::Batch;
use logarium_log::units::{Count, MINUTE};
use logarium_node::client::consumer::{Errand, Fetched, Position};
use logarium_node::event::error_cause;
use logarium_node::group::NOT_THE_OWNER;
use logarium_node::workload::ConsumerProgram;
use logarium_node::{Context, KafkaError, Liveness, TopicPartition};
use logarium_sim::world::{Pid, Program, World};

use super::clients::{check_running, consumer_mut};
use super::task::{ConsumerWait, Status, Task};
use crate::language::ClientCommand;
use crate::names;
use crate::outcome::{Answer, RecordView, Refusal, Report};

/// Kafka's `default.api.timeout.ms`.
const CONSUMER_TIMEOUT_MS: i64 = MINUTE;

fn with_consumer(world: &mut World, pid: Pid, act: impl FnOnce(&mut ConsumerProgram, &mut Context)) {
    world.turn(pid, |program, ctx| {
        if let Program::Consumer(consumer) = program {
            act(consumer, ctx);
        }
    });
    world.hold_for_messages();
}

pub(crate) fn direct(world: &mut World, name: &str, command: &ClientCommand) -> Result<Status, Refusal> {
    let pid = names::process(world, name)?;
    let app = consumer_mut(world, pid)?.app.clone();
    check_running(world, pid)?;
    let wait = match command {
        ClientCommand::Errand(_) if app.processor.is_some() => {
            return Err(format!("{name} is a processor. It commits, and takes its partitions, by itself."));
        }
        ClientCommand::Poll { .. } if !app.manual => {
            return Err(format!("{name} polls by itself. Add a consumer with manual=true to poll by hand."));
        }
        ClientCommand::Poll { max } => {
            with_consumer(world, pid, |consumer, _| consumer.begin_poll(max.map(|max| max as usize)));
            ConsumerWait::Poll
        }
        ClientCommand::Seek(partition, position) => {
            names::partition(world, partition).map(|()| ConsumerWait::Assignment(partition.clone(), *position))?
        }
        ClientCommand::Errand(errand) if app.group.is_some() => {
            if let Errand::Claim(partition) | Errand::Release(partition) | Errand::Commit(Some((partition, _))) = errand
            {
                names::partition(world, partition)?;
            }
            if let Errand::Release(partition) = errand
                && !consumer_mut(world, pid)?.client.cursors.contains_key(partition)
            {
                return Ok(Status::Done(Report::answer(
                    Answer::failed(NOT_THE_OWNER),
                    format!("{name} does not own {partition}."),
                )));
            }
            with_consumer(world, pid, |consumer, _| {
                consumer
                    .client
                    .membership
                    .iter_mut()
                    .for_each(|group| (group.errand, group.outcome) = (Some(errand.clone()), None));
            });
            ConsumerWait::Errand(errand.clone())
        }
        _ => return Err(format!("{name} is in no group, and that needs one.")),
    };
    Ok(Status::Running(Task::Consumer { pid, deadline: world.now.live + CONSUMER_TIMEOUT_MS, wait }))
}

fn end_poll(world: &mut World, pid: Pid) -> Vec<(TopicPartition, Fetched)> {
    let mut taken = Vec::new();
    with_consumer(world, pid, |consumer, _| taken = consumer.end_poll());
    taken
}

pub(crate) fn check(
    world: &mut World,
    pid: Pid,
    deadline: Liveness,
    wait: &mut ConsumerWait,
) -> Result<Option<Report>, Refusal> {
    let (is_late, name) = (world.now.live >= deadline, world.processes[pid].name.clone());
    let consumer = consumer_mut(world, pid)?;
    let timed_out = || Report::answer(Answer::failed(KafkaError::RequestTimedOut), "there was no answer within 1m.");
    Ok(match wait {
        ConsumerWait::Poll if consumer.is_poll_complete() || is_late => {
            let (error, is_assigned) = (consumer.client.poll_error(), consumer.client.is_assigned());
            let mut report = polled(end_poll(world, pid), error);
            if !is_assigned {
                report.text += &format!(" After 1m, {name} still waits for its partitions. Try why consumer {name}.");
            }
            Some(report)
        }
        ConsumerWait::Poll => None,
        ConsumerWait::Assignment(partition, position) if consumer.client.cursors.contains_key(partition) => {
            let (partition, position): (_, Position) = (partition.clone(), *position);
            with_consumer(world, pid, |consumer, ctx| consumer.client.seek(ctx, &partition, position));
            *wait = ConsumerWait::Position(partition);
            return check(world, pid, deadline, wait);
        }
        ConsumerWait::Assignment(partition, _) if consumer.client.is_assigned() => {
            return Err(format!("{partition} is not assigned to {name}."));
        }
        ConsumerWait::Assignment(..) => is_late.then(timed_out),
        ConsumerWait::Position(partition) => match consumer.client.position(partition) {
            Some(offset) => {
                let answer = Answer { partition: Some(partition.partition), offset: Some(offset), ..Answer::default() };
                Some(Report::answer(answer, format!("{name} reads {partition} from offset {offset}.")))
            }
            None => is_late.then(timed_out),
        },
        ConsumerWait::Errand(errand) => {
            consumer.client.membership.as_mut().filter(|group| group.errand.is_none() || is_late).map(|group| {
                group.errand = None;
                group.outcome.take().map_or_else(timed_out, |outcome| errand_report(&name, errand, outcome))
            })
        }
    })
}

pub(crate) fn cancel(world: &mut World, pid: Pid) {
    with_consumer(world, pid, |consumer, _| {
        consumer.client.membership.iter_mut().for_each(|group| group.errand = None)
    });
    end_poll(world, pid);
}

fn errand_report(name: &str, errand: &Errand, outcome: Result<(), KafkaError>) -> Report {
    let text = match (errand, outcome) {
        (Errand::Commit(_), Ok(())) => "Committed.".into(),
        (Errand::Claim(partition), Ok(())) => format!("{name} owns {partition}."),
        (Errand::Release(partition), Ok(())) => format!("{name} has released {partition}, which stays assigned to it."),
        (Errand::Claim(partition), Err(NOT_THE_OWNER)) => {
            format!("{partition} is not assigned to {name}, or another member still holds it.")
        }
        (_, Err(NOT_THE_OWNER)) => {
            format!("{name} does not own the partition, and group.commit.requires.ownership=true.")
        }
        (_, Err(KafkaError::RebalanceInProgress)) => "the group is in the middle of a rebalance.".into(),
        (_, Err(error)) => format!("{}.", error_cause(error).map_or("the coordinator refused", |cause| cause.text)),
    };
    Report::answer(outcome.err().map(Answer::failed).unwrap_or_default(), text)
}

fn polled(taken: Vec<(TopicPartition, Fetched)>, error: Option<KafkaError>) -> Report {
    let mut found = Vec::new();
    for run in taken.chunk_by(|(_, a), (_, b)| a.batch.as_ptr() == b.batch.as_ptr()) {
        let ((name, first), (_, last)) = (&run[0], &run[run.len() - 1]);
        // The consumer has read these records once already, so any error lies beyond them.
        let _ = Batch::all(&first.batch).try_for_each(|batch| {
            batch?.each_record(|record| {
                found.extend(
                    (first.offsets.start..last.offsets.end)
                        .contains(&record.offset)
                        .then(|| RecordView::new(name, &record)),
                );
                Ok(())
            })
        });
    }
    let (records, mut lines): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let cause = error.and_then(error_cause).map(|cause| format!(" {}.", cause.text)).unwrap_or_default();
    lines.insert(0, format!("{}.{cause}", Count(records.len() as i64, "record")));
    Report::answer(
        Answer { error: error.and_then(|error| Answer::failed(error).error), ..Answer::with_records(records) },
        lines.join("\n"),
    )
}
