//! What machines say to each other: Kafka's requests and responses, passed as values.
//!
//! Simulated clients and nodes speak one version of each API, the one listed here. A real client may speak an older one.

use std::rc::Rc;

use kafka_protocol::messages::*;
use kafka_protocol::protocol::StrBytes;

pub use kafka_protocol::ResponseError as KafkaError;

/// Calls a macro with every API in use: its name, request type, response type and version.
#[cfg(feature = "real-clients")]
#[macro_export]
macro_rules! each_api {
    ($then:ident) => {
        $crate::simulated_apis! { $then,
            DescribeProducers DescribeProducersRequest DescribeProducersResponse 0,
            DescribeTransactions DescribeTransactionsRequest DescribeTransactionsResponse 0,
            ListTransactions ListTransactionsRequest ListTransactionsResponse 1,
            DescribeCluster DescribeClusterRequest DescribeClusterResponse 1,
            OffsetForLeaderEpoch OffsetForLeaderEpochRequest OffsetForLeaderEpochResponse 4,
            ListGroups ListGroupsRequest ListGroupsResponse 5,
            DescribeGroups DescribeGroupsRequest DescribeGroupsResponse 5,
            ConsumerGroupDescribe ConsumerGroupDescribeRequest ConsumerGroupDescribeResponse 1,
            DescribeConfigs DescribeConfigsRequest DescribeConfigsResponse 4,
            AlterConfigs AlterConfigsRequest AlterConfigsResponse 2,
            ListPartitionReassignments ListPartitionReassignmentsRequest ListPartitionReassignmentsResponse 0,
            OffsetDelete OffsetDeleteRequest OffsetDeleteResponse 0,
            DescribeLogDirs DescribeLogDirsRequest DescribeLogDirsResponse 4,
            DescribeQuorum DescribeQuorumRequest DescribeQuorumResponse 2,
            DescribeAcls DescribeAclsRequest DescribeAclsResponse 3,
            CreateAcls CreateAclsRequest CreateAclsResponse 3,
            DeleteAcls DeleteAclsRequest DeleteAclsResponse 3,
        }
    };
}

