// kafka-consumer-groups --reset-offsets. Kafka's counterpart is `OffsetsUtils`.
import { quoted } from "../../element/words.js";
import { Mistake } from "../host.js";
import type { Flags } from "./flags.js";
import { KafkaFailure, type Partition, type Steps, type Terminal, topicsOf, widthOf } from "./tool.js";

export const RESET_FLAGS = [
  ...["topic=", "all-topics", "dry-run", "execute", "to-earliest", "to-latest", "to-current", "to-offset="],
  ...["shift-by=", "to-datetime=", "by-duration="],
];

export function* resetOffsets(flags: Flags, terminal: Terminal, ids: string[]): Steps {
  if (flags.has("execute")) flags.refuseBeside("execute", "dry-run");
  else if (!flags.has("dry-run"))
    terminal.print("WARN: No action will be performed as the --execute option is missing.");
  const rows: string[][] = [];
  for (const id of ids) {
    const { state = "Empty", offsets = {} } = terminal.host.catalog().groups.find((group) => group.id === id) ?? {};
    if (state !== "Empty") {
      terminal.print(
        `\nError: Assignments can only be reset if the group '${id}' is inactive, but the current state is ${state}.`,
      );
      terminal.error = "NON_EMPTY_GROUP";
      continue;
    }
    for (const partition of scopeOf(flags, terminal, offsets)) {
      const { name, topic, index, logStart, highWatermark } = partition;
      const wanted = yield* targetOf(flags, terminal, partition, offsets[name]);
      const offset = flags.has("to-current") ? wanted : Math.min(Math.max(wanted, logStart), highWatermark);
      if (flags.has("execute")) yield* terminal.ask(`group reset ${quoted(id)} ${name} offset=${offset}`, "\nError: ");
      rows.push([id, topic, `${index}`, `${offset}`]);
    }
  }
  const widths = [widthOf(ids), widthOf(rows.map(([, topic = ""]) => topic)), 10];
  terminal.print("");
  for (const row of [["GROUP", "TOPIC", "PARTITION", "NEW-OFFSET"], ...rows]) terminal.printRow(widths, row);
}

/** `--topic` may name partitions too, as in `orders:0,2`. */
function scopeOf(flags: Flags, terminal: Terminal, committed: Record<string, number>): Partition[] {
  const topics = topicsOf(terminal.host.catalog());
  if (flags.exactlyOne("topic", "all-topics") === "all-topics")
    return [...topics.values()].flat().filter(({ name }) => name in committed);
  return flags.all("topic").flatMap((text) => {
    const [topic = "", indexes] = text.split(":");
    const chosen = indexes?.split(",").map((index) => topics.get(topic)?.[Number(index)]) ??
      topics.get(topic) ?? [undefined];
    return chosen.map((partition) => {
      if (!partition) throw new KafkaFailure("UNKNOWN_TOPIC_OR_PARTITION", `\nError: There is no ${text}.`);
      return partition;
    });
  });
}

function* targetOf(
  flags: Flags,
  terminal: Terminal,
  partition: Partition,
  committed: number | undefined,
): Steps<number> {
  const way = flags.exactlyOne(
    "to-earliest",
    "to-latest",
    "to-current",
    "to-offset",
    "shift-by",
    "to-datetime",
    "by-duration",
  );
  if (way === "to-earliest") return partition.logStart;
  if (way === "to-latest") return partition.highWatermark;
  if (way === "to-current") return committed ?? partition.highWatermark;
  if (way === "to-offset") return flags.number(way) ?? 0;
  if (way === "shift-by") {
    const unshiftable = `\nError: Cannot shift offset for partition ${partition.name} since there is no current committed offset`;
    if (committed === undefined) throw new KafkaFailure("NO_OFFSET_FOR_PARTITION", unshiftable);
    return committed + (flags.number(way) ?? 0);
  }
  const text = flags.required(way);
  // Without a zone, Kafka takes UTC.
  const date = Date.parse(/Z$|T.*[+-]/.test(text) ? text : `${text}Z`);
  const time = way === "to-datetime" ? date : terminal.host.catalog().now - millisOf(text);
  if (Number.isNaN(time)) throw new Mistake("--to-datetime takes a time such as 2026-01-31T12:30:00.000.");
  const answer = yield* terminal.ask(`offsets ${partition.name} time=${Math.max(0, time)}`, "\nError: ");
  return answer?.offset != null && answer.offset >= 0 ? answer.offset : partition.highWatermark;
}

/** Of a duration in ISO 8601. */
function millisOf(duration: string): number {
  const parts = /^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/i.exec(duration);
  if (!parts) throw new Mistake("--by-duration takes a duration such as PT30M or P1DT12H.");
  return [86_400, 3600, 60, 1].reduce((sum, seconds, at) => sum + 1000 * seconds * Number(parts[at + 1] ?? 0), 0);
}
