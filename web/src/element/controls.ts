// All that a view of the cluster may use beside its frame. It holds for any source, and knows nothing of saving,
// rewinding or lessons.
import type { TemplateResult } from "lit/html.js";
import type { ClusterSource } from "../engine/cluster-source.js";
import type { Action, UiState } from "./ui-state.js";

export interface Line {
  command: string;
  text: string;
  isError: boolean;
}

/** Nothing, if what the card is about is gone. */
export type CardContent = TemplateResult | undefined;

export interface Card {
  anchor: Element;
  title: string;
  /** Asked again before every drawing, so that a card stays current. */
  body: () => CardContent | Promise<CardContent>;
  /** What went wrong with the command that it issued. */
  error?: string;
}

export interface Controls {
  /** For a card, which asks for what it shows. */
  readonly source: ClusterSource;
  readonly ui: UiState;
  readonly card: Card | undefined;
  /** What the last command came to. */
  readonly notice: Line | undefined;
  /** Resolves to whether it all went well. */
  run(script: string): Promise<boolean>;
  dispatch(...actions: Action[]): void;
  openCard(card: Card): void;
  closeCard(): void;
  /** Shows a node's file, at a record's offset if one is given. */
  inspect(node: string, path: string, offset?: number): Promise<void>;
}
