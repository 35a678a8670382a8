//! Questions about the world that only an outside observer can answer.

use logarium_log::Log;
use logarium_log::collections::Set;
use logarium_node::group::{Group, partition_for_group};
use logarium_node::raft::Role;
use logarium_node::settings::TopicSettings;
use logarium_node::workload::ConsumerProgram;
use logarium_node::{NodeId, TopicPartition};

use super::{CONSOLE, Pid, Process, World};

impl World {
    pub fn pid_of(&self, id: NodeId) -> Option<Pid> {
        self.processes.iter().position(|process| process.node_id() == Some(id))
    }

    pub fn pid_named(&self, name: &str) -> Option<Pid> {
        let has_name = |process: &Process| &*process.name == name && !process.is_removed();
        self.processes.iter().position(has_name).filter(|pid| *pid != CONSOLE)
    }

    /// Every node and client that a command can name.
    pub fn named_processes(&self) -> impl Iterator<Item = &Process> {
        self.processes[CONSOLE + 1..].iter().filter(|process| !process.is_removed())
    }

    /// The calendar time, as a process has it.
    pub fn clock_of(&self, process: &Process) -> i64 {
        self.now.calendar + process.conditions.skew_ms
    }

    pub fn node(&self, id: NodeId) -> Option<&Process> {
        self.pid_of(id).map(|pid| &self.processes[pid])
    }

    pub fn brokers(&self) -> impl Iterator<Item = NodeId> {
        self.processes.iter().filter_map(Process::node_id).filter(|id| !id.is_controller())
    }

    pub fn rack_of(&self, process: &Process) -> Option<&str> {
        self.settings.rack_of(process.node_id()?)
    }

    /// Whether a broker would answer a client now.
    pub fn is_answering(&self, id: NodeId) -> bool {
        self.node(id).is_some_and(|node| {
            node.is_up() && !node.conditions.isolated && node.broker().is_some_and(|broker| broker.is_serving())
        })
    }

    /// Whether a node is running, and what it sends gets to another.
    pub fn can_reach(&self, from: NodeId, to: NodeId) -> bool {
        let ends = self.pid_of(from).zip(self.pid_of(to));
        ends.is_some_and(|(from, to)| self.processes[from].is_up() && self.network.carries(&self.processes, from, to))
    }

    /// The running controller that leads the highest epoch.
    pub fn quorum_leader(&self) -> Option<&Process> {
        let leaders = self.processes.iter().filter(|process| process.is_up());
        let leaders = leaders.filter(|process| process.raft().is_some_and(|raft| matches!(raft.role, Role::Leader(_))));
        leaders.max_by_key(|process| process.raft().map(|raft| raft.epoch))
    }

    pub fn leader(&self, name: &TopicPartition) -> Option<&Process> {
        self.node(self.metadata.partition(name)?.leader?)
    }

    /// The leader's log. While there is no leader, that of the last one, or else of any replica.
    pub fn reference_log(&self, name: &TopicPartition) -> Option<(&Process, &Log)> {
        let state = self.metadata.partition(name)?;
        let mut candidates = state.leader.iter().chain(&state.last_known_elr).chain(&state.replicas);
        candidates.find_map(|id| self.node(*id).and_then(|node| Some((node, node.log(name)?))))
    }

    pub fn topic_settings(&self, topic: &str) -> Option<TopicSettings> {
        Some(self.settings.topic(&self.metadata.cluster_config, &self.metadata.topics.get(topic)?.config))
    }

    pub fn coordinator(&self, group: &str) -> Option<&Process> {
        self.leader(&partition_for_group(&self.metadata, group)?)
    }

    /// As its coordinator knows it.
    pub fn group(&self, id: &str) -> Option<&Group> {
        self.coordinator(id)?.broker()?.groups.find(&self.metadata, id).ok()?
    }

