// A bare client of Kafka's protocol, for asking exactly what a test means to ask, right or wrong.
import { once } from "node:events";
import { connect } from "node:net";
import crc32c from "kafkajs/src/protocol/recordBatch/crc32C/index.js";

// The notation is that of crate/log/src/layout.rs. Each API has its key, the version that is sent unless a request names
// another, and the layouts of its request and its response.
const topics = (fields) => `topics:[{topic:str partitions:[{partition:i32 ${fields}}]}]`;
const outcomes = "throttle:i32 topics:[{topic:str error:i16 message:str}]";
const member = "group:str generation:i32 member:str instance:str";
const producer = "transaction:str id:i64 epoch:i16";
const APIS = {
  Produce: [
    0,
    7,
    `transaction:str acks:i16 timeout:i32 ${topics("records:bytes")}`,
    topics("error:i16 offset:i64 time:i64 start:i64 faults:[{index:i32 message:str}]@8+ message:str@8+"),
  ],
  Fetch: [
    1,
    10,
    `replica:i32 wait:i32 min:i32 max:i32 isolation:i8 session:i32 sessionEpoch:i32 ${topics("epoch:i32 offset:i64 start:i64 max:i32")} forgotten:[i32]`,
    `throttle:i32 error:i16 session:i32 ${topics("error:i16 highWatermark:i64 stable:i64 start:i64 aborted:[{id:i64 offset:i64}] records:bytes")}`,
  ],
  ListOffsets: [
    2,
    4,
    `replica:i32 isolation:i8 ${topics("epoch:i32 time:i64")}`,
    `throttle:i32 ${topics("error:i16 time:i64 offset:i64 epoch:i32")}`,
  ],
  Metadata: [
    3,
    7,
    "topics:[str] create:i8 onCluster:i8@8+ onTopics:i8@8+",
    "throttle:i32 brokers:[{id:i32 host:str port:i32 rack:str}] cluster:str controller:i32 topics:[{error:i16 topic:str internal:i8 partitions:[{error:i16 partition:i32 leader:i32 epoch:i32 replicas:[i32] isr:[i32] offline:[i32]}] operations:i32@8+}] operations:i32@8+",
  ],
  OffsetCommit: [
    8,
    7,
    `${member} ${topics("offset:i64 epoch:i32 metadata:str")}`,
    `throttle:i32 ${topics("error:i16")}`,
  ],
  OffsetFetch: [
    9,
    5,
    "group:str topics:[{topic:str partitions:[i32]}] stable:i8@7+",
    `throttle:i32 ${topics("offset:i64 epoch:i32 metadata:str error:i16")} error:i16`,
  ],
  FindCoordinator: [10, 2, "key:str type:i8", "throttle:i32 error:i16 message:str id:i32"],
  JoinGroup: [
    11,
    5,
    "group:str session:i32 rebalance:i32 member:str instance:str type:str protocols:[{name:str metadata:bytes}]",
    "throttle:i32 error:i16 generation:i32 protocol:str leader:str member:str members:[{member:str instance:str metadata:bytes}]",
  ],
  Heartbeat: [12, 3, member, "throttle:i32 error:i16"],
  LeaveGroup: [13, 2, "group:str member:str", "throttle:i32 error:i16"],
  SyncGroup: [
    14,
    3,
    `${member} assignments:[{member:str assignment:bytes}]`,
    "throttle:i32 error:i16 assignment:bytes",
  ],
  DescribeGroups: [
    15,
    2,
    "groups:[str] withOperations:i8@3+",
    "throttle:i32 groups:[{error:i16 group:str state:str type:str protocol:str members:[{member:str client:str host:str metadata:bytes assignment:bytes}] operations:i32@3+}]",
  ],
  CreateTopics: [
    19,
    4,
    "topics:[{topic:str count:i32 replicas:i16 assignments:[{partition:i32 brokers:[i32]}] configs:[{name:str value:str}]}] timeout:i32 dry:i8",
    "throttle:i32 topics:[{topic:str error:i16 message:str count:i32@5+ replicas:i16@5+ configs:[{name:str value:str readOnly:i8 source:i8 sensitive:i8}]@5+}]",
  ],
  DeleteTopics: [20, 3, "topics:[str] timeout:i32", "throttle:i32 topics:[{topic:str error:i16}]"],
  DeleteRecords: [21, 1, `${topics("offset:i64")} timeout:i32`, `throttle:i32 ${topics("start:i64 error:i16")}`],
  InitProducerId: [
    22,
    1,
    "transaction:str timeout:i32 id:i64@3+ epoch:i16@3+",
    "throttle:i32 error:i16 id:i64 epoch:i16",
  ],
  AddPartitionsToTxn: [
    24,
    3,
    `${producer} topics:[{topic:str partitions:[i32]}]`,
    `throttle:i32 ${topics("error:i16")}`,
  ],
  AddOffsetsToTxn: [25, 3, `${producer} group:str`, "throttle:i32 error:i16"],
  EndTxn: [26, 3, `${producer} commit:i8`, "throttle:i32 error:i16 id:i64@5+ epoch:i16@5+"],
  WriteTxnMarkers: [
    27,
    1,
    "markers:[{id:i64 epoch:i16 commit:i8 topics:[{topic:str partitions:[i32]}] coordinatorEpoch:i32}]",
    `markers:[{id:i64 ${topics("error:i16")}}]`,
  ],
  TxnOffsetCommit: [
    28,
    3,
    `transaction:str group:str id:i64 epoch:i16 generation:i32 member:str instance:str ${topics("offset:i64 epoch:i32 metadata:str")}`,
    `throttle:i32 ${topics("error:i16")}`,
  ],
  DescribeAcls: [
    29,
    1,
    "type:i8 name:str pattern:i8 principal:str host:str operation:i8 permission:i8",
    "throttle:i32 error:i16",
  ],
  DescribeConfigs: [
    32,
    3,
    "resources:[{type:i8 name:str names:[str]}] synonyms:i8 documentation:i8",
    "throttle:i32 resources:[{error:i16 message:str type:i8 name:str configs:[{name:str value:str readOnly:i8 source:i8 sensitive:i8 synonyms:[{name:str value:str source:i8}] type:i8 documentation:str}]}]",
  ],
  DescribeLogDirs: [
    35,
    1,
    "topics:[{topic:str partitions:[i32]}]",
    `throttle:i32 folders:[{error:i16 path:str ${topics("size:i64 lag:i64 future:i8")}}]`,
  ],
  CreatePartitions: [
    37,
    1,
    "topics:[{topic:str count:i32 assignments:[{brokers:[i32]}]}] timeout:i32 dry:i8",
    outcomes,
  ],
  DeleteGroups: [42, 1, "groups:[str]", "throttle:i32 groups:[{group:str error:i16}]"],
  ElectLeaders: [
    43,
    1,
    "type:i8 topics:[{topic:str partitions:[i32]}] timeout:i32",
    `throttle:i32 error:i16 ${topics("error:i16 message:str")}`,
  ],
  AlterConfigs: [
    44,
    0,
    "resources:[{type:i8 name:str configs:[{name:str operation:i8 value:str}]}] dry:i8",
    "throttle:i32 resources:[{error:i16 message:str type:i8 name:str}]",
  ],
  OffsetDelete: [47, 0, `group:str ${topics("")}`, `error:i16 throttle:i32 ${topics("error:i16")}`],
  DescribeProducers: [
    61,
    0,
    "topics:[{topic:str partitions:[i32]}]",
    `throttle:i32 ${topics("error:i16 message:str producers:[{id:i64 epoch:i32 sequence:i32 time:i64 coordinatorEpoch:i32 openSince:i64}]")}`,
  ],
  DescribeTransactions: [
    65,
    0,
    "transactions:[str]",
    "throttle:i32 transactions:[{error:i16 transaction:str state:str timeout:i32 startedAt:i64 id:i64 epoch:i16 topics:[{topic:str partitions:[i32]}]}]",
  ],
  ListTransactions: [
    66,
    0,
    "states:[str] ids:[i64]",
    "throttle:i32 error:i16 unknownStates:[str] transactions:[{transaction:str id:i64 state:str}]",
  ],
};
/** From this version on, lengths are varints and each struct ends in tagged fields (KIP-482). */
const FIRST_FLEXIBLE = {
  Produce: 9,
  ListOffsets: 6,
  CreateTopics: 5,
  OffsetFetch: 6,
  InitProducerId: 2,
  AddPartitionsToTxn: 3,
  AddOffsetsToTxn: 3,
  EndTxn: 3,
  WriteTxnMarkers: 1,
  TxnOffsetCommit: 3,
  DescribeProducers: 0,
  DescribeTransactions: 0,
  ListTransactions: 0,
};
const NO_TAGS = Buffer.of(0);
const DEFAULTS = { timeout: 10_000, replica: -1, epoch: -1, sessionEpoch: -1, start: -1, max: 1 << 20 };

