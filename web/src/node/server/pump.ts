// Keeps the engine in step with the real clock, its sockets and its folder. No reply leaves before its writes are done.
import type { Socket } from "node:net";
import type { Engine as Answerer, Server as Engine } from "../../../engine/logarium.js";
import type { RunOptions } from "../../cluster.js";
import { checked, errorOf } from "../../engine/script-error.js";
import type { Failure, Outcome, Progress } from "../../engine/types.js";
import { Translation } from "../../translation/translation.js";
import { Connection } from "./connection.js";
import type { DataFolder } from "./data-folder.js";

/** No reply's size is known in advance, so only this many requests are taken before the memory is counted again. */
const REQUESTS_PER_ROUND = 32;
/** With less room than this for requests, no connection reads ahead. */
const ROOM_FOR_READING_AHEAD = 64 << 20;
/** Dropping a connection that holds less would free next to nothing. */
const SMALLEST_DROPPED_BYTES = 128 << 10;
/** A pipelining client gets this many requests into one write to the folder. */
const ROUNDS = 5;
const MAX_SLEEP_MS = 1000;

interface Job extends RunOptions {
  script: string;
  outcomes: Outcome[];
  translation?: Translation | undefined;
  isSubmitted?: boolean;
  resolve: (outcomes: Outcome[]) => void;
  reject: (error: unknown) => void;
}

interface Owner {
  /** Lends the cluster to an engine that can answer about it. */
  ask<T>(question: (engine: Answerer) => T): T;
  onFatal(error: unknown): void;
  /** The disks have reached their limit. */
  onFull(): void;
  /** Gives what is to be done once the tick's writes are. */
  afterTick(): (() => void)[];
  /** Once in a turn, before clients get their replies or are hung up on. */
  beforeReplies(): void;
}

export class Pump {
  requestCount = 0;
  readonly #connections = new Map<number, Connection>();
  readonly #jobs: Job[] = [];
  /** Those that are done, but whose writes are not. */
  #finishing: Job[] = [];
  #nextId = 0;
  #clock = performance.now();
  #timer: NodeJS.Timeout | undefined;
  #soon: NodeJS.Immediate | undefined;
  #isStopped = false;
  #mayReadAhead = true;
  #wasFull = false;

  constructor(
    readonly engine: Engine,
    private readonly maxFrameBytes: number,
    private readonly folder: DataFolder | undefined,
    private readonly owner: Owner,
  ) {}

