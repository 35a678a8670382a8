//! The records that a controller writes. Each is named after Kafka's schema for it.

use std::fmt::{self, Display};

use uuid::Uuid;

use crate::{NodeId, base64_id};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetadataRecord {
    RegisterBroker(BrokerRegistration),
    BrokerRegistrationChange {
        id: NodeId,
        epoch: i64,
        fenced: Option<bool>,
        shutting_down: bool,
    },
    Topic {
        name: String,
        id: Uuid,
    },
    RemoveTopic {
        id: Uuid,
    },
    Partition {
        topic_id: Uuid,
        index: i32,
        state: Partition,
    },
    PartitionChange {
        topic_id: Uuid,
        index: i32,
        change: PartitionChange,
    },
    /// A record without a value removes the setting.
    Config {
        resource: ConfigResource,
        name: String,
        value: Option<String>,
    },
    FeatureLevel {
        name: String,
        level: i16,
    },
    ProducerIds {
        broker: NodeId,
        broker_epoch: i64,
        next_id: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigResource {
    Topic(String),
    /// The defaults for all brokers.
    Cluster,
    /// One broker's own, which outrank those.
    Broker(NodeId),
}

impl Display for ConfigResource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Topic(topic) => f.write_str(topic),
            Self::Cluster => f.write_str("cluster"),
            Self::Broker(id) => id.fmt(f),
        }
    }
}

impl ConfigResource {
    pub const TOPIC: i8 = 2;
    pub const BROKER: i8 = 4;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokerRegistration {
    pub id: NodeId,
    /// The broker epoch: the offset of this registration, and so higher each time that the broker registers anew.
    pub epoch: i64,
    pub incarnation: Uuid,
    pub rack: Option<String>,
    pub fenced: bool,
    pub shutting_down: bool,
}

impl BrokerRegistration {
    /// Whether the broker may lead a partition or join an ISR.
    pub fn is_active(&self) -> bool {
        !self.fenced && !self.shutting_down
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partition {
    /// The first is the preferred leader.
    pub replicas: Vec<NodeId>,
    pub isr: Vec<NodeId>,
    /// Eligible leader replicas: out of the ISR, yet known to hold every committed record.
    pub elr: Vec<NodeId>,
    /// While the partition has no leader, its last leader.
    pub last_known_elr: Vec<NodeId>,
    /// The replicas that a reassignment in progress adds and removes. Both are in `replicas` until it completes.
    pub adding: Vec<NodeId>,
    pub removing: Vec<NodeId>,
    pub leader: Option<NodeId>,
    pub leader_epoch: i32,
    /// Rises with every change, so that a request based on an older state can be refused.
    pub partition_epoch: i32,
}

/// A field that is `None` is unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartitionChange {
    /// Naming a leader, even the same one, starts a new leader epoch.
    pub leader: Option<Option<NodeId>>,
    pub replicas: Option<Vec<NodeId>>,
    pub isr: Option<Vec<NodeId>>,
    pub elr: Option<Vec<NodeId>>,
    pub last_known_elr: Option<Vec<NodeId>>,
    pub adding: Option<Vec<NodeId>>,
    pub removing: Option<Vec<NodeId>>,
}

impl Partition {
    pub(crate) fn apply(&mut self, change: PartitionChange) {
        if let Some(leader) = change.leader {
            self.leader = leader;
            self.leader_epoch += 1;
        }
        self.partition_epoch += 1;
        let lists = [
            (&mut self.replicas, change.replicas),
            (&mut self.isr, change.isr),
            (&mut self.elr, change.elr),
            (&mut self.last_known_elr, change.last_known_elr),
            (&mut self.adding, change.adding),
            (&mut self.removing, change.removing),
        ];
        for (list, new) in lists {
            if let Some(new) = new {
                *list = new;
            }
        }
    }

    /// The replicas that must be in the ISR before a reassignment can end. When the replication factor falls, that is
    /// every replica that stays, or the ISR could end up too small.
    pub fn reassignment_awaits(&self) -> Vec<NodeId> {
        let staying = self.replicas.iter().copied().filter(|id| !self.removing.contains(id));
        if self.adding.len() < self.removing.len() { staying.collect() } else { self.adding.clone() }
    }

    /// `min.insync.replicas` never asks for more replicas than there are.
    pub fn min_isr(&self, setting: i64) -> usize {
        self.replicas.len().min(setting as usize)
    }
}

impl Display for MetadataRecord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RegisterBroker(broker) => write!(f, "RegisterBroker {} epoch={}", broker.id, broker.epoch),
            Self::BrokerRegistrationChange { id, fenced, .. } => {
                let state = fenced.map_or("shutting down", |fenced| if fenced { "fenced" } else { "unfenced" });
                write!(f, "BrokerRegistrationChange {id} {state}")
            }
            Self::Topic { name, id } => write!(f, "Topic {name} id={}", base64_id(*id)),
            Self::RemoveTopic { id } => write!(f, "RemoveTopic {}", base64_id(*id)),
            Self::Partition { topic_id, index, state } => {
                write!(f, "Partition {}-{index} replicas={}", base64_id(*topic_id), NodeId::list(&state.replicas))
            }
            Self::PartitionChange { topic_id, index, change } => {
                write!(f, "PartitionChange {}-{index}", base64_id(*topic_id))?;
                let leader = change.leader.map(|leader| leader.into_iter().collect());
                let lists =
                    [("leader", &leader), ("replicas", &change.replicas), ("isr", &change.isr), ("elr", &change.elr)];
                lists.iter().try_for_each(|(name, list)| match list {
                    Some(list) => write!(f, " {name}={}", NodeId::list(list)),
                    None => Ok(()),
                })
            }
            Self::Config { resource, name, value } => {
                write!(f, "Config {resource} {name}={}", value.as_deref().unwrap_or("null"))
            }
            Self::FeatureLevel { name, level } => write!(f, "FeatureLevel {name}={level}"),
            Self::ProducerIds { broker, next_id, .. } => write!(f, "ProducerIds {broker} up to {next_id}"),
        }
    }
}