/** A type is a word, `{ element }` for an array, or `{ fields }` for a struct. */
function parse(layout, version) {
  const words = `{${layout}}`.match(/@?\w+|[[\]{}]/g);
  const type = () => {
    const word = words.shift();
    if (word !== "[" && word !== "{") return word;
    const parsed = word === "[" ? { element: type() } : { fields: [] };
    while (word === "{" && words[0] !== "}") {
      const field = [words.shift(), type()];
      const firstVersion = words[0].startsWith("@") ? Number(words.shift().slice(1)) : 0;
      if (version >= firstVersion) parsed.fields.push(field);
    }
    words.shift();
    return parsed;
  };
  return type();
}

function formOf(api, request) {
  const [key, usualVersion, requestLayout, responseLayout] = APIS[api];
  const version = request.version ?? usualVersion;
  return { key, version, requestLayout, responseLayout, isFlexible: version >= FIRST_FLEXIBLE[api] };
}

const sizeOf = (type) => ({ str: 2, bytes: 4 })[type] ?? Number(type.slice(1)) / 8;

export function integer(value, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes.subarray(8 - size);
}

function unsignedVarint(number) {
  const bytes = [];
  for (let rest = BigInt(number); bytes.length === 0 || rest > 0; rest >>= 7n) {
    bytes.push(Number(rest & 127n) | (rest > 127 ? 128 : 0));
  }
  return Buffer.from(bytes);
}

