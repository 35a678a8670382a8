//! Commands that put a request to a broker, as Kafka's admin client and command-line tools do.
//!
//! The console knows who leads, so it needs no metadata of its own. It retries while the broker that it needs is not there.

use std::collections::VecDeque;

use kafka_protocol::messages::fetch_response;
use logarium_log::Batch;
use logarium_log::units::{Count, SECOND};
use logarium_node::message::check;
use logarium_node::{KafkaError, Lane, Liveness, NodeId, Request, Response, TopicPartition};

use super::outcome::{Answer, RecordView, Report};
use super::requests::requests;
use super::{Refusal, names};
use crate::language::Question;
use crate::world::{CONSOLE, Console, Program, World};

pub(super) const TIMEOUT_MS: i64 = 30 * SECOND;
const RETRY_BACKOFF_MS: i64 = 100;
/// How long to wait for every broker to hear of a change that has been made.
const SPREAD_TIMEOUT_MS: i64 = 2 * SECOND;

#[derive(Clone)]
pub(super) struct Asking {
    question: Question,
    requests: VecDeque<Request>,
    deadline: Liveness,
    retry_at: Liveness,
    attempts: usize,
    last_error: KafkaError,
    /// The answer, while the change spreads.
    report: Option<Report>,
}

fn console(world: &mut World) -> &mut Console {
    let Program::Console(console) = &mut world.processes[CONSOLE].program else {
        unreachable!("process 0 is the console")
    };
    console
}

impl Question {
    fn partition(&self) -> Option<&TopicPartition> {
        match self {
            Self::Fetch { partition, .. } | Self::Offsets(partition, _) | Self::DeleteRecords { partition, .. } => {
                Some(partition)
            }
            _ => None,
        }
    }
}

impl Asking {
    pub fn new(world: &mut World, question: Question) -> Result<Self, Refusal> {
        match &question {
            Question::AlterTopic { topic, .. } | Question::DeleteTopic(topic) => {
                names::topic(world, topic).map(drop)?
            }
            Question::Reassign(partition, _) | Question::Elect { partition, .. } => names::partition(world, partition)?,
            Question::ResetGroup { group, .. } => names::group(world, group)?,
            other => other.partition().map_or(Ok(()), |name| names::partition(world, name))?,
        }
        // A command that was cancelled may have left a request behind.
        world.reset_console();
        let wait_ms = if let Question::Fetch { wait_ms, .. } = question { wait_ms } else { 0 };
        let (now, requests) = (world.now.live, requests(world, &question).into());
        let (deadline, last_error) = (now + wait_ms + TIMEOUT_MS, KafkaError::RequestTimedOut);
        Ok(Self { question, requests, deadline, retry_at: now, attempts: 0, last_error, report: None })
    }

    pub fn next_deadline(&self, now: Liveness) -> Liveness {
        if self.retry_at > now { self.retry_at.min(self.deadline) } else { self.deadline }
    }

    pub fn check(&mut self, world: &mut World) -> Option<Report> {
        let now = world.now.live;
        match console(world).answer.take().map(|response| self.read(world, response)) {
            Some(Ok(report)) if report.is_error() || self.question.partition().is_some() => return Some(report),
            Some(Ok(report)) => {
                self.requests.pop_front();
                if self.requests.is_empty() {
                    (self.report, self.deadline) = (Some(report), now + SPREAD_TIMEOUT_MS);
                }
            }
            Some(Err(error)) => (self.last_error, self.retry_at) = (error, now + RETRY_BACKOFF_MS),
            None => {}
        }
        let Some(request) = self.requests.front() else {
            let has_spread = world.brokers_are_current() || now >= self.deadline;
            return has_spread.then(|| self.report.take().unwrap_or_else(|| Report::say("Nothing was changed.")));
        };
        if now >= self.deadline {
            let why = match self.question.partition() {
                Some(name) => format!("no leader of {name} answered within 30s."),
                None if matches!(self.question, Question::ResetGroup { .. }) => {
                    "the group's coordinator did not answer within 30s.".into()
                }
                None => {
                    "no controller answered within 30s. Changing metadata needs a quorum and a broker to pass it on."
                        .into()
                }
            };
            return Some(Report::answer(Answer::failed(self.last_error), why));
        }
        if now >= self.retry_at && !console(world).in_flight {
            let (request, timeout_ms) = (request.clone(), self.deadline - now);
            match self.route(world) {
                Ok(broker) => {
                    console(world).in_flight = true;
                    world.turn(CONSOLE, |_, ctx| ctx.send(broker, Lane::Data, request, timeout_ms));
                }
                Err(error) => (self.last_error, self.retry_at) = (error, now + RETRY_BACKOFF_MS),
            }
        }
        None
    }

