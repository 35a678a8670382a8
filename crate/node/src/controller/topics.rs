//! Creating, growing and deleting topics.
//! Kafka's counterpart is `ReplicationControlManager`.

use kafka_protocol::messages::*;
use logarium_log::collections::sorted_by;
use uuid::Uuid;

use super::{Change, Refusal, outcome, placement, unknown_topic};
use crate::message::repeated;
use crate::metadata::{
    ConfigResource, METADATA_TOPIC, MetadataRecord, OFFSETS_TOPIC, Partition, TRANSACTION_TOPIC, is_internal,
};
use crate::{Context, Event, KafkaError, NodeId, Purpose};

/// In all the users' topics together, and in each internal topic. Kafka has no such limit, but a browser tab needs one.
pub const MAX_PARTITIONS: usize = 2000;

/// A topic's name becomes a folder's, so Kafka allows few characters in it.
pub fn check_topic_name(name: &str) -> Result<(), &'static str> {
    let legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    match name {
        "" | "." | ".." | METADATA_TOPIC => Err("that name is reserved"),
        _ if name.len() > 249 => Err("a topic's name has at most 249 characters"),
        _ if !name.chars().all(legal) => Err("a topic's name has only ASCII letters, digits, '.', '_' and '-'"),
        _ => Ok(()),
    }
}

/// Kafka cannot tell which of the two was meant, so it carries out neither.
fn check_named_once(named_twice: &[&TopicName], name: &TopicName) -> Result<(), Refusal> {
    match named_twice.contains(&name) {
        true => Err((KafkaError::InvalidRequest, "The request names that topic twice.".into())),
        false => Ok(()),
    }
}

