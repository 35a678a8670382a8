//! Putting a broker's response to the console into words.

use kafka_protocol::messages::fetch_response;
use logarium_log::Batch;
use logarium_log::units::{Count, Size};
use logarium_node::client::consumer::AbortedFilter;
use logarium_node::message::check;
use logarium_node::{KafkaError, NodeId, Response, TopicPartition};
use logarium_sim::world::World;

use crate::language::{Question, Throttle};
use crate::outcome::{Answer, RecordView, Report};

impl Question {
    /// An `Err` is worth a retry.
    pub(crate) fn read(&self, world: &World, response: Option<Response>) -> Result<Report, KafkaError> {
        let admin = |code: i16, message: &Option<kafka_protocol::protocol::StrBytes>| match check(code) {
            Ok(()) => Report::answer(Answer::default(), self.describe_success(world)),
            Err(error) => Report::answer(Answer::failed(error), message.as_deref().unwrap_or_default()),
        };
        let report = match (response.ok_or(KafkaError::RequestTimedOut)?, self) {
            (Response::CreateTopics(all), _) => all.topics.first().map(|one| admin(one.error_code, &one.error_message)),
            (Response::CreatePartitions(all), _) => {
                all.results.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::DeleteTopics(all), _) => {
                all.responses.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::IncrementalAlterConfigs(all), _) => {
                all.responses.first().map(|one| admin(one.error_code, &one.error_message))
            }
            (Response::AlterPartitionReassignments(all), _) => all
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
            (Response::Fetch(all), Question::Fetch { partition, offset, limit, is_read_committed, .. }) => {
                let one = all.responses.iter().flat_map(|topic| &topic.partitions).next();
                one.map(|one| fetched(partition, *offset, *limit, *is_read_committed, one)).transpose()?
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
            (Response::FindCoordinator(_), _) => return Err(KafkaError::CoordinatorNotAvailable),
            (Response::DeleteGroups(all), Question::DeleteGroup(group)) => {
                Some(match final_error(all.results.first().map_or(0, |one| one.error_code))? {
                    Some(error) => {
                        Report::answer(Answer::failed(error), "only a group with no members can be deleted.")
                    }
                    None => Report::answer(Answer::default(), format!("Deleted {group}.")),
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
        match self {
            Question::CreateTopic { topic, .. } => {
                let partitions = world.metadata.topics.get(topic.as_str()).map_or(&[][..], |topic| &topic.partitions);
                let replicas = Count(partitions.first().map_or(0, |first| first.replicas.len() as i64), "replica");
                format!("Created {topic}: {} of {replicas}.", Count(partitions.len() as i64, "partition"))
            }
            Question::AlterTopic { topic, .. } => format!("Changed {topic}."),
            Question::DeleteTopic(topic) => format!("Deleted {topic}."),
            Question::Reassign { partition, brokers, throttle } => {
                let pace = match throttle {
                    Some(Throttle::BytesPerSecond(rate)) => {
                        format!(", at about {}/s. The throttle stays until throttle=none", Size(*rate as u64))
                    }
                    _ => String::new(),
                };
                format!("{partition} is moving to {}{pace}.", NodeId::list(brokers))
            }
            Question::AlterBrokers(Some(broker), _) => format!("Changed {broker}."),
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
        Some(error @ KafkaError::PolicyViolation) => {
            Report::answer(Answer::failed(error), "records can be deleted only where cleanup.policy includes delete.")
        }
        Some(error @ KafkaError::OffsetOutOfRange) => {
            Report::answer(Answer::failed(error), "records can be deleted only up to the high watermark.")
        }
        Some(error @ KafkaError::RequestTimedOut) => {
            Report::answer(Answer::failed(error), "a live replica has not followed within 30s.")
        }
        Some(error) => Report::answer(Answer::failed(error), "the leader cannot read its log there."),
        None => Report::answer(Answer { offset: Some(offset), ..Answer::default() }, words),
    })
}

fn fetched(
    name: &TopicPartition,
    offset: i64,
    limit: Option<i64>,
    is_read_committed: bool,
    data: &fetch_response::PartitionData,
) -> Result<Report, KafkaError> {
    let (start, high_watermark) = (data.log_start_offset, data.high_watermark);
    let failed = |error, why: String| {
        Report::answer(Answer { high_watermark: Some(high_watermark), ..Answer::failed(error) }, why)
    };
    match final_error(data.error_code)? {
        Some(error @ KafkaError::OffsetOutOfRange) if offset < 0 => {
            return Ok(failed(error, format!("no record has offset {offset}. {name} starts at {start}.")));
        }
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
    let mut aborted = AbortedFilter::new(data.aborted_transactions.as_deref().unwrap_or_default());
    let mut aborted_count = 0;
    let decoded = Batch::all(data.records.as_deref().unwrap_or_default()).try_for_each(|batch| {
        let batch = batch?.verified()?;
        let is_hidden = aborted.hides(&batch);
        batch.each_record(|record| {
            let is_wanted = record.offset >= offset && !batch.header.is_control() && (found.len() as i64) < limit;
            aborted_count += i64::from(is_wanted && is_hidden);
            found.extend((is_wanted && !is_hidden).then(|| RecordView::new(name, &record)));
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
    let readable_end = if is_read_committed { data.last_stable_offset } else { high_watermark };
    if readable_end < high_watermark {
        summary += &format!(" An open transaction holds the last stable offset at {readable_end}.");
    }
    if aborted_count > 0 {
        summary += &format!(" The client dropped {}.", Count(aborted_count, "aborted record"));
    }
    if let Some(damage) = damage {
        answer.error = Answer::failed(KafkaError::CorruptMessage).error;
        summary = format!("at offset {next}, {damage}. {summary}");
    } else if next < readable_end && answer.count < limit {
        summary += &format!(" One fetch reads from one segment, and at most 1 MiB: go on at offset={next}.");
    }
    lines.insert(0, summary);
    Ok(Report::answer(answer, lines.join("\n")))
}
