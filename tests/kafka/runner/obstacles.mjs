// Decides from a scenario's text whether it can be carried out on Kafka.
import { branches } from "./branches.mjs";
import { Cast } from "./cast.mjs";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "./cluster.mjs";
import { COMMANDS } from "./commands.mjs";
import { size } from "./parse.mjs";
import { isDynamic } from "./settings.mjs";
import { Timescale } from "./timescale.mjs";

const LONGEST_RUN_MS = 6 * 60_000;
const CARRIED_OUT_ELSEWHERE = ["expect", "step", "mark", "rewind"];
const PRODUCE_OPTIONS = /^(by|keys?|values?|size|header\..*|partition|timestamp|count|burst|every|wait)$/;

const VERBS = {
  "power-off": "no signal takes unsynced bytes out of the page cache",
  restart: "it rebuilds a page's cluster after a reload, which Kafka has nothing like",
  claim: "Kafka's coordinator does not track ownership",
  release: "Kafka's coordinator does not track ownership",
  stall: "nothing from outside stops one partition's fetches",
  skew: "the JVMs all have one clock",
  disk: "the nodes all have one disk",
};
/** Fields that Kafka has no value for, by subject. */
const FIELDS = {
  segment: { "synced-bytes": "the page cache does not show what is synced" },
  node: { disk: "Kafka preallocates its indexes", role: "the runner does not read it" },
  quorum: { "high-watermark": "Kafka's idle controller writes no-op records" },
  transaction: { "producer-id": "the runner's warm-up takes producer ids too" },
};
const SETTINGS = {
  scale: "Kafka has no such setting",
  "group.commit.requires.ownership": "Kafka has no such setting",
  "offsets.retention.minutes": "it cannot be scaled below a minute",
  "log.retention.minutes": "only times in milliseconds are scaled",
  "log.retention.hours": "only times in milliseconds are scaled",
  "log.roll.hours": "only times in milliseconds are scaled",
};

function producesInBackground(name, lines) {
  const own = lines.filter(({ verb, options }) => verb === "produce" && (options.by ?? "default") === name);
  return own.some(({ options }) => options.wait === "false" || options.count === "forever");
}

function obstacleInLine({ verb, words, options }, lines) {
  const names = Object.keys(options);
  if (verb in VERBS) return `${verb === "restart" ? "restart all" : verb}: ${VERBS[verb]}`;
  if (!(verb in COMMANDS) && !CARRIED_OUT_ELSEWHERE.includes(verb)) return `${verb}: the runner has no such command`;
  if (verb === "step" && words[0] === "next") return "step next: Kafka does not say what is due";
  if (verb === "slow" && options.disk) return `slow disk: ${VERBS.disk}`;
  const option = verb === "produce" && names.find((name) => !PRODUCE_OPTIONS.test(name));
  if (option) return `${option}: the runner's produce has no such option`;
  if (verb === "start" && producesInBackground(words[0], lines))
    return "start of a producer: the runner does not resume its work";
  const internal = verb === "expect" && [OFFSETS_TOPIC, TRANSACTION_TOPIC].find((topic) => words[1]?.startsWith(topic));
  if (internal) return `${internal}: the runner's warm-up writes there too`;
  if (verb === "expect") {
    const field = names.find((name) => FIELDS[words[0]]?.[name]);
    return field && `${field}: ${FIELDS[words[0]][field]}`;
  }
  if (!verb.startsWith("cluster")) return undefined;
  const unknown = names.find((name) => name in SETTINGS);
  if (unknown) return `${unknown}: ${SETTINGS[unknown]}`;
  const tiny = names.find((name) => name.endsWith("segment.bytes") && size(options[name]) < 1 << 20);
  if (tiny) return `${tiny}: a Kafka node takes no segment this small`;
  const fixed = verb === "cluster alter" && names.find((name) => !isDynamic(name));
  return fixed && `${fixed}: Kafka takes a new value only at a restart`;
}

/** Every reason why it cannot. None if it can. */
export function obstacles(lines) {
  const found = new Set(lines.map((line) => obstacleInLine(line, lines)).filter(Boolean));
  if (found.size > 0) return [...found];
  if (!lines.some(({ verb }) => verb === "expect")) return ["it expects nothing"];
  const longest = Math.max(...branches(lines).map((branch) => new Timescale(new Cast(branch)).realMs));
  const minutes = Math.round(longest / 60_000);
  return longest > LONGEST_RUN_MS ? [`its times lie too far apart: scaled, it would take ${minutes} minutes`] : [];
}
