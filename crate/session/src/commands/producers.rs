//! Giving producers work, and waiting for it.

use logarium_log::batch::HEADER_SIZE;
use logarium_log::units::Count;
use logarium_node::TopicPartition;
use logarium_node::event::error_cause;
use logarium_node::workload::{Job, JobProgress, Payload, Workload};
use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::{Pid, Program, World};

use super::clients::{check_running, find_producer, producer_mut};
use super::limits::DISKS_ARE_FULL;
use super::task::{Status, Task};
use super::{END_OF_CALENDAR, transactions};
use crate::names;
use crate::outcome::{Answer, Refusal, Report};

const MAX_BURST_BYTES: i64 = 256 << 20;

const MAX_JOBS: usize = 2000;

/// About what one record adds to a batch.
fn record_bytes(workload: &Workload) -> i64 {
    let size = |payload: &Payload| match payload {
        Payload::Null => 0,
        Payload::Bytes(bytes) => bytes.len() as i64,
        Payload::Sized(size) => (*size).into(),
        Payload::Keys(_) | Payload::Numbered => 8,
        Payload::InTurn(texts) => texts.iter().map(String::len).max().unwrap_or(0) as i64,
    };
    let headers = workload.headers.iter().map(|(key, value)| 2 + key.len() + value.as_ref().map_or(0, Vec::len));
    9 + size(&workload.key) + size(&workload.value) + headers.sum::<usize>() as i64
}

/// Bursts that add `rate / scale` bytes a second to the log, at least 100 ms apart so that rounding matters little.
pub(crate) fn paced(workload: &Workload, rate: i64, scale: i64) -> Workload {
    let record = record_bytes(workload);
    let burst = (rate / scale / 10 / record + 1).min(1 << 30);
    let every_ms = i128::from(burst * record + HEADER_SIZE as i64) * 1000 * i128::from(scale) / i128::from(rate);
    Workload {
        burst: burst as u64,
        every_ms: Some(every_ms.clamp(1, END_OF_CALENDAR.into()) as i64),
        ..workload.clone()
    }
}

pub(crate) fn produce(world: &mut World, name: &str, workload: &Workload, wait: bool) -> Result<Status, Refusal> {
    if !world.settings.broker.auto_create_topics || world.metadata.topics.contains_key(&workload.topic) {
        names::partition(
            world,
            &TopicPartition { topic: workload.topic.clone(), partition: workload.partition.unwrap_or(0) },
        )?;
    }
    if record_bytes(workload) * workload.burst.min(workload.count.unwrap_or(u64::MAX)) as i64 > MAX_BURST_BYTES {
        return Err("One burst holds at most 256MiB. For a high rate, give the cluster a scale.".into());
    }
    let bursts = workload.count.unwrap_or(1).div_ceil(workload.burst) as i64;
    if bursts.saturating_mul(workload.every_ms.unwrap_or(0)) > END_OF_CALENDAR - world.now.calendar {
        return Err("That would take longer than the calendar lasts.".into());
    }
    if world.stored_bytes() > MAX_STORED_BYTES {
        return Err(DISKS_ARE_FULL.into());
    }
    let pid = find_producer(world, name)?;
    if producer_mut(world, pid)?.app.jobs.len() >= MAX_JOBS {
        return Err(format!("{name} is at work on {MAX_JOBS} produce commands, which is the limit."));
    }
    check_running(world, pid)?;
    if world.processes[pid].transactional_id().is_some()
        && let Some(failure) = transactions::check_may_send(world, name)?
    {
        return Ok(Status::Done(failure));
    }
    let id = world.next_serial();
    world.turn(pid, |program, ctx| {
        if let Program::Producer(producer) = program {
            let (workload, progress) = (workload.clone(), JobProgress::default());
            producer.app.jobs.push(Job { id, workload, sent: 0, next_burst_at: ctx.now.calendar, progress });
            producer.awaited = wait.then_some(id);
        }
    });
    world.hold_for_messages();
    Ok(if wait {
        Status::Running(Task::Produce { pid, job: id })
    } else {
        Status::Done(Report::say(format!("{name} is sending in the background.")))
    })
}

pub(crate) fn check_produce(world: &mut World, pid: Pid, id: u64) -> Result<Option<Report>, Refusal> {
    let producer = producer_mut(world, pid)?;
    let is_unanswered = producer.app.jobs.iter().any(|job| job.id == id && job.progress.unanswered > 0);
    if let Some(error) = producer.client.hangs_on().filter(|_| is_unanswered) {
        producer.awaited = None;
        let cause = error_cause(error).map_or("", |cause| cause.text);
        let text = format!("nothing is sent without a producer id, and the producer goes on asking for one. {cause}.");
        return Ok(Some(Report::answer(Answer::failed(error), text)));
    }
    let Some(job) = producer.app.jobs.extract_if(.., |job| job.id == id && job.is_done()).next() else {
        return if world.now.calendar < END_OF_CALENDAR { Ok(None) } else { Err("The calendar has ended.".into()) };
    };
    let (progress, acks) = (job.progress, producer.client.settings.acks.code());
    let name = progress.first.map(|(partition, _)| TopicPartition { topic: job.workload.topic, partition });
    let answer = Answer {
        count: progress.succeeded as i64,
        partition: progress.first.map(|(partition, _)| partition),
        offset: progress.first.map(|(_, offset)| offset),
        last_offset: progress.last_offset,
        high_watermark: name.as_ref().and_then(|name| world.reference_log(name)).map(|(_, log)| log.high_watermark()),
        ..progress.failure.as_ref().map(|failure| Answer::failed(failure.error)).unwrap_or_default()
    };
    if let Some(failure) = progress.failure {
        let text =
            format!("{} failed, and {} succeeded. {failure}.", Count(progress.failed as i64, "record"), answer.count);
        return Ok(Some(Report::answer(answer, text)));
    }
    let text = match (name, answer.offset) {
        _ if acks == 0 => format!("Sent {}. With acks=0 nothing comes back.", Count(answer.count, "record")),
        (Some(name), Some(offset)) if answer.count == 1 => format!("Written to {name} at offset {offset}."),
        _ => format!("{} written.", Count(answer.count, "record")),
    };
    Ok(Some(Report::answer(answer, text)))
}

pub(crate) fn stop_waiting(world: &mut World, pid: Pid) {
    if let Ok(producer) = producer_mut(world, pid) {
        producer.awaited = None;
    }
}

pub(crate) fn has_more_to_send(world: &World, pid: Pid, id: u64) -> bool {
    let producer = world.processes[pid].producer();
    producer.is_some_and(|producer| producer.app.jobs.iter().any(|job| job.id == id && job.remaining() > 0))
}

pub(crate) fn cancel_all(world: &mut World) {
    for process in &mut world.processes {
        if let Program::Producer(producer) = &mut process.program {
            producer.app.jobs.iter_mut().for_each(Job::cancel);
        }
    }
}