/// No real client can reach the page's engine, so that is built without the APIs that only they use.
#[cfg(not(feature = "real-clients"))]
#[macro_export]
macro_rules! each_api {
    ($then:ident) => {
        $crate::simulated_apis! { $then, }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! simulated_apis {
    ($then:ident, $($others:tt)*) => {
        $then! {
            Produce ProduceRequest ProduceResponse 12,
            Fetch FetchRequest FetchResponse 18,
            ListOffsets ListOffsetsRequest ListOffsetsResponse 9,
            Metadata MetadataRequest MetadataResponse 12,
            OffsetCommit OffsetCommitRequest OffsetCommitResponse 9,
            OffsetFetch OffsetFetchRequest OffsetFetchResponse 7,
            FindCoordinator FindCoordinatorRequest FindCoordinatorResponse 3,
            JoinGroup JoinGroupRequest JoinGroupResponse 9,
            Heartbeat HeartbeatRequest HeartbeatResponse 4,
            LeaveGroup LeaveGroupRequest LeaveGroupResponse 5,
            SyncGroup SyncGroupRequest SyncGroupResponse 5,
            ConsumerGroupHeartbeat ConsumerGroupHeartbeatRequest ConsumerGroupHeartbeatResponse 1,
            DeleteGroups DeleteGroupsRequest DeleteGroupsResponse 2,
            CreateTopics CreateTopicsRequest CreateTopicsResponse 7,
            DeleteTopics DeleteTopicsRequest DeleteTopicsResponse 5,
            DeleteRecords DeleteRecordsRequest DeleteRecordsResponse 2,
            InitProducerId InitProducerIdRequest InitProducerIdResponse 4,
            AddPartitionsToTxn AddPartitionsToTxnRequest AddPartitionsToTxnResponse 5,
            AddOffsetsToTxn AddOffsetsToTxnRequest AddOffsetsToTxnResponse 4,
            TxnOffsetCommit TxnOffsetCommitRequest TxnOffsetCommitResponse 5,
            EndTxn EndTxnRequest EndTxnResponse 5,
            WriteTxnMarkers WriteTxnMarkersRequest WriteTxnMarkersResponse 1,
            CreatePartitions CreatePartitionsRequest CreatePartitionsResponse 3,
            ElectLeaders ElectLeadersRequest ElectLeadersResponse 2,
            IncrementalAlterConfigs IncrementalAlterConfigsRequest IncrementalAlterConfigsResponse 1,
            AlterPartitionReassignments AlterPartitionReassignmentsRequest AlterPartitionReassignmentsResponse 1,
            ApiVersions ApiVersionsRequest ApiVersionsResponse 4,
            Vote VoteRequest VoteResponse 2,
            BeginQuorumEpoch BeginQuorumEpochRequest BeginQuorumEpochResponse 0,
            EndQuorumEpoch EndQuorumEpochRequest EndQuorumEpochResponse 0,
            AlterPartition AlterPartitionRequest AlterPartitionResponse 3,
            FetchSnapshot FetchSnapshotRequest FetchSnapshotResponse 0,
            BrokerRegistration BrokerRegistrationRequest BrokerRegistrationResponse 4,
            BrokerHeartbeat BrokerHeartbeatRequest BrokerHeartbeatResponse 1,
            AllocateProducerIds AllocateProducerIdsRequest AllocateProducerIdsResponse 0,
            $($others)*
        }
    };
}

macro_rules! messages {
    ($($api:ident $request:ident $response:ident $version:literal,)*) => {
        /// It is shared, never copied or compared. The code for those two would weigh on every figure.
        pub enum Request {
            $($api($request),)*
        }

        #[derive(Clone)]
        pub enum Response {
            $($api($response),)*
        }

        impl Request {
            pub fn api(&self) -> &'static str {
                match self { $(Self::$api(_) => stringify!($api),)* }
            }

            /// The one that simulated clients and nodes speak.
            pub fn version(&self) -> i16 {
                match self { $(Self::$api(_) => $version,)* }
            }
        }

        $(
            impl From<$request> for Request {
                fn from(request: $request) -> Self {
                    Self::$api(request)
                }
            }

            impl From<$response> for Response {
                fn from(response: $response) -> Self {
                    Self::$api(response)
                }
            }
        )*
    };
}

each_api!(messages);

/// A request on its way, with what its header says. A simulated client's and a real one's travel alike.
#[derive(Clone)]
pub struct Envelope {
    pub request: Rc<Request>,
    pub version: i16,
    /// Whole, as the client gave it.
    pub client_id: Rc<str>,
    /// The size of the frame that it came in. A simulated request is never encoded, so it has none.
    pub frame_bytes: Option<usize>,
}

impl Envelope {
    pub fn simulated(client_id: Rc<str>, request: Rc<Request>) -> Self {
        Self { version: request.version(), request, client_id, frame_bytes: None }
    }
}

/// The timestamps that have a special meaning in ListOffsets.
pub const LATEST: i64 = -1;
pub const EARLIEST: i64 = -2;
pub const MAX_TIMESTAMP: i64 = -3;
pub const EARLIEST_LOCAL: i64 = -4;
pub const LATEST_TIERED: i64 = -5;

/// The `isolation_level` of a Fetch or a ListOffsets that sees nothing beyond the last stable offset.
pub const READ_COMMITTED: i8 = 1;

/// The two `key_type`s of FindCoordinator.
pub const GROUP_KEY: i8 = 0;
pub const TRANSACTION_KEY: i8 = 1;

impl Request {
    /// How many bytes of record batches it carries.
    pub fn record_bytes(&self) -> usize {
        let Self::Produce(produce) = self else { return 0 };
        let partitions = produce.topic_data.iter().flat_map(|topic| &topic.partition_data);
        partitions.filter_map(|data| Some(data.records.as_ref()?.len())).sum()
    }

    /// It is sent again and again while nothing happens.
    pub fn is_periodic(&self) -> bool {
        matches!(self, Self::Fetch(_) | Self::Heartbeat(_) | Self::ConsumerGroupHeartbeat(_) | Self::BrokerHeartbeat(_))
    }

    /// With `acks=0` a broker sends nothing back.
    pub fn expects_response(&self) -> bool {
        !matches!(self, Self::Produce(produce) if produce.acks == 0)
    }
}

impl Response {
    /// How many bytes of record batches it carries.
    pub fn record_bytes(&self) -> usize {
        let Self::Fetch(fetch) = self else { return 0 };
        let partitions = fetch.responses.iter().flat_map(|topic| &topic.partitions);
        partitions.filter_map(|data| Some(data.records.as_ref()?.len())).sum()
    }
}

/// A string field of a message.
pub fn text<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.into()).into()
}

