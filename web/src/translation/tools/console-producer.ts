// kafka-console-producer. Kafka's counterparts are `ConsoleProducer` and `LineMessageReader`.
import { quoted } from "../../element/words.js";
import { clientsOf, freeClientName } from "../client-names.js";
import { Mistake } from "../host.js";
import { checkProperties, createIfMissing, isSet, withoutConnecting } from "./console-clients.js";
import { asOptions, KafkaFailure, type Steps, type Tool } from "./tool.js";

const MAX_LINES = 10_000;
const PROPERTIES = [
  "parse.key",
  "key.separator",
  "parse.headers",
  "headers.delimiter",
  "headers.separator",
  "headers.key.separator",
  "null.marker",
  "ignore.error",
];
/** The producer's setting that each of these flags stands for. */
const SETTING_FLAGS = {
  "request-required-acks": "acks",
  "batch-size": "batch.size",
  timeout: "linger.ms",
  "request-timeout-ms": "request.timeout.ms",
  "message-send-max-retries": "retries",
};

export const consoleProducer: Tool = {
  flags: [
    ...["topic=", "reader-property=", "property=", "command-property=", "producer-property=", "producer.config="],
    ...["compression-codec?", "sync", ...Object.keys(SETTING_FLAGS).map((flag) => `${flag}=`)],
  ],
  *run(flags, terminal): Steps {
    const topic = flags.required("topic");
    const properties = flags.pairs("reader-property", "property");
    checkProperties(properties, PROPERTIES);
    // The tool's own defaults, which make it give up sooner than an application's producer.
    const settings = new Map([
      ["retries", "3"],
      ...withoutConnecting(flags.pairs("command-property", "producer-property")),
    ]);
    for (const [flag, name] of Object.entries(SETTING_FLAGS))
      if (flags.has(flag)) settings.set(name, flags.required(flag));
    if (flags.has("compression-codec")) settings.set("compression.type", flags.text("compression-codec") || "gzip");
    const name = freeClientName("console-producer", clientsOf(terminal.host.catalog()));
    const add = `producer add ${name}${asOptions(settings)}`;
    const problem = terminal.host.problemIn(`${add}\nproduce ${quoted(topic)}`);
    if (problem) throw new Mistake(problem);

    const { input } = terminal;
    terminal.awaitsInput = input.length === 0;
    if (terminal.awaitsInput) return terminal.print("Type the records, one to a line. In a script, begin each with >.");
    if (input.length > MAX_LINES) throw new Mistake(`A console producer takes at most ${MAX_LINES} lines.`);
    const records = input.map(
      (line, at) => `produce ${quoted(topic)} by=${name}${optionsOf(line, at + 1, properties)}`,
    );
    yield* createIfMissing(terminal, topic);
    const outcomes = yield [add, ...records, `remove ${name}`].join("\n");
    const failures = outcomes.flatMap((each) =>
      each.kind === "answer" && each.error ? { ...each, error: each.error } : [],
    );
    const lines = failures.map(({ text }) => `ERROR Error when sending message to topic ${topic}: ${text}`);
    if (failures[0]) throw new KafkaFailure(failures[0].error, lines.join("\n"));
  },
};

/** A line has its headers, its key and its value, in that order. */
function optionsOf(line: string, number: number, properties: Map<string, string>): string {
  let rest = line;
  const take = (isWanted: boolean, separator: string, what: string) => {
    const end = isWanted ? rest.indexOf(separator) : -1;
    if (end < 0 && isWanted && !isSet(properties, "ignore.error"))
      throw new KafkaFailure("INVALID_RECORD", `No ${what} found on line number ${number}: '${line}'`);
    if (end < 0) return undefined;
    const taken = rest.slice(0, end);
    rest = rest.slice(end + separator.length);
    return taken;
  };
  const data = (text: string | undefined) =>
    text === undefined || text === properties.get("null.marker") ? "null" : quoted(text);
  const headers = take(
    isSet(properties, "parse.headers"),
    properties.get("headers.delimiter") ?? "\t",
    "headers delimiter",
  );
  const key = take(isSet(properties, "parse.key"), properties.get("key.separator") ?? "\t", "key separator");
  const pairs = data(headers) === "null" ? [] : (headers?.split(properties.get("headers.separator") ?? ",") ?? []);
  const headerOptions = pairs.map((pair) => {
    const separator = properties.get("headers.key.separator") ?? ":";
    const [name = "", ...value] = pair.split(separator);
    if (!/^[\w.-]+$/.test(name) || value.length === 0)
      throw new Mistake(`On line ${number}, a header is not a name, then ${separator} and a value.`);
    return ` header.${name}=${data(value.join(separator))}`;
  });
  return `${key === undefined ? "" : ` key=${data(key)}`} value=${data(rest)}${headerOptions.join("")}`;
}
