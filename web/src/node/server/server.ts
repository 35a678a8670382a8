// A cluster on the real clock, with a TCP port for each broker.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server as Listener, type Socket } from "node:net";
import { hostname } from "node:os";
import { checkRun, refuseOthers } from "../../arguments.js";
import type { RunOptions } from "../../cluster.js";
import { Driver } from "../../engine/driver.js";
import { instantiateEngine } from "../../engine/load.js";
import type { Outcome } from "../../engine/types.js";
import { complain } from "../terminal.js";
import { converse } from "./control.js";
import { DataFolder } from "./data-folder.js";
import { Pump } from "./pump.js";

const MAX_CONNECTIONS_PER_PORT = 1024;
const AT_THE_LIMIT =
  "The disks together hold 1 GiB, which is the limit. Produce gets KAFKA_STORAGE_ERROR until a topic is deleted, or retention deletes segments.";

export interface ServerOptions {
  /** 3, or as many as `data` has. */
  brokers?: number;
  /** Of the first broker. The others follow it. With 0, the default, each gets a free port. */
  port?: number;
  /** Without it, there is no control port. With 0, it is a free one. */
  controlPort?: number;
  /** To listen on, and to tell clients. It is 127.0.0.1 unless given. There is no authentication. */
  host?: string;
  /** A folder that keeps the files. Without it, they are only in memory. */
  data?: string;
}

export class Server {
  /** Resolves after `close()`. Rejects if the server had to stop, as when its folder cannot be written. */
  readonly closed: Promise<void>;
  #end: (error?: unknown) => void = () => {};
  #brokers: string[] = [];
  #controlPort: number | undefined;
  #pump!: Pump;
  #folder: DataFolder | undefined;
  #stopping: Promise<void> | undefined;
  #listening: Promise<void> = Promise.resolve();
  readonly #listeners: Listener[] = [];
  readonly #controls = new Set<Socket>();
  readonly #ports: number[] = [];
  readonly #host: string;
  readonly #firstPort: number;

  private constructor({ host = "127.0.0.1", port = 0 }: ServerOptions) {
    [this.#host, this.#firstPort] = [host, port];
    this.closed = new Promise((resolve, reject) => {
      this.#end = (error) => (error ? reject(error) : resolve());
    });
  }

  static async start(options: ServerOptions = {}): Promise<Server> {
    const { brokers, port, controlPort, host, data, ...others } = options;
    refuseOthers(others);
    if (
      ![brokers, port, controlPort].every((number) => number === undefined || (Number.isInteger(number) && number >= 0))
    ) {
      throw new TypeError("brokers, port and controlPort must be whole numbers.");
    }
    if (host === "" || data === "") throw new TypeError("host and data cannot be empty.");
    const server = new Server(options);
    await server.#open(options).catch(async (error: unknown) => {
      await server.close();
      throw error;
    });
    return server;
  }

  /** As in `127.0.0.1:9092`, for broker-1, broker-2 and so on. */
  get brokers(): string[] {
    return [...this.#brokers];
  }

  get controlPort(): number | undefined {
    return this.#controlPort;
  }

  async #open({ brokers, controlPort, data }: ServerOptions): Promise<void> {
    const bindings = await instantiateEngine();
    this.#folder = data === undefined ? undefined : await DataFolder.open(data);
    if (this.#folder) this.#folder.onFailure = (error) => void this.#stop(error);
    const files = new bindings.StoredFiles();
    const stored = this.#folder?.read((path, bytes) => files.append(path, bytes)) ? files : undefined;
    const driver = new Driver(stored?.start() ?? new bindings.Engine(randomInt(2 ** 47)));
    // It starts on the simulated clock, which is quicker, and a little in the past.
    const start = new Date(Date.now() - 60_000).toISOString();
    await (stored ? driver.drive() : driver.run(`cluster brokers=${brokers ?? 3} start=${start}`));
    const engine = new bindings.Server(driver.engine, Date.now(), stored, this.#folder?.ignoresCase ?? false);
    if ((brokers ?? engine.brokers()) !== engine.brokers())
      throw new Error(`${data} holds a cluster of ${engine.brokers()} brokers.`);
    this.#pump = new Pump(
      engine,
      bindings.Server.maxFrameBytes(),
      this.#folder,
      (error) => void this.#stop(error),
      () => complain(AT_THE_LIMIT),
    );
    await this.#listenForBrokers();
    if (controlPort !== undefined)
      this.#controlPort = await this.#listen(controlPort, (socket) => this.#control(socket));
    this.#folder?.write(engine.takeFileChanges());
    this.#pump.wake();
  }

  #control(socket: Socket): void {
    this.#controls.add(socket.on("close", () => this.#controls.delete(socket)));
    converse(socket, (script, options) => this.run(script, options)).catch(() => socket.destroy());
  }

  /** Again after each script, which may have added a broker. */
  async #listenForBrokers(): Promise<void> {
    const { engine } = this.#pump;
    while (this.#ports.length < engine.brokers()) {
      const broker = this.#ports.length + 1;
      const port = this.#firstPort && this.#firstPort + broker - 1;
      const listen = (port: number) => this.#listen(port, (socket) => this.#pump.accept(socket, broker));
      // A broker that is added later exists whether or not its port is free, and clients learn the port from the others.
      this.#ports.push(await (this.#brokers.length > 0 ? listen(port).catch(() => listen(0)) : listen(port)));
    }
    // A client cannot connect to "any address".
    const host = /^(0\.0\.0\.0|::)$/.test(this.#host) ? hostname() : this.#host;
    engine.advertise(host, Uint16Array.from(this.#ports));
    this.#brokers = this.#ports.map((port) => `${host.includes(":") ? `[${host}]` : host}:${port}`);
  }

  async #listen(port: number, onSocket: (socket: Socket) => void): Promise<number> {
    const listener = createServer({ allowHalfOpen: true, noDelay: true }, onSocket);
    listener.maxConnections = MAX_CONNECTIONS_PER_PORT;
    await once(listener.listen(port, this.#host), "listening").catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EADDRINUSE" ? new Error(`Port ${port} is taken.`) : error;
    });
    this.#listeners.push(listener.on("error", () => {}));
    return (listener.address() as AddressInfo).port;
  }

  /** As `Cluster.run`, in real time. `step` moves only the calendar, and there is no `rewind`. */
  async run(script: string, options?: RunOptions): Promise<Outcome[]> {
    return this.#pump.run(script, checkRun(script, options)).finally(() => {
      const listen = () => (this.#listeners.length > 0 ? this.#listenForBrokers() : undefined);
      this.#listening = this.#listening.then(listen, listen);
      return this.#listening;
    });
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
    await Promise.all(this.#listeners.splice(0).map((listener) => once(listener.close(), "close")));
    const failure = await this.#folder?.close().catch((failure: unknown) => failure);
    this.#end(error ?? failure);
  }
}
