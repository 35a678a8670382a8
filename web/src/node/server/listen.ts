// Opens one of a server's TCP ports.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server as Listener, type Socket } from "node:net";

const MAX_CONNECTIONS_PER_PORT = 1024;

/** With a `port` of 0, it takes a free one. */
export async function listen(host: string, port: number, onSocket: (socket: Socket) => void): Promise<Listener> {
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, onSocket);
  listener.maxConnections = MAX_CONNECTIONS_PER_PORT;
  await once(listener.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new Error(`Port ${port} is taken.`) : error;
  });
  return listener.on("error", () => {});
}

export function portOf(listener: Listener): number {
  return (listener.address() as AddressInfo).port;
}
