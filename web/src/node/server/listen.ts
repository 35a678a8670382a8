// Opens one of a server's TCP ports.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server as Listener, type Socket } from "node:net";

const MAX_CONNECTIONS_PER_PORT = 1024;

/** Gives the port. With a `port` of 0, that is a free one. */
export async function bind(listener: Listener, host: string, port: number): Promise<number> {
  await once(listener.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new Error(`Port ${port} is taken.`) : error;
  });
  return portOf(listener);
}

/** For Kafka's protocol and the control port, whose clients may stop sending and still wait for an answer. */
export async function listen(host: string, port: number, onSocket: (socket: Socket) => void): Promise<Listener> {
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, onSocket);
  listener.maxConnections = MAX_CONNECTIONS_PER_PORT;
  await bind(listener, host, port);
  return listener.on("error", () => {});
}

export function portOf(listener: Listener): number {
  return (listener.address() as AddressInfo).port;
}
