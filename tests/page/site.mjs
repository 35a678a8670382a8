// A server for dist/, and for pages that a test writes.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
  ".scenario": "text/plain",
};

/** dist/ is served from a sub-path, since it must work from any. */
export async function serve(types = {}) {
  const pages = new Map();
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://127.0.0.1").pathname;
    const file = new URL(path.replace("/some/path/", "../../dist/").replace(/\/$/, "/index.html"), import.meta.url);
    const body = pages.get(path)?.body ?? (path.startsWith("/some/path/") && (await readFile(file).catch(() => false)));
    const type = { ...TYPES, ...types }[extname(file.pathname)] ?? "text/html";
    const headers = { "content-type": type, "access-control-allow-origin": "*", ...pages.get(path)?.headers };
    response.writeHead(body ? 200 : 404, headers).end(body || "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    dist: `${origin}/some/path/`,
    add(html, headers, path = `/page-${pages.size}`) {
      const head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Post</title>';
      pages.set(path, { body: path.endsWith(".js") ? html : head + html, headers });
      return origin + path;
    },
    put(path, body, headers) {
      pages.set(path, { body, headers });
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
