// Keeps the engine in step with the real clock, its sockets and its folder. No reply leaves before its writes are done.
import type { Socket } from "node:net";
import type { Server as Engine } from "../../../engine/logarium.js";
import type { RunOptions } from "../../cluster.js";
import { ScriptError } from "../../engine/script-error.js";
import type { Failure, Outcome, Progress } from "../../engine/types.js";
import { Connection } from "./connection.js";
import type { DataFolder } from "./data-folder.js";

/** For all sockets together. Past it, the one that holds most is closed. */
const MAX_HELD_BYTES = 384 << 20;
/** A pipelining client gets this many requests into one write to the folder. */
const ROUNDS = 5;
const MAX_SLEEP_MS = 1000;

interface Job extends RunOptions {
  script: string;
  outcomes: Outcome[];
  isSubmitted?: boolean;
  resolve: (outcomes: Outcome[]) => void;
  reject: (error: unknown) => void;
}

export class Pump {
  readonly #connections = new Map<number, Connection>();
  readonly #jobs: Job[] = [];
  /** Those that are done, but whose writes are not. */
  #finishing: Job[] = [];
  #nextId = 0;
  #clock = performance.now();
  #timer: NodeJS.Timeout | undefined;
  #soon: NodeJS.Immediate | undefined;
  #isStopped = false;

  constructor(
    readonly engine: Engine,
    private readonly maxFrameBytes: number,
    private readonly folder: DataFolder | undefined,
    private readonly onFatal: (error: unknown) => void,
  ) {}

  accept(socket: Socket, broker: number): void {
    if (this.#isStopped) return void socket.destroy();
    const id = this.#nextId++;
    this.#connections.set(id, new Connection(socket, this.maxFrameBytes, () => this.wake()));
    this.engine.connect(id, broker);
    socket.on("close", () => this.#connections.delete(id) && this.engine.disconnect(id));
    this.wake();
  }

  run(script: string, options: RunOptions): Promise<Outcome[]> {
    return new Promise((resolve, reject) => {
      if (this.#isStopped) return reject(new Error("This server is closed."));
      this.#jobs.push({ ...options, script, outcomes: [], resolve, reject });
      this.wake();
    });
  }

  wake(): void {
    if (this.#isStopped) return;
    this.#soon ??= setImmediate(() => {
      this.#soon = undefined;
      try {
        this.#turn();
      } catch (error) {
        this.onFatal(error);
      }
    });
  }

  #turn(): void {
    const elapsed = Math.floor(performance.now() - this.#clock);
    this.#clock += elapsed;
    // Time comes first, so that what has just arrived is stamped with now.
    const afterWriting = this.#onProgress(this.engine.tick(elapsed));
    this.#startJob();
    let isBusy = true;
    for (let round = 0; round < ROUNDS && isBusy; round++) {
      for (const [id, connection] of this.#connections) {
        const frame = connection.takeFrame();
        if (frame) this.engine.receive(id, frame);
      }
      afterWriting.push(...this.#onProgress(this.engine.tick(0)));
      const replies = this.engine.takeReplies();
      for (const [id, frame] of replies) afterWriting.push(this.#onReply(id, frame));
      isBusy = replies.length > 0;
      if (replies.some(([, frame]) => (frame?.length ?? 0) > 1 << 20)) break;
    }
    this.folder?.write(this.engine.takeFileChanges());
    this.#finishing = [];
    for (const finish of afterWriting) finish();
    this.#tidy();
    clearTimeout(this.#timer);
    const sleep =
      isBusy || (this.#jobs[0] && !this.#jobs[0].isSubmitted) ? 0 : Math.min(this.engine.idleFor(), MAX_SLEEP_MS);
    if (sleep === 0) this.wake();
    else this.#timer = setTimeout(() => this.wake(), sleep);
  }

  #onReply(id: number, frame: Uint8Array | null): () => void {
    const connection = this.#connections.get(id);
    if (connection && frame) connection.isWaiting = false;
    return () => {
      if (!frame) connection?.socket.destroy();
      else if (frame.length > 0) connection?.socket.write(frame);
    };
  }

  #startJob(): void {
    const [job] = this.#jobs;
    if (job?.signal?.aborted) {
      if (job.isSubmitted) this.engine.cancel();
      this.#jobs.shift()?.reject(job.signal.reason);
    } else if (job && !job.isSubmitted) {
      try {
        this.engine.submit(job.script);
        job.isSubmitted = true;
      } catch (error) {
        if (error instanceof WebAssembly.RuntimeError) throw error;
        this.#jobs.shift()?.reject(error instanceof Error ? error : new ScriptError(error as Failure, []));
      }
    }
  }

  #onProgress({ outcomes, failure, done }: Progress): (() => void)[] {
    const [job] = this.#jobs;
    if (!job?.isSubmitted) return [];
    job.outcomes.push(...outcomes);
    const told = outcomes.map((outcome) => () => job.onOutcome?.(outcome));
    if (!done) return told;
    this.#finishing.push(...this.#jobs.splice(0, 1));
    return [...told, () => (failure ? job.reject(new ScriptError(failure, job.outcomes)) : job.resolve(job.outcomes))];
  }

  #tidy(): void {
    const all = [...this.#connections.values()];
    for (const connection of all) connection.endIfDone();
    while (all.reduce((sum, { heldBytes }) => sum + heldBytes, 0) > MAX_HELD_BYTES) {
      all.reduce((most, each) => (each.heldBytes > most.heldBytes ? each : most)).socket.destroy();
    }
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    clearImmediate(this.#soon);
    const connections = [...this.#connections.values()];
    this.#connections.clear();
    for (const { socket } of connections) socket.destroy();
    for (const job of [...this.#finishing, ...this.#jobs.splice(0)]) job.reject(new Error("This server is closed."));
  }
}
