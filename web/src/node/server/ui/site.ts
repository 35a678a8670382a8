// Serves the page of a live cluster, and lets its tabs in.
//
// Any web page can make a browser send requests to loopback. So each must have this site's own Host, which defeats DNS
// rebinding, and the secret. A WebSocket, which no CORS rule guards, must also come from this site's own Origin.
import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { bind } from "../listen.js";
import type { LiveCluster } from "../live-cluster.js";
import { secretFor } from "./secret.js";
import { SpareTime } from "./spare-time.js";
import { Tab } from "./tab.js";

const LOOPBACK = "127.0.0.1";
const MAX_TABS = 64;
const MAX_MESSAGE_BYTES = 2 << 20;

const SCRIPT = "text/javascript; charset=utf-8";
/** Each path after the secret, its file beside this script, and its type. */
const FILES = [
  ["", "ui/index.html", "text/html; charset=utf-8"],
  ["live.js", "ui/live.js", SCRIPT],
  ["parts/zip-writer.js", "../parts/zip-writer.js", SCRIPT],
] as const;

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

const digestOf = (content: string | Buffer) => createHash("sha256").update(content).digest();

export class Site {
  readonly #http = createServer((request, response) => this.#serve(request, response));
  readonly #sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  #port = 0;
  #secret = "";

  private constructor(
    cluster: LiveCluster,
    private readonly files: Map<string, { body: Buffer; type: string }>,
  ) {
    const spareTime = new SpareTime(() => cluster.requestCount);
    const build = digestOf(files.get("live.js")?.body ?? "").toString("base64url");
    this.#http.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      const isOwn = this.#pathOf(request) === "socket" && request.headers.origin === `http://${request.headers.host}`;
      socket.on("error", () => {});
      if (!isOwn) socket.end("HTTP/1.1 403 Forbidden\r\n\r\n", () => socket.destroy());
      else if (this.#sockets.clients.size >= MAX_TABS) socket.destroy();
      else this.#sockets.handleUpgrade(request, socket, head, (tab) => new Tab(tab, cluster, spareTime, build));
    });
  }

  /** It is on loopback whatever host the brokers have. */
  static async open(cluster: LiveCluster, port: number): Promise<Site> {
    const read = async ([path, file, type]: (typeof FILES)[number]) =>
      [path, { body: await readFile(new URL(file, import.meta.url)), type }] as const;
    const site = new Site(cluster, new Map(await Promise.all(FILES.map(read))));
    site.#port = await bind(site.#http, LOOPBACK, port);
    site.#secret = secretFor(site.#port);
    return site;
  }

  get address(): string {
    return `http://${LOOPBACK}:${this.#port}/${this.#secret}/`;
  }

  /** What follows the secret. Nothing, if the request may not come in. */
  #pathOf({ url = "", headers }: IncomingMessage): string | undefined {
    const [, secret = "", path] = /^\/([^/?]*)\/([^?]*)/.exec(url) ?? [];
    // The port is not checked, since a tunnel may change it.
    const isOwnHost = /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? "");
    return isOwnHost && timingSafeEqual(digestOf(secret), digestOf(this.#secret)) ? path : undefined;
  }

  #serve(request: IncomingMessage, response: ServerResponse): void {
    const path = this.#pathOf(request);
    const { origin, host } = request.headers;
    const file = path === undefined ? undefined : this.files.get(path);
    const plain = { ...HEADERS, "content-type": "text/plain; charset=utf-8" };
    if (path === undefined || (origin !== undefined && origin !== `http://${host}`))
      response
        .writeHead(403, plain)
        .end("Open the whole address that logarium serve has printed, with its last slash.\n");
    else if (!file) response.writeHead(404, plain).end("Not found\n");
    else response.writeHead(200, { ...HEADERS, "content-type": file.type }).end(file.body);
  }

  async close(): Promise<void> {
    for (const tab of this.#sockets.clients) tab.terminate();
    const closed = once(this.#http.close(), "close");
    this.#http.closeAllConnections();
    await closed;
  }
}