function encode(type, value, isFlexible) {
  const length = (count, size) => (isFlexible ? unsignedVarint(count + 1) : integer(count, size));
  if (type.fields) {
    const fields = type.fields.flatMap(([name, field]) =>
      encode(field, value[name] === undefined && /^i/.test(field) ? DEFAULTS[name] : value[name], isFlexible),
    );
    return isFlexible ? [...fields, NO_TAGS] : fields;
  }
  if (type.element) {
    return [
      length(value === null ? -1 : (value?.length ?? 0), 4),
      ...(value ?? []).flatMap((item) => encode(type.element, item, isFlexible)),
    ];
  }
  if (type !== "str" && type !== "bytes") return [integer(value ?? 0, sizeOf(type))];
  return [length(value == null ? -1 : Buffer.byteLength(value), sizeOf(type)), Buffer.from(value ?? "")];
}

class Decoder {
  #at = 0;

  constructor(bytes, isFlexible) {
    Object.assign(this, { bytes, isFlexible });
  }

  read(type) {
    if (type.fields) {
      const struct = Object.fromEntries(type.fields.map(([name, field]) => [name, this.read(field)]));
      this.skipTags();
      return struct;
    }
    if (type.element) return Array.from({ length: this.#length(4) }, () => this.read(type.element));
    if (type === "str") return String(this.#take(this.#length(2)));
    return type === "bytes" ? this.#take(this.#length(4)) : this.#integer(sizeOf(type));
  }

  skipTags() {
    for (let left = this.isFlexible ? this.#unsignedVarint() : 0; left > 0; left--) {
      this.#unsignedVarint();
      this.#take(this.#unsignedVarint());
    }
  }

  #take(size) {
    this.#at += size;
    return this.bytes.subarray(this.#at - size, this.#at);
  }

  #integer(size) {
    return size === 8 ? Number(this.#take(8).readBigInt64BE()) : this.#take(size).readIntBE(0, size);
  }

  #unsignedVarint() {
    const [byte] = this.#take(1);
    return byte < 128 ? byte : byte - 128 + 128 * this.#unsignedVarint();
  }

  /** Null is read as empty. */
  #length(size) {
    return Math.max(0, this.isFlexible ? this.#unsignedVarint() - 1 : this.#integer(size));
  }
}

export function frame(api, request) {
  const { key, version, requestLayout, isFlexible } = formOf(api, request);
  const body = Buffer.concat([
    integer(key, 2),
    integer(version, 2),
    integer(1, 4),
    ...encode("str", request.clientId ?? "test", false),
    ...(isFlexible ? [NO_TAGS] : []),
    ...encode(parse(requestLayout, version), request, isFlexible),
  ]);
  return Buffer.concat([integer(body.length, 4), body]);
}

function readResponse(api, request, bytes) {
  const { version, responseLayout, isFlexible } = formOf(api, request);
  // Its size and its correlation id come first.
  const decoder = new Decoder(bytes.subarray(8), isFlexible);
  decoder.skipTags();
  return decoder.read(parse(responseLayout, version));
}

export async function dial(address) {
  const [host, port] = address.split(":");
  const socket = connect(Number(port), host);
  await once(socket, "connect");
  return socket.on("error", () => {});
}

/** On a connection of its own. */
export async function ask(address, api, request) {
  const socket = await dial(address);
  return askOn(socket, api, request).finally(() => socket.destroy());
}

/** The connection stays open. */
export async function askOn(socket, api, request) {
  socket.write(frame(api, request));
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= 4 && bytes.length === 4 + bytes.readUInt32BE()) return readResponse(api, request, bytes);
  }
  throw new Error(`The broker hung up on ${api}`);
}