    /// Kafka's name for it. `None` while it has no coordinator to ask.
    pub fn group_state(&self, id: &str) -> Option<&'static str> {
        let group = self.coordinator(id)?.broker()?.groups.find(&self.metadata, id).ok()?;
        Some(group.map_or("Dead", Group::state_name))
    }

    /// Every group that a consumer belongs to or that a coordinator knows.
    pub fn group_names(&self) -> Vec<&str> {
        let known = self.processes.iter().filter_map(Process::broker).flat_map(|broker| broker.groups.groups());
        let joined = self.processes.iter().filter_map(|process| process.consumer()?.app.group.as_deref());
        Set::from_iter(joined.chain(known.map(|group| &*group.id))).into_vec()
    }

    fn consumers_in(&self, group: &str) -> impl Iterator<Item = (&Process, &ConsumerProgram)> {
        let consumers = self.processes.iter().filter_map(|process| Some((process, process.consumer()?)));
        consumers.filter(move |(_, consumer)| consumer.app.group.as_deref() == Some(group))
    }

    /// The consumers that act as if a partition were theirs, whatever the coordinator thinks.
    pub fn believers(&self, group: &str, name: &TopicPartition) -> Vec<&str> {
        self.consumers_in(group)
            .filter(|(_, consumer)| consumer.client.cursors.contains_key(name))
            .map(|(process, _)| &*process.name)
            .collect()
    }

    /// The partitions of every topic that a group subscribes to or has committed an offset of.
    pub fn group_partitions(&self, id: &str) -> Vec<TopicPartition> {
        let mut topics: Set<_> = self.consumers_in(id).flat_map(|(_, consumer)| &consumer.app.topics).collect();
        if let Some(group) = self.group(id) {
            topics.extend(
                group.offsets.keys().map(|name| &name.topic).chain(group.members().flat_map(|member| &member.topics)),
            );
        }
        topics.iter().flat_map(|topic| self.partitions_of(topic)).collect()
    }

    pub fn partitions_of(&self, topic: &str) -> impl Iterator<Item = TopicPartition> {
        let found = self.metadata.topics.get_key_value(topic).into_iter();
        found.flat_map(|(name, topic)| {
            (0..topic.partitions.len() as i32).map(|partition| TopicPartition { topic: name.clone(), partition })
        })
    }

    /// The high watermark less the committed offset. With none committed, every record in the log counts.
    pub fn lag(&self, group: &str, name: &TopicPartition) -> i64 {
        self.lag_of(self.group(group), name)
    }

    /// In the order of [`Self::group_partitions`].
    pub fn lags(&self, id: &str) -> Vec<i64> {
        let group = self.group(id);
        self.group_partitions(id).iter().map(|name| self.lag_of(group, name)).collect()
    }

    fn lag_of(&self, group: Option<&Group>, name: &TopicPartition) -> i64 {
        let committed = group.and_then(|group| group.offsets.get(name)).map(|committed| committed.offset);
        self.reference_log(name)
            .map_or(0, |(_, log)| (log.high_watermark() - committed.unwrap_or(log.start_offset())).max(0))
    }

    /// Whether every broker that is running and within reach has applied the newest metadata.
    pub fn brokers_are_current(&self) -> bool {
        let running = self.processes.iter().filter(|process| process.is_up() && !process.conditions.isolated);
        running
            .filter_map(Process::broker)
            .all(|broker| broker.is_serving() && broker.raft.store.applied >= self.metadata_offset)
    }

    /// In production units: under `scale`, a record stands for many.
    pub fn disk_use(&self, process: &Process) -> u64 {
        process.disk.usage().scaled(self.settings.broker.scale as u64)
    }

    pub fn stored_bytes(&self) -> u64 {
        self.processes.iter().map(|process| process.disk.used()).sum()
    }

    /// The records that producers hold until they are acknowledged.
    pub fn buffered_bytes(&self) -> u64 {
        self.processes
            .iter()
            .filter_map(Process::producer_client)
            .map(|producer| producer.buffered_bytes() as u64)
            .sum()
    }
}
