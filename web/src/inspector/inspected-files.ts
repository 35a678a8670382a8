// Files that an inspector reads, whether it is in this tab or on a server.
import type { Inspector } from "../../engine/logarium.js";

export type FileQuestion =
  "page" | "transaction" | "verdict" | "seek" | "lookup" | "search" | "segments" | "segmentOf" | "isLog";

type Answer<Name extends FileQuestion> = ReturnType<Inspector[Name]>;

export type AnyInspector = {
  [Name in FileQuestion]: (...given: Parameters<Inspector[Name]>) => Answer<Name> | Promise<Answer<Name>>;
};

export interface InspectedFiles {
  /** Asks again until there is an answer. */
  ask<T>(question: (inspector: AnyInspector) => T | Promise<T>, signal?: AbortSignal): Promise<T>;
  paths(): string[];
  /** Gives back the engine's memory at once, where it would otherwise wait for the garbage collector. */
  free?(): void;
  /** Only for a node's files, which change. Returns whether any in the folder has since it was last called. */
  follow?: (folder: string) => boolean;
}
