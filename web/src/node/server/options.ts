// What a server can be started with.
import { refuseOthers } from "../../arguments.js";
import { quoted } from "../../element/words.js";

export interface ServerOptions {
  /** 3, or as many as `data` has. */
  brokers?: number;
  /** Of the first broker. The others follow it. With 0, the default, each gets a free port. */
  port?: number;
  /** Without it, there is no control port. With 0, it is a free one. */
  controlPort?: number;
  /** The port of a page that shows the cluster. Without it, there is none. With 0, it is a free one. */
  ui?: number;
  /** To listen on, and to tell clients. It is 127.0.0.1 unless given. There is no authentication. */
  host?: string;
  /** A folder that keeps the files. Without it, they are only in memory. */
  data?: string;
  /** The brokers', under Kafka's names, as in `{ "group.initial.rebalance.delay.ms": 0 }`. */
  settings?: Record<string, string | number | boolean>;
}

export function checkOptions(options: ServerOptions): void {
  const { brokers, port, controlPort, ui, host, data, settings = {}, ...others } = options;
  refuseOthers(others);
  const isWhole = (number?: number) => number === undefined || (Number.isInteger(number) && number >= 0);
  if (![brokers, port, controlPort, ui].every(isWhole))
    throw new TypeError("brokers, port, controlPort and ui must be whole numbers.");
  if (host === "" || data === "") throw new TypeError("host and data cannot be empty.");
  if (typeof settings !== "object" || settings === null || Symbol.iterator in settings)
    throw new TypeError("settings must be an object of names and values.");
  for (const [name, value] of Object.entries(settings)) {
    if (!/^[a-z][\w.]*$/i.test(name)) throw new TypeError(`"${name}" is not the name of a setting.`);
    if (!["string", "number", "boolean"].includes(typeof value))
      throw new TypeError(`${name} must be a string, a number or a boolean.`);
  }
}

/** As a command takes them. Each has a space before it. */
export function settingsInWords({ settings = {} }: ServerOptions): string {
  return Object.entries(settings)
    .map(([name, value]) => ` ${name}=${quoted(String(value))}`)
    .join("");
}
