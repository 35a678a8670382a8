// Generated from the Rust types by crate/session/src/typescript.rs. Do not edit.

export type Progress = { outcomes: Array<Outcome>, failure: Failure | null, done: boolean, 
/**
 * The slice went to another branch, as `rewind` does. No event in it is news.
 */
isRewind: boolean, };

export type Outcome = { line: number, command: string, 
/**
 * The result in words.
 */
text: string, } & ({ "kind": "done" } | { "kind": "answer" } & Answer | { "kind": "fields", fields: Record<string, Value>, } | { "kind": "expectation", holds: boolean, } | { "kind": "reasons", reasons: Array<Reason>, } | { "kind": "view", panel: string, 
/**
 * The only one whose logs are drawn.
 */
topic: string | null, node: string | null, path: string | null, offset: number | null, } | { "kind": "tool", 
/**
 * Kafka's name for the error, if there was one.
 */
error: string | null, 
/**
 * The commands of this language that carried it out.
 */
ran: string, 
/**
 * It is a console producer that was given no lines.
 */
awaitsInput: boolean, } | { "kind": "caption" } | { "kind": "pause" } | { "kind": "button", label: string, runs: string, } | { "kind": "play", from: number, to: number, acts: number, overMs: number | null, } | { "kind": "highlight", target: HighlightTarget | null, } | { "kind": "layers", layers: Array<string> | null, } | { "kind": "control" } & Control | { "kind": "compare", name: string | null, } | { "kind": "question", answers: Array<string>, correct: string | null, } | { "kind": "goal", label: string, check: string, holds: boolean, } | { "kind": "hint", runs: string | null, sets: [string, string] | null, });

export type Detail = { "kind": "done" } | { "kind": "answer" } & Answer | { "kind": "fields", fields: Record<string, Value>, } | { "kind": "expectation", holds: boolean, } | { "kind": "reasons", reasons: Array<Reason>, } | { "kind": "view", panel: string, 
/**
 * The only one whose logs are drawn.
 */
topic: string | null, node: string | null, path: string | null, offset: number | null, } | { "kind": "tool", 
/**
 * Kafka's name for the error, if there was one.
 */
error: string | null, 
/**
 * The commands of this language that carried it out.
 */
ran: string, 
/**
 * It is a console producer that was given no lines.
 */
awaitsInput: boolean, } | { "kind": "caption" } | { "kind": "pause" } | { "kind": "button", label: string, runs: string, } | { "kind": "play", from: number, to: number, acts: number, overMs: number | null, } | { "kind": "highlight", target: HighlightTarget | null, } | { "kind": "layers", layers: Array<string> | null, } | { "kind": "control" } & Control | { "kind": "compare", name: string | null, } | { "kind": "question", answers: Array<string>, correct: string | null, } | { "kind": "goal", label: string, check: string, holds: boolean, } | { "kind": "hint", runs: string | null, sets: [string, string] | null, };

export type Answer = { 
/**
 * Kafka's name for the error, if there was one.
 */
error: string | null, 
/**
 * How many records were written or read.
 */
count: number, partition: number | null, offset: number | null, lastOffset: number | null, highWatermark: number | null, 
/**
 * The records that were read.
 */
records: Array<RecordView>, };

export type Control = { name: string, label: string, 
/**
 * What `$NAME` stands for.
 */
value: string, 
/**
 * A slider has none.
 */
options: Array<string>, range: SliderRange | null, };

export type SliderRange = { min: number, max: number, step: number, at: number, unit: string, };

export type HighlightTarget = { kind: "partition" | "topic" | "segment" | "record" | "node" | "quorum" | "group" | "producer" | "consumer" | "transaction" | "ledger" | "metrics" | "last", 
/**
 * For a segment or a record, its partition's.
 */
name: string, 
/**
 * The first and the last record's offsets, or a segment's base offset twice.
 */
offsets: [number, number] | null, 
/**
 * The broker that has the replica, or one of a group's partitions.
 */
other: string | null, label: string, };

export type RecordView = { topic: string, partition: number, offset: number, timestamp: number, key: Data | null, value: Data | null, headers: Array<HeaderView>, };

export type Data = string | { base64: string, };

export type Value = null | boolean | number | string;

export type Failure = { kind: FailureKind, line: number, column: number, message: string, };

export type FailureKind = "input" | "expect";

