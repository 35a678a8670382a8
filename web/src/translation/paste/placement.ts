// Brings described partitions about: their replicas, their leaders and their ISRs. Nothing is written into the
// metadata by hand. The cluster gets there by its own rules, so it can go on from there.
import { Mistake } from "../host.js";
import type { Draft } from "./draft.js";
import { sift } from "./sift.js";
import { canCreate, deleteNamesake, ensureBrokers, MAX_BROKERS, MAX_PARTITIONS, type PastedTopic } from "./topics.js";

export interface PartitionState {
  leader: number | undefined;
  replicas: number[];
  isr: number[];
  elr: number[];
}

export interface PlacedTopic extends PastedTopic {
  /** By partition. A filtered description has gaps. */
  states: (PartitionState | undefined)[];
}

interface Planned extends PartitionState {
  name: string;
  /** Those that stay in sync, the leader first. Without a leader, they are the last that did. */
  synced: number[];
}

export function addPlacedTopics(draft: Draft, pasted: PlacedTopic[]): void {
  const topics = pasted.filter(({ name }) => canCreate(draft, name));
  const renumbered = numbering(draft, topics);
  const plans = topics.map((topic) => ({ topic, partitions: planOf(draft, topic, renumbered) }));
  const all = plans.flatMap(({ partitions }) => partitions);
  ensureBrokers(
    draft,
    all.reduce((most, { replicas }) => Math.max(most, ...replicas), 0),
  );
  const lagging = (partition: Planned) => partition.replicas.filter((id) => !partition.synced.includes(id));

  const afterwards: (() => void)[] = [];
  for (const { topic, partitions } of plans) {
    deleteNamesake(draft, topic.name);
    for (const partition of partitions)
      for (const id of lagging(partition)) draft.add(`stall broker-${id} ${partition.name}`);
    const settings = sift(draft, "topic", topic.settings);
    // Replicas that leave an ISR of this size or less become eligible leaders (KIP-966), which the paste would show.
    const minIsr = settings.get("min.insync.replicas");
    const hasElr = partitions.some(({ leader, elr }) => leader !== undefined && elr.length > 0);
    if (hasElr)
      draft.note("Which replicas are in an ELR follows from the order in which they fell behind, and may differ.");
    if (minIsr && !hasElr && partitions.some((partition) => lagging(partition).length > 0)) {
      settings.delete("min.insync.replicas");
      afterwards.push(() => draft.add(`topic alter ${topic.name}`, [["min.insync.replicas", minIsr]]));
    }
    // A new partition is led by its first replica, and a reassignment that only reorders them keeps the leader.
    const fewest = Math.min(...partitions.map(({ replicas }) => replicas.length));
    const atFirst = (partition: Planned) => [...partition.synced, ...lagging(partition)].slice(0, fewest).join(":");
    draft.add(`topic create ${topic.name} assignment=${partitions.map(atFirst)}`, settings);
    for (const partition of partitions)
      if (atFirst(partition) !== partition.replicas.join(":"))
        draft.add(`reassign ${partition.name} ${partition.replicas.join(":")}`);
  }
  if (all.some((partition) => lagging(partition).length > 0)) {
    // A leader looks for lagging followers every half of this time.
    const lagMs = Number(draft.settingsOf("properties")["replica.lag.time.max.ms"]) || 30_000;
    draft.add(`step ${Math.ceil(lagMs * 0.0015) + 1}s`);
    draft.note("The paste does not say why replicas are out of sync. Here they have stopped fetching, until heal.");
  }
  for (const add of afterwards) add();
  takeLeadersAway(draft, all);
}

function takeLeadersAway(draft: Draft, all: Planned[]): void {
  const needed = new Set(all.flatMap(({ leader, synced }) => (leader === undefined ? [] : synced)));
  const stopped = new Set<number>();
  for (const { name, synced } of all.filter(({ leader }) => leader === undefined)) {
    if (synced.some((id) => needed.has(id)))
      draft.leaveOut(`that ${name} has no leader`, "its last replica in sync is up for other partitions.");
    else for (const id of synced) stopped.add(id);
  }
  for (const id of stopped) draft.add(`stop broker-${id}`);
  if (stopped.size > 0) draft.note("A partition has no leader because the last of its replicas in sync is down.");
}

/** Brokers here are numbered from 1. */
function numbering(draft: Draft, topics: PlacedTopic[]): (id: number) => number {
  const ids = [...new Set(topics.flatMap(({ states }) => states.flatMap((state) => state?.replicas ?? [])))];
  if (ids.every((id) => id >= 1 && id <= MAX_BROKERS)) return (id) => id;
  ids.sort((one, other) => one - other);
  ensureBrokers(draft, ids.length);
  draft.note(`The brokers ${ids.join(", ")} are ${ids.map((_, at) => at + 1).join(", ")} here.`);
  return (id) => ids.indexOf(id) + 1;
}

function planOf(
  draft: Draft,
  { name, partitions, states }: PlacedTopic,
  renumbered: (id: number) => number,
): Planned[] {
  const count = Math.max(Number(partitions) || 0, states.length);
  if (count > MAX_PARTITIONS) throw new Mistake(`A cluster has at most ${MAX_PARTITIONS} partitions.`);
  const model = states.find(Boolean)?.replicas ?? [];
  return Array.from({ length: count }, (_, index) => {
    if (!states[index]) draft.note(`The partitions of ${name} that are not listed are taken to be healthy.`);
    const rotated = [...model.slice(index % model.length), ...model.slice(0, index % model.length)];
    const { leader, replicas, isr, elr } = states[index] ?? {
      leader: rotated[0],
      replicas: rotated,
      isr: rotated,
      elr: [],
    };
    const last = [elr, isr, replicas.slice(0, 1)].find((ids) => ids.length > 0) ?? [];
    const synced = leader === undefined ? last : [leader, ...isr.filter((id) => id !== leader)];
    return {
      name: `${name}-${index}`,
      leader,
      isr,
      elr,
      replicas: replicas.map(renumbered),
      synced: synced.map(renumbered),
    };
  });
}
