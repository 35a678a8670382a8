//! The records that Kafka writes for itself: groups and offsets, metadata, and control records.

use logarium_log::codec::Reader;
use logarium_log::{Error, Record, Result};

use super::schema::{Format, read_struct};
use super::walk::{Walk, shown};
use super::{Field, meanings};

/// Larger keys and values are shown raw.
const MAX_DECODED_BYTES: usize = 256 << 10;

/// What a file's records are taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Plain,
    ConsumerOffsets,
    ClusterMetadata,
    Control,
    /// The file came without its folder. A record is decoded only if it fits a known type to the last byte.
    Unknown,
}

/// A type's number, its name, its greatest known version, and its [`logarium_log::layout`].
type Type = (i64, &'static str, i64, &'static str);

#[rustfmt::skip]
const METADATA: &[Type] = &[
    (0, "RegisterBrokerRecord", 4, "brokerId:i32 isMigratingZkBroker:bool@2+ incarnationId:uuid brokerEpoch:i64 endPoints:[{name:str host:str port:u16 securityProtocol:i16}] features:[{name:str minVersion:i16 maxVersion:i16}] rack:str fenced:bool inControlledShutdown:bool@1+ logDirs:[uuid]@3+#0 cordonedLogDirs:[uuid]@4+#1"),
    (1, "UnregisterBrokerRecord", 0, "brokerId:i32 brokerEpoch:i64"),
    (2, "TopicRecord", 0, "name:str topicId:uuid"),
    (3, "PartitionRecord", 2, "partition:i32 topicId:uuid replicas:[i32] isr:[i32] removingReplicas:[i32] addingReplicas:[i32] leader:i32 leaderEpoch:i32 partitionEpoch:i32 directories:[uuid]@1+ leaderRecoveryState:i8#0 eligibleLeaderReplicas:[i32]@2+#1 lastKnownElr:[i32]@2+#2"),
    (4, "ConfigRecord", 0, "resourceType:i8 resourceName:str name:str value:str"),
    (5, "PartitionChangeRecord", 2, "partition:i32 topicId:uuid isr:[i32]#0 leader:i32#1 replicas:[i32]#2 removingReplicas:[i32]#3 addingReplicas:[i32]#4 leaderRecoveryState:i8#5 eligibleLeaderReplicas:[i32]@2+#6 lastKnownElr:[i32]@2+#7 directories:[uuid]@1+#8"),
    (7, "FenceBrokerRecord", 0, "brokerId:i32 brokerEpoch:i64"),
    (8, "UnfenceBrokerRecord", 0, "brokerId:i32 brokerEpoch:i64"),
    (9, "RemoveTopicRecord", 0, "topicId:uuid"),
    (10, "DelegationTokenRecord", 0, "principal:str requester:str renewers:[str] issueTimestamp:time maxTimestamp:time expireTimestamp:time tokenId:str"),
    (11, "UserScramCredentialRecord", 0, "name:str mechanism:i8 salt:bytes storedKey:bytes serverKey:bytes iterations:i32"),
    (12, "FeatureLevelRecord", 0, "name:str featureLevel:i16"),
    (14, "ClientQuotaRecord", 0, "entity:[{entityType:str name:str}] quota:str value:f64 remove:bool"),
    (15, "ProducerIdsRecord", 0, "brokerId:i32 brokerEpoch:i64 nextProducerId:i64"),
    (17, "BrokerRegistrationChangeRecord", 3, "brokerId:i32 brokerEpoch:i64 fenced:i8#0 inControlledShutdown:i8@1+#1 logDirs:[uuid]@2+#2 cordonedLogDirs:[uuid]@3+#3"),
    (18, "AccessControlEntryRecord", 0, "id:uuid resourceType:i8 resourceName:str patternType:i8 principal:str host:str operation:i8 permissionType:i8"),
    (19, "RemoveAccessControlEntryRecord", 0, "id:uuid"),
    (20, "NoOpRecord", 0, ""),
    (21, "ZkMigrationStateRecord", 0, "zkMigrationState:i8"),
    (22, "RemoveUserScramCredentialRecord", 0, "name:str mechanism:i8"),
    (23, "BeginTransactionRecord", 0, "name:str#0"),
    (24, "EndTransactionRecord", 0, ""),
    (25, "AbortTransactionRecord", 0, "reason:str#0"),
    (26, "RemoveDelegationTokenRecord", 0, "tokenId:str"),
    (27, "RegisterControllerRecord", 0, "controllerId:i32 incarnationId:uuid zkMigrationReady:bool endPoints:[{name:str host:str port:u16 securityProtocol:i16}] features:[{name:str minVersion:i16 maxVersion:i16}]"),
    (28, "ClearElrRecord", 0, "topic:str"),
];

