// What a person is looking at, as one line for a link. This is part of a stored format: see docs/storage.md.

import type { Scene } from "./scene.js";
import { CLUSTER_PANELS, PANELS, type Subject, TABS } from "./subject.js";
import { actions, type SharedUiState } from "./ui-state.js";

export function describeSharedView(scene: Scene): string {
  const { panel, subject, arrangement, showsFollowers, search, firstPartition, windowEnds, showsInternalTopics } =
    scene.ui;
  const { inspection } = scene;
  const caption = scene.sharedCaption;
  const file = panel === "bytes" && inspection?.node ? { node: inspection.node, ...inspection.spot } : undefined;
  const expanded = [...scene.ui.expanded];
  const stage = { arrangement, expanded, showsFollowers, search, firstPartition, windowEnds, showsInternalTopics };
  return JSON.stringify({ panel, subject, caption, ...stage, file });
}

type Unknowns = Record<string, unknown>;

const fieldsOf = (value: unknown): Unknowns => (typeof value === "object" && value ? (value as Unknowns) : {});
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const integer = (value: unknown, most = Number.MAX_SAFE_INTEGER): number =>
  Number.isInteger(value) ? Math.min(Math.max(value as number, 0), most) : 0;

function subjectOf({ kind, name, offset, other, path }: Unknowns): Subject | undefined {
  if (!Object.hasOwn(TABS, text(kind))) return undefined;
  return {
    kind: kind as Subject["kind"],
    name: text(name),
    offset: offset === undefined ? undefined : integer(offset),
    other: text(other) || undefined,
    path: text(path) || undefined,
  };
}

/** A link can hold anything, so whatever is not as expected is left out. */
export function restoreSharedView(scene: Scene, line: string): void {
  let sharedView: Unknowns;
  try {
    sharedView = fieldsOf(JSON.parse(line));
  } catch {
    return;
  }
  // The link is of a script that has not been run, so the script says what to look at.
  if (Object.keys(sharedView).length === 0) return;
  const [followed, file] = [fieldsOf(sharedView.followed), fieldsOf(sharedView.file)];
  if (sharedView.file) {
    const inner = typeof file.inner === "number" ? integer(file.inner) : null;
    const spot = { path: text(file.path), position: integer(file.position), inner, depth: integer(file.depth, 99) };
    void scene.inspect(text(file.node), spot.path, spot);
  }
  scene.story = { ...scene.story, caption: text(sharedView.caption) || scene.story.caption };
  const subject = subjectOf(fieldsOf(sharedView.subject));
  const offered: readonly string[] = subject ? TABS[subject.kind] : CLUSTER_PANELS;
  const shared: SharedUiState = {
    subject,
    panel: PANELS.find((name) => name === sharedView.panel && offered.includes(name)),
    arrangement:
      sharedView.arrangement === "broker" || sharedView.arrangement === "partition"
        ? sharedView.arrangement
        : undefined,
    search: text(sharedView.search),
    expanded: new Set(Array.isArray(sharedView.expanded) ? sharedView.expanded.map(text) : []),
    showsFollowers: sharedView.showsFollowers === true,
    firstPartition: integer(sharedView.firstPartition, 1e6),
    windowEnds: Object.fromEntries(
      Object.entries(fieldsOf(sharedView.windowEnds)).map(([name, end]) => [name, integer(end)]),
    ),
    showsInternalTopics: sharedView.showsInternalTopics === true,
  };
  scene.dispatch(actions.restore(shared));
  // A link may also name a record's journey as `followed`, under the panel `events`.
  if (sharedView.followed && shared.panel === "events") {
    const record: Subject = { kind: "record", name: text(followed.partition), offset: integer(followed.offset) };
    scene.dispatch(actions.select(record, "journey"));
  } else if (subject && shared.panel) scene.dispatch(actions.select(subject, shared.panel));
}
