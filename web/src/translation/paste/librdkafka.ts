// librdkafka's settings, which the clients for Python, Go and .NET share, in the words of Java's.
import type { Draft, Settings } from "./draft.js";
import { isModelled } from "./names.js";
import { shown } from "./sift.js";

type Client = "producer" | "consumer";

const MAX_INT = 2 ** 31 - 1;
const SHARED = { "topic.metadata.refresh.interval.ms": "metadata.max.age.ms" };
const JAVAS_NAMES: Record<Client, Map<string, string>> = {
  producer: new Map(
    Object.entries({
      ...SHARED,
      "compression.codec": "compression.type",
      "max.in.flight": "max.in.flight.requests.per.connection",
      "message.max.bytes": "max.request.size",
      "message.send.max.retries": "retries",
      "message.timeout.ms": "delivery.timeout.ms",
      partitioner: "partitioner",
      "queue.buffering.max.kbytes": "buffer.memory",
      "queue.buffering.max.ms": "linger.ms",
      "request.required.acks": "acks",
    }),
  ),
  consumer: new Map(
    Object.entries({
      ...SHARED,
      "fetch.message.max.bytes": "max.partition.fetch.bytes",
      "fetch.wait.max.ms": "fetch.max.wait.ms",
    }),
  ),
};
/** Not modelled, but they give it away. */
const OWN_NAMES =
  /^(metadata\.broker\.list|sasl\.(mechanisms|username|password)|queue\.buffering\..*|batch\.num\.messages|enable\.(partition\.eof|auto\.offset\.store)|queued\.min\.messages|statistics\.interval\.ms)$/;
const RESET_STRATEGIES = new Map(
  Object.entries({ smallest: "earliest", beginning: "earliest", largest: "latest", end: "latest", error: "none" }),
);

export function ownersInLibrdkafka(name: string): Client[] {
  return (["producer", "consumer"] as const).filter((client) => JAVAS_NAMES[client].has(name));
}

export function isOfLibrdkafka(name: string): boolean {
  return ownersInLibrdkafka(name).length > 0 || OWN_NAMES.test(name);
}

export function inJavasNames(draft: Draft, client: Client, pasted: Settings): Settings {
  // Where its defaults differ from Java's in what they do to records.
  const defaults = {
    producer: { partitioner: "consistent_random", "enable.idempotence": `${pasted.has("transactional.id")}` },
    consumer: { "isolation.level": "read_committed" },
  };
  const settings: Settings = new Map(Object.entries(defaults[client]));
  for (const [name, value] of pasted) {
    const javas = JAVAS_NAMES[client].get(name) ?? (isModelled(draft, client, name) ? name : undefined);
    if (javas) settings.set(javas, javasValue(name, value));
    else draft.leaveOut(shown(name), `not modelled for librdkafka's ${client}.`);
  }
  draft.note(
    `Unless they are set, librdkafka's own defaults are kept for ${Object.keys(defaults[client]).join(" and ")}.`,
  );
  // Java insists that one request fits into the time for delivery, and librdkafka does not.
  const room = Number(settings.get("delivery.timeout.ms")) - Number(settings.get("linger.ms") ?? 5);
  if (room > 0 && room < Number(settings.get("request.timeout.ms") ?? 30_000)) {
    settings.set("request.timeout.ms", `${room}`);
    draft.note("request.timeout.ms is lowered to fit the time for delivery, as the simulated producer requires.");
  }
  return settings;
}

function javasValue(name: string, value: string): string {
  if (name === "auto.offset.reset") return RESET_STRATEGIES.get(value) ?? value;
  if (name === "queue.buffering.max.kbytes" && /^\d+$/.test(value)) return `${Math.min(1024 * Number(value), MAX_INT)}`;
  // Zero means for ever.
  if (/^(message|delivery)\.timeout\.ms$/.test(name) && value === "0") return `${MAX_INT}`;
  return value;
}
