// What has happened to each replica between two views of one run.
import type { Cell, ClusterView, PartitionView, ReplicaView } from "../../engine/types.js";
import { partitionsOf, rowName } from "../stage/axis.js";

export interface GoneRecord {
  offset: number;
  key: string | null;
  fate: "deleted" | "compacted" | "truncated";
}

export interface RowChange {
  row: string;
  partition: PartitionView;
  replica: ReplicaView;
  before: { partition: PartitionView; replica: ReplicaView };
  appended: number[];
  /** The offsets of the records whose transaction has ended. */
  decided: number[];
  gone: GoneRecord[];
  /** The base offsets of the segments that are new. */
  rolled: number[];
}

export function changesBetween(before: ClusterView, now: ClusterView): RowChange[] {
  const earlier = new Map(partitionsOf(before).map((partition) => [partition.name, partition]));
  return partitionsOf(now).flatMap((partition) =>
    partition.replicas.flatMap((replica) => {
      const oldPartition = earlier.get(partition.name);
      const oldReplica = oldPartition?.replicas.find(({ broker }) => broker === replica.broker);
      if (!oldPartition || !oldReplica) return [];
      const offsets = replica.cells.map((_, at) => partition.from + at);
      const gone = oldReplica.cells.flatMap((cell, at) => {
        const offset = oldPartition.from + at;
        const fate = cell && fateOf(offset, cell, partition, replica);
        return fate ? [{ offset, key: cell.key, fate }] : [];
      });
      const isReplaced = (offset: number) => gone.some((old) => old.offset === offset && old.fate === "truncated");
      const hasEnded = (offset: number, at: number) =>
        oldReplica.cells[offset - oldPartition.from]?.transaction === "open" &&
        replica.cells[at]?.transaction !== "open";
      const bases = replica.segments.map(({ base }) => base);
      return {
        row: rowName(partition.name, replica.broker),
        partition,
        replica,
        before: { partition: oldPartition, replica: oldReplica },
        appended: offsets.filter((offset) => offset >= oldReplica.end || isReplaced(offset)),
        decided: offsets.filter(hasEnded),
        gone,
        rolled: bases.filter((base) => base >= oldReplica.end && !oldReplica.segments.some((old) => old.base === base)),
      };
    }),
  );
}

/** Nothing, if the record is still there, or has only left the window. */
function fateOf(
  offset: number,
  old: Cell,
  { from }: PartitionView,
  replica: ReplicaView,
): GoneRecord["fate"] | undefined {
  const cell = replica.cells[offset - from];
  if (offset >= replica.end) return "truncated";
  if (old.state === "diverged" && cell && cell.key !== old.key) return "truncated";
  if (offset < replica.start && !cell) return "deleted";
  return cell === null ? "compacted" : undefined;
}
