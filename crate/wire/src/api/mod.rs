//! Every API that is served. Each has an adapter, which brings a request of any version to the form that the brokers
//! take, and the response back. An adapter knows the sockets' addresses, and nothing of the cluster.

mod authorized;
mod discovery;
mod distinct;
mod groups;
mod layouts;
mod records;
mod transactions;

use std::ops::RangeInclusive;
use std::rc::Rc;

use bytes::Bytes;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};
use logarium_node::message::text;
use logarium_node::{Request, Response, each_api};

use crate::frame::Header;

pub struct Api {
    pub key: ApiKey,
    pub versions: RangeInclusive<i16>,
    /// That of its request.
    pub layout: &'static str,
    pub(crate) adapt: fn(&mut Call, Bytes) -> Option<Next>,
}

macro_rules! apis {
    ($($key:ident $versions:expr, $layout:ident, $adapter:path;)*) => {
        pub const APIS: &[Api] = &[
            Api { key: ApiKey::ApiVersions, versions: 0..=4, layout: layouts::API_VERSIONS, adapt: |_, _| Some(discovery::api_versions()) },
            $(Api {
                key: ApiKey::$key,
                versions: $versions,
                layout: layouts::$layout,
                adapt: |call, mut body| Some($adapter(call, Decodable::decode(&mut body, call.header.version).ok()?)),
            },)*
        ];
    };
}

apis! {
    Produce 3..=12, PRODUCE, unchanged::<ProduceRequest>;
    Fetch 4..=17, FETCH, records::fetch;
    ListOffsets 1..=10, LIST_OFFSETS, unchanged::<ListOffsetsRequest>;
    OffsetForLeaderEpoch 2..=4, OFFSET_FOR_LEADER_EPOCH, unchanged::<OffsetForLeaderEpochRequest>;
    DeleteRecords 0..=2, DELETE_RECORDS, unchanged::<DeleteRecordsRequest>;
    InitProducerId 0..=5, INIT_PRODUCER_ID, transactions::init_producer_id;
    AddPartitionsToTxn 0..=3, ADD_PARTITIONS_TO_TXN, transactions::add_partitions;
    AddOffsetsToTxn 0..=4, ADD_OFFSETS_TO_TXN, transactions::add_offsets;
    TxnOffsetCommit 0..=5, TXN_OFFSET_COMMIT, unchanged::<TxnOffsetCommitRequest>;
    EndTxn 0..=5, END_TXN, transactions::end;
    WriteTxnMarkers 1..=1, WRITE_TXN_MARKERS, unchanged::<WriteTxnMarkersRequest>;
    DescribeProducers 0..=0, DESCRIBE_PRODUCERS, transactions::describe_producers;
    DescribeTransactions 0..=0, DESCRIBE_TRANSACTIONS, transactions::describe;
    ListTransactions 0..=1, LIST_TRANSACTIONS, unchanged::<ListTransactionsRequest>;
    Metadata 0..=12, METADATA, discovery::metadata;
    DescribeCluster 0..=1, DESCRIBE_CLUSTER, discovery::describe_cluster;
    FindCoordinator 0..=3, FIND_COORDINATOR, discovery::find_coordinator;
    JoinGroup 0..=9, JOIN_GROUP, groups::join;
    SyncGroup 0..=5, SYNC_GROUP, unchanged::<SyncGroupRequest>;
    Heartbeat 0..=4, HEARTBEAT, groups::heartbeat;
    LeaveGroup 0..=5, LEAVE_GROUP, groups::leave;
    ConsumerGroupHeartbeat 0..=1, CONSUMER_GROUP_HEARTBEAT, unchanged::<ConsumerGroupHeartbeatRequest>;
    OffsetCommit 2..=9, OFFSET_COMMIT, unchanged::<OffsetCommitRequest>;
    OffsetFetch 1..=7, OFFSET_FETCH, groups::fetch_offsets;
    ListGroups 0..=5, LIST_GROUPS, unchanged::<ListGroupsRequest>;
    DescribeGroups 0..=5, DESCRIBE_GROUPS, distinct::describe_groups;
    ConsumerGroupDescribe 0..=1, CONSUMER_GROUP_DESCRIBE, distinct::describe_consumer_groups;
    DeleteGroups 0..=2, DELETE_GROUPS, distinct::delete_groups;
    OffsetDelete 0..=0, OFFSET_DELETE, unchanged::<OffsetDeleteRequest>;
    CreateTopics 2..=7, CREATE_TOPICS, distinct::create_topics;
    DeleteTopics 1..=5, DELETE_TOPICS, distinct::delete_topics;
    CreatePartitions 0..=3, CREATE_PARTITIONS, distinct::create_partitions;
    ElectLeaders 0..=2, ELECT_LEADERS, unchanged::<ElectLeadersRequest>;
    AlterPartitionReassignments 0..=0, ALTER_PARTITION_REASSIGNMENTS, unchanged::<AlterPartitionReassignmentsRequest>;
    ListPartitionReassignments 0..=0, LIST_PARTITION_REASSIGNMENTS, unchanged::<ListPartitionReassignmentsRequest>;
    DescribeConfigs 1..=4, DESCRIBE_CONFIGS, distinct::describe_configs;
    IncrementalAlterConfigs 0..=1, INCREMENTAL_ALTER_CONFIGS, unchanged::<IncrementalAlterConfigsRequest>;
    AlterConfigs 0..=2, ALTER_CONFIGS, unchanged::<AlterConfigsRequest>;
    DescribeLogDirs 1..=4, DESCRIBE_LOG_DIRS, unchanged::<DescribeLogDirsRequest>;
    DescribeQuorum 0..=2, DESCRIBE_QUORUM, discovery::describe_quorum;
    DescribeAcls 1..=3, DESCRIBE_ACLS, unchanged::<DescribeAclsRequest>;
    CreateAcls 1..=3, CREATE_ACLS, unchanged::<CreateAclsRequest>;
    DeleteAcls 1..=3, DELETE_ACLS, unchanged::<DeleteAclsRequest>;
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
    pub addresses: &'a Addresses,
    pub header: Header,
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

/// For an API whose versions all mean the same.
fn unchanged<Q: Served>(_: &mut Call, request: Q) -> Next {
    pass(request)
}
