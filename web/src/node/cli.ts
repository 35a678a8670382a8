#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import manifest from "../../../package.json" with { type: "json" };
import { messageOf } from "../engine/errors.js";
import "./engine-file.js";
import { complain, EXIT_BAD_INPUT, print } from "./terminal.js";

const HELP = `Logarium: a Kafka cluster in a glass tank.

logarium run FILE… [--seed N] [--json] [--export DIR]
    Runs scenarios one after another on one cluster. "-" is standard input,
    and a share link works as a file. Exits with 1 if an expect fails, and with
    2 on bad input. For the commands of a scenario: echo help | logarium run -

logarium render FILE --out F.svg [--page N] [--view V] [--width N] [--focus NAME]
                [--controls C] [--no-controls] [--theme light|dark]
    Draws a figure as an SVG, for a poster or a slide. FILE is read as by run,
    and --out - is standard output. Unless given here or in a first line
    # figure view="…", it is page 1 of the view log, 680 wide. --no-controls
    leaves the buttons and sliders out. Exits as run does.

logarium dump PATH… [--json] [--verify]
    Decodes a Kafka file, a folder or a zip, and ends with a verdict.
    --json prints a line for each record. --verify prints only the verdict.
    Exits with 1 on damage, and with 2 if a path cannot be read or is not Kafka's.

logarium serve [--brokers N] [--port P] [--ui P] [--control-port P] [--data DIR]
               [--host H] [--override NAME=VALUE]… [--quiet]
    Serves real Kafka clients, with brokers at P, P+1 and so on (9092 unless
    given; with 0, any free ports). --ui serves a page that shows them at work.
    The control port takes scenario commands. With --data, the files are kept in
    that folder. --override gives the brokers a setting. Unless --quiet, what
    happens is logged on standard error.

logarium console [--port P | --control-port P [--host H]]
    Runs the commands that you type, or standard input, on a running server.
    Where several run, --port is that of the one's first broker.

logarium ui [--port P]
    Serves the playground on loopback.

logarium --help | --version`;

/** Each is loaded only when it is named, so that `dump` does not wait for the server's code or the page's. */
const COMMANDS = new Map<string, (args: string[]) => Promise<number>>([
  ["run", async (args) => (await import("./run.js")).run(args)],
  ["render", async (args) => (await import("./render.js")).render(args)],
  ["dump", async (args) => (await import("./dump.js")).dump(args)],
  ["serve", async (args) => (await import("./serve.js")).serve(args)],
  ["console", async (args) => (await import("./console.js")).consoleCommand(args)],
  ["ui", async (args) => (await import("./ui.js")).ui(args)],
]);

async function main([name, ...args]: string[]): Promise<number> {
  const command = COMMANDS.get(name ?? "");
  if ([name, ...args].some((word) => word === "--help" || word === "-h") || name === "help") print(HELP);
  else if (name === "--version") print(manifest.version);
  else if (command) return command(args);
  else {
    complain(
      name === undefined ? HELP : `"${name}" is not a command. Use ${[...COMMANDS.keys()].join(", ")} or --help.`,
    );
    return EXIT_BAD_INPUT;
  }
  return 0;
}

// Before it exits, Node waits for V8 to finish optimising the engine's busiest functions. Node 20 finds a function busy so
// soon that a short script takes a quarter longer. Later versions have this higher threshold by default.
setFlagsFromString("--wasm-tiering-budget=13000000");

// A reader such as `head` may close the pipe early. That is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  complain(`logarium: ${messageOf(error)}`);
  return EXIT_BAD_INPUT;
});
