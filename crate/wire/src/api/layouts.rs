//! The requests that are served, in the notation of [`logarium_log::layout`] and under Kafka's names for their fields.

pub const API_VERSIONS: &str = "clientSoftwareName:str@3+ clientSoftwareVersion:str@3+";

pub const PRODUCE: &str = "transactionalId:str acks:i16 timeoutMs:i32
    topicData:[{name:str partitionData:[{index:i32 records:bytes}]}]";
pub const FETCH: &str = "replicaId:i32@4-14 maxWaitMs:i32 minBytes:i32 maxBytes:i32 isolationLevel:i8
    sessionId:i32@7+ sessionEpoch:i32@7+
    topics:[{topic:str@4-12 topicId:uuid@13+ partitions:[{partition:i32 currentLeaderEpoch:i32@9+ fetchOffset:i64
        lastFetchedEpoch:i32@12+ logStartOffset:i64@5+ partitionMaxBytes:i32}]}]
    forgottenTopicsData:[{topic:str@7-12 topicId:uuid@13+ partitions:[i32]}]@7+ rackId:str@11+";
pub const LIST_OFFSETS: &str = "replicaId:i32 isolationLevel:i8@2+
    topics:[{name:str partitions:[{partitionIndex:i32 currentLeaderEpoch:i32@4+ timestamp:time}]}] timeoutMs:i32@10+";
pub const OFFSET_FOR_LEADER_EPOCH: &str = "replicaId:i32@3+
    topics:[{topic:str partitions:[{partition:i32 currentLeaderEpoch:i32 leaderEpoch:i32}]}]";
pub const DELETE_RECORDS: &str = "topics:[{name:str partitions:[{partitionIndex:i32 offset:i64}]}] timeoutMs:i32";
pub const INIT_PRODUCER_ID: &str =
    "transactionalId:str transactionTimeoutMs:i32 producerId:i64@3+ producerEpoch:i16@3+";
pub const ADD_PARTITIONS_TO_TXN: &str =
    "transactionalId:str producerId:i64 producerEpoch:i16 topics:[{name:str partitions:[i32]}]";
pub const ADD_OFFSETS_TO_TXN: &str = "transactionalId:str producerId:i64 producerEpoch:i16 groupId:str";
pub const TXN_OFFSET_COMMIT: &str = "transactionalId:str groupId:str producerId:i64 producerEpoch:i16
    generationId:i32@3+ memberId:str@3+ groupInstanceId:str@3+
    topics:[{name:str partitions:[{partitionIndex:i32 committedOffset:i64 committedLeaderEpoch:i32@2+
        committedMetadata:str}]}]";
pub const END_TXN: &str = "transactionalId:str producerId:i64 producerEpoch:i16 committed:bool";
pub const WRITE_TXN_MARKERS: &str = "markers:[{producerId:i64 producerEpoch:i16 transactionResult:bool
    topics:[{name:str partitionIndexes:[i32]}] coordinatorEpoch:i32}]";
pub const DESCRIBE_PRODUCERS: &str = "topics:[{name:str partitionIndexes:[i32]}]";
pub const DESCRIBE_TRANSACTIONS: &str = "transactionalIds:[str]";
pub const LIST_TRANSACTIONS: &str = "stateFilters:[str] producerIdFilters:[i64] durationFilter:i64@1+";

pub const METADATA: &str = "topics:[{topicId:uuid@10+ name:str}] allowAutoTopicCreation:bool@4+
    includeClusterAuthorizedOperations:bool@8-10 includeTopicAuthorizedOperations:bool@8+";
pub const DESCRIBE_CLUSTER: &str = "includeClusterAuthorizedOperations:bool endpointType:i8@1+";
pub const FIND_COORDINATOR: &str = "key:str keyType:i8@1+";

pub const JOIN_GROUP: &str = "groupId:str sessionTimeoutMs:i32 rebalanceTimeoutMs:i32@1+ memberId:str
    groupInstanceId:str@5+ protocolType:str protocols:[{name:str metadata:subscription}] reason:str@8+";
pub const SYNC_GROUP: &str = "groupId:str generationId:i32 memberId:str groupInstanceId:str@3+
    protocolType:str@5+ protocolName:str@5+ assignments:[{memberId:str assignment:assignment}]";
