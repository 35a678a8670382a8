//! The layouts of the records that Kafka writes for itself.

/// A type's number, its name, its greatest known version, and its [`logarium_log::layout`].
pub(super) type Type = (i64, &'static str, i64, &'static str);

#[rustfmt::skip]
pub(super) const METADATA: &[Type] = &[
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
pub(super) const GROUPS: &[Type] = &[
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
    // Share groups (KIP-932)
    (10, "ShareGroupMemberMetadata", 0, "rack:str clientId:str clientHost:str topics:[str]"),
    (11, "ShareGroupMetadata", 0, "groupEpoch:i32 metadataHash:i64"),
    (12, "ShareGroupTargetAssignmentMetadata", 0, "groupEpoch:i32 stateTimestamp:time#0"),
    (13, "ShareGroupTargetAssignmentMember", 0, "assignedPartitions:[{topicId:uuid partitions:[i32]}]"),
    (14, "ShareGroupCurrentMemberAssignment", 0, "memberEpoch:i32 previousMemberEpoch:i32 state:i8 assignedPartitions:[{topicId:uuid partitions:[i32]}]"),
    (15, "ShareGroupStatePartitionMetadata", 0, "initializingTopics:[{topicId:uuid topic:str partitions:[i32]}] initializedTopics:[{topicId:uuid topic:str partitions:[i32]}] deletingTopics:[{topicId:uuid topic:str}]"),
    // Streams groups (KIP-1071)
    (17, "StreamsGroupMetadata", 0, "groupEpoch:i32 metadataHash:i64 validatedTopologyEpoch:i32#0 assignmentConfigs:[{name:str value:str}]#1"),
    (19, "StreamsGroupMemberMetadata", 0, "instanceId:str rack:str clientId:str clientHost:str rebalanceTimeout:i32 topologyEpoch:i32 processId:str userEndpoint:{host:str port:u16}? clientTags:[{name:str value:str}]"),
    (20, "StreamsGroupTargetAssignmentMetadata", 0, "groupEpoch:i32 stateTimestamp:time#0"),
    (21, "StreamsGroupTargetAssignmentMember", 0, "activeTasks:[{subtopologyId:str partitions:[i32]}] standbyTasks:[{subtopologyId:str partitions:[i32]}] warmupTasks:[{subtopologyId:str partitions:[i32]}]"),
    (22, "StreamsGroupCurrentMemberAssignment", 0, "memberEpoch:i32 previousMemberEpoch:i32 state:i8 activeTasks:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}] standbyTasks:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}] warmupTasks:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}] activeTasksToRevoke:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}] standbyTasksToRevoke:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}] warmupTasksToRevoke:[{subtopologyId:str partitions:[i32] assignmentEpochs:[i32]#0}]"),
    (23, "StreamsGroupTopology", 0, "topologyEpoch:i32 subtopologies:[{subtopologyId:str sourceTopics:[str] regex:[str] changelogTopics:[{topic:str numPartitions:i32 replicationFactor:i16 configs:[{name:str value:str}]}] repartitionSinkTopics:[str] repartitionSourceTopics:[{topic:str numPartitions:i32 replicationFactor:i16 configs:[{name:str value:str}]}] copartitionGroups:[{sourceTopics:[i16] regex:[i16] repartitionSourceTopics:[i16]}]}]"),
];

/// The key of a record in `__consumer_offsets`, after its type.
pub(super) fn group_key(number: i64) -> &'static str {
    match number {
        0 | 1 => "group:str topic:str partition:i32",
        5 | 7 | 8 | 10 | 13 | 14 | 19 | 21 | 22 => "group:str memberId:str",
        16 => "group:str regex:str",
        _ => "group:str",
    }
}

/// In `__share_group_state`, the share coordinator keeps which records a share group has had (KIP-932).
#[rustfmt::skip]
pub(super) const SHARE_STATE: &[Type] = &[
    (0, "ShareSnapshot", 0, "snapshotEpoch:i32 stateEpoch:i32 leaderEpoch:i32 startOffset:i64 createTimestamp:time stateTimestamp:time stateBatches:[{firstOffset:i64 lastOffset:i64 deliveryState:i8 deliveryCount:i16}] deliveryCompleteCount:i32#0"),
    (1, "ShareUpdate", 0, "snapshotEpoch:i32 leaderEpoch:i32 startOffset:i64 stateBatches:[{firstOffset:i64 lastOffset:i64 deliveryState:i8 deliveryCount:i16}] deliveryCompleteCount:i32#0"),
];

pub(super) const SHARE_STATE_KEY: &str = "group:str topicId:uuid partition:i32";

/// In `__transaction_state`, each record has the whole state of one transactional id (KIP-98).
#[rustfmt::skip]
pub(super) const TRANSACTIONS: &[Type] = &[
    (0, "TransactionLog", 1, "producerId:i64 producerEpoch:i16 transactionTimeout:i32 transactionState:i8 transactionPartitions:[{topic:str partitions:[i32]}] lastUpdateTimestamp:time startTimestamp:time previousProducerId:i64@1+#0 successorProducerId:i64@1+#1 transactionVersion:i16@1+#2 successorProducerEpoch:i16@1+#3"),
];

pub(super) const TRANSACTION_KEY: &str = "transactionalId:str";

#[rustfmt::skip]
pub(super) const CONTROL: &[Type] = &[
    (0, "ABORT", 0, "coordinatorEpoch:i32"),
    (1, "COMMIT", 0, "coordinatorEpoch:i32"),
    (2, "LeaderChange", 1, "leaderId:i32 voters:[{voterId:i32 directoryId:uuid@1+}] grantingVoters:[{voterId:i32 directoryId:uuid@1+}]"),
    (3, "SnapshotHeader", 0, "lastLogTimestamp:time"),
    (4, "SnapshotFooter", 0, ""),
    (5, "KRaftVersion", 0, "featureLevel:i16"),
    (6, "Voters", 0, "voters:[{voterId:i32 directoryId:uuid endPoints:[{name:str host:str port:u16}] features:{minVersion:i16 maxVersion:i16}}]"),
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::annotate::meanings;

    #[test]
    fn every_field_of_every_schema_has_a_meaning() {
        for (.., schema) in [METADATA, GROUPS, SHARE_STATE, TRANSACTIONS, CONTROL].concat() {
            logarium_log::layout::parse(schema);
            for name in schema.split([' ', '{']).filter_map(|word| Some(word.split_once(':')?.0)) {
                assert!(meanings::find(name).is_some(), "{name}");
            }
        }
    }
}
