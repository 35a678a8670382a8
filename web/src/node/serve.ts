// logarium serve
import { parseArgs } from "node:util";
import { Server } from "./server/server.js";
import { complain, print, wholeNumber } from "./terminal.js";

const KAFKAS_PORT = 9092;

export async function serve(args: string[]): Promise<number> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args,
    options: { brokers: text, port: text, "control-port": text, host: text, data: text },
  });
  const { host, data } = values;
  if (host && !/^(127(\.\d+){3}|::1|localhost)$/.test(host)) {
    complain(`Warning: there is no authentication. Whoever can reach ${host} can read, write and delete everything.`);
  }
  const server = await Server.start({
    brokers: wholeNumber("brokers", values.brokers, 32),
    port: wholeNumber("port", values.port, 65_535) ?? KAFKAS_PORT,
    controlPort: wholeNumber("control-port", values["control-port"], 65_535),
    host,
    data,
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close());
  print(`ready brokers=${server.brokers.join()}${server.controlPort ? ` control-port=${server.controlPort}` : ""}`);
  await server.closed;
  return 0;
}