/** For the APIs that nest partitions in topics, about one partition. */
export async function askAbout(address, api, topic, partition, request = {}) {
  const answer = await ask(address, api, { acks: -1, ...request, topics: [{ topic, partitions: [partition] }] });
  return answer.topics[0].partitions[0];
}

const varint = (number) => unsignedVarint(number < 0 ? -2 * number - 1 : 2 * number);
const sized = (text) => (text == null ? [varint(-1)] : [varint(Buffer.byteLength(text)), Buffer.from(text)]);

/** Records are [key, value], a millisecond apart. */
export function batch(
  records,
  { time = Date.now(), id = -1, epoch = -1, sequence = -1, count = records.length, attributes = 0, base = 0 } = {},
) {
  const bodies = records.map(([key, value], at) =>
    Buffer.concat([Buffer.of(0), varint(at), varint(at), ...sized(key), ...sized(value), varint(0)]),
  );
  const header = [
    [attributes, 2],
    [records.length - 1, 4],
    [time, 8],
    [time + records.length - 1, 8],
    [id, 8],
    [epoch, 2],
    [sequence, 4],
    [count, 4],
  ];
  const checked = Buffer.concat([
    ...header.map((field) => integer(...field)),
    ...bodies.flatMap((body) => [varint(body.length), body]),
  ]);
  return Buffer.concat([
    integer(base, 8),
    integer(checked.length + 9, 4),
    integer(-1, 4),
    Buffer.of(2),
    integer(crc32c(checked), 4),
    checked,
  ]);
}

/** Tries until `attempt` gives something, without throwing. */
export async function until(attempt, patienceMs = 60_000) {
  const deadline = Date.now() + patienceMs;
  while (true) {
    const outcome = await Promise.resolve()
      .then(attempt)
      .then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
    if (outcome.value) return outcome.value;
    if (Date.now() > deadline) throw outcome.error ?? new Error(`It never came true: ${attempt}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
