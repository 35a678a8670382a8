/// <reference lib="esnext.disposable" preserve="true" />
// A cluster for real clients, on a thread of its own. So a test may fake its timers, or block while a client runs.
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { checkRun, shielded } from "../../arguments.js";
import type { RunOptions } from "../../cluster.js";
import { loadEngine } from "../../engine/load.js";
import type { EventView, Outcome } from "../../engine/types.js";
import { checkOptions, type ServerOptions } from "./options.js";
import {
  type BlockingAnswer,
  type BlockingRequest,
  type FromThread,
  receivedError,
  type ThreadData,
  type ToThread,
  Waiting,
} from "./thread-messages.js";

const CLOSED = "This server is closed.";
/** A thread that has run out of memory cannot say that it has ended. */
const LONGEST_BLOCKING_MS = 60_000;

interface Run extends RunOptions {
  outcomes: Outcome[];
  resolve: (outcomes: Outcome[]) => void;
  reject: (error: unknown) => void;
}

export class Server {
  /** Resolves after `close()`. Rejects if the server had to stop, as when its folder cannot be written. */
  readonly closed: Promise<void>;
  readonly #thread: Worker;
  readonly #answers = new MessageChannel();
  readonly #signal = new Int32Array(new SharedArrayBuffer(4));
  readonly #runs = new Map<number, Run>();
  readonly #listeners = new Set<(event: EventView) => void>();
  /** It resolves with the error that stopped the thread, if one did. */
  readonly #ended: Promise<unknown>;
  #onListening: () => void = () => {};
  #addresses: Extract<FromThread, { kind: "listening" }> | undefined;
  #failure: unknown;
  #isClosing = false;
  #nextRun = 0;

  private constructor(options: ServerOptions, engine: WebAssembly.Module) {
    const workerData: ThreadData = { options, engine, answers: this.#answers.port2, signal: this.#signal };
    // The flags of a test runner or a loader are not meant for this thread, and some would keep it from starting.
    this.#thread = new Worker(new URL("./server-thread.js", import.meta.url), {
      workerData,
      transferList: [workerData.answers],
      execArgv: [],
    });
    this.#thread.on("message", (message: FromThread) => this.#onMessage(message));
    this.#thread.on("error", (error) => {
      this.#failure ??= error;
    });
    this.#ended = new Promise((resolve) => this.#thread.on("exit", () => resolve(this.#onEnded())));
    // Until it listens, a failure is reported by `start`.
    this.closed = this.#ended.then((failure) => (failure && this.#addresses ? Promise.reject(failure) : undefined));
  }

  static async start(options: ServerOptions = {}): Promise<Server> {
    checkOptions(options);
    const server = new Server(options, await loadEngine());
    await new Promise<void>((resolve, reject) => {
      server.#onListening = resolve;
      void server.#ended.then(reject);
    });
    return server;
  }

  /** As in `127.0.0.1:9092`, for broker-1, broker-2 and so on. */
  get brokers(): string[] {
    return [...(this.#addresses?.brokers ?? [])];
  }

  get controlPort(): number | undefined {
    return this.#addresses?.controlPort;
  }

  /** The address of its page, with the secret that the page needs. */
  get ui(): string | undefined {
    return this.#addresses?.ui;
  }

  /** As `Cluster.run`, in real time. `step` moves only the calendar, and there is no `rewind`. */
  async run(script: string, options?: RunOptions): Promise<Outcome[]> {
    const { signal, onOutcome } = checkRun(script, options);
    if (this.#isClosing) throw new Error(CLOSED);
    signal?.throwIfAborted();
    const id = this.#nextRun++;
    const cancel = () => this.#post({ kind: "cancel", id });
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#runs.set(id, { signal, onOutcome, outcomes: [], resolve, reject });
        this.#post({ kind: "run", id, script });
      });
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#runs.delete(id);
    }
  }

  /** Calls `listener` with every event from now on. Returns a function that stops that. */
  subscribe(listener: (event: EventView) => void): () => void {
    const own = shielded(listener);
    if (this.#listeners.size === 0 || this.#isClosing) this.#askAndWait({ kind: "subscribe", isWanted: true });
    this.#listeners.add(own);
    return () => {
      const wasLast = this.#listeners.delete(own) && this.#listeners.size === 0;
      if (wasLast && !this.#isClosing) this.#askAndWait({ kind: "subscribe", isWanted: false });
    };
  }

  /** A copy of each file whose path starts with `prefix`, by paths such as `broker-1/orders-0/00000000000000000000.log`. */
  files(prefix = ""): Map<string, Uint8Array> {
    if (typeof prefix !== "string") throw new TypeError("The prefix must be a string.");
    return this.#askAndWait({ kind: "files", prefix }).files ?? new Map();
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#post({ kind: "close" });
    await this.#ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #post(message: ToThread): void {
    this.#thread.postMessage(message);
  }

  /** So that these members answer at once, as those of `Cluster` do. */
  #askAndWait(request: BlockingRequest): BlockingAnswer {
    if (this.#isClosing) throw new Error(CLOSED);
    Atomics.compareExchange(this.#signal, 0, Waiting.answered, Waiting.forAnswer);
    this.#post(request);
    Atomics.wait(this.#signal, 0, Waiting.forAnswer, LONGEST_BLOCKING_MS);
    const answer: BlockingAnswer | undefined = receiveMessageOnPort(this.#answers.port1)?.message;
    if (!answer) throw new Error(CLOSED);
    if (answer.error) throw receivedError(answer.error);
    return answer;
  }

  #onMessage(message: FromThread): void {
    const run = "id" in message ? this.#runs.get(message.id) : undefined;
    switch (message.kind) {
      case "listening":
        this.#addresses = message;
        this.#onListening();
        break;
      case "outcome":
        run?.outcomes.push(message.outcome);
        run?.onOutcome?.(message.outcome);
        break;
      case "ran":
        if (!message.error) run?.resolve(run.outcomes);
        else run?.reject(run.signal?.aborted ? run.signal.reason : receivedError(message.error, run.outcomes));
        break;
      case "events":
        for (const event of message.events) for (const listener of this.#listeners) listener(event);
        break;
      case "stopped":
        this.#isClosing = true;
        this.#failure ??= message.error && receivedError(message.error);
        void this.#thread.terminate();
    }
  }

  #onEnded(): unknown {
    this.#isClosing = true;
    this.#answers.port1.close();
    for (const run of this.#runs.values()) run.reject(new Error(CLOSED));
    return this.#failure;
  }
}
