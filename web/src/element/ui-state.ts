// What the person is looking at, as plain data, and every way in which that can change. An action gives a new state
// and does nothing else, so drawing can only read it.

import type { HighlightTarget } from "../engine/types.js";
import type { Layer } from "./layers.js";
import { type Panel, type Subject, TABS } from "./subject.js";

export interface RecordPlace {
  partition: string;
  offset: number;
}

/** What the form for sending holds. An empty topic or producer means that the person has not chosen. */
export interface Draft {
  topic: string;
  by: string;
  key: string;
  value: string;
}

export type Arrangement = "partition" | "broker";

export type UiState = Readonly<{
  /** What the detail panel is about. Without one, it is about the cluster. */
  subject: Subject | undefined;
  panel: Panel | undefined;
  isPanelTall: boolean;
  /** The step in a chart whose cause is shown. */
  metricChange?: { name: string; from: number; to: number } | undefined;
  /** Why the last command from the panel was refused. */
  refusal: string | undefined;
  /** Without one, the figure's `view` decides. */
  arrangement: Arrangement | undefined;
  /** The partitions whose followers are drawn even where there is little room. */
  expanded: ReadonlySet<string>;
  showsFollowers: boolean;
  /** Those that a script has chosen. */
  layers: readonly Layer[] | undefined;
  /** The reader wants the whole playground, whatever the script has chosen. */
  showsEverything: boolean;
  highlights: readonly HighlightTarget[];
  /** What the prose around a figure points at. It hides the highlights for that long. */
  pointedAt: readonly HighlightTarget[];
  /** The only topic that is drawn, if a script has chosen one. */
  onlyTopic: string | null;
  search: string;
  firstPartition: number;
  /** A partition that is yet to be brought into view. */
  toReveal: { topic: string; index: number } | undefined;
  /** For each partition that does not follow its log's end, the last offset that is drawn. */
  windowEnds: Readonly<Record<string, number>>;
  draft: Readonly<Draft>;
  sent: RecordPlace | undefined;
  completions: string[];
  showsInternalTopics: boolean;
  showsRoutineEvents: boolean;
  eventFilter: string;
  markedEvent: number | undefined;
  /** Whose requests are listed. An empty name stands for anyone. */
  parties: readonly [string, string];
  showsKeepAlives: boolean;
  /** What the diagram of the index looks up. */
  soughtOffset: number | undefined;
}>;

/** The part of it that a link carries. */
export type SharedUiState = Pick<
  UiState,
  | "subject"
  | "panel"
  | "arrangement"
  | "expanded"
  | "showsFollowers"
  | "search"
  | "firstPartition"
  | "windowEnds"
  | "showsInternalTopics"
>;

export const INITIAL_UI_STATE: UiState = {
  subject: undefined,
  panel: undefined,
  isPanelTall: false,
  refusal: undefined,
  arrangement: undefined,
  expanded: new Set(),
  showsFollowers: false,
  layers: undefined,
  showsEverything: false,
  highlights: [],
  pointedAt: [],
  onlyTopic: null,
  search: "",
  firstPartition: 0,
  toReveal: undefined,
  windowEnds: {},
  draft: { topic: "", by: "", key: "alice", value: "hello" },
  sent: undefined,
  completions: [],
  showsInternalTopics: false,
  showsRoutineEvents: false,
  eventFilter: "",
  markedEvent: undefined,
  parties: ["", ""],
  showsKeepAlives: false,
  soughtOffset: undefined,
};

/** It gives the fields that change. */
export type Action = (state: UiState) => Partial<UiState>;

function revealing({ kind, name }: HighlightTarget): Partial<UiState> {
  const [, topic, index] = /^(.+)-(\d+)$/.exec(kind === "topic" ? `${name}-0` : name) ?? [];
  const isInLogs = ["topic", "partition", "segment", "record"].includes(kind);
  return topic && isInLogs ? { toReveal: { topic, index: Number(index) }, search: "" } : {};
}

