// logarium ui
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, normalize } from "node:path";
import { parseArgs } from "node:util";
import { complain, print, wholeNumber } from "./terminal.js";

/** Saved work belongs to an origin, so the port stays the same from run to run if it can. */
const USUAL_PORT = 9090;
const TYPES = new Map([
  [".html", "text/html; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".svg", "image/svg+xml"],
  [".scenario", "text/plain; charset=utf-8"],
  [".wasm", "application/wasm"],
]);

export async function ui(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: { port: { type: "string" } } });
  const wanted = wholeNumber("port", values.port, 65535);
  const site = new URL("..", import.meta.url);
  const names = await readdir(site, { recursive: true });
  const server = createServer(async (request, response) => {
    const name = (request.url ?? "").replace(/^\/|\?.*/g, "") || "index.html";
    const type = TYPES.get(extname(name));
    const body =
      type && names.includes(normalize(name)) && (await readFile(new URL(name, site)).catch(() => undefined));
    if (!body) return response.writeHead(404).end("Not found");
    // Any origin may load the library, so that a post on another port can embed it.
    response.writeHead(200, { "content-type": type, "cache-control": "no-cache", "access-control-allow-origin": "*" });
    response.end(body);
  });
  for (let port = wanted ?? USUAL_PORT; !server.listening; port++) {
    await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
      if (wanted !== undefined || error.code !== "EADDRINUSE") throw error;
      complain(`Port ${port} is taken. Work that was saved at that address is not visible from another.`);
    });
  }
  print(`Logarium is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  return 0;
}
