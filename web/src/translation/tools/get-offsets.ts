// kafka-get-offsets. Kafka's counterpart is `GetOffsetShell`.
import { Mistake } from "../host.js";
import { type Flags, matcher } from "./flags.js";
import { isInternal, KafkaFailure, type Partition, type Tool, topicsOf } from "./tool.js";

export const getOffsets: Tool = {
  flags: ["topic=", "partitions=", "topic-partitions=", "time=", "exclude-internal-topics"],
  *run(flags, terminal) {
    const time = flags.text("time") ?? "latest";
    const query = /^(latest|-1)$/.test(time) ? "latest" : /^(earliest|-2)$/.test(time) ? "earliest" : `time=${time}`;
    if (!/^(\w+|time=\d+)$/.test(query))
      throw new Mistake("Here --time is earliest, latest, or milliseconds since 1970.");
    const partitions = [...topicsOf(terminal.host.catalog()).values()]
      .flat()
      .filter(filterOf(flags))
      .filter(({ topic }) => !(flags.has("exclude-internal-topics") && isInternal(topic)));
    if (partitions.length === 0)
      throw new KafkaFailure(
        "UNKNOWN_TOPIC_OR_PARTITION",
        "Error occurred: Could not match any topic-partitions with the specified filters",
      );
    // Kafka sorts them as text, so that 10 comes before 2.
    for (const { name, topic, index, leader } of partitions.sort((one, other) => (one.name < other.name ? -1 : 1))) {
      const [outcome] = leader === null ? [] : yield `offsets ${name} ${query}`;
      const { error = "LEADER_NOT_AVAILABLE", offset = null } = outcome?.kind === "answer" ? outcome : {};
      if (error) terminal.print(`Skip getting offsets for topic-partition ${name} due to error: ${error}`);
      else if (offset !== null && offset >= 0) terminal.print(`${topic}:${index}:${offset}`);
    }
  },
};

function filterOf(flags: Flags): (partition: Partition) => boolean {
  if (!flags.has("topic-partitions")) {
    const [isWanted, indexes] = [matcher(flags.text("topic")), flags.text("partitions")?.split(",").map(Number)];
    if (indexes?.some(Number.isNaN)) throw new Mistake("--partitions takes numbers, as in 0,2.");
    return ({ topic, index }) => isWanted(topic) && (indexes?.includes(index) ?? true);
  }
  flags.refuseBeside("topic-partitions", "topic", "partitions");
  const rules = flags
    .required("topic-partitions")
    .split(",")
    .map((rule) => {
      // A range leaves its upper end out.
      const [whole, pattern, first, dash, end] = /^([^:]*)(?::(\d*)(-?)(\d*))?$/.exec(rule) ?? [];
      if (whole === undefined) throw new Mistake(`Invalid rule specification: ${rule}`);
      const [isWanted, least] = [matcher(pattern), Number(first || 0)];
      const bound = end ? Number(end) : first && !dash ? least + 1 : Number.POSITIVE_INFINITY;
      return ({ topic, index }: Partition) => isWanted(topic) && index >= least && index < bound;
    });
  return (partition) => rules.some((rule) => rule(partition));
}
