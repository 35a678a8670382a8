// What the person is looking at, as plain data, and every way in which that can change. An action gives a new state
// and does nothing else, so drawing can only read it.

export const PANELS = ["bytes", "records", "events", "ledger", "quorum", "console"] as const;
export type Panel = (typeof PANELS)[number];

export interface RecordPlace {
  partition: string;
  offset: number;
}

/** What the form for sending holds. An empty topic or producer means that the person has not chosen. */
export interface Draft {
  topic: string;
  by: string;
  key: string;
}

export type UiState = Readonly<{
  panel: Panel | undefined;
  isPanelTall: boolean;
  /** The partitions whose replicas are drawn. */
  expanded: ReadonlySet<string>;
  firstPartition: number;
  /** For each partition that does not follow its log's end, the last offset that is drawn. */
  windowEnds: Readonly<Record<string, number>>;
  draft: Readonly<Draft>;
  completions: string[];
  showsInternalTopics: boolean;
  showsRoutineEvents: boolean;
  eventFilter: string;
  markedEvent: number | undefined;
  /** The record whose way is drawn. */
  followed: RecordPlace | undefined;
}>;

/** The part of it that a link carries. */
export type SharedUiState = Pick<
  UiState,
  "panel" | "expanded" | "firstPartition" | "windowEnds" | "showsInternalTopics" | "followed"
>;

export const INITIAL_UI_STATE: UiState = {
  panel: undefined,
  isPanelTall: false,
  expanded: new Set(),
  firstPartition: 0,
  windowEnds: {},
  draft: { topic: "", by: "", key: "alice" },
  completions: [],
  showsInternalTopics: false,
  showsRoutineEvents: false,
  eventFilter: "",
  markedEvent: undefined,
  followed: undefined,
};

/** It gives the fields that change. */
export type Action = (state: UiState) => Partial<UiState>;

export const actions = {
  openPanel:
    (panel: Panel | undefined): Action =>
    () => ({ panel }),
  resizePanel:
    (isPanelTall: boolean): Action =>
    () => ({ isPanelTall }),
  expandOnly:
    (partitions: string[]): Action =>
    () => ({ expanded: new Set(partitions) }),
  toggleReplicas:
    (partition: string): Action =>
    ({ expanded }) => ({
      expanded: new Set(
        expanded.has(partition) ? [...expanded].filter((name) => name !== partition) : [...expanded, partition],
      ),
    }),
  turnToPartition:
    (firstPartition: number): Action =>
    () => ({ firstPartition }),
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
    () => ({ panel: "events", markedEvent, eventFilter: "", followed: undefined }),
  showNewestEvents: (): Action => () => ({ markedEvent: undefined }),
  followRecord:
    (followed: RecordPlace): Action =>
    () => ({ followed, panel: "events" }),
  stopFollowing: (): Action => () => ({ followed: undefined }),
  restore:
    (shared: SharedUiState): Action =>
    () =>
      shared,
};
