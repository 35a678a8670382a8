//! Events in plain words. Each sentence goes on from the name of the machine that emitted it.

use std::fmt::{self, Display};
use std::ops::Range;

use logarium_log::units::{Count, Span};
use logarium_log::{DeleteReason, LogEvent, RollReason};

use super::{DecisionCause, Event, LeaderChoice, PartitionCause, RebalanceCause, error_cause};
use crate::message::error_name;
use crate::metadata::ConfigResource;
use crate::settings::OffsetReset;
use crate::{NodeId, TopicPartition};

struct Offsets<'a>(&'a Range<i64>);

impl Display for Offsets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (first, last) = (self.0.start, self.0.end - 1);
        if first == last { write!(f, "offset {first}") } else { write!(f, "offsets {first} to {last}") }
    }
}

impl Display for PartitionCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fenced(broker) => write!(f, "{broker} was fenced"),
            Self::Unfenced(broker) => write!(f, "{broker} came back"),
            Self::ShuttingDown(broker) => write!(f, "{broker} is shutting down"),
            Self::Crashed(broker) => write!(f, "{broker} crashed and may have lost records"),
            Self::LeaderAsked => f.write_str("the leader asked"),
            Self::AdminAsked => f.write_str("an administrator asked"),
            Self::PeriodicCheck => f.write_str("the periodic check of leaders ran"),
        }
    }
}

impl Display for RebalanceCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Joined(client) => write!(f, "{client} joined"),
            Self::Rejoined(client) => write!(f, "{client} rejoined"),
            Self::Left(client) => write!(f, "{client} left"),
            Self::SessionExpired(client, ms) => {
                write!(f, "{client} sent no heartbeat for {} and was expelled", Span(*ms))
            }
            Self::TooSlow(client) => write!(f, "{client} held up the rebalance for too long and was expelled"),
            Self::TopicsChanged => f.write_str("its topics have changed"),
        }
    }
}

pub fn describe_roll(reason: RollReason) -> String {
    match reason {
        RollReason::Size { size, incoming, limit } => {
            format!("{size} bytes and {incoming} more would pass segment.bytes={limit}")
        }
        RollReason::Age { age_ms, limit_ms, setting } => {
            format!(
                "the new record is {} later than the segment's first, past {setting}={}",
                Span(age_ms),
                Span(limit_ms)
            )
        }
        RollReason::IndexFull { limit } => format!("an index reached segment.index.bytes={limit}"),
        RollReason::OffsetOverflow => "the offset would not fit an index entry".into(),
        RollReason::AllExpired => "retention is deleting the active segment".into(),
    }
}

pub fn describe_delete(reason: DeleteReason) -> String {
    match reason {
        DeleteReason::StartOffset { start_offset } => {
            format!("all of it is below the log start offset, {start_offset}")
        }
        DeleteReason::Size { left, limit } => {
            format!("{left} bytes remain without it, at least retention.bytes={limit}")
        }
        DeleteReason::Time { age_ms, limit_ms } => {
            format!("its newest record is {} old, past retention.ms={}", Span(age_ms), Span(limit_ms))
        }
    }
}

fn log_event(f: &mut fmt::Formatter, partition: &TopicPartition, event: LogEvent) -> fmt::Result {
    match event {
        LogEvent::Rolled { base_offset, reason } => {
            write!(f, "rolled {partition} to segment {base_offset}: {}", describe_roll(reason))
        }
        LogEvent::Deleted { base_offset, reason, .. } => {
            write!(f, "deleted segment {base_offset} of {partition}: {}", describe_delete(reason))
        }
        LogEvent::Cleaned { end_offset, before, after, ratio, is_overdue } => {
            let (had, has) = (Count(before.records as i64, "record"), after.records);
            write!(f, "compacted {partition} below offset {end_offset}, from {had} to {has}: ")?;
            if is_overdue {
                f.write_str("max.compaction.lag.ms had passed")
            } else {
                write!(f, "{}% of it was dirty", ratio / 10_000)
            }
        }
        LogEvent::Uncleanable { damage } => write!(f, "has given up compacting {partition}: {damage}"),
        LogEvent::Truncated { from, to } => {
            write!(f, "truncated {partition}: its leader does not have {}", Offsets(&(to..from)))
        }
        LogEvent::Restarted { offset } => {
            write!(f, "emptied its copy of {partition}, which now starts at offset {offset}")
        }
        LogEvent::SegmentCut { base_offset, offset, bytes, damage } => {
            let bytes = Count(bytes as i64, "byte");
            write!(
                f,
                "rebuilt the index of segment {base_offset} of {partition}, and cut {bytes} off that segment at offset {offset}: {damage}"
            )
        }
        LogEvent::TailCut { offset, bytes, damage } => {
            write!(
                f,
                "recovered {partition} up to offset {offset} and cut off {}: {damage}",
                Count(bytes as i64, "byte")
            )
        }
    }
}