impl Change<'_> {
    pub(super) fn create_topics(&mut self, ctx: &mut Context, request: &CreateTopicsRequest) -> CreateTopicsResponse {
        let named_twice = repeated(&request.topics, |topic| &topic.name);
        let topics = request.topics.iter().map(|topic| {
            let id = ctx.random.of(Purpose::Ids).uuid();
            let created = check_named_once(&named_twice, &topic.name)
                .and_then(|()| self.check_case(&topic.name, ctx.host.ignores_case))
                .and_then(|()| self.create_topic(ctx, id, topic));
            let (code, message) = outcome(created);
            let mut result = create_topics_response::CreatableTopicResult::default().with_name(topic.name.clone());
            if let Some(created) = self.image.topics.get(topic.name.as_str()).filter(|_| code == 0) {
                // A dry run makes no topic for the id to name.
                result.topic_id = if request.validate_only { Uuid::nil() } else { created.id };
                result.num_partitions = created.partitions.len() as i32;
                result.replication_factor = created.partitions.first().map_or(0, |first| first.replicas.len() as i16);
                #[cfg(feature = "real-clients")]
                result.configs.get_or_insert_default().extend(self.configs_in_effect(&created.config));
            }
            result.with_error_code(code).with_error_message(message)
        });
        CreateTopicsResponse::default().with_topics(topics.collect())
    }

    /// The answer tells them, which saves a tool a DescribeConfigs (KIP-525).
    #[cfg(feature = "real-clients")]
    fn configs_in_effect(
        &self,
        own: &crate::settings::Overrides,
    ) -> impl Iterator<Item = create_topics_response::CreatableTopicConfigs> {
        let (cluster, properties) = (&self.image.cluster_config, &self.settings.properties);
        let described = crate::settings::sources::Sources { broker: None, cluster, properties }.of_topic(own);
        described.into_iter().map(|config| {
            create_topics_response::CreatableTopicConfigs::default()
                .with_name(config.name)
                .with_value(config.value)
                .with_config_source(config.config_source)
        })
    }

    /// On a disk that ignores case, Kafka would create both topics, and their logs would overwrite each other.
    fn check_case(&self, name: &str, disk_ignores_case: bool) -> Result<(), Refusal> {
        let collides = |other: &&str| *other != name && other.eq_ignore_ascii_case(name);
        let mut names =
            self.image.topics.keys().map(|other| &**other).chain([METADATA_TOPIC, OFFSETS_TOPIC, TRANSACTION_TOPIC]);
        match names.find(collides).filter(|_| disk_ignores_case) {
            Some(colliding) => Err((
                KafkaError::InvalidTopicException,
                format!("{name} collides with the topic {colliding}, since the server's disk ignores case."),
            )),
            None => Ok(()),
        }
    }

    fn create_topic(
        &mut self,
        ctx: &mut Context,
        id: Uuid,
        asked: &create_topics_request::CreatableTopic,
    ) -> Result<(), Refusal> {
        let name = asked.name.as_str();
        check_topic_name(name).map_err(|why| (KafkaError::InvalidTopicException, why.into()))?;
        if self.image.topics.contains_key(name) {
            return Err((KafkaError::TopicAlreadyExists, format!("There is already a topic {name}.")));
        }
        // Metric names cannot tell '.' from '_'.
        if let Some(colliding) =
            self.image.topics.keys().find(|other| other.replace('.', "_") == name.replace('.', "_"))
        {
            return Err((KafkaError::InvalidTopicException, format!("{name} collides with the topic {colliding}.")));
        }
        if let Some(config) = asked.configs.iter().find(|config| config.value.is_none()) {
            return Err((KafkaError::InvalidConfig, format!("{} has no value.", config.name.as_str())));
        }
        let configs =
            asked.configs.iter().map(|config| (config.name.to_string(), config.value.as_deref().map(String::from)));
        self.check_configs(&ConfigResource::Topic(name.into()), &configs.collect::<Vec<_>>())?;
        let assignments = if asked.assignments.is_empty() {
            let or_default = |asked: i64, default: i64| if asked == -1 { default } else { asked };
            let count = or_default(asked.num_partitions.into(), self.settings.broker.num_partitions);
            let replicas = or_default(asked.replication_factor.into(), self.settings.broker.default_replication_factor);
            self.check_partition_count(name, count)?;
            self.place(ctx, count, replicas)?
        } else {
            let numbered = sorted_by(&asked.assignments, |assignment| assignment.partition_index.into());
            if (0..).zip(&numbered).any(|(index, assignment)| assignment.partition_index != index) {
                return Err((KafkaError::InvalidReplicaAssignment, "The partitions must count up from 0.".into()));
            }
            self.check_partition_count(name, numbered.len() as i64)?;
            self.check_assignments(numbered.iter().map(|assignment| &assignment.broker_ids[..]))?
        };
        self.record(MetadataRecord::Topic { name: name.into(), id });
        for config in &asked.configs {
            self.set_config(&ConfigResource::Topic(name.into()), &config.name, config.value.as_deref());
        }
        let partitions = assignments.len();
        let replicas = assignments.first().map_or(0, Vec::len);
        self.events.push(Event::TopicCreated { topic: name.into(), partitions, replicas });
        self.add_partitions(id, 0, assignments);
        Ok(())
    }

    fn check_partition_count(&self, topic: &str, count: i64) -> Result<(), Refusal> {
        if count < 1 {
            return Err((KafkaError::InvalidPartitions, "There must be at least one new partition.".into()));
        }
        // An internal topic counts apart. Otherwise a full cluster could never have a coordinator.
        let counts_with_it = |other: &str| if is_internal(topic) { other == topic } else { !is_internal(other) };
        let counted = self.image.topics.iter().filter(|(other, _)| counts_with_it(other));
        let existing: usize = counted.map(|(_, other)| other.partitions.len()).sum();
        if count + existing as i64 > MAX_PARTITIONS as i64 {
            return Err((KafkaError::PolicyViolation, format!("A cluster holds at most {MAX_PARTITIONS} partitions.")));
        }
        Ok(())
    }

    fn place(&self, ctx: &mut Context, count: i64, replicas: i64) -> Result<Vec<Vec<NodeId>>, Refusal> {
        let active = self.image.brokers.values().filter(|broker| broker.is_active()).count();
        let registered = self.image.brokers.len();
        if active == 0 || !(1..=registered as i64).contains(&replicas) {
            let why = format!("Cannot place {replicas} replicas on {registered} brokers, {active} of them unfenced.");
            return Err((KafkaError::InvalidReplicationFactor, why));
        }
        Ok(placement::place(self.image, ctx.random.of(Purpose::Placement), count as usize, replicas as usize))
    }

    pub(super) fn check_assignment(&self, brokers: &[BrokerId]) -> Result<Vec<NodeId>, Refusal> {
        let ids: Vec<NodeId> = brokers.iter().map(|id| (*id).into()).collect();
        let problem = match ids.iter().find(|id| !self.image.brokers.contains_key(id)) {
            Some(unknown) => format!("No broker {} is registered.", unknown.0),
            None if ids.is_empty() => "A partition needs a replica.".into(),
            None if (1..ids.len()).any(|at| ids[..at].contains(&ids[at])) => "A broker is listed twice.".into(),
            None => return Ok(ids),
        };
        Err((KafkaError::InvalidReplicaAssignment, problem))
    }

    fn check_assignments<'r>(&self, lists: impl Iterator<Item = &'r [BrokerId]>) -> Result<Vec<Vec<NodeId>>, Refusal> {
        let lists = lists.map(|brokers| self.check_assignment(brokers)).collect::<Result<Vec<_>, _>>()?;
        let problem = if lists.iter().any(|list| list.len() != lists[0].len()) {
            "Every partition must have the same number of replicas."
        } else if lists.iter().any(|list| !list.iter().any(|id| self.image.is_active(*id))) {
            "All brokers of a partition are fenced."
        } else {
            return Ok(lists);
        };
        Err((KafkaError::InvalidReplicaAssignment, problem.into()))
    }

    fn add_partitions(&mut self, topic_id: Uuid, first: i32, assignments: Vec<Vec<NodeId>>) {
        for (index, replicas) in (first..).zip(assignments) {
            // A new log is empty, so every active replica is in sync from the start.
            let isr: Vec<_> = replicas.iter().copied().filter(|id| self.image.is_active(*id)).collect();
            let state = Partition { leader: isr.first().copied(), replicas, isr, ..Partition::default() };
            self.record(MetadataRecord::Partition { topic_id, index, state });
        }
    }

    pub(super) fn create_partitions(
        &mut self,
        ctx: &mut Context,
        request: &CreatePartitionsRequest,
    ) -> CreatePartitionsResponse {
        let named_twice = repeated(&request.topics, |topic| &topic.name);
        let results = request.topics.iter().map(|topic| {
            let grown = check_named_once(&named_twice, &topic.name).and_then(|()| self.grow_topic(ctx, topic));
            let (code, message) = outcome(grown);
            let result =
                create_partitions_response::CreatePartitionsTopicResult::default().with_name(topic.name.clone());
            result.with_error_code(code).with_error_message(message)
        });
        CreatePartitionsResponse::default().with_results(results.collect())
    }

    fn grow_topic(
        &mut self,
        ctx: &mut Context,
        asked: &create_partitions_request::CreatePartitionsTopic,
    ) -> Result<(), Refusal> {
        let name = asked.name.as_str();
        let count = asked.count;
        let topic = self.image.topics.get(name).cloned().ok_or_else(|| unknown_topic(name))?;
        let existing = topic.partitions.len() as i32;
        if count <= existing {
            return Err((
                KafkaError::InvalidPartitions,
                format!("{name} has {existing} partitions, and can only gain more."),
            ));
        }
        self.check_partition_count(name, (count - existing).into())?;
        let replicas = topic.partitions.first().map_or(1, |first| first.replicas.len() - first.removing.len());
        let assignments = match &asked.assignments {
            Some(given) if !given.is_empty() => {
                self.check_assignments(given.iter().map(|each| &each.broker_ids[..]))?
            }
            _ => self.place(ctx, (count - existing).into(), replicas as i64)?,
        };
        if assignments.len() != (count - existing) as usize || assignments[0].len() != replicas {
            return Err((
                KafkaError::InvalidReplicaAssignment,
                format!("Each new partition needs {replicas} replicas."),
            ));
        }
        self.add_partitions(topic.id, existing, assignments);
        self.events.push(Event::PartitionsAdded { topic: name.into(), count });
        Ok(())
    }

    pub(super) fn delete_topics(&mut self, request: &DeleteTopicsRequest) -> DeleteTopicsResponse {
        let named_twice = repeated(&request.topic_names, |name| name);
        let results = request.topic_names.iter().map(|name| {
            let id = self.image.topics.get(name.as_str()).map(|topic| topic.id).ok_or_else(|| unknown_topic(name));
            let (code, message) = outcome(check_named_once(&named_twice, name).and(id).map(|id| {
                self.record(MetadataRecord::RemoveTopic { id });
                self.events.push(Event::TopicDeleted { topic: name.as_str().into() });
            }));
            let result = delete_topics_response::DeletableTopicResult::default().with_name(Some(name.clone()));
            result.with_error_code(code).with_error_message(message)
        });
        DeleteTopicsResponse::default().with_responses(results.collect())
    }
}
