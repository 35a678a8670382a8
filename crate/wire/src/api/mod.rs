//! Every API that is served. Each has an adapter, which brings a request of any version to the one that the brokers
//! speak, and the response back. What only tools ask, such as DescribeConfigs, is answered from the broker's state here.

mod configs;
mod describe_groups;
mod discovery;
mod groups;
mod records;
mod topics;

use std::ops::RangeInclusive;
use std::rc::Rc;

use bytes::Bytes;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};
use logarium_node::broker::Broker;
use logarium_node::message::text;
use logarium_node::{NodeId, Request, Response, each_api};
use logarium_sim::World;

use crate::frame::Header;

pub struct Api {
    pub key: ApiKey,
    pub versions: RangeInclusive<i16>,
    /// See [`crate::Shape`].
    pub outline: &'static str,
    pub(crate) adapt: fn(&mut Call, Bytes) -> Option<Next>,
}

macro_rules! apis {
    ($($key:ident $versions:expr, $adapter:path, $outline:literal;)*) => {
        pub const APIS: &[Api] = &[
            Api { key: ApiKey::ApiVersions, versions: 0..=4, outline: "s@3+ s@3+", adapt: |_, _| Some(discovery::api_versions()) },
            $(Api {
                key: ApiKey::$key,
                versions: $versions,
                outline: $outline,
                adapt: |call, mut body| Some($adapter(call, Decodable::decode(&mut body, call.header.version).ok()?)),
            },)*
        ];
    };
}

apis! {
    Produce 3..=12, records::produce, "s 2 4 [ s [ 4 b ] ]";
    Fetch 4..=17, records::fetch, "4@4-14 4 4 4 1 4@7+ 4@7+ [ s@4-12 16@13+ [ 4 4@9+ 8 4@12+ 8@5+ 4 ] ] [@7+ s@7-12 16@13+ { 4 } ] s@11+";
    ListOffsets 1..=6, records::list_offsets, "4 1@2+ [ s [ 4 4@4+ 8 ] ]";
    OffsetForLeaderEpoch 2..=4, records::offset_for_leader_epoch, "4@3+ [ s [ 4 4 4 ] ]";
    DeleteRecords 0..=2, records::delete_records, "[ s [ 4 8 ] ] 4";
    InitProducerId 0..=4, records::init_producer_id, "s 4 8@3+ 2@3+";
    Metadata 0..=12, discovery::metadata, "[ 16@10+ s ] 1@4+ 1@8-10 1@8+";
    DescribeCluster 0..=1, discovery::describe_cluster, "1 1@1+";
    FindCoordinator 0..=3, discovery::find_coordinator, "s 1@1+";
    JoinGroup 0..=9, groups::join, "s 4 4@1+ s s@5+ s [ s b ] s@8+";
    SyncGroup 0..=5, groups::sync, "s 4 s s@3+ s@5+ s@5+ [ s b ]";
    Heartbeat 0..=4, groups::heartbeat, "s 4 s s@3+";
    LeaveGroup 0..=5, groups::leave, "s s@0-2 [@3+ s s s@5+ ]";
    ConsumerGroupHeartbeat 0..=1, groups::consumer_heartbeat, "s s 4 s s 4 { s } s@1+ s [ 16 { 4 } ]";
    OffsetCommit 2..=9, groups::commit, "s 4 s s@7+ 8@2-4 [ s [ 4 8 4@6+ s ] ]";
    OffsetFetch 1..=7, groups::fetch_offsets, "s [ s { 4 } ] 1@7+";
    ListGroups 0..=5, describe_groups::list, "{@4+ s } {@5+ s }";
    DescribeGroups 0..=5, describe_groups::classic, "{ s } 1@3+";
    ConsumerGroupDescribe 0..=1, describe_groups::consumer, "{ s } 1";
    DeleteGroups 0..=2, groups::delete, "{ s }";
    CreateTopics 2..=7, topics::create, "[ s 4 2 [ 4 { 4 } ] [ s s ] ] 4 1";
    DeleteTopics 1..=5, topics::delete, "{ s } 4";
    CreatePartitions 0..=3, topics::grow, "[ s 4 [ { 4 } ] ] 4 1";
    ElectLeaders 0..=2, topics::elect, "1@1+ [ s { 4 } ] 4";
    AlterPartitionReassignments 0..=0, topics::reassign, "4 [ s [ 4 { 4 } ] ]";
    ListPartitionReassignments 0..=0, topics::list_reassignments, "4 [ s { 4 } ]";
    DescribeConfigs 1..=4, configs::describe, "[ 1 s { s } ] 1 1@3+";
    IncrementalAlterConfigs 0..=1, configs::alter, "[ 1 s [ s 1 s ] ] 1";
    AlterConfigs 0..=2, configs::replace, "[ 1 s [ s s ] ] 1";
}

