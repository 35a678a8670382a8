//! Adding and changing clients, and giving producers work.

use logarium_log::batch::HEADER_SIZE;
use logarium_log::units::Count;
use logarium_node::TopicPartition;
use logarium_node::client::consumer::Handover;
use logarium_node::client::producer::{Job, JobProgress, Payload, ProducerApp, Workload};
use logarium_node::client::{Consumer, Producer};
use logarium_node::settings::{ConsumerSettings, Overrides, ProducerSettings};

use super::outcome::{Answer, Report};
use super::task::{Status, Task};
use super::{END_OF_CALENDAR, Refusal, consumers, names};
use crate::language::{ClientCommand, DEFAULT_PRODUCER, MAX_CLIENTS};
use crate::world::{Pid, Program, World};

const MAX_BURST_BYTES: i64 = 256 << 20;
const MAX_JOBS: usize = 2000;

pub(super) fn start(world: &mut World, name: &str, command: &ClientCommand) -> Result<Status, Refusal> {
    let done = |text: String| Ok(Status::Done(Report::say(text)));
    match command {
        ClientCommand::AddProducer { partitioner, settings } => {
            add_producer(
                world,
                name,
                ProducerApp { partitioner: *partitioner, settings: settings.clone(), ..ProducerApp::default() },
            )?;
            done(format!("Added the producer {name}."))
        }
        ClientCommand::AlterProducer { partitioner, settings } => {
            let pid = find_producer(world, name)?;
            let producer = producer_mut(world, pid)?;
            let overrides = merged(&producer.app.settings, settings);
            producer.settings = ProducerSettings::checked(&overrides).map_err(|why| why + ".")?;
            (producer.app.settings, producer.app.partitioner) =
                (overrides, partitioner.unwrap_or(producer.app.partitioner));
            world.note_fault(pid, "was given new settings".into());
            done(format!("Changed {name}."))
        }
        ClientCommand::Produce { workload, rate, wait } => {
            let workload =
                rate.map_or_else(|| workload.clone(), |rate| paced(workload, rate, world.settings.broker.scale));
            produce(world, name, &workload, *wait)
        }
        ClientCommand::Cancel { all } => {
            let pid = find_producer(world, name)?;
            let running = producer_mut(world, pid)?.app.jobs.iter_mut().rev().filter(|job| job.remaining() > 0);
            let count = running.take(if *all { usize::MAX } else { 1 }).map(Job::cancel).count();
            world.turn(pid, |_, _| {});
            done(format!("{name} has dropped {}. What it had taken is still sent.", Count(count as i64, "job")))
        }
        ClientCommand::AddConsumer(app) => {
            for topic in app.topics.iter().filter(|_| !world.settings.broker.auto_create_topics) {
                names::topic(world, topic)?;
            }
            add(world, name, Program::Consumer(Consumer::new(app.clone(), &[], Handover::default(), 0).into()))?;
            done(format!("Added the consumer {name}."))
        }
        ClientCommand::AlterConsumer { process_ms, settings } => {
            let pid = names::process(world, name)?;
            let consumer = consumer_mut(world, pid)?;
            let overrides = merged(&consumer.app.settings, settings);
            consumer.reconfigure(ConsumerSettings::checked(&overrides).map_err(|why| why + ".")?);
            (consumer.app.settings, consumer.app.process_ms) =
                (overrides, process_ms.unwrap_or(consumer.app.process_ms));
            world.note_fault(pid, "was given new settings".into());
            let at_start =
                ["group.protocol", "group.instance.id"].into_iter().find(|name| settings.contains_key(*name));
            done(format!(
                "Changed {name}.{}",
                at_start.map(|setting| format!(" {setting} takes effect when it next starts.")).unwrap_or_default()
            ))
        }
        ClientCommand::Poll { .. } | ClientCommand::Seek(..) | ClientCommand::Errand(_) => {
            consumers::direct(world, name, command)
        }
    }
}

fn merged(old: &Overrides, new: &Overrides) -> Overrides {
    old.clone().into_iter().chain(new.clone()).collect()
}

fn add(world: &mut World, name: &str, program: Program) -> Result<Pid, Refusal> {
    if world.pid_named(name).is_some() || (name == DEFAULT_PRODUCER && !matches!(program, Program::Producer(_))) {
        return Err(format!("The name {name} is taken."));
    }
    if world.processes.iter().filter(|process| process.node_id().is_none()).count() > MAX_CLIENTS {
        return Err(format!("There can be at most {MAX_CLIENTS} clients."));
    }
    Ok(world.add_client(name, program))
}

fn add_producer(world: &mut World, name: &str, app: ProducerApp) -> Result<Pid, Refusal> {
    add(world, name, Program::Producer(Producer::new(app, &[], 0).into()))
}

/// The default producer is made when it is first named.
pub(super) fn find_producer(world: &mut World, name: &str) -> Result<Pid, Refusal> {
    if name == DEFAULT_PRODUCER && world.pid_named(name).is_none() {
        return add_producer(world, name, ProducerApp::default());
    }
    names::process(world, name)
}