    fn route(&mut self, world: &World) -> Result<NodeId, KafkaError> {
        self.attempts += 1;
        if let Question::ResetGroup { group, .. } = &self.question {
            return world
                .coordinator(group)
                .and_then(|broker| broker.node_id())
                .ok_or(KafkaError::CoordinatorNotAvailable);
        }
        let mut candidates: Vec<_> = match self.question.partition() {
            Some(name) => vec![
                world.metadata.partition(name).and_then(|state| state.leader).ok_or(KafkaError::LeaderNotAvailable)?,
            ],
            None => world.brokers().collect(),
        };
        candidates.retain(|id| world.is_answering(*id));
        if candidates.iter().any(|id| world.metadata.is_active(*id)) {
            candidates.retain(|id| world.metadata.is_active(*id));
        }
        candidates.get((self.attempts - 1) % candidates.len().max(1)).copied().ok_or(KafkaError::RequestTimedOut)
    }

    /// An `Err` is worth a retry.
    fn read(&self, world: &World, response: Option<Response>) -> Result<Report, KafkaError> {
        let admin = |code: i16, message: &Option<kafka_protocol::protocol::StrBytes>| match check(code) {
            Ok(()) => Report::answer(Answer::default(), self.describe_success(world)),
            Err(error) => Report::answer(Answer::failed(error), message.as_deref().unwrap_or_default()),
        };
        let report = match (response.ok_or(KafkaError::RequestTimedOut)?, &self.question) {
            (Response::CreateTopics(all), _) => all.topics.first().map(|one| admin(one.error_code, &one.error_message)),
            (Response::CreatePartitions(all), _) => {
                all.results.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::DeleteTopics(all), _) => {
                all.responses.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::AlterConfigs(all), _) => {
                all.responses.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::Reassign(all), _) => all
                .responses
                .iter()
                .flat_map(|topic| &topic.partitions)
                .next()
                .map(|one| admin(one.error_code, &one.error_message)),
            (Response::ElectLeaders(all), _) => all
                .replica_election_results
                .iter()
                .flat_map(|topic| &topic.partition_result)
                .next()
                .map(|one| admin(one.error_code, &one.error_message)),
            (Response::Fetch(all), Question::Fetch { partition, offset, limit, .. }) => {
                let one = all.responses.iter().flat_map(|topic| &topic.partitions).next();
                one.map(|one| fetched(partition, *offset, *limit, one)).transpose()?
            }
            (Response::OffsetCommit(all), Question::ResetGroup { group, .. }) => {
                let codes: Vec<_> =
                    all.topics.iter().flat_map(|topic| &topic.partitions).map(|one| one.error_code).collect();
                Some(match final_error(codes.iter().copied().max().unwrap_or(0))? {
                    Some(error) => Report::answer(
                        Answer::failed(error),
                        "a group can be reset only while it has no members. Stop them first.",
                    ),
                    None => Report::answer(
                        Answer::default(),
                        format!("Moved {group} in {}.", Count(codes.len() as i64, "partition")),
                    ),
                })
            }
            (Response::ListOffsets(all), _) => {
                let one = all.topics.iter().flat_map(|topic| &topic.partitions).next();
                let found =
                    |offset| if offset < 0 { "No record is that late.".into() } else { format!("Offset {offset}.") };
                one.map(|one| offset_report(one.error_code, one.offset, found(one.offset))).transpose()?
            }
            (Response::DeleteRecords(all), _) => {
                let one = all.topics.iter().flat_map(|topic| &topic.partitions).next();
                one.map(|one| {
                    offset_report(
                        one.error_code,
                        one.low_watermark,
                        format!("The log starts at offset {}.", one.low_watermark),
                    )
                })
                .transpose()?
            }
            _ => None,
        };
        report.ok_or(KafkaError::UnknownServerError)
    }

