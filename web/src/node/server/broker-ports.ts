// A TCP port for each broker, which is open only while a client could connect to that broker.
//
// A failed connection is what sends a client on to another broker. KafkaJS keeps asking any broker that accepts one.
import type { Server as Listener, Socket } from "node:net";
import { hostname } from "node:os";
import type { Server as Engine } from "../../../engine/logarium.js";
import { listen, portOf } from "./listen.js";

interface Owner {
  onSocket(socket: Socket, broker: number): void;
  /** A broker was added, or has another port. */
  onAddresses(): void;
  /** Another program took a broker's port while it was closed. */
  onMoved(broker: number, from: number, to: number): void;
}

export class BrokerPorts {
  /** The ports of broker-1, broker-2 and so on, open or not. */
  readonly #ports: number[] = [];
  /** By broker id. */
  readonly #listeners = new Map<number, Listener>();
  #opening: Promise<void> | undefined;
  #isClosed = false;

  /** With a `firstPort` of 0, each broker gets a free port. */
  constructor(
    private readonly engine: Engine,
    private readonly host: string,
    private readonly firstPort: number,
    private readonly owner: Owner,
  ) {}

  /** As in `127.0.0.1:9092`, for broker-1, broker-2 and so on. */
  get addresses(): string[] {
    const host = this.#advertisedHost;
    return this.#ports.map((port) => `${host.includes(":") ? `[${host}]` : host}:${port}`);
  }

  /** A client cannot connect to "any address". */
  get #advertisedHost(): string {
    return /^(0\.0\.0\.0|::)$/.test(this.host) ? hostname() : this.host;
  }

  /** For the brokers that the server starts with. It rejects if a port is taken. */
  open(): Promise<void> {
    return this.#openOrWait(async () => {
      for (let broker = 1; broker <= this.engine.brokers(); broker++)
        this.#register(broker, await this.#listen(broker, this.#usualPort(broker)));
    });
  }

  /** Makes the ports agree with the brokers. Ports close at once, and are open when the promise resolves. */
  async update(): Promise<void> {
    while (!this.#isClosed) {
      for (const broker of this.#listeners.keys()) if (!this.engine.acceptsConnections(broker)) this.#close(broker);
      const broker = this.#brokerThatNeedsAPort();
      if (broker === undefined) return;
      await this.#openOrWait(() => this.#openOnAnyPort(broker));
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#opening?.catch(() => {});
    for (const broker of this.#listeners.keys()) this.#close(broker);
  }

  /** While ports are being opened, this only waits for them, so that no broker gets two. */
  #openOrWait(open: () => Promise<void>): Promise<void> {
    this.#opening ??= open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  #brokerThatNeedsAPort(): number | undefined {
    const count = this.engine.brokers();
    for (let broker = 1; broker <= count; broker++) {
      const isNew = broker > this.#ports.length;
      if (isNew || (!this.#listeners.has(broker) && this.engine.acceptsConnections(broker))) return broker;
    }
    return undefined;
  }

  #usualPort(broker: number): number {
    return this.firstPort === 0 ? 0 : this.firstPort + broker - 1;
  }

  /** The broker runs whether or not its port is free, and clients learn its port from the other brokers. */
  async #openOnAnyPort(broker: number): Promise<void> {
    const formerPort = this.#ports[broker - 1];
    const wantedPort = formerPort ?? this.#usualPort(broker);
    const listener = await this.#listen(broker, wantedPort).catch(() => this.#listen(broker, 0));
    this.#register(broker, listener);
    const port = portOf(listener);
    if (port === formerPort) return;
    if (formerPort !== undefined) this.owner.onMoved(broker, formerPort, port);
    this.owner.onAddresses();
  }

  #listen(broker: number, port: number): Promise<Listener> {
    return listen(this.host, port, (socket) => this.owner.onSocket(socket, broker));
  }

  #register(broker: number, listener: Listener): void {
    this.#listeners.set(broker, listener);
    this.#ports[broker - 1] = portOf(listener);
    if (!this.#isClosed) this.engine.advertise(this.#advertisedHost, Uint16Array.from(this.#ports));
  }

  /** Connections that exist stay. The engine decides whether they end or fall silent. */
  #close(broker: number): void {
    this.#listeners.get(broker)?.close();
    this.#listeners.delete(broker);
  }
}
