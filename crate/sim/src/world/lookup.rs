//! Questions about the world that only an outside observer can answer.

use logarium_log::Log;
use logarium_node::coordinator::{Group, partition_for_group};
use logarium_node::raft::Role;
use logarium_node::settings::TopicSettings;
use logarium_node::{NodeId, TopicPartition};

use super::{CONSOLE, Pid, Process, World};

impl World {
    pub fn pid_of(&self, id: NodeId) -> Option<Pid> {
        self.processes.iter().position(|process| process.node_id() == Some(id))
    }

    pub fn pid_named(&self, name: &str) -> Option<Pid> {
        self.processes.iter().position(|process| &*process.name == name).filter(|pid| *pid != CONSOLE)
    }

    pub fn node(&self, id: NodeId) -> Option<&Process> {
        self.pid_of(id).map(|pid| &self.processes[pid])
    }

    pub fn brokers(&self) -> impl Iterator<Item = NodeId> {
        self.processes.iter().filter_map(Process::node_id).filter(|id| !id.is_controller())
    }

    /// Whether a broker would answer a client now.
    pub fn is_answering(&self, id: NodeId) -> bool {
        self.node(id).is_some_and(|node| {
            node.is_up() && !node.conditions.isolated && node.broker().is_some_and(|broker| broker.is_serving())
        })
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
        let shards = &self.coordinator(id)?.broker()?.coordinator.shards;
        shards.get(&partition_for_group(&self.metadata, id)?)?.groups.get(id)
    }

    /// Every group that a consumer belongs to.
    pub fn group_names(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.processes.iter().filter_map(|process| process.consumer()?.app.group.as_deref()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The partitions of every topic that a group's consumers subscribe to.
    pub fn subscribed_partitions(&self, group: &str) -> Vec<TopicPartition> {
        let members = self
            .processes
            .iter()
            .filter_map(Process::consumer)
            .filter(|consumer| consumer.app.group.as_deref() == Some(group));
        let topics: Vec<_> = members.flat_map(|consumer| &consumer.app.topics).collect();
        self.metadata.partitions().map(|(name, _)| name).filter(|name| topics.contains(&&name.topic)).collect()
    }

    /// The high watermark less the committed offset. With none committed, every record in the log counts.
    pub fn lag(&self, group: &str, name: &TopicPartition) -> i64 {
        let committed = self.group(group).and_then(|group| group.offsets.get(name)).map(|committed| committed.offset);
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

    pub fn stored_bytes(&self) -> u64 {
        self.processes.iter().map(|process| process.disk.used()).sum()
    }
}
