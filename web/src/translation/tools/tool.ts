// What each of Kafka's commands is written against.
import { quoted } from "../../element/words.js";
import type { Answer, Catalog, Data, Outcome, PartitionListing } from "../../engine/types.js";
import { type Host, Mistake } from "../host.js";
import type { Flags } from "./flags.js";

/** It yields commands of this language, and goes on once they have run. */
export type Steps<Result = void> = Generator<string, Result, Outcome[]>;

export interface Tool {
  flags: string[];
  run(flags: Flags, terminal: Terminal): Steps | undefined;
}

export interface Partition extends PartitionListing {
  index: number;
  /** Such as `orders-0`. */
  name: string;
}

/** Kafka has said no. That is a result, and the script goes on. */
export class KafkaFailure extends Error {
  constructor(
    readonly error: string,
    message: string,
  ) {
    super(message);
  }
}

export class Terminal {
  readonly printed: string[] = [];
  awaitsInput = false;
  /** Kafka's name for an error after which the tool has gone on. */
  error: string | null = null;

  constructor(
    readonly host: Host,
    readonly input: string[],
  ) {}

  print(line: string): void {
    this.printed.push(line);
  }

  /** Each column but the last is padded to its width. */
  printRow(widths: number[], cells: (string | number)[]): void {
    this.print(cells.map((cell, at) => String(cell).padEnd(widths[at] ?? 0)).join(" "));
  }

  /** Runs one command. Kafka's error ends the tool, with `wording` before the cause. */
  *ask(command: string, wording = ""): Steps<Answer | undefined> {
    const [outcome] = yield command;
    if (outcome?.kind !== "answer") return undefined;
    if (outcome.error) throw new KafkaFailure(outcome.error, wording + outcome.text.replace(`${outcome.error}: `, ""));
    return outcome;
  }
}

export function topicsOf({ partitions }: Catalog): Map<string, Partition[]> {
  const topics = new Map<string, Partition[]>();
  for (const partition of partitions) {
    const own = topics.get(partition.topic) ?? [];
    own.push({ ...partition, index: own.length, name: `${partition.topic}-${own.length}` });
    topics.set(partition.topic, own);
  }
  return topics;
}

/** Of the columns that grow with their cells. */
export function widthOf(cells: string[]): number {
  return cells.reduce((width, cell) => Math.max(width, cell.length), 15);
}

export function isInternal(topic: string): boolean {
  return topic === "__consumer_offsets" || topic === "__transaction_state";
}

/** As options of a command. A name that is no setting is refused, or `--config partitions=9` would be taken for one. */
export function asOptions(settings: Iterable<[string, string | null]>): string {
  const options = [...settings].map(([name, value]) => {
    if (!/^[a-z]+(\.[a-z]+)+$|^(acks|retries|preallocate)$/.test(name))
      throw new Mistake(`${quoted(name)} is not a setting.`);
    return ` ${name}=${value === null ? "null" : quoted(value)}`;
  });
  return options.join("");
}

export function textOf(data: Data): string {
  return typeof data === "string" ? data : new TextDecoder().decode(bytesOf(data));
}

export function bytesOf(data: Data): Uint8Array {
  if (typeof data === "string") return new TextEncoder().encode(data);
  return Uint8Array.from(atob(data.base64), (letter) => letter.charCodeAt(0));
}