const OFFSET_COMMIT: &str =
    "offset:i64 leaderEpoch:i32@3+ metadata:str commitTimestamp:time expireTimestamp:time@1 topicId:uuid@4+#0";

#[rustfmt::skip]
const GROUPS: &[Type] = &[
    (0, "OffsetCommit", 4, OFFSET_COMMIT),
    (1, "OffsetCommit", 4, OFFSET_COMMIT),
    (2, "GroupMetadata", 4, "protocolType:str generation:i32 protocol:str leader:str stateTimestamp:time@2+ members:[{memberId:str instanceId:str@3+ clientId:str clientHost:str rebalanceTimeout:i32@1+ sessionTimeout:i32 subscription:subscription assignment:assignment}]"),
    (3, "ConsumerGroupMetadata", 0, "groupEpoch:i32 metadataHash:i64#0"),
    (4, "ConsumerGroupPartitionMetadata", 0, "topics:[{topicId:uuid topic:str numPartitions:i32 partitions:[{partition:i32 rack:[str]}]}]"),
    (5, "ConsumerGroupMemberMetadata", 0, "instanceId:str rack:str clientId:str clientHost:str topics:[str] regex:str rebalanceTimeout:i32 serverAssignor:str"),
    (6, "ConsumerGroupTargetAssignmentMetadata", 0, "groupEpoch:i32 stateTimestamp:time#0"),
    (7, "ConsumerGroupTargetAssignmentMember", 0, "assignedPartitions:[{topicId:uuid partitions:[i32]}]"),
    (8, "ConsumerGroupCurrentMemberAssignment", 0, "memberEpoch:i32 previousMemberEpoch:i32 state:i8 assignedPartitions:[{topicId:uuid partitions:[i32] assignmentEpochs:[i32]#0}] pendingRevocation:[{topicId:uuid partitions:[i32] assignmentEpochs:[i32]#0}]"),
    (16, "ConsumerGroupRegularExpression", 0, "topics:[str] metadataVersion:i64 stateTimestamp:time"),
];

#[rustfmt::skip]
const CONTROL: &[Type] = &[
    (0, "ABORT", 0, "coordinatorEpoch:i32"),
    (1, "COMMIT", 0, "coordinatorEpoch:i32"),
    (2, "LeaderChange", 1, "leaderId:i32 voters:[{voterId:i32 directoryId:uuid@1+}] grantingVoters:[{voterId:i32 directoryId:uuid@1+}]"),
    (3, "SnapshotHeader", 0, "lastLogTimestamp:time"),
    (4, "SnapshotFooter", 0, ""),
    (5, "KRaftVersion", 0, "featureLevel:i16"),
    (6, "Voters", 0, "voters:[{voterId:i32 directoryId:uuid endPoints:[{name:str host:str port:u16}] features:{minVersion:i16 maxVersion:i16}}]"),
];

const UNKNOWN: Error = Error::InvalidRecord("its type or version is unknown");

fn find(types: &[Type], number: i64) -> Result<Type> {
    types.iter().find(|(known, ..)| *known == number).copied().ok_or(UNKNOWN)
}