export const actions = {
  /** One of the cluster's tabs, or none. */
  openPanel:
    (panel: Panel | undefined): Action =>
    ({ isPanelTall }) => ({ panel, subject: undefined, refusal: undefined, isPanelTall: isPanelTall && !!panel }),
  /** Another tab for the same subject. */
  turnToTab:
    (panel: Panel): Action =>
    () => ({ panel, refusal: undefined }),
  /** Without `panel`, the tab stays as long as things of one kind are selected. */
  select:
    (subject: Subject, panel?: Panel): Action =>
    (state) => {
      const isParty = (TABS[subject.kind] as readonly Panel[]).includes("requests");
      return {
        subject,
        panel: panel ?? (state.subject?.kind === subject.kind ? state.panel : TABS[subject.kind][0]),
        refusal: undefined,
        parties: isParty ? [subject.name, subject.other ?? ""] : state.parties,
        soughtOffset: subject.offset,
      };
    },
  showRefusal:
    (refusal: string | undefined): Action =>
    () => ({ refusal }),
  arrange:
    (arrangement: Arrangement): Action =>
    () => ({ arrangement }),
  drawOnly:
    (onlyTopic: string | null): Action =>
    () => ({ onlyTopic }),
  search:
    (search: string): Action =>
    () => ({ search, firstPartition: 0 }),
  reveal:
    (topic: string, index: number): Action =>
    () => ({ toReveal: { topic, index }, search: "" }),
  markSent:
    (sent: RecordPlace | undefined): Action =>
    () => ({ sent }),
  chooseParties:
    (one: string, other: string): Action =>
    () => ({ parties: [one, other] }),
  toggleKeepAlives:
    (): Action =>
    ({ showsKeepAlives }) => ({ showsKeepAlives: !showsKeepAlives }),
  seekOffset:
    (soughtOffset: number | undefined): Action =>
    () => ({ soughtOffset }),
  resizePanel:
    (isPanelTall: boolean): Action =>
    () => ({ isPanelTall }),
  showFollowers: (): Action => () => ({ showsFollowers: true }),
  chooseLayers:
    (layers: UiState["layers"]): Action =>
    () => ({ layers }),
  toggleEverything:
    (): Action =>
    ({ showsEverything }) => ({ showsEverything: !showsEverything, highlights: [] }),
  highlight:
    (target: HighlightTarget): Action =>
    ({ highlights }) => ({ highlights: [...highlights, target], ...revealing(target) }),
  endHighlights: (): Action => () => ({ highlights: [] }),
  pointAt:
    (target: HighlightTarget | undefined): Action =>
    () =>
      target ? { pointedAt: [target], ...revealing(target) } : { pointedAt: [] },
  /** To what was looked at on an earlier page. */
  returnTo:
    (earlier: UiState): Action =>
    ({ showsEverything, pointedAt }) => ({ ...earlier, showsEverything, pointedAt }),
  toggleReplicas:
    (partition: string): Action =>
    ({ expanded }) => ({
      expanded: new Set(
        expanded.has(partition) ? [...expanded].filter((name) => name !== partition) : [...expanded, partition],
      ),
    }),
  turnToPartition:
    (firstPartition: number): Action =>
    () => ({ firstPartition, toReveal: undefined }),
  /** Without an end, the window follows the log's. */
  moveWindow:
    (partition: string, end: number | undefined): Action =>
    ({ windowEnds }) => {
      const { [partition]: _, ...others } = windowEnds;
      return { windowEnds: end === undefined ? others : { ...others, [partition]: end } };
    },
  editDraft:
    (change: Partial<Draft>): Action =>
    ({ draft }) => ({ draft: { ...draft, ...change } }),
  offerCompletions:
    (completions: string[]): Action =>
    () => ({ completions }),
  toggleInternalTopics:
    (): Action =>
    ({ showsInternalTopics }) => ({ showsInternalTopics: !showsInternalTopics }),
  toggleRoutineEvents:
    (): Action =>
    ({ showsRoutineEvents }) => ({ showsRoutineEvents: !showsRoutineEvents }),
  filterEvents:
    (eventFilter: string): Action =>
    () => ({ eventFilter, markedEvent: undefined }),
  showEvent:
    (markedEvent: number): Action =>
    () => ({ panel: "events", markedEvent, eventFilter: "", subject: undefined }),
  explainMetric:
    (metricChange: UiState["metricChange"]): Action =>
    () => ({ metricChange }),
  showNewestEvents: (): Action => () => ({ markedEvent: undefined }),
  restore:
    (shared: SharedUiState): Action =>
    () =>
      shared,
};
