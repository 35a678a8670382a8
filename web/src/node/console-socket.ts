// How `logarium console` finds a server: each listens on a Unix socket, in a folder that only its user can enter.
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import type { LiveCluster } from "./server/live-cluster.js";
import { stateFolder } from "./state-folder.js";

/** macOS has the lowest limit. A longer path would be cut without a word. */
const MAX_PATH_BYTES = 103;

export interface RunningServer {
  /** Of its first broker. */
  port: number;
  path: string;
}

/** Nothing where there can be no such socket, as on Windows or with a home that cannot be written. */
export async function listenForConsoles(cluster: LiveCluster): Promise<Server | undefined> {
  try {
    const path = join(stateFolder(), `${cluster.brokers[0]?.split(":").at(-1)}-${process.pid}.sock`);
    if (Buffer.byteLength(path) > MAX_PATH_BYTES) return undefined;
    rmSync(path, { force: true });
    const listener = createServer({ allowHalfOpen: true }, (socket) => cluster.control(socket));
    await once(listener.listen(path), "listening");
    void runningServers();
    return listener;
  } catch {
    return undefined;
  }
}

/** It also clears away the sockets of servers that were killed. */
export async function runningServers(): Promise<RunningServer[]> {
  const folder = stateFolder();
  const probe = async (name: string): Promise<RunningServer[]> => {
    const path = join(folder, name);
    const socket = connect(path);
    try {
      await once(socket, "connect");
      return [{ port: Number.parseInt(name, 10), path }];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ECONNREFUSED") rmSync(path, { force: true });
      return [];
    } finally {
      socket.destroy();
    }
  };
  const names = readdirSync(folder).filter((name) => name.endsWith(".sock"));
  return (await Promise.all(names.map(probe))).flat();
}
