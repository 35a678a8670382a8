// One tab that watches a live cluster. It is sent only what it asks for, so a slow one just asks less often.
import { decode, encode } from "@msgpack/msgpack";
import type { WebSocket } from "ws";
import type { Inspector } from "../../../../engine/logarium.js";
import { messageOf } from "../../../engine/errors.js";
import { ScriptError } from "../../../engine/script-error.js";
import type { Outcome } from "../../../engine/types.js";
import type { Call, Calls, FollowedFiles, Ran, Reply } from "../../../live/protocol.js";
import type { LiveCluster } from "../live-cluster.js";
import { fit, OF_FILE_QUESTIONS, OF_QUESTIONS } from "./arguments.js";
import type { SpareTime } from "./spare-time.js";

/** A drawing asks about ten. A tab that is further behind than this, or than the bytes below, is let go and comes back. */
const MAX_OPEN_CALLS = 200;
const MAX_UNREAD_BYTES = 96 << 20;
const MAX_DOWNLOAD_BYTES = 64 << 20;

/** Keep-alives are heard while any tab wants them. */
const hearingKeepAlives = new WeakMap<LiveCluster, Set<Tab>>();

/** Calls a method of the engine's bindings, if `checks` knows it and passes its arguments. */
function callChecked<Name extends string>(
  target: Record<Name, (...given: never[]) => unknown>,
  checks: Record<Name, ((value: unknown) => boolean)[]>,
  name: string,
  given: unknown[],
): unknown {
  if (!Object.hasOwn(checks, name) || !fit(checks[name as Name], given))
    throw new TypeError("The server does not understand this page. Reload it.");
  return target[name as Name](...(given as never[]));
}

export class Tab {
  #openCalls = 0;
  #inspector: { node: string; inspector: Inspector } | undefined;
  #running = new AbortController();

  constructor(
    private readonly socket: WebSocket,
    private readonly cluster: LiveCluster,
    private readonly spareTime: SpareTime,
    private readonly build: string,
  ) {
    socket.on("message", (bytes: Buffer) => this.#onMessage(bytes));
    socket.on("error", () => socket.terminate());
    socket.on("close", () => this.#onClose());
  }

  #onMessage(bytes: Buffer): void {
    try {
      const { id, name, given } = decode(bytes) as Call;
      if (!Array.isArray(given) || ++this.#openCalls > MAX_OPEN_CALLS) throw new RangeError("It is no page of ours.");
      // What a person does is not kept waiting behind the drawings.
      if (name === "run") void this.#run(String(given[0])).then((answer) => this.#send({ id, answer }));
      else if (name === "cancel") this.#send({ id, answer: this.#cancel() });
      else this.spareTime.take(() => this.#answer({ id, name, given }));
    } catch {
      this.socket.terminate();
    }
  }

  #answer({ id, name, given }: Call): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    try {
      this.#send({ id, answer: this.#answerOf(name, given) });
    } catch (thrown) {
      // The inspector throws a plain value when it needs another turn.
      this.#send(thrown instanceof Error ? { id, error: thrown.message } : { id, isBusy: true });
    }
  }

  #answerOf(name: keyof Calls, [first, ...rest]: unknown[]): unknown {
    const { cluster } = this;
    switch (name) {
      case "greet":
        return { build: this.build, brokers: cluster.brokers };
      case "ask":
        if (first === "hearKeepAlives") return this.#hearKeepAlives(rest[0] === true);
        return cluster.ask((engine) => callChecked(engine, OF_QUESTIONS, String(first), rest));
      case "follow":
        return this.#follow(String(first), String(rest[0]));
      case "inspect": {
        const inspector = this.#inspector?.inspector;
        if (!inspector) throw new Error("No node's files are open.");
        return cluster.ask(() => callChecked(inspector, OF_FILE_QUESTIONS, String(first), rest));
      }
      case "copyFiles":
        if (cluster.sizeOfFiles(String(first)) > MAX_DOWNLOAD_BYTES)
          throw new Error(
            "A page can download up to 64 MiB from a server. With --data, all the files are in a folder.",
          );
        return [...cluster.ask((engine) => engine.files(String(first)))];
      default:
        throw new TypeError("The server does not understand this page. Reload it.");
    }
  }

  #hearKeepAlives(isWanted: boolean): void {
    const tabs = hearingKeepAlives.get(this.cluster) ?? new Set();
    hearingKeepAlives.set(this.cluster, tabs);
    if (isWanted) tabs.add(this);
    else tabs.delete(this);
    this.cluster.ask((engine) => engine.hearKeepAlives(tabs.size > 0));
  }

  #follow(node: string, folder: string): FollowedFiles {
    if (this.#inspector?.node !== node) {
      this.#inspector?.inspector.free();
      this.#inspector = { node, inspector: new this.cluster.bindings.Inspector() };
    }
    const { inspector } = this.#inspector;
    return {
      hasChanged: this.cluster.ask((engine) => inspector.follow(engine, node, folder)),
      paths: inspector.paths(),
    };
  }

  async #run(script: string): Promise<Ran> {
    const { cluster } = this;
    const outcomes: Outcome[] = [];
    const options = { signal: this.#running.signal, onOutcome: (outcome: Outcome) => outcomes.push(outcome) };
    const failure = await cluster.run(script, options).then(
      () => undefined,
      (error: unknown) => ({
        // A failed `expect` is among the outcomes already.
        text: error instanceof ScriptError && error.kind === "expect" ? "" : messageOf(error),
        line: error instanceof ScriptError ? error.line : 1,
        shownLine: error instanceof ScriptError ? (error.shownLine ?? null) : "",
      }),
    );
    const contentsOf = ({ kind, command }: Outcome) =>
      kind === "answer" && !failure ? cluster.bindings.scriptContents(command) : undefined;
    return { results: outcomes.map((outcome) => ({ outcome, contents: contentsOf(outcome) })), failure };
  }

  #cancel(): void {
    this.#running.abort(new Error("Cancelled. What had run stays done."));
    this.#running = new AbortController();
  }

  #send(reply: Reply): void {
    this.#openCalls--;
    if (this.socket.bufferedAmount > MAX_UNREAD_BYTES) this.socket.terminate();
    else this.socket.send(encode(reply));
  }

  #onClose(): void {
    this.#cancel();
    // There is nothing to let go of if the server is closing too.
    if (this.cluster.isClosed) return;
    this.#hearKeepAlives(false);
    this.#inspector?.inspector.free();
  }
}
