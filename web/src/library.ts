// What browsers and Node both get.
export { type CloseOptions, Cluster, type ClusterOptions, type RunOptions } from "./cluster.js";
export { ScriptError } from "./engine/script-error.js";
export type { Data, EventView as ClusterEvent, Outcome, RecordView as KafkaRecord } from "./engine/types.js";
