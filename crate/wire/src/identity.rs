//! Telling apart clients that have the same `client.id`.
//!
//! Kafka's protocol does not say which connections belong to one client, so that is inferred. A request may name its
//! sender, by a producer id or a member id. And a client has one connection to a broker for each of its purposes, so a
//! second connection for the same purpose is another client's.

use logarium_node::metadata::Image;
use logarium_node::{NodeId, Request, TopicPartition};
use logarium_sim::world::{Pid, Remote, World};

use crate::tally;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Produce,
    Transaction,
    Fetch,
    Membership,
}

/// What one request tells of its sender.
pub(crate) enum Evidence<'a> {
    Produce { producer_id: Option<i64> },
    Transaction { producer_id: i64 },
    Fetch { partitions: Vec<TopicPartition> },
    Membership { group: &'a str, member_id: &'a str },
}

/// A connection that is open, and what it has been used for.
pub(crate) struct InUse {
    pub client: Pid,
    pub broker: NodeId,
    pub purpose: Purpose,
}

impl<'a> Evidence<'a> {
    pub fn in_request(image: &Image, request: &'a Request) -> Option<Self> {
        let member = |group: &'a str, member_id: &'a str| Self::Membership { group, member_id };
        Some(match request {
            Request::Produce(produce) => {
                let header = tally::batch_headers(produce).next().map(|(_, header)| header);
                Self::Produce { producer_id: header.map(|header| header.producer.id).filter(|id| *id >= 0) }
            }
            Request::AddPartitionsToTxn(add) => {
                Self::Transaction { producer_id: add.transactions.first()?.producer_id.0 }
            }
            Request::AddOffsetsToTxn(add) => Self::Transaction { producer_id: add.producer_id.0 },
            Request::TxnOffsetCommit(commit) => Self::Transaction { producer_id: commit.producer_id.0 },
            Request::EndTxn(end) => Self::Transaction { producer_id: end.producer_id.0 },
            Request::Fetch(fetch) => {
                Self::Fetch { partitions: tally::fetched(image, fetch).map(|(name, _)| name).collect() }
            }
            Request::JoinGroup(join) => member(&join.group_id, &join.member_id),
            Request::SyncGroup(sync) => member(&sync.group_id, &sync.member_id),
            Request::Heartbeat(heartbeat) => member(&heartbeat.group_id, &heartbeat.member_id),
            Request::ConsumerGroupHeartbeat(heartbeat) => member(&heartbeat.group_id, &heartbeat.member_id),
            Request::OffsetCommit(commit) if !commit.member_id.is_empty() => {
                member(&commit.group_id, &commit.member_id)
            }
            _ => return None,
        })
    }

    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Produce { .. } => Purpose::Produce,
            Self::Transaction { .. } => Purpose::Transaction,
            Self::Fetch { .. } => Purpose::Fetch,
            Self::Membership { .. } => Purpose::Membership,
        }
    }

    fn producer_id(&self) -> Option<i64> {
        match self {
            Self::Produce { producer_id } => *producer_id,
            Self::Transaction { producer_id } => Some(*producer_id),
            _ => None,
        }
    }

    fn points_to(&self, world: &World, remote: &Remote) -> bool {
        match self {
            Self::Fetch { partitions } => world
                .member_of(remote)
                .is_some_and(|(_, member)| partitions.iter().any(|name| member.assigned.contains(name))),
            Self::Membership { group, member_id } => remote
                .membership
                .as_ref()
                .is_some_and(|own| !member_id.is_empty() && own.group == *group && own.member_id == *member_id),
            _ => self.producer_id().is_some() && self.producer_id() == remote.producer_id,
        }
    }

    /// Whether a client that has this connection would not send the request on another to `broker`.
    fn is_ruled_out_by(&self, broker: NodeId, connection: &InUse, remote: &Remote) -> bool {
        let is_second = connection.purpose == self.purpose() && connection.broker == broker;
        let is_someone_else = match (self, connection.purpose) {
            (Self::Membership { group, .. }, Purpose::Membership) => {
                remote.membership.as_ref().is_some_and(|own| own.group != *group)
            }
            (Self::Produce { .. } | Self::Transaction { .. }, Purpose::Produce | Purpose::Transaction) => {
                self.producer_id() != remote.producer_id
            }
            _ => false,
        };
        is_second || is_someone_else
    }

    /// Which of the stand-ins that have its sender's id is its sender's. `None` if it needs a new one.
    pub fn sender(&self, world: &World, stand_ins: &[Pid], broker: NodeId, connections: &[InUse]) -> Option<Pid> {
        let candidates = stand_ins.iter().filter_map(|pid| {
            let remote = world.processes[*pid].remote()?;
            let mut own = connections.iter().filter(|connection| connection.client == *pid);
            let is_ruled_out = own.any(|connection| self.is_ruled_out_by(broker, connection, remote));
            let rank = match (self.points_to(world, remote), is_ruled_out) {
                (true, false) => 0,
                (true, true) => 1,
                (false, false) => 2,
                (false, true) => return None,
            };
            Some((rank, *pid))
        });
        candidates.min().map(|(_, pid)| pid)
    }
}