export type ViewOptions = { 
/**
 * How many of a partition's newest offsets there is room for.
 */
window: number, 
/**
 * A topic or a partition.
 */
focus: string | null, withInternalTopics: boolean, 
/**
 * Only a few partitions are drawn at once. These are the ones from this place in the list on.
 */
firstPartition: number, 
/**
 * Only partitions whose names contain this are listed.
 */
search: string, withMessages: boolean, 
/**
 * The `next_serial` of the last view, if what has arrived since is wanted.
 */
hopsSince: number | null, 
/**
 * The partitions whose followers are drawn too, unless all are.
 */
expanded: Array<string>, expandsAll: boolean, 
/**
 * For a partition whose newest offsets are not the ones wanted, where its window ends.
 */
windowEnds: Record<string, number>, };

export type ClusterView = { now: number, start: number, brokers: Array<NodeView>, controllers: Array<ControllerView>, quorumLeader: string | null, scale: number, 
/**
 * Of every topic that is not internal.
 */
topicNames: Array<string>, partitionCounts: Array<number>, 
/**
 * A letter for each partition in the list, the place of the first that is drawn, and how many are drawn at once.
 */
health: string, firstPartition: number, perPage: number, topics: Array<TopicView>, links: Array<Link>, 
/**
 * What is in flight, and what has arrived.
 */
messages: Array<Dot>, hops: Array<Hop>, nextSerial: number, 
/**
 * For each broker, how many of the listed partitions it leads, and how many it follows.
 */
shares: Array<[number, number]>, producers: Array<ProducerView>, groups: Array<GroupView>, 
/**
 * Those that are in no group.
 */
consumers: Array<ConsumerView>, transactions: Array<TransactionView>, losses: Array<LossView>, 
/**
 * Whether `heal` would mend anything.
 */
canHeal: boolean, 
/**
 * What is due, soonest first.
 */
due: Array<string>, };

export type Countdown = { leftMs: number, totalMs: number, 
/**
 * The keep-alive that would reset it is overdue.
 */
isLate: boolean, };

export type NodeView = { name: string, state: "up" | "frozen" | "down", 
/**
 * A word or two, when there is more to say than that it is up.
 */
status: string | null, fencing: Countdown | null, disk: number, 
/**
 * A broker's `broker.rack`, or a consumer's `client.rack`.
 */
rack: string | null, faults: Array<string>, 
/**
 * Only for a real client: its `client.id`, which its name may shorten or number.
 */
clientId: string | null, };

export type ControllerView = { node: NodeView, role: string | null, epoch: number | null, votedFor: string | null, 
/**
 * Who has granted it a vote or pre-vote in the election under way.
 */
votes: Array<string>, timer: Countdown | null, logEnd: number | null, committed: number | null, 
/**
 * The epoch of each of its last few entries, up to `log_end`.
 */
epochs: Array<number>, };

export type MetadataEntry = { offset: number, epoch: number, text: string, isCommitted: boolean, };

export type TopicView = { name: string, isInternal: boolean, partitionCount: number, settings: Array<SettingView>, 
/**
 * Those that are drawn.
 */
partitions: Array<PartitionView>, };

export type SettingView = { name: string, value: string, isDefault: boolean, };

export type PartitionView = { name: string, leader: string | null, leaderEpoch: number, inSync: number, isUnderMinIsr: boolean, 
/**
 * The offsets that are drawn.
 */
from: number, to: number, 
/**
 * How many offsets lie outside the window, before it and after it.
 */
older: number, newer: number, compaction: CompactionView | null, 
/**
 * The leader, or its stand-in, comes first.
 */
replicas: Array<ReplicaView>, 
/**
 * Each group's committed offset, and the position of each consumer that has no group.
 */
readers: Array<[string, number]>, };

export type ReplicaView = { broker: string, role: "leader" | "in sync" | "eligible" | "out of sync", isRunning: boolean, start: number, end: number, highWatermark: number, lastStable: number, bytes: number, 
/**
 * From here on it holds records that the leader does not, and will truncate.
 */
divergesAt: number | null, eviction: Countdown | null, 
/**
 * While a reassignment is adding it, how much of the leader's log it has, in percent.
 */
copiedPercent: number | null, 
/**
 * In bytes a second, while a throttle holds it back.
 */
throttle: number | null, 
/**
 * A reassignment will remove it.
 */
isLeaving: boolean, segments: Array<SegmentView>, 
/**
 * One for each offset that is drawn, if its row is. `None` where compaction has left a gap.
 */
cells: Array<Cell | null>, };