fn leader_choice(choice: LeaderChoice) -> &'static str {
    match choice {
        LeaderChoice::InSync => "It is the first live replica in the ISR",
        LeaderChoice::Preferred => "It is the preferred replica, and in sync",
        LeaderChoice::Eligible => "The ISR is empty, but this replica is in the ELR, so it has every committed record",
        LeaderChoice::LastKnown => {
            "It is only the last known leader, and may itself have lost records, so this election is unclean"
        }
        LeaderChoice::Unclean => "It was not in sync, so this election is unclean",
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use Event::*;
        let names = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
        match self {
            PreVoteStarted { silent_leader: Some(leader), .. } => {
                write!(f, "lost touch with {leader} and asked for pre-votes")
            }
            PreVoteStarted { epoch, .. } => write!(f, "knew no leader in epoch {epoch} and asked for pre-votes"),
            ElectionStarted { epoch } => write!(f, "won its pre-vote and stood for election in epoch {epoch}"),
            Voted { epoch, candidate } => write!(f, "voted for {candidate} in epoch {epoch}"),
            QuorumLeaderElected { epoch, votes } => {
                write!(
                    f,
                    "leads the quorum in epoch {epoch}, with the votes of {}",
                    names(&mut votes.iter().map(ToString::to_string))
                )
            }
            QuorumLeaderResigned { epoch, shutting_down: true } => {
                write!(f, "resigned from epoch {epoch} to shut down")
            }
            QuorumLeaderResigned { epoch, .. } => {
                write!(f, "resigned from epoch {epoch}: no majority was fetching from it")
            }
            QuorumLeaderDeposed { epoch } => write!(f, "heard of epoch {epoch} and stopped leading the quorum"),
            SnapshotTaken { end_offset } => write!(f, "wrote a snapshot of the metadata below offset {end_offset}"),
            SnapshotInstalled { end_offset } => {
                write!(f, "was too far behind, and took the leader's metadata snapshot at offset {end_offset}")
            }

            BrokerRegistered { broker, crashed: true } => {
                write!(f, "registered {broker}, which did not shut down cleanly")
            }
            BrokerRegistered { broker, .. } => write!(f, "registered {broker}"),
            BrokerUnfenced { broker } => {
                write!(f, "unfenced {broker}: it is heartbeating and has caught up on metadata")
            }
            BrokerFenced { broker, silent_for_ms: Some(ms) } => {
                write!(f, "fenced {broker}: no heartbeat for {}", Span(*ms))
            }
            BrokerFenced { broker, .. } => write!(f, "fenced {broker} and let it shut down"),
            BrokerShuttingDown { broker } => {
                write!(f, "began moving leaderships off {broker}, which asked to shut down")
            }
            TopicCreated { topic, partitions, replicas } => {
                write!(
                    f,
                    "created {topic}: {} of {}",
                    Count(*partitions as i64, "partition"),
                    Count(*replicas as i64, "replica")
                )
            }
            PartitionsAdded { topic, count } => write!(f, "grew {topic} to {count} partitions"),
            TopicDeleted { topic } => write!(f, "deleted the topic {topic}"),
            ConfigChanged { resource, name, value } => {
                let article = if *resource == ConfigResource::Cluster { "the " } else { "" };
                write!(f, "set {name}={} on {article}{resource}", value.as_deref().unwrap_or("its default"))
            }
            LeaderChanged { partition, leader: Some((leader, choice)), epoch, cause } => {
                write!(
                    f,
                    "made {leader} leader of {partition} in epoch {epoch}, as {cause}. {}",
                    leader_choice(*choice)
                )
            }
            LeaderChanged { partition, cause, .. } => {
                write!(f, "left {partition} without a leader: {cause}, and no live replica is in the ISR or the ELR")
            }
            IsrChanged { partition, from, to, cause } => {
                write!(
                    f,
                    "changed the ISR of {partition} from {} to {}, as {cause}",
                    NodeId::list(from),
                    NodeId::list(to)
                )
            }
            Reassigned { partition, replicas, done: true } => {
                write!(f, "finished moving {partition} to {}", NodeId::list(replicas))
            }
            Reassigned { partition, replicas, .. } => {
                write!(f, "began moving {partition}, which is on {} for now", NodeId::list(replicas))
            }

            RegistrationRefused => f.write_str("cannot register until the session of its last life has expired"),
            Log { partition, event, .. } => log_event(f, partition, *event),
            Appended { partition, offsets } => write!(f, "appended {} to {partition}", Offsets(offsets)),
            MarkerWritten { partition, offset, result } => {
                write!(f, "appended the {} marker at offset {offset} of {partition}", result.name())
            }
            RetryRecognised { partition, offsets } => {
                write!(f, "knew a batch for a retry of {} of {partition}, and stored nothing", Offsets(offsets))
            }
            Replicated { partition, offsets } => write!(f, "copied {} of {partition}", Offsets(offsets)),
            HighWatermarkMoved { partition, offset } => {
                write!(f, "moved the high watermark of {partition} to {offset}")
            }
            FollowerLagging { partition, follower, limit_ms } => {
                write!(
                    f,
                    "asked to drop {follower} from the ISR of {partition}: it has not caught up for over {}",
                    Span(*limit_ms)
                )
            }
            ReplicationStuck { partition, offset } => {
                write!(f, "cannot copy {partition} from offset {offset}: the leader's bytes are corrupt")
            }
            RecordsDeleted { partition, before } => write!(f, "hid the records of {partition} before offset {before}"),
            ReplicaRemoved { partition } => write!(f, "removed its copy of {partition}"),

            GroupsLoaded { partition, groups: Ok(groups) } => {
                write!(f, "took over {} by reading {partition}", Count(*groups as i64, "group"))
            }
            GroupsLoaded { partition, groups: Err(error) } => {
                write!(f, "cannot load the groups in {partition}: {error}")
            }
            Rebalancing { group, cause } => write!(f, "is rebalancing {group}: {cause}"),
            GroupSettled { group, generation, members } => {
                write!(f, "began generation {generation} of {group} with {}", Count(*members as i64, "member"))
            }
            OffsetCommitted { group, partition, offset } => {
                write!(f, "stored offset {offset} of {partition} for {group}")
            }

            TransactionsLoaded { partition, ids: Ok(ids) } => {
                write!(f, "took over {} by reading {partition}", Count(*ids as i64, "transactional id"))
            }
            TransactionsLoaded { partition, ids: Err(error) } => {
                write!(f, "cannot load the transactions in {partition}: {error}")
            }
            ProducerInitialized { transactional_id, producer_id, epoch } => {
                write!(f, "gave {transactional_id} the producer id {producer_id} and epoch {epoch}")
            }
            AddedToTransaction { transactional_id, partition } => {
                write!(f, "added {partition} to the transaction of {transactional_id}")
            }
            TransactionDecided { transactional_id, result, cause } => {
                write!(f, "decided to {} the transaction of {transactional_id}", result.name())?;
                match cause {
                    DecisionCause::ProducerAsked => f.write_str(", as its producer asked"),
                    DecisionCause::Fenced => f.write_str(": another producer has started with that transactional.id"),
                    DecisionCause::TimedOut { limit_ms } => {
                        write!(f, ": it was open for longer than transaction.timeout.ms={}", Span(*limit_ms))
                    }
                }
            }
            TransactionCompleted { transactional_id, result } => {
                write!(f, "completed the {} of {transactional_id}: every partition has its marker", result.name())
            }
            TransactionalIdExpired { transactional_id, limit_ms } => {
                write!(f, "forgot the transactional id {transactional_id}, unused for {}", Span(*limit_ms))
            }

            TransactionEnded { result } => write!(f, "was told that its {} has succeeded", result.name()),
            TransactionFailed { error, is_fatal } => {
                let outcome = if *is_fatal { "can do nothing more" } else { "must abort its transaction" };
                write!(f, "got {}, and {outcome}", error_name(*error))?;
                error_cause(*error).map_or(Ok(()), |cause| write!(f, ". {}", cause.text))
            }
            ProcessorRewound { error } => {
                write!(f, "goes back to its group's committed offsets after {}", error_name(*error))
            }
            ProcessorGaveUp { error } => {
                write!(f, "shuts down after {}, since trying again would end the same way", error_name(*error))
            }
            Acknowledged { partition, offsets } => {
                write!(f, "was told that {} of {partition} is written", Offsets(offsets))
            }
            Retrying { partition, error } => {
                write!(f, "will retry a batch for {partition} after {}", error_name(*error))
            }
            SendFailed { count, failure } => {
                let (records, error) = (Count(*count as i64, "record"), error_name(failure.error));
                write!(f, "gave up on {records} for {}: {error}. {failure}", failure.topic)
            }
            ProducerIdOverdue => {
                f.write_str("hangs without a producer id. Like Java's, it fails no record until it has one")
            }
            Assigned { partitions, revoked } => {
                let [now, gone] = [partitions, revoked].map(|list| names(&mut list.iter().map(ToString::to_string)));
                write!(f, "was assigned {}", if now.is_empty() { "no partition" } else { &now })?;
                if gone.is_empty() { Ok(()) } else { write!(f, ", and released {gone}") }
            }
            StaticMemberReturned { group, instance_id } => write!(f, "gave {instance_id} its old place in {group}"),
            OwnershipChanged { group, partition, client, claimed } => {
                write!(f, "let {client} {} {partition} in {group}", if *claimed { "claim" } else { "release" })
            }
            OffsetsExpired { group, count, minutes } => {
                write!(
                    f,
                    "dropped {} of {group}, unused for {}",
                    Count(*count as i64, "committed offset"),
                    Span(minutes.saturating_mul(60_000))
                )
            }
            GroupConverted { group, to_consumer_protocol: true } => {
                write!(f, "converted {group} to the consumer protocol. It now assigns for the classic members too")
            }
            GroupConverted { group, .. } => {
                write!(f, "converted {group} back to the classic protocol, which all its members speak")
            }
            RealClient { text, .. } => f.write_str(text),
            GroupDeleted { group } => write!(f, "forgot {group}, which has no members and no offsets"),
            LeaderLearned { partition, leader } => {
                write!(f, "refreshed its metadata and found that {leader} leads {partition}")
            }
            BatchSplit { partition, error } => {
                write!(f, "split a batch for {partition} after {}", error_name(*error))
            }
            Processed { partition, offsets } => write!(f, "processed {} of {partition}", Offsets(offsets)),
            PositionReset { partition, to: OffsetReset::ByDuration(ms), offset } => {
                write!(f, "goes to offset {offset} of {partition}, the first record of the last {}", Span(*ms))
            }
            PositionReset { partition, to, offset } => {
                let end = if *to == OffsetReset::Earliest { "earliest" } else { "latest" };
                write!(f, "goes to offset {offset}, the {end} in {partition}")
            }
            TruncationNoticed { partition, from, to } => {
                write!(f, "found that {partition} was cut back to offset {to} after it had read up to {from}")
            }
            PollIntervalExceeded { group, limit_ms } => {
                write!(f, "left {group}: its application has not polled for {}", Span(*limit_ms))
            }
            ConsumerError { partition, error } => {
                match partition {
                    Some(partition) => write!(f, "got {} on {partition}", error_name(*error))?,
                    None => write!(f, "got {} from its coordinator", error_name(*error))?,
                }
                error_cause(*error).map_or(Ok(()), |cause| write!(f, ". {}", cause.text))
            }
        }
    }
}
