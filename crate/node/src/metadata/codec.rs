//! Metadata records as Kafka stores them: a frame version, a record type and its version, then a flexible struct.

use logarium_log::{Error, Result};
use uuid::Uuid;

use super::{BrokerRegistration, ConfigResource, MetadataRecord, Partition, PartitionChange};
use crate::NodeId;
use crate::schema::{Decoder, Encoder};

const FRAME_VERSION: usize = 1;
pub(crate) const PORT: i16 = 9092;

/// A record's type, and the version of its schema that is written.
#[derive(PartialEq, Eq)]
struct Schema {
    api_key: u64,
    version: u64,
}

const REGISTER_BROKER: Schema = Schema { api_key: 0, version: 3 };
const TOPIC: Schema = Schema { api_key: 2, version: 0 };
const PARTITION: Schema = Schema { api_key: 3, version: 2 };
const CONFIG: Schema = Schema { api_key: 4, version: 0 };
const PARTITION_CHANGE: Schema = Schema { api_key: 5, version: 2 };
const REMOVE_TOPIC: Schema = Schema { api_key: 9, version: 0 };
const FEATURE_LEVEL: Schema = Schema { api_key: 12, version: 0 };
const PRODUCER_IDS: Schema = Schema { api_key: 15, version: 0 };
const BROKER_REGISTRATION_CHANGE: Schema = Schema { api_key: 17, version: 1 };

fn start(schema: Schema) -> Encoder {
    let mut out = Encoder::flexible();
    out.varint(FRAME_VERSION).varint(schema.api_key as usize).varint(schema.version as usize);
    out
}

fn node_list(ids: &[NodeId]) -> Vec<u8> {
    Encoder::flexible().nodes(ids).finish()
}

impl MetadataRecord {
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::RegisterBroker(broker) => {
                let mut out = start(REGISTER_BROKER);
                out.i32(broker.id.0).i8(0).uuid(broker.incarnation).i64(broker.epoch);
                out.count(1).string("PLAINTEXT").string(&broker.id.to_string()).i16(PORT).i16(0).tags(&[]);
                out.count(0).nullable_string(broker.rack.as_deref()); // no features
                out.i8(broker.fenced.into()).i8(broker.shutting_down.into()).tags(&[]).finish()
            }
            Self::BrokerRegistrationChange { id, epoch, fenced, shutting_down } => {
                let fenced = fenced.map(|fenced| vec![if fenced { 1 } else { 0xff }]);
                // In every list of tagged fields, a field's position is its tag.
                let tags = [fenced, shutting_down.then(|| vec![1])];
                start(BROKER_REGISTRATION_CHANGE).i32(id.0).i64(*epoch).tags(&tags).finish()
            }
            Self::Topic { name, id } => start(TOPIC).string(name).uuid(*id).tags(&[]).finish(),
            Self::RemoveTopic { id } => start(REMOVE_TOPIC).uuid(*id).tags(&[]).finish(),
            Self::Partition { topic_id, index, state } => {
                let mut out = start(PARTITION);
                out.i32(*index).uuid(*topic_id).nodes(&state.replicas).nodes(&state.isr);
                out.nodes(&state.removing).nodes(&state.adding);
                out.i32(NodeId::to_wire(state.leader).0).i32(state.leader_epoch).i32(state.partition_epoch);
                out.array(&state.replicas, |out, _| out.uuid(Uuid::nil())); // each replica's directory: unassigned
                let unless_empty = |ids: &[NodeId]| (!ids.is_empty()).then(|| node_list(ids));
                out.tags(&[None, unless_empty(&state.elr), unless_empty(&state.last_known_elr)]).finish()
            }
            Self::PartitionChange { topic_id, index, change } => {
                let list = |ids: &Option<Vec<NodeId>>| ids.as_deref().map(node_list);
                let tags = [
                    list(&change.isr),
                    change.leader.map(|leader| NodeId::to_wire(leader).0.to_be_bytes().into()),
                    list(&change.replicas),
                    list(&change.removing),
                    list(&change.adding),
                    None,
                    list(&change.elr),
                    list(&change.last_known_elr),
                    change
                        .replicas
                        .as_ref()
                        .map(|ids| Encoder::flexible().array(ids, |out, _| out.uuid(Uuid::nil())).finish()),
                ];
                start(PARTITION_CHANGE).i32(*index).uuid(*topic_id).tags(&tags).finish()
            }
            Self::Config { resource, name, value } => {
                let (kind, owner) = match resource {
                    ConfigResource::Topic(topic) => (ConfigResource::TOPIC, topic.clone()),
                    ConfigResource::Cluster => (ConfigResource::BROKER, String::new()),
                    ConfigResource::Broker(id) => (ConfigResource::BROKER, id.0.to_string()),
                };
                start(CONFIG).i8(kind).string(&owner).string(name).nullable_string(value.as_deref()).tags(&[]).finish()
            }
            Self::FeatureLevel { name, level } => start(FEATURE_LEVEL).string(name).i16(*level).tags(&[]).finish(),
            Self::ProducerIds { broker, broker_epoch, next_id } => {
                start(PRODUCER_IDS).i32(broker.0).i64(*broker_epoch).i64(*next_id).tags(&[]).finish()
            }
        }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let from = &mut Decoder::flexible(bytes);
        let _frame_version = from.reader.unsigned_varint()?;
        let schema = Schema { api_key: from.reader.unsigned_varint()?, version: from.reader.unsigned_varint()? };
        Ok(match schema {
            REGISTER_BROKER => Self::RegisterBroker(registration(from)?),
            BROKER_REGISTRATION_CHANGE => {
                let id = NodeId(from.reader.i32()?);
                let epoch = from.reader.i64()?;
                let mut fenced = None;
                let mut shutting_down = false;
                from.tags(|tag, field| {
                    match tag {
                        0 => fenced = Some(field.reader.i8()? > 0),
                        1 => shutting_down = field.reader.i8()? > 0,
                        _ => {}
                    }
                    Ok(())
                })?;
                Self::BrokerRegistrationChange { id, epoch, fenced, shutting_down }
            }
            TOPIC => Self::Topic { name: from.string()?, id: from.uuid()? },
            REMOVE_TOPIC => Self::RemoveTopic { id: from.uuid()? },
            PARTITION => Self::Partition { index: from.reader.i32()?, topic_id: from.uuid()?, state: partition(from)? },
            PARTITION_CHANGE => {
                Self::PartitionChange { index: from.reader.i32()?, topic_id: from.uuid()?, change: change(from)? }
            }
            CONFIG => {
                let resource = match (from.reader.i8()?, from.string()?) {
                    (ConfigResource::TOPIC, topic) => ConfigResource::Topic(topic),
                    (_, broker) => {
                        broker.parse().map_or(ConfigResource::Cluster, |id| ConfigResource::Broker(NodeId(id)))
                    }
                };
                Self::Config { resource, name: from.string()?, value: from.nullable_string()? }
            }
            FEATURE_LEVEL => Self::FeatureLevel { name: from.string()?, level: from.reader.i16()? },
            PRODUCER_IDS => Self::ProducerIds {
                broker: NodeId(from.reader.i32()?),
                broker_epoch: from.reader.i64()?,
                next_id: from.reader.i64()?,
            },
            _ => return Err(Error::Corrupt("a metadata record has an unknown type or version")),
        })
    }
}