export type SegmentView = { base: number, next: number, bytes: number, 
/**
 * `segment.bytes`.
 */
limit: number, 
/**
 * Since its first record, if it has one.
 */
ageMs: number | null, path: string, isActive: boolean, 
/**
 * It is past `segment.ms`, and waits for an append to roll it.
 */
isOverdue: boolean, 
/**
 * When it will roll, if it is active, and when it will go.
 */
rolling: string | null, fate: string, 
/**
 * If it gets no more records.
 */
deletedInMs: number | null, };

export type Cell = { key: string | null, isTombstone: boolean, 
/**
 * `diverged`, `deleted` or `uncommitted`. Consumers can read only a record that has none.
 */
state: string | null, transaction: "open" | "committed" | "aborted" | "commit-marker" | "abort-marker" | null, };

export type CompactionView = { outlook: string, 
/**
 * The last pass since the broker started, and the last records that it judged.
 */
summary: string | null, judged: Array<JudgedView>, };

export type JudgedView = { offset: number, key: string | null, survives: boolean, isTombstone: boolean, fate: string, };

export type ProducerView = { node: NodeView, acks: string, lingerMs: number, acked: number, failed: number, pending: number, lastError: string | null, 
/**
 * What it is sending in the background.
 */
jobs: Array<string>, 
/**
 * Those that it writes to.
 */
topics: Array<string>, 
/**
 * The first few that it holds. Of a real client, the last that it has sent.
 */
batches: Array<BatchView>, cache: CacheView, trials: Array<TrialView>, 
/**
 * Only with a transactional id.
 */
transaction: "initializing" | "ready" | "open" | "committing" | "aborting" | "must-abort" | "failed" | null, epoch: number | null, };

export type BatchView = { partition: string, records: number, bytes: number, 
/**
 * 0 if it is not known.
 */
limit: number, 
/**
 * What it is waiting for.
 */
state: string, };

export type TrialView = { settings: string, perSecond: number, latencyMs: number, perBatch: number, };

export type KeyRoute = { partitioner: string, 
/**
 * Both are `None` if the key does not decide.
 */
hash: number | null, partition: number | null, partitions: number, isInUse: boolean, meaning: string, };

export type CacheView = { ageMs: number, isRefreshing: boolean, isStale: boolean, 
/**
 * The wrong ones come first.
 */
routes: Array<RouteView>, };

export type RouteView = { partition: string, 
/**
 * Who the client believes leads it, and who does.
 */
cached: string | null, actual: string | null, };

export type GroupView = { id: string, 
/**
 * Each is `None` while the group has no coordinator.
 */
state: string | null, generation: number | null, lag: number | null, coordinator: string | null, usesConsumerProtocol: boolean, assignor: string | null, members: Array<ConsumerView>, 
/**
 * The first few.
 */
partitions: Array<PartitionAssignment>, 
/**
 * When each sample of the lag was taken, and the total then.
 */
sampledAt: Array<number>, lags: Array<number>, };

export type PartitionAssignment = { name: string, assigned: string | null, owner: string | null, 
/**
 * Consumers that act as if it were theirs, though it is not.
 */
mistaken: Array<string>, 
/**
 * How assignment and ownership disagree, if they do.
 */
disagreement: string | null, committed: number | null, 
/**
 * `None` while the group has no coordinator, for then its offsets are unknown.
 */
lag: number | null, lags: Array<number>, };

export type ConsumerView = { node: NodeView, 
/**
 * Those that it believes it owns.
 */
partitions: Array<string>, isJoining: boolean, isManual: boolean, isLeader: boolean, isReadCommitted: boolean, 
/**
 * For a processor, the topic that it writes to, and its guarantee.
 */
output: [string, string] | null, received: number, lastError: string | null, 
/**
 * Until the coordinator expels it.
 */
session: Countdown | null, heartbeatInMs: number | null, cache: CacheView, };