/// The error code for an outcome.
pub fn code<T>(outcome: &Result<T, KafkaError>) -> i16 {
    outcome.as_ref().err().map_or(0, KafkaError::code)
}

/// The outcome that an error code stands for.
pub fn check(code: i16) -> Result<(), KafkaError> {
    KafkaError::try_from_code(code).map_or(Ok(()), Err)
}

/// Java's `NoOffsetForPartitionException`. The consumer raises it by itself, so Kafka has no code for it.
pub const NO_OFFSET_FOR_PARTITION: KafkaError = KafkaError::Unknown(-100);

/// Java's `TransactionAbortedException`, for records that were still unsent when their transaction was aborted.
pub const TRANSACTION_ABORTED: KafkaError = KafkaError::Unknown(-101);

/// Whether Java's clients try again after it. Kafka 4 counts one more error as retriable than the codec does.
pub fn is_retriable(error: KafkaError) -> bool {
    error.is_retriable() || error == KafkaError::ConcurrentTransactions
}

/// As Kafka's documentation and logs spell it: `NOT_LEADER_OR_FOLLOWER`.
pub fn error_name(error: KafkaError) -> String {
    if error == NO_OFFSET_FOR_PARTITION {
        return "NO_OFFSET_FOR_PARTITION".into();
    }
    if error == TRANSACTION_ABORTED {
        return "TRANSACTION_ABORTED".into();
    }
    let mut name = String::new();
    for letter in error.to_string().chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    name
}

/// The same for a code, where 0 is `NONE`.
pub fn code_name(code: i16) -> String {
    check(code).err().map_or("NONE".into(), error_name)
}

pub(crate) fn log_error(error: logarium_log::Error) -> KafkaError {
    use logarium_log::Error;
    match error {
        Error::DiskFull => KafkaError::KafkaStorageError,
        Error::Corrupt(_) => KafkaError::CorruptMessage,
        Error::InvalidRecord(_) => KafkaError::InvalidRecord,
        Error::MessageTooLarge => KafkaError::MessageTooLarge,
        Error::RecordListTooLarge => KafkaError::RecordListTooLarge,
        Error::InvalidTimestamp => KafkaError::InvalidTimestamp,
        Error::OffsetOutOfRange => KafkaError::OffsetOutOfRange,
        Error::OutOfOrderSequence => KafkaError::OutOfOrderSequenceNumber,
        Error::InvalidProducerEpoch => KafkaError::InvalidProducerEpoch,
        Error::InvalidTransactionState => KafkaError::InvalidTxnState,
        Error::CoordinatorFenced => KafkaError::TransactionCoordinatorFenced,
    }
}

/// Messages nest partitions under their topic. This groups neighbours that share one.
pub(crate) fn by_topic<K: PartialEq, P>(
    partitions: impl IntoIterator<Item = (K, P)>,
) -> impl Iterator<Item = (K, Vec<P>)> {
    let mut topics: Vec<(K, Vec<P>)> = Vec::new();
    for (topic, partition) in partitions {
        match topics.last_mut() {
            Some((last, group)) if *last == topic => group.push(partition),
            _ => topics.push((topic, vec![partition])),
        }
    }
    topics.into_iter()
}

/// The keys that more than one of the items has. Kafka refuses those parts of a request.
pub fn repeated<'a, T, K: Ord>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<K> {
    // No command names a thing twice, so the page's engine is built without the search.
    if !crate::SERVES_REAL_CLIENTS {
        return Vec::new();
    }
    let mut counts = std::collections::BTreeMap::new();
    for item in items {
        *counts.entry(key(item)).or_insert(0) += 1;
    }
    counts.into_iter().filter(|(_, count)| *count > 1).map(|(key, _)| key).collect()
}