fn registration(from: &mut Decoder) -> Result<BrokerRegistration> {
    let id = NodeId(from.reader.i32()?);
    let _migrating = from.reader.i8()?;
    let incarnation = from.uuid()?;
    let epoch = from.reader.i64()?;
    from.array(|endpoint| {
        let _name = endpoint.string()?;
        let _host = endpoint.string()?;
        let _port_and_protocol = endpoint.reader.take(4)?;
        endpoint.skip_tags()
    })?;
    from.array(|feature| {
        let _name = feature.string()?;
        let _versions = feature.reader.take(4)?;
        feature.skip_tags()
    })?;
    Ok(BrokerRegistration {
        id,
        epoch,
        incarnation,
        rack: from.nullable_string()?,
        fenced: from.reader.i8()? != 0,
        shutting_down: from.reader.i8()? != 0,
    })
}

fn partition(from: &mut Decoder) -> Result<Partition> {
    let mut state = Partition {
        replicas: from.nodes()?,
        isr: from.nodes()?,
        removing: from.nodes()?,
        adding: from.nodes()?,
        leader: NodeId::from_wire(from.reader.i32()?),
        leader_epoch: from.reader.i32()?,
        partition_epoch: from.reader.i32()?,
        ..Partition::default()
    };
    let _directories = from.array(Decoder::uuid)?;
    from.tags(|tag, field| {
        match tag {
            1 => state.elr = field.nodes()?,
            2 => state.last_known_elr = field.nodes()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(state)
}

fn change(from: &mut Decoder) -> Result<PartitionChange> {
    let mut change = PartitionChange::default();
    from.tags(|tag, field| {
        match tag {
            0 => change.isr = Some(field.nodes()?),
            1 => change.leader = Some(NodeId::from_wire(field.reader.i32()?)),
            2 => change.replicas = Some(field.nodes()?),
            3 => change.removing = Some(field.nodes()?),
            4 => change.adding = Some(field.nodes()?),
            6 => change.elr = Some(field.nodes()?),
            7 => change.last_known_elr = Some(field.nodes()?),
            _ => {}
        }
        Ok(())
    })?;
    Ok(change)
}
