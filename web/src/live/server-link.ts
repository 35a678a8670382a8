// A tab's connection to its server. It keeps trying while the server is away.
import { decode, encode } from "@msgpack/msgpack";
import type { Call, Calls, Greeting, Reply } from "./protocol.js";

const RETRY_MS = 1000;
/** A server that is suspended keeps its socket open. Any drawing is answered long before this. */
const SILENT_MS = 8000;

export class ServerGone extends Error {
  constructor() {
    super("The server has gone.");
  }
}

export class InspectorBusy extends Error {}

export class ServerLink {
  /** The server's, while it is there. */
  greeting: Greeting | undefined;
  #socket: WebSocket | undefined;
  #build: string | undefined;
  #nextId = 0;
  readonly #waiting = new Map<number, { name: keyof Calls; since: number; settle: (reply?: Reply) => void }>();

  constructor(private readonly onChange: () => void) {
    this.#connect();
  }

  /** Whether the server has left a question unanswered for long. A command may rightly take long. */
  get isSilent(): boolean {
    return [...this.#waiting.values()].some(
      ({ name, since }) => name !== "run" && performance.now() - since > SILENT_MS,
    );
  }

  call<Name extends keyof Calls>(name: Name, ...given: Parameters<Calls[Name]>): Promise<ReturnType<Calls[Name]>> {
    return new Promise((resolve, reject) => {
      if (this.#socket?.readyState !== WebSocket.OPEN) return reject(new ServerGone());
      const call: Call = { id: this.#nextId++, name, given };
      const settle = (reply?: Reply) => {
        if (!reply) reject(new ServerGone());
        else if (reply.isBusy) reject(new InspectorBusy());
        else if (reply.error !== undefined) reject(new Error(reply.error));
        else resolve(reply.answer as ReturnType<Calls[Name]>);
      };
      this.#waiting.set(call.id, { name, since: performance.now(), settle });
      this.#socket.send(encode(call));
    });
  }

  /** Again from time to time, since a broker may be added. */
  async greet(): Promise<void> {
    this.greeting = await this.call("greet");
    this.#build ??= this.greeting.build;
    if (this.greeting.build !== this.#build) location.reload();
  }

  #connect(): void {
    const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.greet().then(this.onChange, () => socket.close());
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      const reply = decode(data) as Reply;
      this.#waiting.get(reply.id)?.settle(reply);
      this.#waiting.delete(reply.id);
    };
    socket.onclose = () => {
      this.greeting = undefined;
      for (const { settle } of this.#waiting.values()) settle();
      this.#waiting.clear();
      this.onChange();
      void this.#awaitServer();
    };
  }

  /** A browser delays a WebSocket more and more after each that has failed, so plain requests do the waiting. */
  async #awaitServer(): Promise<void> {
    let isBack = false;
    while (!isBack) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      isBack = await fetch(location.href, { method: "HEAD" }).then(
        ({ ok }) => ok,
        () => false,
      );
    }
    this.#connect();
  }
}
