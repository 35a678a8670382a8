//! Changes to partitions: ISR changes that leaders ask for, elections and reassignments.
//! Kafka's counterpart is `ReplicationControlManager`.

use kafka_protocol::messages::*;

use super::election::{self, Desired, Election};
use super::{Change, Refusal, outcome};
use crate::event::PartitionCause;
use crate::message::text;
use crate::metadata::{Image, MetadataRecord, Partition, PartitionChange};
use crate::settings::ServerSettings;
use crate::{Event, KafkaError, NodeId, TopicPartition};

/// Which of the two periodic elections would change a leader now.
pub(super) fn periodic_elections_wanted(image: &Image, settings: &ServerSettings) -> Vec<Election> {
    let changes_leader = |election, name: TopicPartition, state: &Partition| {
        let settings = settings.topic(&image.cluster_config, &image.topics[&name.topic].config);
        let desired = Desired { target: state.clone(), election, crashed: None, may_lead: &|id| image.is_active(id) };
        election::decide(state, desired, &settings).change.leader.is_some()
    };
    let wanted = |election: &Election| {
        image
            .partitions()
            .any(|(name, state)| needs_election(*election, state) && changes_leader(*election, name, state))
    };
    [Election::Preferred, Election::Online].into_iter().filter(wanted).collect()
}

fn needs_election(election: Election, state: &Partition) -> bool {
    match election {
        Election::Preferred => state.leader != state.replicas.first().copied(),
        Election::Online | Election::Clean | Election::Unclean => state.leader.is_none(),
    }
}