/// Reads the key or the value of an internal record, and returns it in one line.
fn read(walk: &mut Walk, record: &Record, topic: Topic, is_value: bool) -> Result<String> {
    const TYPE: &str = "Which kind of record this is.";
    let (mut key, version_meaning) = (Reader::new(record.key.unwrap_or_default()), meanings::of("version"));
    let named = |walk: &mut Walk, (_, name, ..): Type| {
        walk.last().value += &format!(" ({name})");
        name
    };
    let body =
        |walk: &mut Walk, (.., greatest, schema): Type, version, flexible| match (0..=greatest).contains(&version) {
            true => read_struct(walk, schema, Format { version, flexible }),
            false => Err(UNKNOWN),
        };
    match (topic, is_value) {
        (Topic::ClusterMetadata, true) => {
            let frame = walk.unsigned_varint("frameVersion", "The format of these three numbers.")?;
            let kind = find(if frame == 1 { METADATA } else { &[] }, walk.unsigned_varint("type", TYPE)? as i64)?;
            let (name, version) = (named(walk, kind), walk.unsigned_varint("version", version_meaning)? as i64);
            Ok(format!("{name} {}", body(walk, kind, version, true)?))
        }
        (Topic::ConsumerOffsets, false) => {
            let kind = find(GROUPS, walk.number("type", 2, TYPE)?)?;
            let schema = match kind.0 {
                0 | 1 => "group:str topic:str partition:i32",
                5 | 7 | 8 => "group:str memberId:str",
                16 => "group:str regex:str",
                _ => "group:str",
            };
            Ok(format!("{} {}", named(walk, kind), read_struct(walk, schema, Format { version: 0, flexible: false })?))
        }
        (Topic::ConsumerOffsets, true) => {
            let (kind, version) = (find(GROUPS, key.i16()?.into())?, walk.number("version", 2, version_meaning)?);
            body(walk, kind, version, kind.0 > 2 || version >= 4)
        }
        (Topic::Control, false) => {
            walk.number("version", 2, version_meaning)?;
            find(CONTROL, walk.number("type", 2, TYPE)?).map(|kind| named(walk, kind).into())
        }
        (Topic::Control, true) => {
            let (kind, version) = (find(CONTROL, key.i32()?.into())?, walk.number("version", 2, version_meaning)?);
            body(walk, kind, version, kind.0 > 1)
        }
        _ => Err(UNKNOWN),
    }
}

/// The line and the fields of a key or value whose first byte is at `origin`.
fn decode(record: &Record, topic: Topic, is_value: bool, origin: u64) -> Result<(String, Vec<Field>)> {
    let Some(bytes) = (if is_value { record.value } else { record.key }) else { return Ok(Default::default()) };
    if bytes.len() > MAX_DECODED_BYTES {
        return Err(Error::InvalidRecord("it is too large to decode"));
    }
    let mut walk = Walk::new(bytes, origin);
    let line = read(&mut walk, record, topic, is_value)?;
    if walk.reader.remaining() > 0 { Err(UNKNOWN) } else { Ok((line.trim_end().into(), walk.fields)) }
}

/// `None` for a record that is not one of Kafka's own.
fn settle(record: &Record, topic: Topic) -> Option<Topic> {
    let guess = match (topic, record.key, record.value) {
        (Topic::Unknown, Some([0, ..]), _) => Topic::ConsumerOffsets,
        (Topic::Unknown, None, Some([1, ..])) => Topic::ClusterMetadata,
        (Topic::Plain | Topic::Unknown, ..) => return None,
        _ => return Some(topic),
    };
    [false, true].into_iter().all(|is_value| decode(record, guess, is_value, 0).is_ok()).then_some(guess)
}

/// One of Kafka's own records in a line.
pub fn describe(record: &Record, topic: Topic) -> Option<String> {
    let topic = settle(record, topic)?;
    let parts =
        [(false, "key", record.key), (true, "value", record.value)].map(|(is_value, part, bytes)| {
            match decode(record, topic, is_value, 0) {
                Ok(_) if is_value && bytes.is_none() => "(a tombstone)".into(),
                Ok((line, _)) => line,
                Err(why) => format!("unknown {part} {} ({why})", shown(bytes)),
            }
        });
    Some(parts.join(" ").trim().into())
}

/// Opens the field of such a record's key or value to the fields inside it.
pub(super) fn explain(field: &mut Field, record: &Record, topic: Topic, is_value: bool) {
    let Some(topic) = settle(record, topic) else { return };
    field.meaning = if is_value { "What Kafka has recorded." } else { "What the record is about." };
    match decode(record, topic, is_value, field.range.start) {
        Ok(decoded) => (field.value, field.children) = decoded,
        Err(why) => field.value = format!("{}, shown raw as unknown: {why}", field.value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_every_schema_has_a_meaning() {
        for (.., schema) in [METADATA, GROUPS, CONTROL].concat() {
            logarium_log::layout::parse(schema);
            for name in schema.split([' ', '{']).filter_map(|word| Some(word.split_once(':')?.0)) {
                assert!(meanings::find(name).is_some(), "{name}");
            }
        }
    }
}