pub(super) fn producer_mut(world: &mut World, pid: Pid) -> Result<&mut Producer, Refusal> {
    let process = &mut world.processes[pid];
    if let Program::Producer(producer) = &mut process.program {
        Ok(producer)
    } else {
        Err(format!("{} is not a producer.", process.name))
    }
}

pub(super) fn consumer_mut(world: &mut World, pid: Pid) -> Result<&mut Consumer, Refusal> {
    let process = &mut world.processes[pid];
    if let Program::Consumer(consumer) = &mut process.program {
        Ok(consumer)
    } else {
        Err(format!("{} is not a consumer.", process.name))
    }
}

pub(super) fn check_running(world: &World, pid: Pid) -> Result<(), Refusal> {
    let process = &world.processes[pid];
    let remedy = if process.is_down() { "start" } else { "thaw" };
    process
        .is_up()
        .then_some(())
        .ok_or_else(|| format!("{0} is {1}. Try {remedy} {0}.", process.name, process.state_name()))
}

/// About what one record adds to a batch.
fn record_bytes(workload: &Workload) -> i64 {
    let size = |payload: &Payload| match payload {
        Payload::Null => 0,
        Payload::Bytes(bytes) => bytes.len() as i64,
        Payload::Sized(size) => (*size).into(),
        Payload::Keys(_) | Payload::Numbered => 8,
    };
    let headers = workload.headers.iter().map(|(key, value)| 2 + key.len() + value.as_ref().map_or(0, Vec::len));
    9 + size(&workload.key) + size(&workload.value) + headers.sum::<usize>() as i64
}

/// Bursts that add `rate / scale` bytes a second to the log, at least 100 ms apart so that rounding matters little.
fn paced(workload: &Workload, rate: i64, scale: i64) -> Workload {
    let record = record_bytes(workload);
    let burst = (rate / scale / 10 / record + 1).min(1 << 30);
    let every_ms = i128::from(burst * record + HEADER_SIZE as i64) * 1000 * i128::from(scale) / i128::from(rate);
    Workload {
        burst: burst as u64,
        every_ms: Some(every_ms.clamp(1, END_OF_CALENDAR.into()) as i64),
        ..workload.clone()
    }
}

fn produce(world: &mut World, name: &str, workload: &Workload, wait: bool) -> Result<Status, Refusal> {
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
    let pid = find_producer(world, name)?;
    if producer_mut(world, pid)?.app.jobs.len() >= MAX_JOBS {
        return Err(format!("{name} is at work on {MAX_JOBS} produce commands, which is the limit."));
    }
    check_running(world, pid)?;
    let id = world.next_serial();
    world.turn(pid, |program, ctx| {
        if let Program::Producer(producer) = program {
            let (workload, progress) = (workload.clone(), JobProgress::default());
            producer.app.jobs.push(Job { id, workload, sent: 0, next_burst_at: ctx.now.calendar, progress });
            producer.awaited = wait.then_some(id);
        }
    });
    world.stir();
    Ok(if wait {
        Status::Running(Task::Produce { pid, job: id })
    } else {
        Status::Done(Report::say(format!("{name} is sending in the background.")))
    })
}

pub(super) fn check_produce(world: &mut World, pid: Pid, id: u64) -> Result<Option<Report>, Refusal> {
    let producer = producer_mut(world, pid)?;
    let Some(job) = producer.app.jobs.extract_if(.., |job| job.id == id && job.is_done()).next() else {
        return if world.now.calendar < END_OF_CALENDAR { Ok(None) } else { Err("The calendar has ended.".into()) };
    };
    let (progress, acks) = (job.progress, producer.settings.acks());
    let name = progress.first.map(|(partition, _)| TopicPartition { topic: job.workload.topic, partition });
    let answer = Answer {
        count: progress.succeeded as i64,
        partition: progress.first.map(|(partition, _)| partition),
        offset: progress.first.map(|(_, offset)| offset),
        last_offset: progress.last_offset,
        high_watermark: name.as_ref().and_then(|name| world.reference_log(name)).map(|(_, log)| log.high_watermark()),
        ..progress.error.map(Answer::failed).unwrap_or_default()
    };
    let text = match (name, answer.offset) {
        _ if progress.failed > 0 => {
            format!("{} failed, and {} succeeded.", Count(progress.failed as i64, "record"), answer.count)
        }
        _ if acks == 0 => format!("Sent {}. With acks=0 nothing comes back.", Count(answer.count, "record")),
        (Some(name), Some(offset)) if answer.count == 1 => format!("Written to {name} at offset {offset}."),
        _ => format!("{} written.", Count(answer.count, "record")),
    };
    Ok(Some(Report::answer(answer, text)))
}

pub(super) fn stop_waiting(world: &mut World, pid: Pid) {
    if let Ok(producer) = producer_mut(world, pid) {
        producer.awaited = None;
    }
}
