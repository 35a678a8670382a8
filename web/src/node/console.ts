// logarium console
import { once } from "node:events";
import { connect, type NetConnectOpts, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { runningServers } from "./console-socket.js";
import { complain, EXIT_BAD_INPUT, EXIT_FAILED, print, wholeNumber } from "./terminal.js";

/** An outcome or a failure, as the control port gives it in JSON. */
interface Reply {
  text: string;
  command?: string;
  failure?: "input" | "expect";
}

const GONE = "The server has gone.";

async function findServer(args: string[]): Promise<NetConnectOpts> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ args, options: { port: text, "control-port": text, host: text } });
  const controlPort = wholeNumber("control-port", values["control-port"], 65_535);
  if (controlPort !== undefined) return { port: controlPort, host: values.host ?? "127.0.0.1" };
  if (values.host) throw new Error("With --host, give the server's --control-port too.");
  const wanted = wholeNumber("port", values.port, 65_535);
  const servers = (await runningServers()).filter(({ port }) => wanted === undefined || port === wanted);
  const [only, ...others] = servers;
  if (!only) {
    const which = wanted === undefined ? "" : ` with its first broker at ${wanted}`;
    throw new Error(`No logarium serve of yours is running${which}. For any other, give its --control-port.`);
  }
  if (others.length > 0)
    throw new Error(
      `Several servers are running. Choose one with --port: ${servers.map(({ port }) => port).join(", ")}.`,
    );
  return { path: only.path };
}

/** One connection. To close it is the way to cancel a command. */
class Conversation {
  readonly #replies: AsyncIterator<string>;
  isCancelled = false;

  private constructor(private readonly socket: Socket) {
    const lines = createInterface(socket).on("error", () => lines.close());
    this.#replies = lines[Symbol.asyncIterator]();
    socket.on("close", () => lines.close());
  }

  static async open(address: NetConnectOpts): Promise<Conversation> {
    const socket = connect(address);
    await once(socket, "connect").catch(() => {
      throw new Error("port" in address ? `No server answers at port ${address.port}.` : GONE);
    });
    const conversation = new Conversation(socket);
    await conversation.#exchange("");
    return conversation;
  }

  /** A line may get any number of replies. So `json` follows it, which asks for JSON and is answered after them. */
  async #exchange(line: string): Promise<Reply[]> {
    this.socket.write(`${line}\njson\n`);
    const replies: Reply[] = [];
    while (true) {
      const { done, value } = await this.#replies.next().catch(() => ({ done: true, value: "" }));
      if (done && this.isCancelled) return replies;
      if (done) throw new Error(GONE);
      const reply: Reply = JSON.parse(value);
      if (reply.command === "json") return replies;
      replies.push(reply);
    }
  }

  /** Prints the replies, and gives the exit code that they stand for. */
  async run(line: string): Promise<number> {
    // Those two would change the form of the replies.
    const replies = /^\s*(json|text)\s*$/i.test(line) ? [] : await this.#exchange(line);
    for (const { text, failure } of replies) (failure ? complain : print)(text);
    const failure = replies.at(-1)?.failure;
    return failure === "input" ? EXIT_BAD_INPUT : failure ? EXIT_FAILED : 0;
  }

  cancel(): void {
    this.isCancelled = true;
    this.socket.destroy();
  }
}

export async function consoleCommand(args: string[]): Promise<number> {
  const address = await findServer(args);
  let conversation = await Conversation.open(address);
  const isTyped = process.stdin.isTTY;
  const input = createInterface({ input: process.stdin, output: isTyped ? process.stdout : undefined, prompt: "> " });
  let isRunning = false;
  input.on("SIGINT", () => (isRunning ? conversation.cancel() : input.close()));
  if (isTyped) print("Type a command, or help. Try topics, groups and clients. Ctrl-D leaves.");
  input.prompt();
  try {
    let begun = "";
    for await (const typed of input) {
      // One of Kafka's commands may go on over several lines.
      const line = begun + typed;
      begun = /kafka-.*\\\s*$/.test(line) ? line.replace(/\\\s*$/, " ") : "";
      if (begun) continue;
      if (/^\s*(exit|quit)\s*$/i.test(line)) break;
      isRunning = true;
      const code = await conversation.run(line);
      isRunning = false;
      // A script stops at its first failure, as under `logarium run`.
      if (code !== 0 && !isTyped) return code;
      if (conversation.isCancelled) {
        print("Cancelled. What had run stays done.");
        conversation = await Conversation.open(address);
      }
      input.prompt();
    }
    return 0;
  } finally {
    input.close();
    conversation.cancel();
  }
}