pub const HEARTBEAT: &str = "groupId:str generationId:i32 memberId:str groupInstanceId:str@3+";
pub const LEAVE_GROUP: &str =
    "groupId:str memberId:str@0-2 members:[{memberId:str groupInstanceId:str reason:str@5+}]@3+";
pub const CONSUMER_GROUP_HEARTBEAT: &str = "groupId:str memberId:str memberEpoch:i32 instanceId:str rackId:str
    rebalanceTimeoutMs:i32 subscribedTopicNames:[str] subscribedTopicRegex:str@1+ serverAssignor:str
    topicPartitions:[{topicId:uuid partitions:[i32]}]";
pub const OFFSET_COMMIT: &str = "groupId:str generationIdOrMemberEpoch:i32 memberId:str groupInstanceId:str@7+
    retentionTimeMs:i64@2-4
    topics:[{name:str partitions:[{partitionIndex:i32 committedOffset:i64 committedLeaderEpoch:i32@6+
        committedMetadata:str}]}]";
pub const OFFSET_FETCH: &str = "groupId:str topics:[{name:str partitionIndexes:[i32]}] requireStable:bool@7+";
pub const LIST_GROUPS: &str = "statesFilter:[str]@4+ typesFilter:[str]@5+";
pub const DESCRIBE_GROUPS: &str = "groups:[str] includeAuthorizedOperations:bool@3+";
pub const CONSUMER_GROUP_DESCRIBE: &str = "groupIds:[str] includeAuthorizedOperations:bool";
pub const DELETE_GROUPS: &str = "groupsNames:[str]";
pub const OFFSET_DELETE: &str = "groupId:str topics:[{name:str partitions:[{partitionIndex:i32}]}]";

pub const CREATE_TOPICS: &str = "topics:[{name:str numPartitions:i32 replicationFactor:i16
        assignments:[{partitionIndex:i32 brokerIds:[i32]}] configs:[{name:str value:str}]}]
    timeoutMs:i32 validateOnly:bool";
pub const DELETE_TOPICS: &str = "topicNames:[str] timeoutMs:i32";
pub const CREATE_PARTITIONS: &str =
    "topics:[{name:str count:i32 assignments:[{brokerIds:[i32]}]}] timeoutMs:i32 validateOnly:bool";
pub const ELECT_LEADERS: &str = "electionType:i8@1+ topicPartitions:[{topic:str partitions:[i32]}] timeoutMs:i32";
pub const ALTER_PARTITION_REASSIGNMENTS: &str =
    "timeoutMs:i32 topics:[{name:str partitions:[{partitionIndex:i32 replicas:[i32]}]}]";
pub const LIST_PARTITION_REASSIGNMENTS: &str = "timeoutMs:i32 topics:[{name:str partitionIndexes:[i32]}]";

pub const DESCRIBE_CONFIGS: &str = "resources:[{resourceType:i8 resourceName:str configurationKeys:[str]}]
    includeSynonyms:bool includeDocumentation:bool@3+";
pub const INCREMENTAL_ALTER_CONFIGS: &str = "resources:[{resourceType:i8 resourceName:str
    configs:[{name:str configOperation:i8 value:str}]}] validateOnly:bool";
pub const ALTER_CONFIGS: &str =
    "resources:[{resourceType:i8 resourceName:str configs:[{name:str value:str}]}] validateOnly:bool";

pub const DESCRIBE_LOG_DIRS: &str = "topics:[{topic:str partitions:[i32]}]";
pub const DESCRIBE_QUORUM: &str = "topics:[{topicName:str partitions:[{partitionIndex:i32}]}]";

pub const DESCRIBE_ACLS: &str = "resourceTypeFilter:i8 resourceNameFilter:str patternTypeFilter:i8
    principalFilter:str hostFilter:str operation:i8 permissionType:i8";
pub const CREATE_ACLS: &str = "creations:[{resourceType:i8 resourceName:str resourcePatternType:i8
    principal:str host:str operation:i8 permissionType:i8}]";
pub const DELETE_ACLS: &str = "filters:[{resourceTypeFilter:i8 resourceNameFilter:str patternTypeFilter:i8
    principalFilter:str hostFilter:str operation:i8 permissionType:i8}]";