export type Totals = { acked: number, 
/**
 * Acknowledged, yet not in the leader's log, other than by retention or deletion.
 */
lost: number, duplicated: number, 
/**
 * Stored after a record that the same producer sent later.
 */
reordered: number, redelivered: number, 
/**
 * Between a group's first position and its furthest, yet never processed by it.
 */
skipped: number, 
/**
 * Stored in a transaction that was aborted.
 */
aborted: number, 
/**
 * A processor's input whose result is in its output once more, aborted copies aside.
 */
reprocessed: number, };

export type LossView = { text: string, at: number, cause: string, event: number | null, };

export type EventView = { id: number, at: number, source: string, text: string, partition: string | null, 
/**
 * The setting that decided it.
 */
setting: string | null, isRoutine: boolean, isTrouble: boolean, };

export type Reason = { text: string, settings: Array<Lever>, };

export type Lever = { name: string, value: string, command: string, };

export type Linked = { script: string, 
/**
 * What the page was showing. Only the page reads it.
 */
view: string, 
/**
 * What the script came to for the link's maker.
 */
digest: string | null, 
/**
 * It has no digest to tell by, and another version made it.
 */
mayDiffer: boolean, };

export type NewClientOffer = { 
/**
 * Names that no process has.
 */
producerName: string, consumerName: string, codecs: Array<string>, rebalancing: Array<[string, string]>, };

export type ScriptContents = { 
/**
 * How many stretches of commands its pauses divide it into.
 */
pages: number, startsCluster: boolean, 
/**
 * It says what holds of its own run, or asks the reader to predict or to change that.
 */
hasExpectations: boolean, rewinds: boolean, plays: boolean, 
/**
 * It has a `fetch` or a `poll`.
 */
readsRecords: boolean, 
/**
 * The first topic that it creates, and the first that it produces to.
 */
creates: string | null, producesTo: string | null, };

export type TimelineView = { 
/**
 * The last is the present.
 */
stops: Array<Stop>, 
/**
 * The last stop that is not after the moment being looked at, and whether that moment is the stop itself.
 */
index: number, isAtStop: boolean, };

export type Stop = { at: number, acts: number, kind: "end" | "command" | "fault" | "event" | "trouble", text: string, };

export type FutureView = { id: number, summary: Summary, };

export type Summary = { 
/**
 * The last command, and the time that passed after it.
 */
text: string, start: number, now: number, acked: number, storedBytes: number, };

export type Arrow = { at: number, from: string, to: string, isResponse: boolean, label: string, meaning: string, 
/**
 * Those that concern the record's partition, under Kafka's names.
 */
fields: Array<[string, string]>, };

export type Dot = { from: string, to: string, elapsedMs: number, totalMs: number, api: string, hasRecords: boolean, };

export type TransactionView = { id: string, coordinator: string | null, 
/**
 * These are `None` while no coordinator knows the id.
 */
state: string | null, producerId: number | null, epoch: number | null, 
/**
 * How far its latest transaction has come: 1 open, 2 decided, 3 with all its markers. Otherwise 0.
 */
step: number, result: "commit" | "abort" | null, 
/**
 * Those that have no marker yet.
 */
partitions: Array<string>, 
/**
 * Until the coordinator aborts it.
 */
timeout: Countdown | null, };

export type Hop = { at: number, from: string, to: string, kind: "produce" | "copy" | "confirm" | "deliver" | "ack" | "refusal" | "commit" | "join" | "vote" | "end" | "marker", partition: string | null, 
/**
 * The offsets of the records that it carries. The end is not among them.
 */
first: number, end: number, 
/**
 * If it goes to or comes from a transaction's coordinator, that transaction's producer id.
 */
producerId: number | null, };

export type Link = { ends: [string, string], 
/**
 * Whether what the first end sends is held back, and what the second does.
 */
isCut: [boolean, boolean], 
/**
 * What `slow` adds to each message.
 */
delayMs: number, };

export type MessageView = { serial: number, at: number, from: string, to: string, api: string, version: number, isResponse: boolean, 
/**
 * Under Kafka's names. A partition's fields follow its name.
 */
fields: Array<[string, string]>, };

export type IndexView = { 
/**
 * The offsets that can be sought. The end is not among them.
 */
start: number, end: number, offset: number, 
/**
 * The segment that holds it.
 */
path: string, 
/**
 * Where the scan starts, by the index, and where it finds the batch.
 */
scanFrom: number, foundAt: number, 
/**
 * Those near the one that is found.
 */
batches: Array<IndexedBatch>, };

