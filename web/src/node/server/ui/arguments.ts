// What a tab's questions must have. The engine's bindings trust their arguments, so each is checked here first.
import type { Question } from "../../../engine/cluster-source.js";
import type { FileQuestion } from "../../../inspector/inspected-files.js";

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === "string";
const flag: Check = (value) => typeof value === "boolean";
const bytes: Check = (value) => value instanceof Uint8Array;
const upTo =
  (most: number): Check =>
  (value) =>
    typeof value === "number" && value >= -1 && value <= most;
const number = upTo(2 ** 53);
const orNone =
  (check: Check): Check =>
  (value) =>
    value === null || value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
const having =
  (checks: Record<string, Check>): Check =>
  (value) =>
    isObject(value) && Object.entries(checks).every(([name, check]) => check(value[name]));

const viewOptions = having({
  window: upTo(2000),
  focus: orNone(text),
  withInternalTopics: flag,
  firstPartition: upTo(2 ** 31),
  search: text,
  withMessages: flag,
  hopsSince: orNone(number),
  expanded: listOf(text),
  expandsAll: flag,
  windowEnds: (value) => isObject(value) && Object.values(value).every(number),
});
const spot = having({ path: text, position: number, inner: orNone(number), depth: upTo(1000) });

export const OF_QUESTIONS: Record<Question, Check[]> = {
  view: [viewOptions],
  events: [number, flag, upTo(10_000), orNone(text)],
  why: [text],
  trace: [text, number],
  ledger: [],
  metrics: [flag],
  metricCause: [text, number, number],
  metadataLog: [upTo(1000)],
  fileNote: [text, text],
  keyRoutes: [text, text, orNone(bytes)],
  newClientOffer: [],
  requests: [text, text, flag],
  hearKeepAlives: [flag],
  indexLookup: [text, number],
  recovery: [text, text],
  complete: [text],
};

export const OF_FILE_QUESTIONS: Record<FileQuestion, Check[]> = {
  page: [spot],
  transaction: [spot],
  verdict: [orNone(text)],
  seek: [text, number],
  lookup: [text, number, flag],
  search: [text, number, number, bytes],
  segments: [text],
  segmentOf: [text],
  isLog: [text],
};

export function fit(checks: Check[], given: unknown[]): boolean {
  return checks.every((check, at) => check(given[at]));
}
