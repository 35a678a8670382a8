// Where the page gets a cluster from. Every answer is plain data and comes asynchronously, so the views cannot tell
// whether the cluster is in this tab.
import type { Engine } from "../../engine/logarium.js";
import type { Driver } from "./driver.js";
import type { EventView, ViewOptions } from "./types.js";

/** What can be asked of any cluster. None of it changes the cluster. */
export type Question =
  | "view"
  | "events"
  | "why"
  | "trace"
  | "ledger"
  | "metrics"
  | "metricCause"
  | "metadataLog"
  | "fileNote"
  | "keyRoutes"
  | "newClientOffer"
  | "requests"
  | "hearKeepAlives"
  | "indexLookup"
  | "recovery"
  | "complete";

export type ClusterSource = {
  [Name in Question]: (...given: Parameters<Engine[Name]>) => Promise<ReturnType<Engine[Name]>>;
};

export interface ClusterWatcher {
  /** The cluster may have changed. `isDone` is false while a script is still at work. */
  onChange(isDone: boolean): void;
  onEvent(event: EventView): void;
}

interface LocalSource extends ClusterSource {
  /** It takes the place of any earlier watcher. */
  watch(watcher: ClusterWatcher): void;
}

/** The engine in this tab. */
export function localSource(driver: Driver): LocalSource {
  const { engine } = driver;
  return {
    view: async (...given) => engine.view(...given),
    events: async (...given) => engine.events(...given),
    why: async (...given) => engine.why(...given),
    trace: async (...given) => engine.trace(...given),
    ledger: async () => engine.ledger(),
    metrics: async (...given) => engine.metrics(...given),
    metricCause: async (...given) => engine.metricCause(...given),
    metadataLog: async (...given) => engine.metadataLog(...given),
    fileNote: async (...given) => engine.fileNote(...given),
    keyRoutes: async (...given) => engine.keyRoutes(...given),
    newClientOffer: async () => engine.newClientOffer(),
    requests: async (...given) => engine.requests(...given),
    hearKeepAlives: async (...given) => engine.hearKeepAlives(...given),
    indexLookup: async (...given) => engine.indexLookup(...given),
    recovery: async (...given) => engine.recovery(...given),
    complete: async (...given) => engine.complete(...given),
    watch({ onChange, onEvent }) {
      driver.onProgress = onChange;
      driver.onEvent = onEvent;
    },
  };
}

/** The options that ask for the least. */
export const NOTHING_MORE: ViewOptions = {
  window: 1,
  focus: null,
  withInternalTopics: false,
  firstPartition: 0,
  search: "",
  withMessages: false,
  hopsSince: null,
  expanded: [],
  expandsAll: false,
  windowEnds: {},
};

/** The cluster with next to none of its records. Without `focus` it has no topics, and with `null` it has all. */
export function overviewOf(source: ClusterSource, focus: string | null = "-"): ReturnType<ClusterSource["view"]> {
  return source.view({ ...NOTHING_MORE, withInternalTopics: focus !== null, focus });
}
