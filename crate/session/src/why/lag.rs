//! What a group's lag is made of.

use logarium_log::collections::{Map, sorted_by};
use logarium_log::units::Count;
use logarium_node::TopicPartition;
use logarium_node::group::Group;
use logarium_sim::world::Process;

use super::transactions::trailing_markers;
use super::{Explanation, When};

const MAX_PARTS: usize = 6;

/// Some of a group's lag: the words that follow "For 5 of those,", the client that they are about, and the settings.
type Part<'a> = (String, Option<&'a str>, &'static [&'static str]);

impl<'a> Explanation<'a> {
    pub(super) fn lag(&mut self, id: &str) {
        let Some(group) = self.world.group(id) else { return };
        let mut parts: Map<Part, i64> = Map::new();
        for name in self.world.group_partitions(id) {
            for (part, count) in self.lag_of(group, &name).into_iter().filter(|(_, count)| *count > 0) {
                *parts.entry(part).or_default() += count;
            }
        }
        let lag = parts.values().sum();
        self.claim(When::Now, || format!("group {id} lag={lag}"));
        if lag == 0 {
            return self.say("It has no lag.", &[]);
        }
        self.say(
            format!("Its lag is {}, from its committed offsets to the high watermarks.", Count(lag, "record")),
            &[],
        );
        for ((words, client, settings), count) in sorted_by(parts, |(_, count)| -*count).into_iter().take(MAX_PARTS) {
            self.speak_of(client.unwrap_or_default());
            self.say(format!("For {count} of those, {words}"), settings);
        }
    }

    fn lag_of(&mut self, group: &'a Group, name: &TopicPartition) -> Vec<(Part<'a>, i64)> {
        let world = self.world;
        let Some((leader, log)) = world.reference_log(name) else { return Vec::new() };
        let end = log.high_watermark();
        let committed = group.offsets.get(name).map_or(log.start_offset(), |committed| committed.offset).min(end);
        if let Some(count) = trailing_markers((leader, log), committed) {
            let words = "there is nothing to read: each is a transaction's marker, which takes an offset. An application that commits the offset after its last record always stays behind the marker. Committing the consumer's position passes it.";
            return vec![((words.into(), None, &[]), count)];
        }
        let member = group.assignee(name).map(|member| world.name_of_member(member));
        let process = member.and_then(|name| world.pid_named(name)).map(|pid| &world.processes[pid]);
        let consumer = process.and_then(Process::consumer);
        let remote = process.and_then(Process::remote);
        let fetched = remote.and_then(|remote| remote.positions.get(name).copied());
        let processed = consumer.and_then(|consumer| consumer.processed_up_to(name));
        let done = processed.or(fetched).unwrap_or(committed).clamp(committed, end);
        let kept = log.start_offset().clamp(done, end);
        if kept > done {
            self.topic = world.metadata.topics.get_key_value(&name.topic).map_or("", |(topic, _)| topic);
        }
        let has_done = if remote.is_some() { "has fetched them" } else { "is past them" };
        let uncommitted = format!("{} {has_done}, and has not committed yet.", member.unwrap_or_default());
        let deleted = "the records have been deleted from the log, so the group will never read them.";
        let (unread, settings): (String, &[_]) = match (process, consumer) {
            _ if member.is_none() => ("no member is assigned their partition.".into(), &[]),
            (Some(process), _) if !process.is_up() => {
                (format!("their member, {}, is {}.", process.name, process.state_name()), &[])
            }
            (Some(process), Some(consumer)) if consumer.app.manual => {
                (format!("{} reads only when it is told to poll.", process.name), &[])
            }
            (Some(process), Some(consumer)) if consumer.unprocessed() > 0 => (
                format!(
                    "{} is still at work on earlier records. More members help, up to one for each partition.",
                    process.name
                ),
                &["max.poll.records"],
            ),
            (Some(_), _) => {
                (format!("{0} has not fetched them. Try why consumer {0}.", member.unwrap_or_default()), &[])
            }
            (None, _) => ("their member has not committed them.".into(), &[]),
        };
        let is_read_committed = consumer.is_some_and(|consumer| consumer.client.settings.read_committed)
            || remote.is_some_and(|remote| remote.is_read_committed);
        let stable = if is_read_committed { log.last_stable_offset().clamp(kept, end) } else { end };
        let oldest = log.unstable_transactions().first();
        let holder = oldest.and_then(|oldest| world.transactional_id_of(oldest.producer_id));
        let held = match holder {
            Some(id) => format!("the transaction of {id} is still open before them. Try why transaction {id}."),
            None => format!("a transaction is still open before them. Try why partition {name}."),
        };
        vec![
            ((held, member, &["isolation.level"]), end - stable),
            ((uncommitted, member, &["enable.auto.commit", "auto.commit.interval.ms"]), done - committed),
            ((deleted.into(), None, &["retention.ms"]), kept - done),
            ((unread, member.filter(|_| !settings.is_empty()), settings), stable - kept),
        ]
    }
}
