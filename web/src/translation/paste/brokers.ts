// From brokers' settings to a `cluster` line.
import type { Draft, Settings } from "./draft.js";
import { sift } from "./sift.js";

/** `shape` is given if the paste describes a whole cluster, with one entry of `brokers` for each. */
export function addBrokers(draft: Draft, brokers: Settings[], shape?: { controllers?: number }): void {
  const sifted = brokers.map((settings) => sift(draft, "broker", settings));
  const racks = sifted.map((settings) => settings.get("broker.rack"));
  const shared: Settings = new Map();
  for (const [name, value] of sifted.flatMap((settings) => [...settings])) {
    if (name === "broker.rack") continue;
    if (!shared.has(name)) shared.set(name, value);
    if (sifted.some((settings) => settings.get(name) !== value))
      draft.note(`The brokers differ in ${name}. Here they all have the first value.`);
  }
  const isNew = draft.brokers === 0;
  const hasRacks = isNew && !!shape && racks.every((rack) => /^[\w.-]{1,64}$/.test(rack ?? ""));
  if (!hasRacks && racks.some(Boolean))
    draft.leaveOut("broker.rack", "every broker gets its rack as the cluster starts, as in cluster racks=a,b,c.");
  if (shape && !isNew) {
    while (draft.brokers < brokers.length) draft.add("broker add");
    if (draft.brokers > brokers.length)
      draft.note(`It has ${brokers.length} of the ${draft.brokers} brokers that are running here.`);
  }
  const options = [
    shape && ` brokers=${brokers.length}`,
    shape?.controllers && ` controllers=${shape.controllers}`,
    hasRacks && ` racks=${racks}`,
  ];
  if (isNew && (shape || shared.size > 0)) draft.add(`cluster${options.filter(Boolean).join("")}`, shared);
  else if (shared.size > 0) draft.add("cluster alter", shared);
}
