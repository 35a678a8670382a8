// kafka-consumer-groups. Kafka's counterpart is `ConsumerGroupCommand`.
import { quoted } from "../../element/words.js";
import type { GroupListing } from "../../engine/types.js";
import { Mistake } from "../host.js";
import type { Flags } from "./flags.js";
import { RESET_FLAGS, resetOffsets } from "./reset-offsets.js";
import { KafkaFailure, type Terminal, type Tool, topicsOf, widthOf } from "./tool.js";

/** Simulated clients have no address. */
const HOST = "/127.0.0.1";
const FIRST_PORT = 9092;

export const consumerGroups: Tool = {
  flags: [
    ...[
      "list",
      "describe",
      "delete",
      "reset-offsets",
      "group=",
      "all-groups",
      "offsets",
      "members",
      "state?",
      "timeout=",
    ],
    ...RESET_FLAGS,
  ],
  *run(flags, terminal) {
    const action = flags.exactlyOne("list", "describe", "delete", "reset-offsets");
    if (action !== "reset-offsets") flags.refuseBeside(action, ...RESET_FLAGS.map((flag) => flag.replace("=", "")));
    const { groups } = terminal.host.catalog();
    if (action === "list") return list(flags, terminal, groups);
    const ids = flags.exactlyOne("group", "all-groups") === "group" ? flags.all("group") : groups.map(({ id }) => id);
    if (action === "reset-offsets") return yield* resetOffsets(flags, terminal, ids);
    if (action === "delete") {
      for (const id of ids) {
        const failed = `\nError: Deletion of some consumer groups failed:\n* Group '${id}' could not be deleted due to: `;
        yield* terminal.ask(`group delete ${quoted(id)}`, failed);
      }
      return terminal.print(
        `Deletion of requested consumer groups (${ids.map((id) => `'${id}'`).join(", ")}) was successful.`,
      );
    }
    if (["offsets", "members", "state"].filter((flag) => flags.has(flag)).length > 1)
      throw new Mistake("Give at most one of --offsets, --members, --state.");
    for (const id of ids.toSorted()) {
      const group = groups.find((each) => each.id === id);
      const missing = `\nError: Executing consumer group command failed due to org.apache.kafka.common.errors.GroupIdNotFoundException: Group ${id} not found.`;
      if (!group) throw new KafkaFailure("GROUP_ID_NOT_FOUND", missing);
      if (group.state === "Empty") terminal.print(`\nConsumer group '${id}' has no active members.`);
      else if (group.state !== "Stable") terminal.print(`\nWarning: Consumer group '${id}' is rebalancing.`);
      (flags.has("members") ? describeMembers : flags.has("state") ? describeState : describeOffsets)(terminal, group);
    }
  },
};

function list(flags: Flags, terminal: Terminal, groups: GroupListing[]): void {
  const states = flags.text("state")?.toLowerCase().split(",").filter(Boolean);
  const chosen = groups.filter(({ state }) => !states?.length || states.includes(state.toLowerCase()));
  const widths = [widthOf(chosen.map(({ id }) => id)) + 10, 20];
  if (states) terminal.printRow(widths, ["GROUP", "STATE"]);
  for (const { id, state } of chosen) {
    if (states) terminal.printRow(widths, [id, state]);
    else terminal.print(id);
  }
}

function describeOffsets(terminal: Terminal, { id, members, offsets }: GroupListing): void {
  const partitions = [...topicsOf(terminal.host.catalog()).values()].flat();
  const ownerOf = (name: string) => members.find((member) => member.includes(name, 3));
  const rows = partitions
    .filter(({ name }) => ownerOf(name) || name in offsets)
    .map(({ name, topic, index, highWatermark }) => {
      const [committed, owner] = [offsets[name], ownerOf(name)];
      const lag = committed === undefined ? "-" : highWatermark - committed;
      return [
        id,
        topic,
        index,
        committed ?? "-",
        highWatermark,
        lag,
        owner?.[0] ?? "-",
        owner ? HOST : "-",
        owner?.[1] ?? "-",
      ].map(String);
    });
  if (rows.length === 0) return;
  const column = (at: number) => widthOf(rows.map((row) => row[at] ?? ""));
  const widths = [column(0), column(1), 10, 15, 15, 15, column(6), column(7)];
  terminal.print("");
  terminal.printRow(
    widths,
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID".split(" "),
  );
  for (const row of rows) terminal.printRow(widths, row);
}

function describeMembers(terminal: Terminal, { id, members }: GroupListing): void {
  if (members.length === 0) return;
  const hasInstances = members.some(([, , instance]) => instance);
  const rows = [
    ["GROUP", "CONSUMER-ID", "GROUP-INSTANCE-ID", "HOST", "CLIENT-ID", "#PARTITIONS"],
    ...members.map(([member = "", client = "", instance = "", ...assigned]) => [
      id,
      member,
      instance,
      HOST,
      client,
      `${assigned.length}`,
    ]),
  ].map((row) => row.filter((_, at) => hasInstances || at !== 2));
  const widths = rows[0]?.map((_, at) => widthOf(rows.map((row) => row[at] ?? ""))) ?? [];
  terminal.print("");
  for (const row of rows) terminal.printRow(widths, row);
}

function describeState(terminal: Terminal, { id, coordinator, assignor, state, members }: GroupListing): void {
  const address = `localhost:${FIRST_PORT + (coordinator ?? 1) - 1}  (${coordinator})`;
  const widths = [widthOf([id]), Math.max(25, address.length), 20, 20];
  terminal.print("");
  terminal.printRow(widths, ["GROUP", "COORDINATOR (ID)", "ASSIGNMENT-STRATEGY", "STATE", "#MEMBERS"]);
  terminal.printRow(widths, [id, address, assignor || "-", state, members.length]);
}
