// Names for the clients that a paste or one of Kafka's commands adds.
import type { Catalog } from "../engine/types.js";

export function clientsOf({ settings }: Catalog): Set<string> {
  return new Set(Object.keys(settings).flatMap((owner) => /^client (.*)/.exec(owner)?.[1] ?? []));
}

/** The first of `name`, `name-2` and so on that is not taken. */
export function freeClientName(name: string, taken: Set<string>): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  return free;
}
