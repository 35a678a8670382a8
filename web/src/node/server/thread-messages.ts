// What a `Server` and its thread say to each other.
import type { MessagePort } from "node:worker_threads";
import { ScriptError } from "../../engine/script-error.js";
import type { EventView, Failure, Outcome } from "../../engine/types.js";
import type { ServerOptions } from "./options.js";

export interface ThreadData {
  options: ServerOptions;
  engine: WebAssembly.Module;
  /** For the requests that the caller waits for without its event loop. */
  answers: MessagePort;
  /** Its one number is a `Waiting`. */
  signal: Int32Array;
}

export const Waiting = { forAnswer: 0, answered: 1, threadHasEnded: 2 } as const;

export type BlockingRequest = { kind: "files"; prefix: string } | { kind: "subscribe"; isWanted: boolean };

export type ToThread =
  { kind: "run"; id: number; script: string } | { kind: "cancel"; id: number } | { kind: "close" } | BlockingRequest;

export type FromThread =
  | { kind: "listening"; brokers: string[]; controlPort: number | undefined; ui: string | undefined }
  | { kind: "outcome"; id: number; outcome: Outcome }
  | { kind: "ran"; id: number; error?: SentError }
  | { kind: "events"; events: EventView[] }
  | { kind: "stopped"; error?: SentError };

export interface BlockingAnswer {
  files?: Map<string, Uint8Array>;
  error?: SentError;
}

/** An error crosses between threads without its own fields, so those go beside it. */
export interface SentError {
  cause: unknown;
  fields: object;
  failure?: Failure;
}

export function sentError(cause: unknown): SentError {
  if (!(cause instanceof ScriptError)) return { cause, fields: cause instanceof Error ? { ...cause } : {} };
  const { kind, line, column, message } = cause;
  return { cause: undefined, fields: {}, failure: { kind, line, column, message } };
}

export function receivedError({ cause, fields, failure }: SentError, outcomes: Outcome[] = []): unknown {
  if (failure) return new ScriptError(failure, outcomes);
  return cause instanceof Error ? Object.assign(cause, fields) : cause;
}
