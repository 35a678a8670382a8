// What the stories of transactions.mjs have left in `__transaction_state`, as `dump` decodes it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { dumpedRecords } from "../../node/helpers.mjs";

const STATES = ["Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort"];

/** Each cluster has producer ids and times of its own. Kafka lists the topics in the order of a hash map. */
function comparable(line) {
  const topics = line.match(/\{topic=[^}]*\}/g)?.sort() ?? [];
  return line
    .replace(/\{topic=[^}]*\}/g, () => topics.shift())
    .replace(/(?<=roducerId=)\d+/g, "ID")
    .replace(/\d{4}-[\d-]+T[\d:.]+Z/g, "TIME");
}

/** In order, for each transactional id. */
function recordsById({ folder }) {
  const logDir = join(folder, "broker-1");
  const partitions = readdirSync(logDir).filter((name) => name.startsWith("__transaction_state-"));
  const found = {};
  for (const { decoded } of partitions.flatMap((name) => dumpedRecords(join(logDir, name)))) {
    const [, id] = /transactionalId="?([\w-]+)/.exec(decoded);
    found[id] = [...(found[id] ?? []), comparable(decoded)];
  }
  return found;
}

function hasEveryStateAndNothingUnknown(found) {
  const lines = Object.values(found).flat();
  return STATES.every((state) => lines.some((line) => line.includes(state))) && !/unknown/i.test(lines.join());
}

export const STATE_LOG = [hasEveryStateAndNothingUnknown, recordsById];