impl Change<'_> {
    /// Applies `edit`, holds the election, and records the resulting change. Returns whether anything changed.
    pub(super) fn change_partition(
        &mut self,
        name: &TopicPartition,
        election: Election,
        cause: PartitionCause,
        edit: impl FnOnce(&mut Partition),
    ) -> bool {
        let Some(before) = self.image.partition(name).cloned() else { return false };
        let topic = &self.image.topics[&name.topic];
        // The image may still show this broker as active, since its own record can follow the partitions' records.
        let leaving = match cause {
            PartitionCause::Fenced(id) | PartitionCause::ShuttingDown(id) | PartitionCause::Crashed(id) => Some(id),
            _ => None,
        };
        let crashed = leaving.filter(|id| cause == PartitionCause::Crashed(*id));
        let mut target = before.clone();
        edit(&mut target);
        let desired =
            Desired { target, election, crashed, may_lead: &|id| Some(id) != leaving && self.image.is_active(id) };
        let election::Outcome { change, choice } =
            election::decide(&before, desired, &self.settings.topic(&self.image.cluster_config, &topic.config));
        if change == PartitionChange::default() {
            return false;
        }
        let mut after = before.clone();
        after.apply(change.clone());
        self.record(MetadataRecord::PartitionChange { topic_id: topic.id, index: name.partition, change });
        let partition = || name.clone();
        if after.replicas != before.replicas {
            let replicas = after.replicas.clone();
            let done = after.adding.is_empty() && after.removing.is_empty();
            self.events.push(Event::Reassigned { partition: partition(), replicas, done });
        }
        if after.leader != before.leader {
            let leader = after.leader.zip(choice);
            self.events.push(Event::LeaderChanged { partition: partition(), leader, epoch: after.leader_epoch, cause });
        }
        if after.isr != before.isr {
            self.events.push(Event::IsrChanged { partition: partition(), from: before.isr, to: after.isr, cause });
        }
        true
    }

    pub(super) fn partitions_where(&self, test: impl Fn(&Partition) -> bool) -> Vec<TopicPartition> {
        self.image.partitions().filter(|(_, state)| test(state)).map(|(name, _)| name).collect()
    }

    pub(super) fn elect_everywhere(&mut self, election: Election) {
        for name in self.partitions_where(|state| needs_election(election, state)) {
            self.change_partition(&name, election, PartitionCause::PeriodicCheck, |_| {});
        }
    }

    pub(super) fn alter_partitions(&mut self, request: &AlterPartitionRequest) -> AlterPartitionResponse {
        use alter_partition_response::{PartitionData, TopicData};
        if let Err(error) = self.check_broker_epoch(request.broker_id.into(), request.broker_epoch) {
            return AlterPartitionResponse::default().with_error_code(error.code());
        }
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let answer = PartitionData::default().with_partition_index(asked.partition_index);
                let name = self.image.name(topic.topic_id, asked.partition_index).ok_or(KafkaError::UnknownTopicId);
                match name.and_then(|name| self.alter_isr(&name, request.broker_id.into(), asked)) {
                    Err(error) => answer.with_error_code(error.code()),
                    Ok(state) => answer
                        .with_leader_id(NodeId::to_wire(state.leader))
                        .with_leader_epoch(state.leader_epoch)
                        .with_partition_epoch(state.partition_epoch)
                        .with_isr(state.isr.into_iter().map(Into::into).collect()),
                }
            });
            TopicData::default().with_topic_id(topic.topic_id).with_partitions(partitions.collect())
        });
        AlterPartitionResponse::default().with_topics(topics.collect())
    }

    fn alter_isr(
        &mut self,
        name: &TopicPartition,
        leader: NodeId,
        asked: &alter_partition_request::PartitionData,
    ) -> Result<Partition, KafkaError> {
        let state = self.image.partition(name).ok_or(KafkaError::UnknownTopicOrPartition)?;
        // A broker that has seen newer metadata than this controller proves that another controller has taken over.
        if asked.leader_epoch > state.leader_epoch || asked.partition_epoch > state.partition_epoch {
            return Err(KafkaError::NotController);
        }
        // A deposed leader, or a proposal based on an older ISR, must not overwrite a later decision (KIP-497).
        if asked.leader_epoch < state.leader_epoch {
            return Err(KafkaError::FencedLeaderEpoch);
        }
        if asked.partition_epoch < state.partition_epoch {
            return Err(KafkaError::InvalidUpdateVersion);
        }
        let isr: Vec<NodeId> = asked.new_isr_with_epochs.iter().map(|member| member.broker_id.into()).collect();
        let is_from_leader = state.leader == Some(leader);
        let is_valid_isr = isr.contains(&leader) && isr.iter().all(|id| state.replicas.contains(id));
        if !is_from_leader || !is_valid_isr {
            return Err(KafkaError::InvalidRequest);
        }
        // A broker that has restarted since the leader saw it catch up may have lost records, so its broker epoch
        // must still match (KIP-903). A broker epoch of -1 skips that check.
        let eligible = |member: &alter_partition_request::BrokerState| {
            let broker = self.image.brokers.get(&member.broker_id.into());
            broker.is_some_and(|broker| broker.is_active() && [-1, broker.epoch].contains(&member.broker_epoch))
        };
        if !asked.new_isr_with_epochs.iter().all(eligible) {
            return Err(KafkaError::IneligibleReplica);
        }
        self.change_partition(name, Election::Online, PartitionCause::LeaderAsked, |target| target.isr = isr);
        // The new ISR may have completed a reassignment, which can start a new leader epoch.
        let state = self.image.partition(name).filter(|state| state.leader_epoch == asked.leader_epoch);
        state.cloned().ok_or(KafkaError::NewLeaderElected)
    }

    pub(super) fn elect_leaders(&mut self, request: &ElectLeadersRequest) -> ElectLeadersResponse {
        use elect_leaders_response::{PartitionResult, ReplicaElectionResult};
        let election = if request.election_type == 0 { Election::Preferred } else { Election::Unclean };
        // A request for all partitions gets no word of those that have such a leader already.
        let every_partition = || {
            let topics = self.image.topics.iter().map(|(name, topic)| {
                let in_need = (0..).zip(&topic.partitions).filter(|(_, state)| needs_election(election, state));
                let indexes = in_need.map(|(index, _)| index);
                elect_leaders_request::TopicPartitions::default()
                    .with_topic(text(name))
                    .with_partitions(indexes.collect())
            });
            topics.collect()
        };
        let asked: Vec<_> = request.topic_partitions.clone().unwrap_or_else(every_partition);
        let topics = asked.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|index| {
                let (code, message) = outcome(self.elect(&TopicPartition::new(&topic.topic, *index), election));
                PartitionResult::default().with_partition_id(*index).with_error_code(code).with_error_message(message)
            });
            ReplicaElectionResult::default().with_topic(topic.topic.clone()).with_partition_result(partitions.collect())
        });
        ElectLeadersResponse::default().with_replica_election_results(topics.collect())
    }

    fn existing_partition(&self, name: &TopicPartition) -> Result<&Partition, Refusal> {
        self.image
            .partition(name)
            .ok_or_else(|| (KafkaError::UnknownTopicOrPartition, format!("There is no partition {name}.")))
    }

    fn elect(&mut self, name: &TopicPartition, election: Election) -> Result<(), Refusal> {
        if !needs_election(election, self.existing_partition(name)?) {
            return Err((KafkaError::ElectionNotNeeded, format!("{name} already has such a leader.")));
        }
        match (self.change_partition(name, election, PartitionCause::AdminAsked, |_| {}), election) {
            (true, _) => Ok(()),
            (false, Election::Preferred) => {
                Err((KafkaError::PreferredLeaderNotAvailable, "The first replica is not in sync.".into()))
            }
            (false, _) => Err((KafkaError::EligibleLeadersNotAvailable, "No replica is alive.".into())),
        }
    }

    pub(super) fn reassign_partitions(
        &mut self,
        request: &AlterPartitionReassignmentsRequest,
    ) -> AlterPartitionReassignmentsResponse {
        use alter_partition_reassignments_response::{ReassignablePartitionResponse, ReassignableTopicResponse};
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                let (code, message) = outcome(match &asked.replicas {
                    Some(brokers) => self.reassign(&name, brokers),
                    None => self.cancel_reassignment(&name),
                });
                let answer = ReassignablePartitionResponse::default().with_partition_index(asked.partition_index);
                answer.with_error_code(code).with_error_message(message)
            });
            ReassignableTopicResponse::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        AlterPartitionReassignmentsResponse::default().with_responses(topics.collect())
    }

    /// The replicas that were being added go, and those that were being removed stay.
    fn cancel_reassignment(&mut self, name: &TopicPartition) -> Result<(), Refusal> {
        let state = self.existing_partition(name)?;
        if state.adding.is_empty() && state.removing.is_empty() {
            return Err((KafkaError::NoReassignmentInProgress, format!("{name} is not being moved.")));
        }
        // Cancelling would remove every replica that is known to hold all committed records.
        let is_unclean = state.isr.iter().all(|id| state.adding.contains(id));
        let settings = self.settings.topic(&self.image.cluster_config, &self.image.topics[&name.topic].config);
        if is_unclean && !settings.unclean_election {
            let why = "None of the old replicas is in sync, and unclean.leader.election.enable is false.";
            return Err((KafkaError::InvalidReplicaAssignment, why.into()));
        }
        self.change_partition(name, Election::Online, PartitionCause::AdminAsked, |target| {
            let adding = std::mem::take(&mut target.adding);
            for list in [&mut target.replicas, &mut target.isr, &mut target.elr] {
                list.retain(|id| !adding.contains(id));
            }
            target.removing.clear();
        });
        Ok(())
    }

    /// The partition has both its old and its new replicas until the new replicas have joined the ISR.
    fn reassign(&mut self, name: &TopicPartition, brokers: &[BrokerId]) -> Result<(), Refusal> {
        self.existing_partition(name)?;
        let wanted = self.check_assignment(brokers)?;
        self.change_partition(name, Election::Clean, PartitionCause::AdminAsked, |target| {
            // One that an earlier reassignment was adding has yet to catch up too.
            let is_new = |id: &NodeId| !target.replicas.contains(id) || target.adding.contains(id);
            target.adding = wanted.iter().copied().filter(is_new).collect();
            target.removing = target.replicas.iter().copied().filter(|id| !wanted.contains(id)).collect();
            target.replicas = [&wanted[..], &target.removing].concat();
        });
        Ok(())
    }
}
