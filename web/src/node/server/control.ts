// The control port: the scenario language, a line at a time.
import { once } from "node:events";
import type { Socket } from "node:net";
import type { RunOptions } from "../../cluster.js";
import { messageOf } from "../../engine/errors.js";
import type { Outcome } from "../../engine/types.js";
import { failureOf, harmless } from "../terminal.js";

const MAX_LINE_LETTERS = 1 << 20;
/** A web page can make a browser send HTTP or TLS to any port. No command looks like the start of either. */
const NOT_A_COMMAND = /^[A-Z]+ \S+ HTTP\/|^(GET|POST|HEAD|PUT|OPTIONS) |^(?![\t\r])\p{Cc}|\0/u;

type Run = (script: string, options: RunOptions) => Promise<Outcome[]>;

export async function converse(socket: Socket, run: Run): Promise<void> {
  const gone = new AbortController();
  let [pending, isJson] = ["", false];
  const answer = async (line: string) => {
    const mode = /^\s*(json|text)\s*$/i.exec(line)?.[1];
    if (mode) isJson = mode.toLowerCase() === "json";
    const replies = mode
      ? [
          isJson
            ? JSON.stringify({ line: 1, command: "json", text: "Replies are JSON.", kind: "done" })
            : "Replies are text.",
        ]
      : await run(line, { signal: gone.signal }).then(
          (outcomes) => outcomes.map((outcome) => (isJson ? JSON.stringify(outcome) : outcome.text)),
          (error: unknown) => [isJson ? JSON.stringify(failureOf(error)) : `error: ${messageOf(error)}`],
        );
    if (!socket.write(replies.map((reply) => `${harmless(reply)}\n`).join("")))
      await once(socket, "drain", { signal: gone.signal });
  };
  socket
    .setEncoding("utf8")
    .on("error", () => {})
    .on("close", () => gone.abort());
  for await (const text of socket.iterator({ destroyOnReturn: false })) {
    const lines = (pending + text).split("\n");
    pending = lines.pop() ?? "";
    for (const line of lines) {
      if (NOT_A_COMMAND.test(line)) return void socket.destroy();
      await answer(line);
    }
    if (pending.length > MAX_LINE_LETTERS || NOT_A_COMMAND.test(pending)) return void socket.destroy();
  }
  await answer(pending);
  socket.end();
}
