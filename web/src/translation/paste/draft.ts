// The script that pastes become, and the cluster as it will be when each of their commands runs.
import { quoted } from "../../element/words.js";
import type { Catalog } from "../../engine/types.js";
import { clientsOf } from "../client-names.js";
import type { Host } from "../host.js";
import type { Invocation } from "../tools/shell.js";
import { isInternal } from "../tools/tool.js";

export type Owner = "broker" | "topic" | "producer" | "consumer";
export type Settings = Map<string, string>;

const DEFAULT_BROKERS = 3;

export class Draft {
  readonly catalog: Catalog;
  /** Zero before there is a cluster. */
  brokers: number;
  readonly topics: Set<string>;
  readonly clients: Set<string>;
  /** The settings that the cluster, a topic or a client has so far, by the catalog's names for those. */
  readonly #settings: Record<string, Record<string, string>>;
  #commands: string[] = [];
  #notes: string[] = [];
  #leftOut = new Map<string, Set<string>>();

  constructor(
    readonly host: Host,
    isAfresh: boolean,
  ) {
    const catalog = host.catalog();
    this.catalog = isAfresh ? { ...catalog, brokers: [], partitions: [], settings: {} } : catalog;
    this.#settings = this.catalog.settings;
    this.brokers = this.catalog.brokers.length;
    this.topics = new Set(this.catalog.partitions.map(({ topic }) => topic).filter((topic) => !isInternal(topic)));
    this.clients = clientsOf(this.catalog);
  }

  /** Follows a line that will run before the next paste. */
  noteCommand(line: string): void {
    const [verb = "", action = "", name = ""] = line.trim().split(/\s+/);
    const head = `${verb} ${action}`.toLowerCase();
    if (/^(#|say | $)/.test(head)) return;
    const racks = /\bracks=(\S+)/.exec(line)?.[1]?.split(",").length;
    this.brokers ||=
      Number(head.startsWith("cluster ") && (/\bbrokers\s*=\s*(\d+)/i.exec(line)?.[1] ?? racks)) || DEFAULT_BROKERS;
    if (head === "broker add") this.brokers++;
    if (head === "topic create") this.topics.add(name);
    if (head === "topic delete") this.topics.delete(name);
    if (/^(producer|consumer|processor) add$/.test(head)) this.clients.add(name);
    const owner = head.startsWith("cluster ")
      ? "properties"
      : `${head.startsWith("topic ") ? "topic" : "client"} ${name}`;
    if (head === "topic delete") delete this.#settings[owner];
    if (!/^(cluster|topic|producer) /.test(head)) return;
    const pairs = [...line.matchAll(/\s(acks|retries|\w+\.[\w.]+)=(\S+)/g)].map(([, setting, value]) => [
      setting,
      value,
    ]);
    this.#settings[owner] = { ...this.#settings[owner], ...Object.fromEntries(pairs) };
  }

  noteTool({ tool, words }: Invocation): void {
    const topic = /--topic[ =](\S+)/.exec(words.join(" "))?.[1];
    const action = ["create", "delete"].find((flag) => tool === "kafka-topics" && words.includes(`--${flag}`));
    this.noteCommand(action && topic ? `topic ${action} ${topic}` : "topics");
  }

  settingsOf(owner: string): Record<string, string> {
    return this.#settings[owner] ?? {};
  }

  add(command: string, settings: Iterable<[string, string | null]> = []): void {
    const options = [...settings].map(([name, value]) => ` ${name}=${value === null ? "null" : quoted(value)}`);
    this.#commands.push(command + options.join(""));
    this.noteCommand(command + options.join(""));
  }

  note(sentence: string): void {
    if (!this.#notes.includes(sentence)) this.#notes.push(sentence);
  }

  /** `what` is a name, and never a value. */
  leaveOut(what: string, why: string): void {
    this.#leftOut.set(why, (this.#leftOut.get(why) ?? new Set()).add(what));
  }

  /** Ends one paste. `kind` is what it was taken for. */
  finish(kind: string): { commands: string[]; report: string } {
    const commands = this.#commands;
    const leftOut = [...this.#leftOut].map(([why, names]) => `  ${[...names].join(", ")}: ${why}`);
    const count = [...this.#leftOut.values()].reduce((sum, names) => sum + names.size, 0);
    const report = [
      `Read as ${kind}${count > 0 ? `, with ${count} left out` : ""}.`,
      ...(commands.length > 0 ? ["It became:", ...commands.map((command) => `  ${command}`)] : ["It changes nothing."]),
      ...this.#notes,
      ...(count > 0 ? ["Left out:", ...leftOut] : []),
    ];
    [this.#commands, this.#notes, this.#leftOut] = [[], [], new Map()];
    return { commands, report: report.join("\n") };
  }
}
