// kafka-console-consumer. Kafka's counterparts are `ConsoleConsumer` and `DefaultMessageFormatter`. The real one reads
// until it is interrupted. This one ends once it has caught up, or at --timeout-ms or --max-messages.
import { quoted } from "../../element/words.js";
import type { Data, RecordView } from "../../engine/types.js";
import { clientsOf, freeClientName } from "../client-names.js";
import { Mistake } from "../host.js";
import { checkProperties, createIfMissing, isSet, withoutConnecting } from "./console-clients.js";
import { type Flags, matcher } from "./flags.js";
import { topicSettings } from "./stored-settings.js";
import { asOptions, isInternal, KafkaFailure, type Steps, type Terminal, type Tool, textOf, topicsOf } from "./tool.js";

const MAX_RECORDS = 10_000;
const MAX_TIMEOUT_MS = 60_000;
const PROPERTIES = [
  ...["timestamp", "partition", "offset", "headers", "key", "value"].map((field) => `print.${field}`),
  ...["key.separator", "headers.separator", "null.literal"],
];

export const consoleConsumer: Tool = {
  flags: [
    ...["topic=", "include=", "from-beginning", "group=", "partition=", "offset=", "max-messages=", "timeout-ms="],
    ...[
      "isolation-level=",
      "formatter-property=",
      "property=",
      "command-property=",
      "consumer-property=",
      "consumer.config=",
    ],
  ],
  *run(flags, terminal) {
    const properties = flags.pairs("formatter-property", "property");
    checkProperties(properties, PROPERTIES);
    const settings = withoutConnecting(flags.pairs("command-property", "consumer-property"));
    if (flags.has("from-beginning")) settings.set("auto.offset.reset", "earliest");
    if (flags.has("group")) settings.set("group.id", flags.required("group"));
    if (flags.has("isolation-level")) settings.set("isolation.level", flags.required("isolation-level"));
    if (flags.has("offset")) flags.required("partition");
    if (flags.has("partition")) flags.refuseBeside("partition", "group", "include");

    if (flags.exactlyOne("topic", "include") === "topic") yield* createIfMissing(terminal, flags.required("topic"));
    const isIncluded = matcher(flags.text("include"));
    const isWanted = (topic: string) =>
      flags.has("topic") ? topic === flags.text("topic") : isIncluded(topic) && !isInternal(topic);
    const topics = [...topicsOf(terminal.host.catalog()).keys()].filter(isWanted);
    if (topics.length === 0) return terminal.print("Processed a total of 0 messages");

    const name = freeClientName("console-consumer", clientsOf(terminal.host.catalog()));
    yield `consumer add ${name} topic=${topics} manual=true${asOptions(settings)}`;
    if (flags.has("offset"))
      yield `seek ${name} ${topics}-${flags.number("partition")} ${quoted(flags.required("offset"))}`;
    const { records, failure } = yield* read(flags, terminal, name);
    yield `remove ${name}`;
    const timeTypes = new Map(topics.map((topic) => [topic, timeTypeOf(terminal, topic)]));
    for (const record of records) terminal.print(formatted(record, properties, timeTypes.get(record.topic)));
    if (records.length === MAX_RECORDS) terminal.print(`It stops here at ${MAX_RECORDS} records.`);
    const total = `Processed a total of ${records.length} messages`;
    if (failure) throw new KafkaFailure(failure.error, `${failure.message}\n${total}`);
    terminal.print(total);
  },
};

function* read(
  flags: Flags,
  terminal: Terminal,
  name: string,
): Steps<{ records: RecordView[]; failure?: KafkaFailure }> {
  const [partition, timeoutMs = 0] = [flags.number("partition"), flags.number("timeout-ms")];
  if (timeoutMs > MAX_TIMEOUT_MS) throw new Mistake(`Here --timeout-ms is at most ${MAX_TIMEOUT_MS}.`);
  const asked = flags.number("max-messages") ?? -1;
  const most = asked < 0 ? MAX_RECORDS : Math.min(asked, MAX_RECORDS);
  const catalog = terminal.host.catalog();
  const all = topicsOf(catalog);
  const endOf = ({ topic, partition }: RecordView) => all.get(topic)?.[partition]?.highWatermark ?? 0;
  const records: RecordView[] = [];
  for (let [heardAt, polls] = [catalog.now, 0]; records.length < most && polls < MAX_RECORDS; polls++) {
    const [polled] = yield `poll ${name} max=${most - records.length}`;
    if (polled?.kind !== "answer") break;
    const wanted = polled.records.filter((record) => partition === undefined || record.partition === partition);
    records.push(...wanted);
    if (polled.error)
      return { records, failure: new KafkaFailure(polled.error, `ERROR ${polled.text.split("\n")[0]}`) };
    const { now } = terminal.host.catalog();
    if (wanted.length > 0) heardAt = now;
    // A producer that never pauses would keep it for ever, so only what was there at the start counts as a backlog.
    const hasBacklog = polled.records.some((record) => record.offset < endOf(record));
    const awaitsMore = asked >= 0 && wanted.length > 0;
    if (!hasBacklog && !awaitsMore && now - heardAt >= timeoutMs) break;
  }
  return { records };
}

function timeTypeOf(terminal: Terminal, topic: string): string | undefined {
  return new Map(topicSettings(terminal.host.catalog(), topic)).get("message.timestamp.type")?.[0]?.value;
}

function formatted(record: RecordView, properties: Map<string, string>, timeType: string | undefined): string {
  const text = (data: Data | null) => (data === null ? (properties.get("null.literal") ?? "null") : textOf(data));
  const headers = record.headers.map(({ key, value }) => `${key}:${text(value)}`);
  const fields = {
    timestamp: `${timeType}:${record.timestamp}`,
    partition: `Partition:${record.partition}`,
    offset: `Offset:${record.offset}`,
    headers: headers.join(properties.get("headers.separator") ?? ",") || "NO_HEADERS",
    key: text(record.key),
    value: text(record.value),
  };
  const shown = Object.entries(fields).filter(([field]) => isSet(properties, `print.${field}`, `${field === "value"}`));
  return shown.map(([, value]) => value).join(properties.get("key.separator") ?? "\t");
}