  accept(socket: Socket, broker: number): void {
    if (this.#isStopped) return void socket.destroy();
    const id = this.#nextId++;
    this.#connections.set(
      id,
      new Connection(
        socket,
        () => this.#mayReadAhead,
        () => this.wake(),
      ),
    );
    this.engine.connect(id, broker);
    socket.on("end", () => this.#connections.has(id) && this.engine.noteEnd(id));
    socket.on("close", () => this.#forget(id));
    this.wake();
  }

  #forget(id: number): void {
    if (!this.#connections.delete(id)) return;
    this.engine.disconnect(id);
    // What it held is now room for others.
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
        this.owner.onFatal(error);
      }
    });
  }

  #turn(): void {
    const elapsed = Math.floor(performance.now() - this.#clock);
    this.#clock += elapsed;
    const afterWriting: (() => void)[] = [];
    // Time comes first, so that what has just arrived is stamped with now.
    this.#tick(elapsed, afterWriting);
    this.#startJob();
    let isBusy = false;
    for (let round = 0; round < ROUNDS; round++) {
      const hasMoreRequests = this.#handOverRequests();
      const { count, largest } = this.#tick(0, afterWriting);
      isBusy = count > 0 || hasMoreRequests;
      if (!isBusy || largest > 1 << 20) break;
    }
    this.folder?.write(this.engine.takeFileChanges());
    this.#finishing = [];
    this.owner.beforeReplies();
    for (const finish of afterWriting) finish();
    this.#tidy();
    const isFull = this.engine.isFull();
    if (isFull && !this.#wasFull) this.owner.onFull();
    this.#wasFull = isFull;
    clearTimeout(this.#timer);
    const sleep =
      isBusy || (this.#jobs[0] && !this.#jobs[0].isSubmitted) ? 0 : Math.min(this.engine.idleFor(), MAX_SLEEP_MS);
    if (sleep === 0) this.wake();
    else this.#timer = setTimeout(() => this.wake(), sleep);
  }

  #sum(bytesOf: (connection: Connection) => number): number {
    let sum = 0;
    for (const connection of this.#connections.values()) sum += bytesOf(connection);
    return sum;
  }

  get #unreadBytes(): number {
    return this.#sum((connection) => connection.unreadBytes);
  }

  /** Lets the engine work, and takes its replies. */
  #tick(elapsedMs: number, afterWriting: (() => void)[]): { count: number; largest: number } {
    const now = performance.now();
    const stalledBytes = this.#sum((connection) => connection.stalledBytes(now));
    const progress = this.engine.tick(elapsedMs, this.#unreadBytes, stalledBytes);
    afterWriting.push(...this.owner.afterTick(), ...this.#onProgress(progress));
    const replies = this.engine.takeReplies();
    let largest = 0;
    for (const [id, frame] of replies) {
      const connection = this.#connections.get(id);
      if (connection) afterWriting.push(frame ? connection.holdReply(frame) : () => connection.socket.destroy());
      largest = Math.max(largest, frame?.length ?? 0);
    }
    return { count: replies.length, largest };
  }

  /** Returns whether more may be waiting. */
  #handOverRequests(): boolean {
    if (!this.engine.takesRequests(this.#unreadBytes)) return false;
    const served: [number, Connection][] = [];
    for (const [id, connection] of this.#connections) {
      const { frameSize = 0, socket } = connection;
      if (frameSize > this.maxFrameBytes && !socket.destroyed) {
        this.engine.refuseSize(id, frameSize);
        socket.destroy();
      }
      const frame = connection.takeFrame();
      if (!frame) continue;
      this.requestCount++;
      this.engine.receive(id, frame);
      if (served.push([id, connection]) === REQUESTS_PER_ROUND) break;
    }
    // They go to the back, so that every connection gets its turn.
    for (const [id, connection] of served) {
      this.#connections.delete(id);
      this.#connections.set(id, connection);
    }
    return served.length === REQUESTS_PER_ROUND;
  }

  #startJob(): void {
    const [job] = this.#jobs;
    if (job?.signal?.aborted) {
      if (job.isSubmitted) this.engine.cancel();
      this.#jobs.shift()?.reject(job.signal.reason);
    } else if (job && !job.isSubmitted) {
      try {
        job.translation = this.owner.ask((engine) =>
          engine.isForeign(job.script) ? checked(Translation.of(job.script, engine)) : undefined,
        );
        this.engine.submit(job.translation?.script ?? job.script);
        job.isSubmitted = true;
      } catch (error) {
        if (error instanceof WebAssembly.RuntimeError) throw error;
        this.#jobs.shift()?.reject(error instanceof Error ? error : errorOf(error as Failure, [], job.translation));
      }
    }
  }

  #onProgress(progress: Progress): (() => void)[] {
    const [job] = this.#jobs;
    if (!job?.isSubmitted) return [];
    const [{ failure, done }, { translation }] = [progress, job];
    const outcomes = translation
      ? this.owner.ask((engine) => translation.outcomesOf(progress, engine))
      : progress.outcomes;
    job.outcomes.push(...outcomes);
    const told = outcomes.map((outcome) => () => job.onOutcome?.(outcome));
    if (!done) return told;
    this.#finishing.push(...this.#jobs.splice(0, 1));
    return [
      ...told,
      () => (failure ? job.reject(errorOf(failure, job.outcomes, translation)) : job.resolve(job.outcomes)),
    ];
  }

  /** Half a request cannot wait for room, since only its other half would free it. So past the cap, a sender goes. */
  #tidy(): void {
    for (const connection of this.#connections.values()) connection.endIfDone();
    const room = () => this.engine.roomForRequests(this.#unreadBytes) - this.#sum((each) => each.bufferedBytes);
    let left = room();
    for (; left < 0; left = room()) {
      const [largest] = [...this.#connections].sort(([, a], [, b]) => b.requestBytes - a.requestBytes);
      if (!largest || largest[1].requestBytes < SMALLEST_DROPPED_BYTES) break;
      largest[1].socket.destroy();
      this.#forget(largest[0]);
    }
    this.#mayReadAhead = left >= ROOM_FOR_READING_AHEAD;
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
