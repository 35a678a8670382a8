// logarium serve
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { listenForConsoles } from "./console-socket.js";
import { logEvents } from "./event-log.js";
import { LiveCluster } from "./server/live-cluster.js";
import { complain, print, wholeNumber } from "./terminal.js";

const KAFKAS_PORT = 9092;

function settingsIn(overrides: string[]): Record<string, string> {
  const pairs = overrides.map((override) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(override) ?? [];
    if (!name) throw new Error(`--override takes NAME=VALUE, but found "${override}".`);
    return [name.trim(), value?.trim() ?? ""];
  });
  return Object.fromEntries(pairs);
}

/**
 * V8 counts each buffer that a socket has read against its heap's limit, and this heap is only about 8 MB. With the
 * usual room above that, large requests can set off 30 major collections a second, which takes a quarter of the time.
 */
function leaveRoomForBuffers(): void {
  setFlagsFromString("--heap-growing-percent=500");
}

export async function serve(args: string[]): Promise<number> {
  leaveRoomForBuffers();
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args,
    options: {
      brokers: text,
      port: text,
      "control-port": text,
      ui: text,
      host: text,
      data: text,
      override: { ...text, multiple: true },
      quiet: { type: "boolean" },
    },
  });
  const { host, data } = values;
  if (host && !/^(127(\.\d+){3}|::1|localhost)$/.test(host)) {
    complain(`Warning: there is no authentication. Whoever can reach ${host} can read, write and delete everything.`);
  }
  const server = await LiveCluster.start({
    brokers: wholeNumber("brokers", values.brokers, 32),
    port: wholeNumber("port", values.port, 65_535) ?? KAFKAS_PORT,
    controlPort: wholeNumber("control-port", values["control-port"], 65_535),
    ui: wholeNumber("ui", values.ui, 65_535),
    settings: settingsIn(values.override ?? []),
    host,
    data,
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close());
  const consoles = await listenForConsoles(server);
  if (!values.quiet) logEvents(server);
  const { brokers, controlPort, ui } = server;
  print(`ready brokers=${brokers.join()}${controlPort ? ` control-port=${controlPort}` : ""}${ui ? ` ui=${ui}` : ""}`);
  await server.closed.finally(() => consoles?.close());
  // A log that nobody reads would keep the process alive.
  if (process.stderr.writableLength > 0) process.exit(0);
  return 0;
}
