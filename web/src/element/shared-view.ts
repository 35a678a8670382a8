// What a person is looking at, as one line for a link. This is part of a stored format: see docs/storage.md.

import { overviewOf } from "../engine/cluster-source.js";
import type { Outcome } from "../engine/types.js";
import type { Scene } from "./scene.js";
import { actions, PANELS, type SharedUiState } from "./ui-state.js";

export function describeSharedView(scene: Scene): string {
  const { panel, firstPartition, windowEnds, showsInternalTopics, followed } = scene.ui;
  const { inspection } = scene;
  const caption = scene.sharedCaption;
  const file = panel === "bytes" && inspection?.node ? { node: inspection.node, ...inspection.spot } : undefined;
  const expanded = [...scene.ui.expanded];
  return JSON.stringify({ panel, caption, expanded, firstPartition, windowEnds, showsInternalTopics, followed, file });
}

type Unknowns = Record<string, unknown>;

const fieldsOf = (value: unknown): Unknowns => (typeof value === "object" && value ? (value as Unknowns) : {});
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const integer = (value: unknown, most = Number.MAX_SAFE_INTEGER): number =>
  Number.isInteger(value) ? Math.min(Math.max(value as number, 0), most) : 0;

/** A link can hold anything, so whatever is not as expected is left out. */
export function restoreSharedView(scene: Scene, line: string): void {
  let sharedView: Unknowns;
  try {
    sharedView = fieldsOf(JSON.parse(line));
  } catch {
    return;
  }
  const [followed, file] = [fieldsOf(sharedView.followed), fieldsOf(sharedView.file)];
  if (sharedView.file) {
    const inner = typeof file.inner === "number" ? integer(file.inner) : null;
    const spot = { path: text(file.path), position: integer(file.position), inner, depth: integer(file.depth, 99) };
    void scene.inspect(text(file.node), spot.path, spot);
  }
  scene.caption = text(sharedView.caption) || scene.caption;
  const shared: SharedUiState = {
    panel: PANELS.find((name) => name === sharedView.panel),
    expanded: new Set(Array.isArray(sharedView.expanded) ? sharedView.expanded.map(text) : []),
    firstPartition: integer(sharedView.firstPartition, 1e6),
    windowEnds: Object.fromEntries(
      Object.entries(fieldsOf(sharedView.windowEnds)).map(([name, end]) => [name, integer(end)]),
    ),
    showsInternalTopics: sharedView.showsInternalTopics === true,
    followed: sharedView.followed
      ? { partition: text(followed.partition), offset: integer(followed.offset) }
      : undefined,
  };
  scene.dispatch(actions.restore(shared));
}

/** Carries out a `view` command. */
export function turnTo(scene: Scene, { panel, node, path, offset }: Extract<Outcome, { kind: "view" }>): void {
  if (node && path) void scene.inspect(node, path, offset ?? undefined);
  else if (panel === "replicas") {
    void overviewOf(scene.source, null).then(({ topics }) => {
      scene.dispatch(actions.expandOnly(topics.flatMap((topic) => topic.partitions).map(({ name }) => name)));
    });
  } else scene.dispatch(actions.openPanel(PANELS.find((name) => name === panel)), actions.stopFollowing());
}
