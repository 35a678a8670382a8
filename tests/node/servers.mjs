// Starting servers that end with their test, and talking to them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Server } from "logarium";
import { cli } from "./helpers.mjs";
import { askAbout, batch, dial } from "./wire.mjs";

export async function started(context, options) {
  const server = await Server.start(options);
  context.after(() => server.close());
  return server;
}

export async function spawned(context, ...args) {
  const child = spawn(process.execPath, [cli, "serve", "--port", "0", ...args]);
  const complaints = text(child.stderr);
  context.after(() => child.kill("SIGKILL"));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), complaints.then((text) => [text])]);
  if (!line.startsWith("ready")) throw new Error(line);
  const [, brokers, controlPort, ui] = /^ready brokers=(\S+)(?: control-port=(\d+))?(?: ui=(\S+))?$/.exec(line);
  return { child, complaints, ui, brokers: brokers.split(","), control: `127.0.0.1:${controlPort}` };
}

export const converse = async (address, lines) => text((await dial(address)).end(lines));
export const produce = (address, value, options) =>
  askAbout(address, "Produce", "t", { partition: 0, records: batch([[null, value]], options) });