export type IndexedBatch = { position: number, first: number, last: number, 
/**
 * The index has an entry for its last offset and its position.
 */
isIndexed: boolean, };

export type RecoveryView = { at: number, 
/**
 * The event, in words.
 */
text: string, start: number, 
/**
 * The first offset that was cut.
 */
cutAt: number, 
/**
 * It has copied the offsets from `cut_at` up to here from a leader.
 */
copiedTo: number, 
/**
 * Where the leader's log ends.
 */
leaderEnd: number, };

export type MetricsView = { 
/**
 * Those of the charts' points, which are evenly spaced.
 */
times: Array<number>, 
/**
 * Each metric's name, and its value at each point.
 */
charts: Array<[string, Array<number>]>, };

export type MetricCause = { at: number, text: string, 
/**
 * Its id. Without one, the cause is a command.
 */
event: number | null, };

export type Catalog = { now: number, 
/**
 * It serves real clients, so nothing can be undone.
 */
isLive: boolean, 
/**
 * There are none before a cluster has been started.
 */
brokers: Array<NodeListing>, 
/**
 * By their owners: `properties` for `server.properties`, `defaults` for the dynamic defaults, and `broker-1`,
 * `topic T` or `client C`.
 */
settings: Record<string, Record<string, string>>, partitions: Array<PartitionListing>, groups: Array<GroupListing>, 
/**
 * Each accepted name of a setting: its scope, that name, the name that Kafka stores it under, and its default.
 */
known: [scope: string, name: string, stored: string, defaultValue: string][], };

export type BatchListing = { 
/**
 * Its fields, as `kafka-dump-log` names and spells them.
 */
header: string, records: Array<RecordView>, };

export type NodeListing = { name: string, state: string, };

export type PartitionListing = { topic: string, topicId: string, leader: number | null, 
/**
 * Its replicas, ISR, ELR, last known ELR, and the replicas that are being added and removed.
 */
brokers: [replicas: number[], isr: number[], elr: number[], lastKnownElr: number[], adding: number[], removing: number[]], logStart: number, highWatermark: number, };

export type GroupListing = { id: string, state: string, assignor: string | null, coordinator: number | null, 
/**
 * For each, its member id, its client id, its `group.instance.id` if any, and then its partitions.
 */
members: Array<Array<string>>, offsets: Record<string, number>, };

export type HeaderView = { key: string, value: Data | null, };

export type Wait = { "wait": "bytes", path: string, from: number, length: number, } | { "wait": "busy" };

export type Spot = { path: string, position: number, 
/**
 * A position in what the bytes there unpack to.
 */
inner: number | null, depth: number, };

export type FileView = { about: string, isLog: boolean, hex: HexView, 
/**
 * If the spot lies in compressed bytes and is open to them.
 */
unpacked: HexView | null, fields: Array<FieldView>, 
/**
 * The offset of the record that is chosen, or that holds the chosen field.
 */
recordOffset: number | null, };

export type HexView = { size: number, from: number, bytes: Array<number>, 
/**
 * Where the chosen field starts and ends, and the bytes that it is the checksum of.
 */
selected: [number, number] | null, covered: [number, number] | null, };

export type FieldView = { name: string, value: string, meaning: string, working: string, from: number, to: number, 
/**
 * Choosing the field goes here.
 */
spot: Spot, isSelected: boolean, isDamaged: boolean, isBranch: boolean, 
/**
 * For an index entry, one of the two places in its log.
 */
leadsToPosition: number | null, leadsToOffset: number | null, 
/**
 * Only for the fields that hold the spot.
 */
children: Array<FieldView>, };

export type Searched = { 
/**
 * A match and its offset.
 */
found: [Spot, number] | null, 
/**
 * Where to go on, unless the segment has ended.
 */
next: number | null, };

export type Lookup = { steps: Array<LookupStep>, };

export type LookupStep = { text: string, spot: Spot, };

export type TransactionExtent = { text: string, firstBatch: Spot | null, marker: Spot | null, };

export type Verdict = { 
/**
 * It is `incomplete` if no damage was found, but something that belongs to the files was not seen.
 */
health: "healthy" | "incomplete" | "damaged" | "foreign", summary: string, findings: Array<Finding>, notes: Array<string>, };

export type Finding = { spot: Spot, lines: Array<string>, };
