// A bare client of Kafka's protocol, for asking exactly what a test means to ask, right or wrong.
import { once } from "node:events";
import { connect } from "node:net";
import crc32c from "kafkajs/src/protocol/recordBatch/crc32C/index.js";

// The notation is that of crate/log/src/layout.rs. Each API has one version here.
const topics = (fields) => `topics:[{topic:str partitions:[{partition:i32 ${fields}}]}]`;
const outcomes = "throttle:i32 topics:[{topic:str error:i16 message:str}]";
const member = "group:str generation:i32 member:str instance:str";
const APIS = {
  Produce: [
    0,
    7,
    `transaction:str acks:i16 timeout:i32 ${topics("records:bytes")}`,
    topics("error:i16 offset:i64 time:i64 start:i64"),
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
    "topics:[str] create:i8",
    "throttle:i32 brokers:[{id:i32 host:str port:i32 rack:str}] cluster:str controller:i32 topics:[{error:i16 topic:str internal:i8 partitions:[{error:i16 partition:i32 leader:i32 epoch:i32 replicas:[i32] isr:[i32] offline:[i32]}]}]",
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
    "group:str topics:[{topic:str partitions:[i32]}]",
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
    "groups:[str]",
    "throttle:i32 groups:[{error:i16 group:str state:str type:str protocol:str members:[{member:str client:str host:str metadata:bytes assignment:bytes}]}]",
  ],
  CreateTopics: [
    19,
    4,
    "topics:[{topic:str count:i32 replicas:i16 assignments:[{partition:i32 brokers:[i32]}] configs:[{name:str value:str}]}] timeout:i32 dry:i8",
    outcomes,
  ],
  DeleteTopics: [20, 3, "topics:[str] timeout:i32", "throttle:i32 topics:[{topic:str error:i16}]"],
  DeleteRecords: [21, 1, `${topics("offset:i64")} timeout:i32`, `throttle:i32 ${topics("start:i64 error:i16")}`],
  InitProducerId: [22, 1, "transaction:str timeout:i32", "throttle:i32 error:i16 id:i64 epoch:i16"],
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
};
const DEFAULTS = { timeout: 10_000, replica: -1, epoch: -1, sessionEpoch: -1, start: -1, max: 1 << 20 };

/** A type is a word, `{ element }` for an array, or `{ fields }` for a struct. */
function parse(layout) {
  const words = `{${layout}}`.match(/\w+|[[\]{}]/g);
  const type = () => {
    const word = words.shift();
    if (word !== "[" && word !== "{") return word;
    const parsed = word === "[" ? { element: type() } : { fields: [] };
    while (word === "{" && words[0] !== "}") parsed.fields.push([words.shift(), type()]);
    words.shift();
    return parsed;
  };
  return type();
}

const sizeOf = (type) => ({ str: 2, bytes: 4 })[type] ?? Number(type.slice(1)) / 8;

export function integer(value, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes.subarray(8 - size);
}

function encode(type, value) {
  if (type.fields)
    return type.fields.flatMap(([name, field]) =>
      encode(field, value[name] === undefined && /^i/.test(field) ? DEFAULTS[name] : value[name]),
    );
  if (type.element) {
    return [
      integer(value === null ? -1 : (value?.length ?? 0), 4),
      ...(value ?? []).flatMap((item) => encode(type.element, item)),
    ];
  }
  if (type !== "str" && type !== "bytes") return [integer(value ?? 0, sizeOf(type))];
  return [integer(value == null ? -1 : Buffer.byteLength(value), sizeOf(type)), Buffer.from(value ?? "")];
}

function decode(type, from) {
  const take = (size) => {
    from.at += size;
    return from.bytes.subarray(from.at - size, from.at);
  };
  const number = (size) => (size === 8 ? Number(take(8).readBigInt64BE()) : take(size).readIntBE(0, size));
  if (type.fields) return Object.fromEntries(type.fields.map(([name, field]) => [name, decode(field, from)]));
  if (type.element) return Array.from({ length: Math.max(0, number(4)) }, () => decode(type.element, from));
  const value = number(sizeOf(type));
  if (type === "str") return String(take(Math.max(0, value)));
  return type === "bytes" ? take(Math.max(0, value)) : value;
}

export function frame(api, request) {
  const [key, version, layout] = APIS[api];
  const body = Buffer.concat([
    integer(key, 2),
    integer(version, 2),
    integer(1, 4),
    Buffer.from("\0\x04test"),
    ...encode(parse(layout), request),
  ]);
  return Buffer.concat([integer(body.length, 4), body]);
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
  socket.write(frame(api, request));
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= 4 && bytes.length === 4 + bytes.readUInt32BE())
      return decode(parse(APIS[api][3]), { bytes, at: 8 });
  }
  throw new Error(`${address} hung up on ${api}`);
}

/** For the APIs that nest partitions in topics, about one partition. */
export async function askAbout(address, api, topic, partition, request = {}) {
  const answer = await ask(address, api, { acks: -1, ...request, topics: [{ topic, partitions: [partition] }] });
  return answer.topics[0].partitions[0];
}

function varint(number) {
  const bytes = [];
  for (let rest = BigInt(number < 0 ? -2 * number - 1 : 2 * number); bytes.length === 0 || rest > 0; rest >>= 7n) {
    bytes.push(Number(rest & 127n) | (rest > 127 ? 128 : 0));
  }
  return Buffer.from(bytes);
}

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
