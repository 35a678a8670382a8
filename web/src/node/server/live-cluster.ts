// A cluster on the real clock, with a TCP port for each broker. It runs on the thread that starts it.
import "../engine-file.js";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Server as Listener, Socket } from "node:net";
import type { Engine } from "../../../engine/logarium.js";
import type { RunOptions } from "../../cluster.js";
import { Driver } from "../../engine/driver.js";
import { type Bindings, instantiateEngine } from "../../engine/load.js";
import type { EventView, Outcome } from "../../engine/types.js";
import { complain } from "../terminal.js";
import { BrokerPorts } from "./broker-ports.js";
import { converse } from "./control.js";
import { DataFolder } from "./data-folder.js";
import { EventFeed } from "./event-feed.js";
import { listen, portOf } from "./listen.js";
import { checkOptions, type ServerOptions, settingsInWords } from "./options.js";
import { Pump } from "./pump.js";
import type { Site } from "./ui/site.js";

const AT_THE_LIMIT =
  "The disks together hold 1 GiB, which is the limit. Produce gets KAFKA_STORAGE_ERROR until a topic is deleted, or retention deletes segments.";

export class LiveCluster {
  /** Resolves after `close()`. Rejects if the server had to stop, as when its folder cannot be written. */
  readonly closed: Promise<void>;
  /** Called when a broker has been added, or has another port. */
  onBrokers: () => void = () => {};
  #end: (error?: unknown) => void = () => {};
  #controlPort: number | undefined;
  #bindings!: Bindings;
  /** It has the cluster only while it answers a question. */
  #answerer!: Engine;
  #pump!: Pump;
  #site: Site | undefined;
  readonly #events = new EventFeed((question) => this.ask(question));
  #folder: DataFolder | undefined;
  #stopping: Promise<void> | undefined;
  #brokerPorts: BrokerPorts | undefined;
  #controlListener: Listener | undefined;
  readonly #controls = new Set<Socket>();

  private constructor() {
    this.closed = new Promise((resolve, reject) => {
      this.#end = (error) => (error ? reject(error) : resolve());
    });
  }

  static async start(options: ServerOptions = {}): Promise<LiveCluster> {
    checkOptions(options);
    const server = new LiveCluster();
    await server.#open(options).catch(async (error: unknown) => {
      await server.close();
      throw error;
    });
    return server;
  }

  /** As in `127.0.0.1:9092`, for broker-1, broker-2 and so on. */
  get brokers(): string[] {
    return this.#brokerPorts?.addresses ?? [];
  }

  get controlPort(): number | undefined {
    return this.#controlPort;
  }

  /** The address of its page, with the secret that the page needs. */
  get ui(): string | undefined {
    return this.#site?.address;
  }

  get isClosed(): boolean {
    return this.#stopping !== undefined;
  }

  get bindings(): Bindings {
    return this.#bindings;
  }

  /** How many requests real clients have made so far. */
  get requestCount(): number {
    return this.#pump.requestCount;
  }

  async #open(options: ServerOptions): Promise<void> {
    const { brokers, controlPort, ui, data, host = "127.0.0.1", port = 0 } = options;
    const bindings = await instantiateEngine();
    [this.#bindings, this.#answerer] = [bindings, new bindings.Engine()];
    this.#folder = data === undefined ? undefined : await DataFolder.open(data);
    if (this.#folder) this.#folder.onFailure = (error) => void this.#stop(error);
    const files = new bindings.StoredFiles();
    const stored = this.#folder?.read((path, bytes) => files.append(path, bytes)) ? files : undefined;
    const driver = new Driver(stored?.start() ?? new bindings.Engine(randomInt(2 ** 47)));
    // It starts on the simulated clock, which is quicker, and a little in the past.
    const start = new Date(Date.now() - 60_000).toISOString();
    const settings = settingsInWords(options);
    await (stored ? driver.drive() : driver.run(`cluster brokers=${brokers ?? 3} start=${start}${settings}`));
    if (stored && settings) await driver.run(`cluster alter${settings}`);
    const engine = new bindings.Server(driver.engine, Date.now(), stored, this.#folder?.ignoresCase ?? false);
    if ((brokers ?? engine.brokers()) !== engine.brokers())
      throw new Error(`${data} holds a cluster of ${engine.brokers()} brokers.`);
    this.#pump = new Pump(engine, bindings.Server.maxFrameBytes(), this.#folder, {
      ask: (question) => this.ask(question),
      onFatal: (error) => void this.#stop(error),
      onFull: () => complain(AT_THE_LIMIT),
      afterTick: () => this.#events.gather(),
      // A port that cannot be opened is tried again at the next turn, and `run` tells its caller.
      beforeReplies: () => void this.#brokerPorts?.update().catch(() => {}),
    });
    this.#brokerPorts = new BrokerPorts(engine, host, port, {
      onSocket: (socket, broker) => this.#pump.accept(socket, broker),
      onAddresses: () => this.onBrokers(),
      onMoved: (broker, from, to) => complain(`Port ${from} is taken, so broker-${broker} now listens on ${to}.`),
    });
    await this.#brokerPorts.open();
    if (controlPort !== undefined) {
      this.#controlListener = await listen(host, controlPort, (socket) => this.control(socket));
      this.#controlPort = portOf(this.#controlListener);
    }
    if (ui !== undefined) {
      engine.keepMessages();
      // Only a server with a page waits for the code that serves it.
      this.#site = await (await import("./ui/site.js")).Site.open(this, ui);
    }
    this.#folder?.write(engine.takeFileChanges());
    this.#pump.wake();
  }

  /** Takes commands from a socket, as the control port does. */
  control(socket: Socket): void {
    this.#controls.add(socket.on("close", () => this.#controls.delete(socket)));
    converse(socket, (script, options) => this.run(script, options)).catch(() => socket.destroy());
  }

  /** When it ends, the port of a broker that it started or added is open. */
  async run(script: string, options: RunOptions = {}): Promise<Outcome[]> {
    return this.#pump.run(script, options).finally(() => this.#brokerPorts?.update());
  }

  /** For what only looks at the cluster. */
  ask<T>(question: (engine: Engine) => T): T {
    if (this.isClosed) throw new Error("This server is closed.");
    const { engine } = this.#pump;
    engine.swapCluster(this.#answerer);
    try {
      const answer = question(this.#answerer);
      engine.swapCluster(this.#answerer);
      return answer;
    } catch (error) {
      // After a trap, nothing in the module can be trusted.
      if (error instanceof WebAssembly.RuntimeError) void this.#stop(error);
      else engine.swapCluster(this.#answerer);
      throw error;
    }
  }

  sizeOfFiles(prefix: string): number {
    return this.#pump.engine.sizeOfFiles(prefix);
  }

  /** Gives the events from now on, a few at a time. Returns a function that stops that. */
  subscribe(listener: (events: EventView[]) => void, withRoutine: boolean): () => void {
    return this.#events.subscribe(listener, withRoutine);
  }

  close(): Promise<void> {
    return this.#stop();
  }

  #stop(error?: unknown): Promise<void> {
    this.#stopping ??= this.#shutDown(error);
    return this.#stopping;
  }

  async #shutDown(error: unknown): Promise<void> {
    this.#pump?.stop();
    for (const socket of this.#controls) socket.destroy();
    await this.#brokerPorts?.close();
    await this.#site?.close();
    if (this.#controlListener) await once(this.#controlListener.close(), "close");
    const failure = await this.#folder?.close().catch((failure: unknown) => failure);
    this.#end(error ?? failure);
  }
}
