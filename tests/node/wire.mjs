// A bare client of Kafka's protocol, for asking exactly what a test means to ask, right or wrong.
import { once } from "node:events";
import { connect } from "node:net";
import crc32c from "kafkajs/src/protocol/recordBatch/crc32C/index.js";

// A field is name:type. A number is an integer of so many bytes, s a string, b bytes, and [ … ] an array.
const topics = (fields) => `topics:[ topic:s partitions:[ partition:4 ${fields} ] ]`;
const outcomes = "throttle:4 topics:[ topic:s error:2 message:s ]";
const member = "group:s generation:4 member:s instance:s";
const APIS = {
  Produce: [0, 7, `transaction:s acks:2 timeout:4 ${topics("records:b")}`, topics("error:2 offset:8 time:8 start:8")],
  Fetch: [
    1,
    10,
    `replica:4 wait:4 min:4 max:4 isolation:1 session:4 sessionEpoch:4 ${topics("epoch:4 offset:8 start:8 max:4")} forgotten:[ :4 ]`,
    `throttle:4 error:2 session:4 ${topics("error:2 highWatermark:8 stable:8 start:8 aborted:[ id:8 offset:8 ] records:b")}`,
  ],
  ListOffsets: [
    2,
    4,
    `replica:4 isolation:1 ${topics("epoch:4 time:8")}`,
    `throttle:4 ${topics("error:2 time:8 offset:8 epoch:4")}`,
  ],
  Metadata: [
    3,
    7,
    "topics:[ :s ] create:1",
    "throttle:4 brokers:[ id:4 host:s port:4 rack:s ] cluster:s controller:4 topics:[ error:2 topic:s internal:1 partitions:[ error:2 partition:4 leader:4 epoch:4 replicas:[ :4 ] isr:[ :4 ] offline:[ :4 ] ] ]",
  ],
  OffsetCommit: [8, 7, `${member} ${topics("offset:8 epoch:4 metadata:s")}`, `throttle:4 ${topics("error:2")}`],
  OffsetFetch: [
    9,
    5,
    "group:s topics:[ topic:s partitions:[ :4 ] ]",
    `throttle:4 ${topics("offset:8 epoch:4 metadata:s error:2")} error:2`,
  ],
  FindCoordinator: [10, 2, "key:s type:1", "throttle:4 error:2 message:s id:4"],
  JoinGroup: [
    11,
    5,
    "group:s session:4 rebalance:4 member:s instance:s type:s protocols:[ name:s metadata:b ]",
    "throttle:4 error:2 generation:4 protocol:s leader:s member:s members:[ member:s instance:s metadata:b ]",
  ],
  Heartbeat: [12, 3, member, "throttle:4 error:2"],
  LeaveGroup: [13, 2, "group:s member:s", "throttle:4 error:2"],
  SyncGroup: [14, 3, `${member} assignments:[ member:s assignment:b ]`, "throttle:4 error:2 assignment:b"],
  DescribeGroups: [
    15,
    2,
    "groups:[ :s ]",
    "throttle:4 groups:[ error:2 group:s state:s type:s protocol:s members:[ member:s client:s host:s metadata:b assignment:b ] ]",
  ],
  CreateTopics: [
    19,
    4,
    "topics:[ topic:s count:4 replicas:2 assignments:[ partition:4 brokers:[ :4 ] ] configs:[ name:s value:s ] ] timeout:4 dry:1",
    outcomes,
  ],
  DeleteTopics: [20, 3, "topics:[ :s ] timeout:4", "throttle:4 topics:[ topic:s error:2 ]"],
  DeleteRecords: [21, 1, `${topics("offset:8")} timeout:4`, `throttle:4 ${topics("start:8 error:2")}`],
  InitProducerId: [22, 1, "transaction:s timeout:4", "throttle:4 error:2 id:8 epoch:2"],
  CreatePartitions: [37, 1, "topics:[ topic:s count:4 assignments:[ brokers:[ :4 ] ] ] timeout:4 dry:1", outcomes],
  DeleteGroups: [42, 1, "groups:[ :s ]", "throttle:4 groups:[ group:s error:2 ]"],
  ElectLeaders: [
    43,
    1,
    "type:1 topics:[ topic:s partitions:[ :4 ] ] timeout:4",
    `throttle:4 error:2 ${topics("error:2 message:s")}`,
  ],
  AlterConfigs: [
    44,
    0,
    "resources:[ type:1 name:s configs:[ name:s operation:1 value:s ] ] dry:1",
    "throttle:4 resources:[ error:2 message:s type:1 name:s ]",
  ],
};
const DEFAULTS = { timeout: 10_000, replica: -1, epoch: -1, sessionEpoch: -1, start: -1, max: 1 << 20 };

function fieldsOf(words) {
  const fields = [];
  for (let word = words.shift(); word && word !== "]"; word = words.shift()) {
    const [name, type] = word.split(":");
    fields.push([name, type === "[" ? fieldsOf(words) : type]);
  }
  return fields;
}

export function integer(value, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes.subarray(8 - size);
}

function encode(fields, object) {
  return fields.flatMap(([name, type]) => {
    const value = name ? object[name] : object;
    if (Array.isArray(type))
      return [
        integer(value === null ? -1 : (value?.length ?? 0), 4),
        ...(value ?? []).flatMap((item) => encode(type, item)),
      ];
    if (type !== "s" && type !== "b") return integer(value ?? DEFAULTS[name] ?? 0, Number(type));
    return [integer(value == null ? -1 : Buffer.byteLength(value), type === "s" ? 2 : 4), Buffer.from(value ?? "")];
  });
}

function decode(fields, from) {
  const take = (size) => {
    from.at += size;
    return from.bytes.subarray(from.at - size, from.at);
  };
  const number = (size) => (size === 8 ? Number(take(8).readBigInt64BE()) : take(size).readIntBE(0, size));
  const entries = fields.map(([name, type]) => {
    if (Array.isArray(type)) return [name, Array.from({ length: Math.max(0, number(4)) }, () => decode(type, from))];
    if (type === "s") return [name, String(take(Math.max(0, number(2))))];
    return [name, type === "b" ? take(Math.max(0, number(4))) : number(Number(type))];
  });
  return entries[0][0] ? Object.fromEntries(entries) : entries[0][1];
}

export function frame(api, request) {
  const [key, version, outline] = APIS[api];
  const body = Buffer.concat([
    integer(key, 2),
    integer(version, 2),
    integer(1, 4),
    Buffer.from("\0\x04test"),
    ...encode(fieldsOf(outline.split(" ")), request),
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
      return decode(fieldsOf(APIS[api][3].split(" ")), { bytes, at: 8 });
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
