// What a tab and its server say to each other, in MessagePack over a WebSocket. The tab calls, and the server replies.
import type { Question } from "../engine/cluster-source.js";
import type { Outcome, ScriptContents } from "../engine/types.js";
import type { FileQuestion } from "../inspector/inspected-files.js";

export interface Greeting {
  /** It differs once the server has been upgraded. */
  build: string;
  brokers: string[];
}

export interface FollowedFiles {
  hasChanged: boolean;
  paths: string[];
}

export interface Ran {
  /** An answer comes with what its command contains. */
  results: { outcome: Outcome; contents?: ScriptContents }[];
  failure?: { text: string; line: number; shownLine: string | null };
}

export interface Calls {
  greet(): Greeting;
  ask(question: Question, ...given: unknown[]): unknown;
  /** Has the tab's inspector take a node's files as they are now. */
  follow(node: string, folder: string): FollowedFiles;
  inspect(question: FileQuestion, ...given: unknown[]): unknown;
  copyFiles(prefix: string): [path: string, bytes: Uint8Array<ArrayBuffer>][];
  run(script: string): Ran;
  /** Every script of this tab's that has not ended. */
  cancel(): void;
}

export interface Call {
  id: number;
  name: keyof Calls;
  given: unknown[];
}

export interface Reply {
  id: number;
  answer?: unknown;
  error?: string;
  /** The inspector has done a part of the work, and must be asked again. */
  isBusy?: true;
}