    fn describe_success(&self, world: &World) -> String {
        match &self.question {
            Question::CreateTopic { topic, .. } => {
                let partitions = world.metadata.topics.get(topic.as_str()).map_or(&[][..], |topic| &topic.partitions);
                let replicas = Count(partitions.first().map_or(0, |first| first.replicas.len() as i64), "replica");
                format!("Created {topic}: {} of {replicas}.", Count(partitions.len() as i64, "partition"))
            }
            Question::AlterTopic { topic, .. } => format!("Changed {topic}."),
            Question::DeleteTopic(topic) => format!("Deleted {topic}."),
            Question::Reassign(partition, brokers) => format!("{partition} is moving to {}.", NodeId::list(brokers)),
            Question::Elect { partition, .. } => {
                format!("{} leads {partition}.", world.leader(partition).map_or("Nobody", |leader| &leader.name))
            }
            _ => "Changed the defaults for topics.".into(),
        }
    }
}

/// Separates the errors that mean "ask again" from those that are the answer.
fn final_error(code: i16) -> Result<Option<KafkaError>, KafkaError> {
    match check(code).err() {
        Some(error)
            if error.is_retriable() && !matches!(error, KafkaError::CorruptMessage | KafkaError::RequestTimedOut) =>
        {
            Err(error)
        }
        other => Ok(other),
    }
}

fn offset_report(code: i16, offset: i64, words: String) -> Result<Report, KafkaError> {
    Ok(match final_error(code)? {
        Some(error) => Report::answer(Answer::failed(error), ""),
        None => Report::answer(Answer { offset: Some(offset), ..Answer::default() }, words),
    })
}

fn fetched(
    name: &TopicPartition,
    offset: i64,
    limit: Option<i64>,
    data: &fetch_response::PartitionData,
) -> Result<Report, KafkaError> {
    let (start, high_watermark) = (data.log_start_offset, data.high_watermark);
    let failed = |error, why: String| {
        Report::answer(Answer { high_watermark: Some(high_watermark), ..Answer::failed(error) }, why)
    };
    match final_error(data.error_code)? {
        Some(error @ KafkaError::OffsetOutOfRange) if offset < start => {
            return Ok(failed(error, format!("offset {offset} is gone. {name} now starts at {start}.")));
        }
        Some(error @ KafkaError::OffsetOutOfRange) => {
            return Ok(failed(
                error,
                format!("offset {offset} is past the end. The high watermark of {name} is {high_watermark}."),
            ));
        }
        Some(error) => return Ok(failed(error, "the leader cannot read its log there.".into())),
        None => {}
    }
    let (mut found, mut next, limit) = (Vec::new(), offset, limit.unwrap_or(i64::MAX));
    let decoded = Batch::all(data.records.as_deref().unwrap_or_default()).try_for_each(|batch| {
        let batch = batch?.verified()?;
        batch.each_record(|record| {
            let is_wanted = record.offset >= offset && !batch.header.is_control() && (found.len() as i64) < limit;
            found.extend(is_wanted.then(|| RecordView::new(name, &record)));
            Ok(())
        })?;
        next = batch.header.next_offset();
        logarium_log::Result::Ok(())
    });
    let damage = decoded.err().filter(|_| (found.len() as i64) < limit);
    let (records, mut lines): (Vec<_>, Vec<_>) = found.into_iter().unzip();

    let mut answer = Answer {
        partition: Some(name.partition),
        high_watermark: Some(high_watermark),
        ..Answer::with_records(records)
    };
    let mut summary = format!("{}. The high watermark is {high_watermark}.", Count(answer.count, "record"));
    if let Some(damage) = damage {
        answer.error = Answer::failed(KafkaError::CorruptMessage).error;
        summary = format!("at offset {next}, {damage}. {summary}");
    } else if next < high_watermark && answer.count < limit {
        summary += &format!(" One fetch reads from one segment: go on at offset={next}.");
    }
    lines.insert(0, summary);
    Ok(Report::answer(answer, lines.join("\n")))
}
