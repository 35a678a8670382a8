//! Why a partition has its leader, its ISR and its high watermark.

use logarium_log::Log;
use logarium_log::units::{Count, MINUTE, Size, Span};
use logarium_node::event::PartitionCause;
use logarium_node::metadata::Partition;
use logarium_node::{Event, NodeId, TopicPartition};
use logarium_sim::Entry;
use logarium_sim::world::Process;

use super::{Explanation, When};
use crate::view::topics::throttle_on;

/// A replica that leaves the ISR more than once in this time is said to flap.
const FLAPPING_WINDOW_MS: i64 = 30 * MINUTE;
/// For a leader's request to the controller, and that one's commit.
const ISR_CHANGE_MS: i64 = 1000;

fn names(ids: &[NodeId]) -> String {
    ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// If the entry tells that a replica left a partition's ISR, the cause.
fn left_isr(entry: &Entry, name: &TopicPartition, id: NodeId) -> Option<PartitionCause> {
    match entry.event()? {
        Event::IsrChanged { partition, from, to, cause }
            if partition == name && from.contains(&id) && !to.contains(&id) =>
        {
            Some(*cause)
        }
        _ => None,
    }
}

impl Explanation<'_> {
    /// Why a partition's high watermark is short of its end, if it is.
    pub(super) fn watermark(&mut self, name: &TopicPartition) {
        let Some(broker) = self.world.leader(name).filter(|leader| leader.is_up()).and_then(Process::broker) else {
            return self.say(format!("{name} has no running leader to move the high watermark."), &[]);
        };
        let Some((replica, leadership)) =
            broker.replicas.get(name).and_then(|replica| Some((replica, replica.leadership()?)))
        else {
            return;
        };
        if replica.is_under_min_isr() {
            return self.say(format!("The ISR of {name} has only {}. While it is that small, the high watermark stands still and acks=all is refused.", Count(leadership.isr.len() as i64, "replica")), &["min.insync.replicas"]);
        }
        for (id, follower) in leadership
            .followers
            .iter()
            .filter(|(id, follower)| leadership.isr.contains(id) && follower.end_offset < replica.log.end_offset())
        {
            let left =
                broker.eviction_time(replica, *id, self.world.now.live).map_or(0, |time| time - self.world.now.live);
            // One that can reach its leader may only be a message behind, and then stays in the ISR.
            if cfg!(feature = "simulation") && !self.world.can_reach(*id, broker.id) {
                self.claim(When::Within(left + ISR_CHANGE_MS), || {
                    format!("partition {name} isr!={}", NodeId::list(&leadership.isr))
                });
            }
            self.say(format!("{id} is in the ISR and has fetched only up to offset {}. The leader waits for it, for {} more at most.", follower.end_offset.max(0), Span(left)), &["replica.lag.time.max.ms"]);
        }
    }

    /// With `only`, about that one replica.
    pub(super) fn partition(&mut self, name: &TopicPartition, only: Option<NodeId>) {
        let state = self.world.metadata.partition(name).cloned().unwrap_or_default();
        if only.is_none_or(|id| state.leader.is_none_or(|leader| leader == id)) {
            let is_told = self.recall(|entry| matches!(entry.event(), Some(Event::LeaderChanged { partition, epoch, .. }) if partition == name && *epoch == state.leader_epoch));
            match state.leader {
                None => self.leaderless(name, &state),
                Some(leader) if state.replicas.first() != Some(&leader) => self.say(format!("{leader} leads. A periodic check hands the lead back to {}, the first replica, once that is in sync.", state.replicas[0]), &["auto.leader.rebalance.enable", "leader.imbalance.check.interval.seconds"]),
                Some(leader) if !is_told => self.say(format!("{leader} leads because it is the first of the replicas {}, and is in sync.", NodeId::list(&state.replicas)), &[]),
                Some(_) => {}
            }
        }
        for id in state.replicas.iter().filter(|id| Some(**id) != state.leader && only.is_none_or(|only| only == **id))
        {
            if !state.isr.contains(id) {
                self.out_of_sync(name, *id);
            } else if only.is_some() {
                self.say(
                    format!(
                        "{id} is in sync: it is not fenced, and has not stayed behind the leader's end for too long."
                    ),
                    &["replica.lag.time.max.ms"],
                );
            }
        }
        for id in state.replicas.iter().filter(|id| only.is_none_or(|only| only == **id)) {
            self.flapping(name, *id);
        }
        if !state.adding.is_empty() || !state.removing.is_empty() {
            self.reassignment(&state);
        }
        if state.leader.is_some() {
            self.watermark(name);
        }
    }

    fn leaderless(&mut self, name: &TopicPartition, state: &Partition) {
        let clean_way = match (&state.elr[..], &state.last_known_elr[..]) {
            ([], []) => "No replica is known to have every committed record, since a change of min.insync.replicas has cleared the ELR and the last known leader.".into(),
            ([], last) => format!("No replica is known to have every committed record, so it waits for its last leader, {}.", names(last)),
            (elr, _) => format!("It waits for a member of the ELR, which is known to have every committed record: {}.", names(elr)),
        };
        self.say(
            format!(
                "{clean_way} Any other replica takes an unclean election, which may lose records: elect {name} unclean."
            ),
            &["unclean.leader.election.enable"],
        );
    }

    fn reassignment(&mut self, state: &Partition) {
        let target: Vec<_> = state.replicas.iter().copied().filter(|id| !state.removing.contains(id)).collect();
        let awaited: Vec<_> = state.reassignment_awaits().into_iter().filter(|id| !state.isr.contains(id)).collect();
        let awaited = if awaited.is_empty() { "one of those".into() } else { names(&awaited) };
        self.say(
            format!("It is being reassigned to {}. That ends when the ISR has {awaited}, and no old replica goes before then.", names(&target)),
            &[],
        );
    }

    fn throttle(&mut self, name: &TopicPartition, follower: NodeId) {
        let Some(state) = self.world.metadata.partition(name) else { return };
        let Some(rate) = throttle_on(self.world, name, state, follower) else { return };
        self.say(
            format!(
                "It is throttled to {}/s. Followers that are in sync are never held back, but what they copy counts towards the leader's throttle. So it catches up only if the throttle is above the write rate for each follower. One whole fetch always gets through.",
                Size(rate as u64)
            ),
            &["replica.fetch.max.bytes"],
        );
    }

    fn flapping(&mut self, name: &TopicPartition, id: NodeId) {
        let since = self.world.now.calendar - FLAPPING_WINDOW_MS;
        let exits = self.now.history.count(|entry| entry.at >= since && left_isr(entry, name, id).is_some());
        if exits < 2 {
            return;
        }
        let faults = self.world.pid_of(id).map(|pid| crate::view::faults(self.world, pid)).unwrap_or_default();
        let faults = if faults.is_empty() { String::new() } else { format!(" Its faults: {}.", faults.join(", ")) };
        self.say(
            format!(
                "{id} has left the ISR {exits} times in the last {}. A replica flaps like that if it keeps being fenced, or if it catches up and falls behind again.{faults}",
                Span(FLAPPING_WINDOW_MS)
            ),
            &["replica.lag.time.max.ms", "broker.session.timeout.ms"],
        );
    }

    fn out_of_sync(&mut self, name: &TopicPartition, id: NodeId) {
        let left = |entry: &Entry| left_isr(entry, name, id);
        match self.now.history.latest(|entry| left(entry).is_some()).and_then(left) {
            Some(PartitionCause::LeaderAsked) => self.recall(|entry| matches!(entry.event(), Some(Event::FollowerLagging { partition, follower, .. }) if partition == name && *follower == id)),
            Some(PartitionCause::Fenced(_)) => self.recall(|entry| matches!(entry.event(), Some(Event::BrokerFenced { broker, .. }) if *broker == id)),
            _ => self.recall(|entry| left(entry).is_some()),
        };
        let end = self.world.node(id).and_then(|node| node.log(name)).map(Log::end_offset);
        if let Some(end) = end {
            self.claim(When::Now, || format!("partition {name} on={id} log-end={end}"));
        }
        let end = end.unwrap_or(0);
        self.say(format!("{id} is out of the ISR, and its log ends at {end}. It returns once it is unfenced and has fetched up to the high watermark."), &[]);
        if self.world.node(id).is_some_and(|node| node.stalled.contains(name)) {
            self.say(format!("{id} has stopped fetching {name}, until heal."), &[]);
        }
        self.throttle(name, id);
        if self.world.quorum_leader().is_none() {
            self.say("Only the controllers can let it back, and their quorum has no leader.", &[]);
        }
    }
}