/// Where clients find each broker.
#[derive(Default)]
pub(crate) struct Addresses {
    pub host: String,
    pub ports: Vec<u16>,
}

impl Addresses {
    fn of(&self, broker: BrokerId) -> (StrBytes, i32) {
        let port = usize::try_from(broker.0 - 1).ok().and_then(|index| self.ports.get(index));
        port.map_or((text(""), -1), |port| (text(&self.host), (*port).into()))
    }
}

/// One request of one client to one broker.
pub(crate) struct Call<'a> {
    pub world: &'a mut World,
    pub addresses: &'a Addresses,
    pub broker: NodeId,
    pub header: Header,
    /// Set when records are refused for want of room on the disks.
    pub is_full: &'a mut bool,
}

pub(crate) type Sequel = Box<dyn FnOnce(&mut Call, Response) -> Next>;

pub(crate) enum Next {
    /// Send the broker this, and go on when it has answered.
    Ask(Rc<Request>, Sequel),
    Reply(Vec<u8>),
    HangUp,
}

impl Call<'_> {
    fn reply(&self, response: &impl Encodable) -> Next {
        self.header.answer(response).map_or(Next::HangUp, Next::Reply)
    }
}

/// A request that the brokers take, and the type of its response.
trait Served: Into<Request> {
    type Answer: Encodable;
    fn answer(response: Response) -> Option<Self::Answer>;
}

macro_rules! served {
    ($($api:ident $request:ident $response:ident $version:literal,)*) => {
        $(impl Served for $request {
            type Answer = $response;
            fn answer(response: Response) -> Option<$response> {
                if let Response::$api(answer) = response { Some(answer) } else { None }
            }
        })*
    };
}
each_api!(served);

fn ask<Q: Served>(request: Q, then: impl FnOnce(&mut Call, Q::Answer) -> Next + 'static) -> Next {
    Next::Ask(
        Rc::new(request.into()),
        Box::new(|call, response| Q::answer(response).map_or(Next::HangUp, |answer| then(call, answer))),
    )
}

/// Passes a request on, and its response back once `adjust` has fitted it to the client.
fn relay<Q: Served>(request: Q, adjust: impl FnOnce(&mut Call, &mut Q::Answer) + 'static) -> Next {
    ask(request, |call, mut answer| {
        adjust(call, &mut answer);
        call.reply(&answer)
    })
}

fn pass<Q: Served>(request: Q) -> Next {
    relay(request, |_, _| {})
}

/// Goes on only once the broker has answered an empty request. So one that is dead, frozen or cut off answers nothing.
fn once_reached(then: impl FnOnce(&mut Call) -> Next + 'static) -> Next {
    ask(ListOffsetsRequest::default(), |call, _| then(call))
}

/// After a request that gets no response. Without this wait, they would pile up before a frozen broker.
pub(crate) fn once_delivered(_: &mut Call) -> Next {
    once_reached(|_| Next::Reply(Vec::new()))
}

/// Answers from what the broker knows.
fn look<A: Encodable>(answer: impl FnOnce(&Call, &Broker) -> A + 'static) -> Next {
    once_reached(|call| match call.world.node(call.broker).and_then(|process| process.broker()) {
        Some(broker) => call.reply(&answer(call, broker)),
        None => Next::HangUp,
    })
}

/// Each once. One name asked for many times over could otherwise fill the memory with answers.
fn distinct<T: Ord>(mut names: Vec<T>) -> Vec<T> {
    names.sort();
    names.dedup();
    names
}
